package main

import (
	"context"
	"slices"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/lock"
	"github.com/boucle-go/boucle/loop"
	"github.com/boucle-go/boucle/loop/agent"
)

// reasonFetch is why an iteration fails whose clone could not be brought up to date.
const reasonFetch boucle.Reason = "fetch"

// Iterate is the activity. It updates the agent's clone, takes over the state
// from the previous tick, runs one iteration, and hands the state on.
//
// An iteration that fails is a result like any other. An error means that this
// worker has no result to give.
func (h *host) Iterate(ctx context.Context, spec Agent, previous Handover) (Handover, error) {
	ctx, beat := startHeartbeat(ctx, spec.DeadAfter, previous)
	defer beat.stop()

	// After a freeze, an older iteration may still be at work in the clone.
	c := newClone(h.cacheDir, spec)
	cloneLock, err := lock.Wait(ctx, c.lockFile())
	if err != nil {
		return Handover{}, err
	}
	defer cloneLock.Release()

	// Work that was not pushed is of use only if no other worker has run since.
	keepUnpushed := pushFailed(previous.Last) && previous.Worker == h.name && !previous.Lost
	// Nobody works in a worker's clone, so one that waits for a person, as after a
	// force push, is given up.
	if previous.Last.Reason == boucle.ReasonPush && previous.Last.NeedsPerson {
		if err := c.remove(); err != nil {
			return Handover{}, err
		}
	}
	// A hook reports this error, so that it is counted and alerted like any other failure.
	fetchErr := c.refresh(ctx, keepUnpushed)

	a, err := c.openAgent()
	if err != nil {
		return Handover{}, err
	}
	adapt(a, spec)
	if fetchErr == nil {
		fetchErr = h.prepareTasks(ctx, a, c, previous)
	}
	fleetHooks := []boucle.Hook{beat, checkClone(c, fetchErr, previous.Last)}
	a.Config.Hooks = slices.Concat(fleetHooks, a.Config.Hooks)
	l, err := loop.New(a.Config)
	if err != nil {
		return Handover{}, err
	}

	decisions := spec.Decisions
	if fetchErr != nil {
		decisions = nil // they wait for a clone that has their actions
	}
	if err := takeOver(ctx, a, previous, decisions); err != nil {
		return Handover{}, err
	}
	return h.runOnce(ctx, a, l, beat, previous)
}

// prepareTasks lets each task go on from its pushed branch, unless this worker has had the last tick
// and that has left nothing for a person to look at.
func (h *host) prepareTasks(ctx context.Context, a *agent.Agent, c clone, previous Handover) error {
	if a.Tasks == nil {
		return nil
	}
	a.Tasks.Dir = c.tasksDir()
	if previous.Worker == h.name && !previous.Lost && !previous.Last.NeedsPerson {
		return nil
	}
	return a.Tasks.DiscardCheckouts(ctx, a.Iteration(ctx))
}

// pushFailed reports whether an iteration left work that is not on the remote.
func pushFailed(rec boucle.Record) bool {
	return slices.ContainsFunc(rec.Pushes, func(push boucle.PushResult) bool { return push.Error != "" })
}

// checkClone returns a hook that fails the iteration if the clone could not be
// refreshed, and tells the model if the work of the last iteration is gone.
func checkClone(c clone, fetchErr error, last boucle.Record) boucle.Hook {
	return boucle.On(boucle.StageAdmit, func(ctx context.Context, it *boucle.Iteration) error {
		if fetchErr != nil {
			return &boucle.Failure{Reason: reasonFetch, Err: fetchErr}
		}
		leftWork := pushFailed(last) && last.Commit != ""
		if leftWork && !c.contains(ctx, last.Commit) {
			it.AddProblem(boucle.Problem{
				Source: "fleet",
				Text:   "the last iteration's work was not pushed and is not in this clone: do it anew",
			})
		}
		return nil
	})
}

// takeOver installs the previous tick's state, counts its iteration if that was
// lost, and applies the decisions.
func takeOver(ctx context.Context, a *agent.Agent, previous Handover, decisions []Decision) error {
	outside := a.Iteration(ctx) // gives access to the agent's parts outside a run
	if err := outside.State.Import(previous.State); err != nil {
		return err
	}
	if previous.Lost {
		countLost(ctx, a, previous.Last)
	}
	return applyDecisions(ctx, a, decisions)
}

// countLost shows the budget, the inbox, the tasks and the alerter an iteration whose worker
// died before it could. An error is only logged: an alert channel that is down, say,
// must not keep the agent from running.
func countLost(ctx context.Context, a *agent.Agent, rec boucle.Record) {
	lost := a.Iteration(ctx)
	lost.Record = rec
	hooks := []boucle.Hook{a.Budget, a.Inbox}
	if a.Tasks != nil {
		hooks = append(hooks, a.Tasks)
	}
	for _, hook := range append(hooks, a.Alerts) {
		if err := hook.Handle(ctx, boucle.StageDone, lost); err != nil {
			lost.Logger.Warn("the lost iteration was not fully counted", "error", err)
		}
	}
}

// runOnce runs the iteration, and returns what the next tick needs.
func (h *host) runOnce(
	ctx context.Context, a *agent.Agent, l *loop.Loop, beat *heartbeat, previous Handover,
) (Handover, error) {
	outside := a.Iteration(ctx)
	beat.reportProgress(func() (Handover, bool) {
		return h.progress(l, outside.State, previous)
	})

	it, err := l.RunOnce(ctx)
	if it == nil {
		return Handover{}, err // the iteration did not start; any other error is in its record
	}

	waiting, err := waitingActions(a.Outbox, outside)
	if err != nil {
		// The state must be handed on even so, and the old list is better than none.
		waiting = previous.Waiting
	}
	questions, err := a.Inbox.Questions(outside)
	if err != nil {
		questions = previous.Questions
	}
	state, err := outside.State.Export()
	if err != nil {
		return Handover{}, err
	}
	return Handover{
		State:     state,
		Last:      loggedRecord(l, it),
		Worker:    h.name,
		Waiting:   waiting,
		Questions: questions,
	}, nil
}

// progress returns what is to count if this worker dies now. It reports false
// if no iteration is running, or the state cannot be read.
func (h *host) progress(l *loop.Loop, state *boucle.State, previous Handover) (Handover, bool) {
	status, _ := l.Status() // beside an error, it still returns all that it could read
	if status.Running == nil {
		return Handover{}, false
	}
	values, err := state.Export()
	if err != nil {
		return Handover{}, false
	}
	return Handover{
		State:     values,
		Last:      *status.Running,
		Worker:    h.name,
		Waiting:   previous.Waiting,
		Questions: previous.Questions,
	}, true
}

// loggedRecord returns the iteration's record as the log has it, which is
// redacted and bounded. If the log lacks it, it returns the iteration's own.
func loggedRecord(l *loop.Loop, it *boucle.Iteration) boucle.Record {
	status, _ := l.Status() // beside an error, it still returns all that it could read
	if status.Last != nil && status.Last.ID == it.ID {
		return *status.Last
	}
	return it.Snapshot()
}
