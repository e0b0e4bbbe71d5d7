package tasks

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/hooks/inbox"
)

// act follows the push. It finishes the tasks that have no branch, and tells the sources and a person.
func (t *turn) act(ctx context.Context) error {
	defer t.announce()
	if err := t.update(t.settleClaims); err != nil {
		return err
	}
	read := slices.DeleteFunc(slices.Clone(t.messages), func(m inbox.Message) bool { return m.Task != t.task.ID })
	delete(t.hasFeedback, t.task.ID) // the model has had it
	inboxErr := t.tidyInbox(read...)
	updateErr := t.tellSources(ctx)
	return errors.Join(inboxErr, updateErr, t.letFollowersRespond(ctx))
}

// settleClaims deals with each task without a branch that the model has called finished.
func (t *turn) settleClaims(l *ledger) {
	rec := t.it.Snapshot()
	checkFailure := failedCheck(rec)
	hasFailedPush := slices.ContainsFunc(rec.Pushes, func(result boucle.PushResult) bool { return result.Error != "" })
	for _, e := range l.live() {
		switch {
		case e.Claim == nil || e.Repo != "":
		case checkFailure != "":
			e.sendBack(notYetDone + checkFailure)
		case hasFailedPush: // the next run tries again, and needs no model for that
		case len(t.it.Unlanded) > 0:
			e.sendBack(notYetDone + strings.Join(t.it.Unlanded, "; "))
		default:
			finishAtOnce(l, e, "the agent has finished it")
		}
	}
}

// notYetDone starts the feedback on work that cannot be taken as it is.
const notYetDone = "The task cannot be finished yet: "

// failedCheck returns the error of a verify line that has failed in an iteration, or "".
func failedCheck(rec boucle.Record) string {
	if rec.Reason == boucle.ReasonVerify {
		return rec.Detail
	}
	for _, problem := range rec.Problems {
		if problem.Source == string(boucle.ReasonVerify) {
			return problem.Text
		}
	}
	return ""
}

// finishAtOnce ends a claimed task that leaves nothing to review.
func finishAtOnce(l *ledger, e *entry, reason string) {
	claim := *e.Claim
	e.Summary = claim.Summary
	e.end(Done, reason)
	l.notify(fmt.Sprintf("task %s is done: %s", e.ID, claim.Title),
		fmt.Sprintf("%s\n\n%s\n\nThe task %s is done, since %s.", claim.Title, claim.Summary, e.ID, reason))
}

// tellSources tells each source of its tasks that have come to review or to an end.
func (t *turn) tellSources(ctx context.Context) error {
	var errs []error
	var ended []string
	for _, id := range slices.Sorted(maps.Keys(t.ledger.Tasks)) {
		e := t.ledger.Tasks[id]
		if e == nil || e.Reported == e.State || e.State != Review && !e.State.HasEnded() {
			continue
		}
		if e.State.HasEnded() {
			t.it.Receipts = append(t.it.Receipts, filesOf(e)...)
			ended = append(ended, fmt.Sprintf("%s (%s)", e.ID, e.State))
		}
		if err := t.tellSource(ctx, e); err != nil {
			errs = append(errs, fmt.Errorf("%s was not told that the task %s is %s: %w", e.Source, id, e.State, err))
			continue
		}
		errs = append(errs, t.update(func(l *ledger) {
			if saved := l.Tasks[id]; saved != nil {
				saved.Reported = e.State
			}
		}))
	}
	if len(ended) > 0 {
		t.it.ReceiptSubject = "Close the task " + strings.Join(ended, ", ")
	}
	return errors.Join(errs...)
}

// filesOf returns the files in the agent folder that change when a task ends.
func filesOf(e *entry) []string {
	if e.Source != FileSource {
		return []string{notesFile(e.ID)}
	}
	return []string{notesFile(e.ID), e.Link, doneFile(e.Link)}
}

// tellSource leaves out a source that has taken the task away, and so knows.
func (b *board) tellSource(ctx context.Context, e *entry) error {
	for _, source := range b.allSources() {
		if source.Name() != e.Source || b.isGone(e) {
			continue
		}
		update := func(ctx context.Context) error { return source.Update(ctx, b.it, e.Status) }
		if err := callSource(ctx, update); err != nil {
			return err
		}
	}
	if !e.State.HasEnded() {
		return nil
	}
	return inFolder(b.it, func(f folder) error { return f.remove(notesFile(e.ID)) })
}
