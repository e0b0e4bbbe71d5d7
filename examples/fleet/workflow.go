package main

import (
	"encoding/json"
	"errors"
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/hooks/inbox"
	"github.com/boucle-go/boucle/hooks/outbox"
)

const taskQueue = "boucle"

// maxIteration is the longest that an iteration may take. It is only a last
// resort, since the loop limits each of its steps.
const maxIteration = 12 * time.Hour

// An Agent is what its schedule holds, and passes to each tick. Temporal stores
// it as JSON, so renaming a field loses that field's value.
type Agent struct {
	Name string
	// URL is that of the agent's git remote.
	URL string
	// DeadAfter is for how long a worker may miss its heartbeats.
	DeadAfter time.Duration
	// Decisions holds the newest decisions, oldest first, whether applied or not.
	Decisions []Decision
}

// A Handover is what each tick hands to the next: all that an agent needs beside
// its repository.
//
// A worker returns it as the tick's result, and also sends it with each
// heartbeat, so that what a dying worker had spent still counts. Temporal stores
// it as JSON in its history, so it holds no credential, and renaming a field
// loses that field's value.
type Handover struct {
	// State has the quota waits, the day's spend, the failure count, the inbox and the outbox's ledger.
	State map[string]json.RawMessage
	// Last is the last iteration.
	Last boucle.Record
	// Worker names who ran Last.
	Worker string
	// Lost says that Last ended with its worker, and has yet to be counted.
	Lost bool
	// Waiting holds the actions that need a person.
	Waiting []outbox.Action
	// Questions holds the agent's open questions.
	Questions []inbox.Question
}

// Tick is the workflow that a schedule starts. It runs one iteration. It does
// not fail when that does, since Temporal hands only a result on to the next tick.
func Tick(ctx workflow.Context, spec Agent) (Handover, error) {
	var previous Handover
	if workflow.HasLastCompletionResult(ctx) {
		if err := workflow.GetLastCompletionResult(ctx, &previous); err != nil {
			return Handover{}, err
		}
	}

	ctx = workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
		StartToCloseTimeout: maxIteration,
		HeartbeatTimeout:    spec.DeadAfter,
		RetryPolicy:         &temporal.RetryPolicy{MaximumAttempts: 1}, // the next tick is the retry
		// A cancelled tick waits for its iteration to stop. Otherwise what that had spent
		// and sent would be forgotten, and the next tick could start beside it.
		WaitForCancellation: true,
	})
	var next Handover
	if err := workflow.ExecuteActivity(ctx, (*host).Iterate, spec, previous).Get(ctx, &next); err != nil {
		return lostIteration(ctx, spec, previous, err), nil
	}
	return next, nil
}

// lostIteration returns the handover of a tick whose activity failed with err.
// It records a failed iteration, for the next worker to count.
func lostIteration(ctx workflow.Context, spec Agent, previous Handover, err error) Handover {
	handover := previous
	reason := boucle.ReasonState // the worker could not set the iteration up, or hand it over
	if temporal.IsCanceledError(err) {
		reason = boucle.ReasonInterrupted // a person cancelled the tick before a worker had begun it
	}
	if timeout, ok := errors.AsType[*temporal.TimeoutError](err); ok {
		reason = boucle.ReasonInterrupted // the worker fell silent
		var lastHeartbeat Handover
		if err := timeout.LastHeartbeatDetails(&lastHeartbeat); err == nil {
			handover = lastHeartbeat
		}
	}

	now := workflow.Now(ctx)
	begun := handover.Last.ID != "" && handover.Last.Ended.IsZero()
	if !begun {
		// Last is an earlier iteration, or none, so this one needs a record of its own.
		handover.Last = boucle.Record{
			ID:      workflow.GetInfo(ctx).WorkflowExecution.ID,
			Agent:   spec.Name,
			Started: now,
		}
	}
	// Temporal wraps the cause in details about the activity, which would not help a person.
	if cause := errors.Unwrap(err); cause != nil {
		err = cause
	}
	handover.Last.Outcome = boucle.OutcomeFailed
	handover.Last.Reason = reason
	handover.Last.Detail = "the worker did not finish, so what it had not pushed is lost: " + err.Error()
	handover.Last.Ended = now
	handover.Lost = true
	return handover
}
