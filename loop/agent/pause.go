package agent

import (
	"context"
	"errors"
	"time"

	"github.com/boucle-go/boucle"
)

// Pause stops model calls, pushes and outward actions, from the next iteration
// until the given time or, if that is zero, until [Agent.Resume]. It is a
// person's decision: a paused agent is never overdue, so one that paused itself
// would stop unnoticed.
func (a *Agent) Pause(ctx context.Context, until time.Time) error {
	if err := a.RequirePerson(ctx); err != nil {
		return err
	}
	l, err := a.Loop()
	if err != nil {
		return err
	}
	return l.Pause(until)
}

// Resume ends a pause, the wait for a usage limit, and the waits of every part
// that is a [boucle.Resetter], such as a stall. It is a person's decision.
func (a *Agent) Resume(ctx context.Context) error {
	if err := a.RequirePerson(ctx); err != nil {
		return err
	}
	l, err := a.Loop()
	if err != nil {
		return err
	}
	a.claimState()
	// A wait that cannot be ended is no reason to keep the others.
	errs := []error{l.Resume()}
	for _, part := range partsOf[boucle.Resetter](a) {
		errs = append(errs, part.Reset(a.state()))
	}
	// The runs that were not made during the wait do not count as missed.
	errs = append(errs, a.updatePlan(func(p *Plan) { p.Since = time.Now() }))
	return errors.Join(errs...)
}
