package loop

import (
	"context"
	"errors"
	"time"

	"github.com/boucle-go/boucle"
)

// RunOnce runs one iteration and returns it. The error is nil if the outcome
// is ok or skipped. If another run holds the lock, the error wraps
// [boucle.ErrBusy], the iteration is nil and nothing is recorded.
//
// When ctx ends, the model is stopped, its work is committed, and the
// iteration is recorded as interrupted.
func (l *Loop) RunOnce(ctx context.Context) (*boucle.Iteration, error) {
	unlock, err := l.lock(ctx)
	if err != nil {
		return nil, err
	}
	defer unlock()

	r := l.newRun()
	ctx = boucle.NewContext(ctx, r.it)
	r.iterate(ctx)
	r.finish(context.WithoutCancel(ctx))
	return r.it, r.err
}

// iterate takes the steps between the lock and the record.
func (r *run) iterate(ctx context.Context) {
	if !r.steps(ctx, r.findDead, r.stage(boucle.StageStart), r.salvage) {
		return
	}
	ready := r.steps(ctx,
		r.admit, r.stage(boucle.StageAdmit),
		r.stage(boucle.StagePreRun),
		r.gather,
		r.stage(boucle.StagePostContext),
		r.openTrees)
	if !ready && (r.it.Outcome == boucle.OutcomeFailed || r.it.Reason == boucle.ReasonPaused) {
		return // after any other skip, what waits is still sent
	}
	if ready {
		keep := context.WithoutCancel(ctx) // the work is kept, whatever happens
		r.callModel(ctx)
		r.steps(keep, r.stage(boucle.StagePostLLM))
		r.commitWork(keep)
	}
	if len(r.it.Changes) > 0 {
		r.steps(ctx, r.stage(boucle.StagePostCommit))
	}
	if r.held || ctx.Err() != nil {
		return
	}
	r.push(ctx)
	r.act(ctx)
}

// Run starts an iteration every interval, or as soon as the last has ended if
// that took longer. Failed iterations are logged and do not stop it. It
// returns when ctx ends.
func (l *Loop) Run(ctx context.Context, interval time.Duration) error {
	if interval <= 0 {
		return errors.New("loop: the interval must be positive")
	}
	for ctx.Err() == nil {
		next := time.After(interval)
		if it, err := l.RunOnce(ctx); it == nil { // any other error is logged already
			l.cfg.Logger.Warn("no iteration", "error", err)
		}
		select {
		case <-next:
		case <-ctx.Done():
		}
	}
	return ctx.Err()
}

// Preview returns an iteration that holds the prompt and its sizes. It takes
// no lock, calls no model and records nothing. Hooks are called only at
// [boucle.StageStart] and [boucle.StagePostContext], with DryRun set.
func (l *Loop) Preview(ctx context.Context) (*boucle.Iteration, error) {
	r := l.newRun()
	r.it.DryRun = true
	r.steps(boucle.NewContext(ctx, r.it), r.loadPast, r.stage(boucle.StageStart), r.gather, r.stage(boucle.StagePostContext), r.seal)
	return r.it, r.err
}
