package agent

import (
	"context"

	"github.com/boucle-go/boucle/loop"
)

// Hold returns the [loop.Hold] that waits for a person, or nil if there is none.
func (a *Agent) Hold() (*loop.Hold, error) {
	l, err := a.Loop()
	if err != nil {
		return nil, err
	}
	return l.Hold(), nil
}

// LiftHold ends the [loop.Hold] and returns it, or nil if there was none. The
// next run then sends what waits. It is a person's decision, and is apart from
// [Agent.Resume] so that no one publishes held work by ending a pause.
func (a *Agent) LiftHold(ctx context.Context) (*loop.Hold, error) {
	var hold *loop.Hold
	err := a.intervene(ctx, func(l *loop.Loop) error {
		var err error
		hold, err = l.LiftHold(ctx)
		return err
	})
	return hold, err
}
