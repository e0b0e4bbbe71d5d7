package loop

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/text"
)

// finish records the iteration and calls the done hooks.
func (r *run) finish(ctx context.Context) {
	it := r.it
	r.settleDead(ctx) // if an early failure kept salvage from it
	it.Ended = time.Now().UTC()
	if r.heard {
		r.past.Unheard = nil
	}
	rec := r.forLog(it.Snapshot())
	if err := r.save(rec); err != nil {
		r.fail(ctx, boucle.ReasonState, err)
	}
	r.done(ctx, it)
	if final := r.forLog(it.Snapshot()); len(final.Problems) > len(rec.Problems) || final.Outcome != rec.Outcome {
		if err := r.save(final); err != nil {
			it.Logger.Error("cannot record the iteration", "error", err)
		}
	}
	// A marker that is not ours still stands for a run that has to be recovered.
	var m marker
	if err := r.local.Load(markerKey, &m); err != nil || m.Record.ID == it.ID {
		if err := r.local.Delete(markerKey); err != nil {
			it.Logger.Error("cannot mark the iteration as finished", "error", err)
		}
	}

	for _, p := range it.Snapshot().Problems {
		it.Logger.Warn(p.Text, "source", p.Source)
	}
	level := slog.LevelInfo
	if r.err != nil {
		level = slog.LevelError
	}
	it.Logger.Log(ctx, level, "iteration "+string(it.Outcome), "id", it.ID, "outcome", it.Outcome, "reason", it.Reason, "detail", it.Detail)
}

// done calls every hook, whatever happens to the others: one of them may be
// the alarm.
func (r *run) done(ctx context.Context, it *boucle.Iteration) {
	r.redactProblems(it)
	for _, h := range r.hooks(boucle.StageDone) {
		if err := safely(func() error { return h.Handle(ctx, boucle.StageDone, it) }); err != nil {
			it.AddProblem(boucle.Problem{Source: string(boucle.StageDone), Text: r.redact(err.Error())})
		}
	}
}

func (r *run) redactProblems(it *boucle.Iteration) {
	for i, p := range it.Snapshot().Problems {
		if clean := r.redact(p.Text); clean != p.Text {
			it.Problems[i].Text = clean
		}
	}
}

// save records rec. Saving it again replaces the earlier version.
func (r *run) save(rec boucle.Record) error {
	r.past.add(rec)
	return errors.Join(r.state.Save(pastKey, r.past), r.appendRecord(rec))
}

// forLog takes the secrets out of rec and bounds its size.
func (r *run) forLog(rec boucle.Record) boucle.Record {
	const most, long = 100, 6000
	rec.Answer, rec.Detail = text.Tail(rec.Answer, long), text.Head(r.redact(rec.Detail), long)
	rec.Problems = rec.Problems[:min(len(rec.Problems), most)]
	for i, p := range rec.Problems {
		rec.Problems[i].Text = text.Head(r.redact(p.Text), long)
	}
	rec.Sizes = rec.Sizes[:min(len(rec.Sizes), most)]
	rec.Changes = slices.Clone(rec.Changes)
	for i, c := range rec.Changes {
		rec.Changes[i].Paths = c.Paths[:min(len(c.Paths), most)]
	}
	return rec
}
