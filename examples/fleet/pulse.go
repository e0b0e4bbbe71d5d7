package main

import (
	"context"
	"errors"
	"sync"
	"time"

	"go.temporal.io/sdk/activity"

	"github.com/boucle-go/boucle"
)

// A pulse sends an activity's heartbeats, and stops the iteration once it has
// missed so many that Temporal may have given the agent to another worker.
type pulse struct {
	cancel    context.CancelCauseFunc
	deadAfter time.Duration

	mu     sync.Mutex
	last   time.Time
	update func(Baton) Baton
}

func startPulse(ctx context.Context, deadAfter time.Duration, baton Baton) (context.Context, *pulse) {
	p := &pulse{deadAfter: deadAfter, last: time.Now().Round(0), update: func(b Baton) Baton { return b }}
	ctx, p.cancel = context.WithCancelCause(ctx)
	go func() {
		for tick := time.Tick(deadAfter / 6); ctx.Err() == nil; <-tick {
			baton = p.beat()(baton)
			activity.RecordHeartbeat(ctx, baton)
		}
	}()
	return ctx, p
}

func (p *pulse) beat() func(Baton) Baton {
	p.mu.Lock()
	defer p.mu.Unlock()
	if time.Since(p.last) > p.deadAfter { // by the wall clock, which runs on while a machine sleeps
		p.cancel(errors.New("this worker was frozen, and the agent has moved on"))
	}
	p.last = time.Now().Round(0)
	return p.update
}

// carry has update bring the heartbeats' baton up to date.
func (p *pulse) carry(update func(Baton) Baton) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.update = update
}

// Handle checks at every stage, since a thawed iteration may outrun the next beat.
func (p *pulse) Handle(context.Context, boucle.Stage, *boucle.Iteration) error {
	p.beat()
	return nil
}

func (p *pulse) stop() { p.cancel(nil) }
