package loop

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/pace"
)

// RunOnce runs one iteration and returns it. The error is nil if the outcome
// is ok or skipped. If another run holds the lock, the error wraps
// [boucle.ErrBusy], the iteration is nil and nothing is recorded.
//
// When ctx ends, the model is stopped, its work is committed, and the
// iteration is recorded as interrupted. If it ends before the work of a killed
// run has been committed, that is left to the next run. [Loop.Stop] has the same
// effect, but the iteration is recorded as skipped.
func (l *Loop) RunOnce(ctx context.Context) (*boucle.Iteration, error) {
	unlock, err := l.lock(ctx)
	if err != nil {
		return nil, err
	}
	defer unlock()

	r := l.newRunUnderLock(ctx)
	defer r.releaseCheckouts()
	stopShowingSteps := r.showSteps()
	defer stopShowingSteps()
	ctx, stopWatching := r.watchForStop(boucle.NewContext(ctx, r.it))
	defer stopWatching()
	ctx, endSpan := r.startSpan(ctx, SpanIteration, l.cfg.Name)
	r.iterate(ctx)
	r.finish(ctx)
	endSpan(r.err)
	return r.it, r.err
}

// iterate takes the steps between the lock and the record.
func (r *run) iterate(ctx context.Context) {
	// Even a cancelled run is recorded, and a killed one has to be on record first.
	if !r.runSteps(context.WithoutCancel(ctx), r.claimState, r.takeOverMarker, r.takeTriggers) {
		return
	}
	if !r.runSteps(ctx, r.claimCheckouts, r.stage(boucle.StageStart), r.checkBranches, r.recoverKilledRun) {
		return
	}

	ready := r.runSteps(ctx,
		r.admit,
		r.stage(boucle.StageAdmit),
		r.stopIfHeld,
		r.stopIfDamaged,
		r.surveyTrees,
		r.stage(boucle.StagePreRun),
		r.stopIfNowhereToWork,
		r.gather,
		r.stage(boucle.StagePostContext),
		r.sealPrompt,
		r.guardTrees,
		r.prepareTrees,
	)
	if ready {
		r.work(ctx)
	}
	if ready || r.maySendAfterSkip() {
		r.deliver(ctx)
	}
}

// work calls the model, and keeps its work whatever happens.
func (r *run) work(ctx context.Context) {
	stopShowingLife := r.showLife()
	defer stopShowingLife()
	r.callModel(ctx)

	r.it.ReportStep("committing")
	uninterrupted := context.WithoutCancel(ctx)
	r.runSteps(uninterrupted, r.stage(boucle.StagePostLLM))
	r.commitWork(uninterrupted)
}

// deliver pushes the work, of earlier iterations too, and then takes the actions.
func (r *run) deliver(ctx context.Context) {
	if len(r.it.Snapshot().Changes) > 0 {
		r.runSteps(ctx, r.stage(boucle.StagePostCommit))
	}
	if r.held || r.callStaysOpen {
		return
	}
	if !r.runSteps(ctx, r.push) {
		return
	}
	r.findUnlanded(ctx)
	r.act(ctx)
}

// maySendAfterSkip reports whether what waits may be sent although no model was called.
func (r *run) maySendAfterSkip() bool {
	rec := r.it.Snapshot()
	sendsNothing := []boucle.Reason{boucle.ReasonPaused, boucle.ReasonOffHours, boucle.ReasonBusy}
	if slices.Contains(sendsNothing, rec.Reason) {
		return false
	}
	if rec.Outcome == boucle.OutcomeFailed && !r.onlyCallRefused {
		return false
	}
	if err := r.checkHold(); err != nil {
		// A person has been alerted already.
		r.it.AddProblem(boucle.Problem{Source: "hold", Text: err.Error(), ForOperator: true})
		return false
	}
	return true
}

// Run starts an iteration every interval, or as soon as the last has ended if that took longer,
// or sooner after a [Loop.Trigger]. After a stop it waits a whole interval, which leaves time for
// an undo. Failed iterations are logged and do not stop it. It returns when ctx ends.
func (l *Loop) Run(ctx context.Context, interval time.Duration) error {
	if interval <= 0 {
		return errors.New("loop: the interval must be positive")
	}
	early := pace.Limit{Burst: pace.TriggerBurst}
	for ctx.Err() == nil {
		next := l.cfg.Hours.NextStart(time.Now(), interval)
		it, err := l.RunOnce(ctx)
		if it == nil { // an iteration logs its own error
			l.cfg.Logger.Warn("no iteration", "error", err)
		}
		if it != nil && it.Reason == boucle.ReasonStopped {
			next = l.cfg.Hours.NextStart(time.Now(), interval)
		}
		early.Wait(ctx, next, l.cfg.TriggerGap, l.Triggered)
	}
	return ctx.Err()
}

// Preview returns an iteration that holds the prompt and its sizes. It takes
// no lock, calls no model and records nothing. Hooks are called only at
// [boucle.StageStart] and [boucle.StagePostContext], with DryRun set.
func (l *Loop) Preview(ctx context.Context) (*boucle.Iteration, error) {
	r := l.newRun()
	r.it.DryRun = true
	r.runSteps(boucle.NewContext(ctx, r.it),
		r.takeTriggers,
		r.stage(boucle.StageStart),
		r.gather,
		r.stage(boucle.StagePostContext),
		r.sealPrompt,
	)
	return r.it, r.err
}
