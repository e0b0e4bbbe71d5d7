package agent

import (
	"context"
	"fmt"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/pace"
	"github.com/boucle-go/boucle/internal/proc"
)

// How long [Agent.Stop] waits for an iteration to end, and how often it looks.
const (
	stopPatience = 2 * time.Minute
	stopPause    = 50 * time.Millisecond
)

// Stop ends the running iteration, as [loop.Loop.Stop] does, and returns its record once it has
// ended. That shows another outcome if it had got too far. Stop returns nil if no iteration is
// running. It is a person's decision.
func (a *Agent) Stop(ctx context.Context) (*boucle.Record, error) {
	if err := a.RequirePerson(ctx); err != nil {
		return nil, err
	}
	l, err := a.Loop()
	if err != nil {
		return nil, err
	}
	id, err := l.Stop()
	if id == "" {
		return nil, err
	}

	ctx, cancel := proc.WithTimeout(ctx, stopPatience)
	defer cancel()
	for {
		status, _ := l.Status() // what can be read of it is enough
		if status.Killed != nil && status.Killed.ID == id {
			return nil, fmt.Errorf("iteration %s was killed before it could stop: the next run recovers it", id)
		}
		if status.Running == nil || status.Running.ID != id {
			break
		}
		if !pace.Sleep(ctx, stopPause) {
			return nil, fmt.Errorf("iteration %s was asked to stop, and is still %s (%w): "+
				"to end it at once, run: kill -9 %d",
				id, status.Step, context.Cause(ctx), status.PID)
		}
	}
	record, err := a.Record(id)
	if err != nil {
		return nil, err
	}
	return &record, nil
}
