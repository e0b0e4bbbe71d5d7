package main

import (
	"encoding/json"
	"errors"
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/hooks/outbox"
)

const taskQueue = "boucle"

// An Agent is what its schedule holds.
type Agent struct {
	Name, URL string
	// DeadAfter is for how long a worker may miss its heartbeats.
	DeadAfter time.Duration
	Decisions []Decision
}

// A Decision is a person's, on the exact content of one action.
type Decision struct {
	Digest  string
	Approve bool
	Made    time.Time
}

// A Baton is what each tick hands to the next. It holds no credential.
type Baton struct {
	// State has the quota waits, the day's spend, the failure count and the
	// outbox's ledger.
	State map[string]json.RawMessage
	// Last is the last iteration, and Worker is who ran it.
	Last   boucle.Record
	Worker string
	// Lost says that Last ended with its worker, and has yet to be counted.
	Lost bool
	// Waiting holds the actions that need a person.
	Waiting []outbox.Action
}

// Tick is the workflow that a schedule starts. It never fails, since only a
// result is handed on to the next.
func Tick(ctx workflow.Context, a Agent) (Baton, error) {
	var baton, next Baton
	if workflow.HasLastCompletionResult(ctx) {
		if err := workflow.GetLastCompletionResult(ctx, &baton); err != nil {
			return baton, err
		}
	}
	ctx = workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
		StartToCloseTimeout: 12 * time.Hour, HeartbeatTimeout: a.DeadAfter,
		RetryPolicy: &temporal.RetryPolicy{MaximumAttempts: 1}, // the next tick is the retry
	})
	err := workflow.ExecuteActivity(ctx, (*host).Iterate, a, baton).Get(ctx, &next)
	if err == nil {
		return next, nil
	}
	reason, now := boucle.ReasonState, workflow.Now(ctx)
	if timeout, ok := errors.AsType[*temporal.TimeoutError](err); ok {
		if reason = boucle.ReasonInterrupted; timeout.LastHeartbeatDetails(&next) == nil {
			baton = next
		}
	}
	if !baton.Last.Ended.IsZero() || baton.Last.ID == "" { // this one had not begun
		baton.Last = boucle.Record{ID: workflow.GetInfo(ctx).WorkflowExecution.ID, Agent: a.Name, Started: now}
	}
	baton.Last.Outcome, baton.Last.Reason, baton.Last.Ended, baton.Lost = boucle.OutcomeFailed, reason, now, true
	baton.Last.Detail = "the worker did not finish, so what it had not pushed is lost: " + errors.Unwrap(err).Error()
	return baton, nil
}
