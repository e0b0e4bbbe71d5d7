package outbox

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/proc"
	"github.com/boucle-go/boucle/internal/secret"
	"github.com/boucle-go/boucle/internal/text"
)

const (
	// sendTimeout bounds one attempt to send an action.
	sendTimeout = 5 * time.Minute
	// maxDetailBytes bounds what is kept of an attempt's result or error.
	maxDetailBytes = 2000
)

// act sends what is due, asks a person about what waits, and leaves a receipt
// for what has ended.
func (q queue) act(ctx context.Context) error {
	actions, err := q.list()
	if err != nil {
		return err
	}
	if len(actions) == 0 {
		return nil
	}
	if err := q.sendDue(ctx, actions); err != nil {
		return err
	}
	return q.update(func(l ledger, queued []Action) error {
		q.raiseNotices(l, queued)
		return q.writeReceipts(queued)
	})
}

// sendDue attempts the actions that are due, up to the iteration's limit.
func (q queue) sendDue(ctx context.Context, actions []Action) error {
	sent := map[share]int{}
	// Failures count against their own kind, so that one dead service holds up no other.
	triedByKind := map[string]int{}
	for _, a := range actions {
		if ctx.Err() != nil {
			break
		}
		share := q.shareOf(a.Kind)
		isOverLimit := sent[share] >= share.limit || triedByKind[a.Kind] >= share.limit
		if !a.State.due() || isOverLimit || q.waitsForPush(a) || q.isEarly(a) {
			continue
		}
		wasSent, err := q.attempt(ctx, a)
		if err != nil {
			return err
		}
		triedByKind[a.Kind]++
		if wasSent {
			sent[share]++
		}
	}
	return nil
}

func (q queue) isEarly(a Action) bool {
	isEarly := q.kinds[a.Kind].IsEarly
	return isEarly != nil && isEarly(q.it, a)
}

// waitsForPush reports whether a is held back by work that has not landed, and
// says so in a problem.
func (q queue) waitsForPush(a Action) bool {
	missing := slices.Clone(q.it.Unlanded)
	// The loop lists the pushes that failed, but an iteration made by hand may not.
	for _, push := range q.it.Snapshot().Pushes {
		if push.Error != "" && len(missing) == 0 {
			missing = append(missing, push.Name+" was not pushed")
		}
	}
	if len(missing) == 0 || !a.AfterPush && !q.box.AfterPush {
		return false
	}
	q.it.AddProblem(boucle.Problem{
		Source: partName,
		Text:   "actions wait until the work is on the remote: " + strings.Join(missing, "; "),
	})
	return true
}

// attempt sends a, and reports whether it went out. It saves the attempt first,
// so that a crash leaves a trace. Its error is the ledger's: a send that fails
// is a problem, and stops no other.
func (q queue) attempt(ctx context.Context, a Action) (bool, error) {
	var stillDue bool
	var earlierAttempt time.Time
	err := q.update(func(l ledger, _ []Action) error {
		stillDue = q.withState(a, l).State.due() // a person may have rejected it a moment ago
		entry := l[a.ID]
		earlierAttempt = entry.Attempted
		if stillDue && earlierAttempt.IsZero() {
			entry.Attempted = time.Now().UTC()
			l.set(a, entry)
		}
		return nil
	})
	if err != nil {
		return false, err
	}
	if !stillDue {
		return false, nil
	}

	ctx, cancel := proc.WithTimeout(ctx, sendTimeout)
	defer cancel()
	q.it.ReportStep("sending the action " + a.ID + " (" + a.Kind + ")")
	a.Attempted = earlierAttempt
	result, sendErr := q.kinds[a.Kind].Send(ctx, a)
	if err := q.saveOutcome(a, earlierAttempt, result, sendErr); err != nil {
		return false, err
	}
	return sendErr == nil, nil
}

// saveOutcome enters in the ledger what a kind's Send returned. The entry's
// Attempted was earlierAttempt before this attempt began.
func (q queue) saveOutcome(a Action, earlierAttempt time.Time, result string, sendErr error) error {
	if sendErr != nil {
		result = sendErr.Error()
	}
	return q.update(func(l ledger, _ []Action) error {
		entry := l[a.ID]
		entry.Detail = text.Line(secret.Redact(result, q.it.Secrets()), maxDetailBytes)
		switch {
		case sendErr == nil:
			entry.State = Sent
		case errors.Is(sendErr, ErrRefused):
			entry.State = Failed
		case errors.Is(sendErr, ErrManual):
			entry.State = Manual
		case errors.Is(sendErr, ErrNotSent) || errors.Is(sendErr, boucle.ErrAuth):
			// This attempt did nothing, though an earlier one may have.
			entry.Attempted = earlierAttempt
		}
		l.set(a, entry)

		// A manual action gets a notice in place of a problem.
		if sendErr != nil && entry.State != Manual {
			q.it.AddProblem(sendProblem(a, entry, sendErr))
		}
		return nil
	})
}

// sendProblem describes a send that failed, and left that entry.
func sendProblem(a Action, entry ledgerEntry, sendErr error) boucle.Problem {
	problem := boucle.Problem{
		Source:      partName,
		Text:        fmt.Sprintf("%s %s: %s", a.Kind, a.ID, entry.Detail),
		NeedsPerson: boucle.NeedsPerson(sendErr),
		Key:         a.Kind,
	}
	if entry.State == Failed && entry.ApprovedDigest != "" {
		// The person who approved it believes that it went out.
		problem.Key = a.ID
		problem.NeedsPerson = true
	}
	return problem
}

// writeReceipts moves the actions that have ended out of the queue, and has the
// loop commit that. One file that cannot be moved does not keep the others back.
func (q queue) writeReceipts(queued []Action) error {
	var errs []error
	for _, a := range queued {
		if !a.State.ended() {
			// A hook may have queued it after the work was committed.
			if a.Iteration == q.it.ID {
				q.it.Receipts = append(q.it.Receipts, actionFile(queueDir, a.ID))
			}
			continue
		}
		if err := moveToDone(q.it.Dir, a); err != nil {
			errs = append(errs, err)
		}
		// Even a move that failed may have changed one of the two files.
		q.it.Receipts = append(q.it.Receipts, actionFile(queueDir, a.ID), actionFile(doneDir, a.ID))
	}
	return errors.Join(errs...)
}
