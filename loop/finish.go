package loop

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/layout"
	"github.com/boucle-go/boucle/internal/text"
)

// The bounds on a record in the log.
const (
	maxLoggedItems = 100  // in each list
	maxLoggedText  = 6000 // bytes in each text
	maxLoggedLine  = 200  // bytes in each single line
)

// finish records the iteration and calls the done hooks, even if ctx has ended.
func (r *run) finish(ctx context.Context) {
	cancelled := ctx.Err() != nil
	ctx = context.WithoutCancel(ctx)

	// A failure that cut a recovery short may come again in every run, so the
	// killed run gets its done hooks regardless. After a mere cancellation, or when
	// another agent was in the way, the next run can do the recovery in full.
	postponed := cancelled || r.it.Snapshot().Reason == boucle.ReasonBusy
	if r.killed != nil && !postponed {
		r.finishKilledRun(ctx)
	}

	r.it.Update(func(rec *boucle.Record) { rec.Ended = time.Now().UTC() })
	if r.promptDelivered {
		r.past.Untold = nil
	}
	saved := r.recordForLog()
	if err := r.saveRecord(saved); err != nil {
		r.fail(ctx, boucle.ReasonState, err)
	}

	r.settleTriggers(saved)
	doneCtx, endSpan := r.startSpan(ctx, SpanHooks, string(boucle.StageDone))
	r.callDoneHooks(doneCtx, r.it)
	endSpan(nil)
	if err := r.saveAgainIfChanged(saved); err != nil {
		r.it.Logger.Error("cannot record the iteration", "error", err)
	}
	if err := r.releaseMarker(); err != nil {
		r.it.Logger.Error("cannot mark the iteration as finished", "error", err)
	}
	r.logOutcome(ctx)
}

// saveRecord adds rec to the past and to the log. Saving it again replaces the
// earlier version.
func (r *run) saveRecord(rec boucle.Record) error {
	r.past.add(rec)
	// The two are in different folders, and either is worth having without the other.
	stateErr := r.state.Save(layout.PastKey, r.past)
	logErr := r.appendRecord(rec)
	return errors.Join(stateErr, logErr)
}

// saveAgainIfChanged records what the done hooks have added, and a failure that came after saved.
func (r *run) saveAgainIfChanged(saved boucle.Record) error {
	final := r.recordForLog()
	hasMore := len(final.Problems) > len(saved.Problems) ||
		len(final.Announcements) > len(saved.Announcements) ||
		len(final.Progress) > len(saved.Progress)
	if hasMore || final.Outcome != saved.Outcome {
		return r.saveRecord(final)
	}
	return nil
}

// recordForLog returns the record so far, without secrets and bounded in size.
func (r *run) recordForLog() boucle.Record {
	rec := r.it.Snapshot()
	rec.Answer = text.Tail(rec.Answer, maxLoggedText) // it was redacted when it came
	rec.Detail = text.Head(r.redact(rec.Detail), maxLoggedText)
	rec.Problems = firstItems(rec.Problems)
	for i, problem := range rec.Problems {
		rec.Problems[i].Text = text.Head(r.redact(problem.Text), maxLoggedText)
	}
	rec.Announcements = firstItems(rec.Announcements)
	for i, news := range rec.Announcements {
		rec.Announcements[i].Subject = text.Line(r.redact(news.Subject), maxLoggedLine)
		rec.Announcements[i].Text = text.Head(r.redact(news.Text), maxLoggedText)
	}
	rec.Progress = firstItems(rec.Progress)
	for i, what := range rec.Progress {
		rec.Progress[i] = text.Line(r.redact(what), maxLoggedLine)
	}
	rec.Sizes = firstItems(rec.Sizes)
	rec.Changes = changesForLog(rec.Changes)
	return rec
}

// changesForLog returns a copy of changes, with as many paths as the log keeps.
func changesForLog(changes []boucle.Change) []boucle.Change {
	bounded := slices.Clone(changes)
	for i, change := range bounded {
		bounded[i].Paths = firstItems(change.Paths)
	}
	return bounded
}

// firstItems returns as much of a list as the log keeps.
func firstItems[T any](list []T) []T {
	return list[:min(len(list), maxLoggedItems)]
}

// logOutcome writes the iteration's last log lines. Only the very last has an
// attribute of the type [boucle.Outcome], by which a handler can recognise it.
func (r *run) logOutcome(ctx context.Context) {
	rec := r.it.Snapshot()
	for _, problem := range rec.Problems {
		r.it.Logger.Warn(problem.Text, "source", problem.Source)
	}
	for _, news := range rec.Announcements {
		r.it.Logger.Info(news.Text)
	}
	level := slog.LevelInfo
	if r.err != nil {
		level = slog.LevelError
	}
	r.it.Logger.Log(ctx, level, "iteration "+string(rec.Outcome),
		"id", rec.ID,
		"outcome", rec.Outcome,
		"reason", rec.Reason,
		"detail", rec.Detail,
	)
}
