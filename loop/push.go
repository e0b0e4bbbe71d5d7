package loop

import (
	"cmp"
	"context"
	"slices"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/parts"
	"github.com/boucle-go/boucle/internal/text"
)

// push calls every pusher, whatever happens to the others, until ctx ends.
func (r *run) push(ctx context.Context) error {
	for i := range r.cfg.Pushers {
		if err := context.Cause(ctx); err != nil {
			return err
		}
		result := r.pushTo(ctx, i)
		r.it.Update(func(rec *boucle.Record) { rec.Pushes = append(rec.Pushes, result) })
	}
	return nil
}

// pushTo calls the pusher at an index of Config.Pushers, unless its checkout is on
// the wrong branch or a hook objects. Any error fails the iteration, and is noted
// in the result.
func (r *run) pushTo(ctx context.Context, index int) boucle.PushResult {
	pusher := r.cfg.Pushers[index]
	if err := r.wrongBranchFor(index); err != nil {
		r.failOnce(ctx, boucle.ReasonPush, err)
		return boucle.PushResult{Name: r.redact(parts.Name(pusher, "pusher")), Error: r.redact(err.Error())}
	}
	r.it.ReportStep("pushing " + parts.Name(pusher, "the work"))
	ctx, endSpan := r.startSpan(ctx, SpanPush, parts.Name(pusher, "pusher"))
	result, err := askPart(func() (boucle.PushResult, error) { return parts.Push(ctx, r.it, r.cfg.Hooks, pusher) })
	endSpan(err)
	result.Name = r.redact(result.Name)
	if err != nil {
		result.Error = r.redact(err.Error())
		r.fail(ctx, boucle.ReasonPush, err)
	}
	return result
}

// act lets hooks reach outward, then commits and pushes their receipts.
func (r *run) act(ctx context.Context) {
	r.runSteps(ctx, r.stage(boucle.StageAct))
	if len(r.it.Receipts) == 0 {
		return
	}

	// The actions have been taken, so their receipts are kept, whatever happens.
	uninterrupted := context.WithoutCancel(ctx)
	made, err := r.commitReceipts(uninterrupted)
	if err != nil {
		r.failOnce(uninterrupted, boucle.ReasonCommit, err)
		return
	}
	if made.id != "" {
		r.pushReceipts(ctx)
	}
}

// commitReceipts commits the receipts in the agent folder. The message gives no
// cost, since the commit of the work has done so.
func (r *run) commitReceipts(ctx context.Context) (newCommit, error) {
	t := r.agentTree()
	if err := t.usable(); err != nil || t.repo == nil {
		return newCommit{}, err
	}
	status, err := t.repo.Status(ctx)
	if err != nil {
		return newCommit{}, err
	}
	receipts := slices.DeleteFunc(r.workPaths(t, status.Paths), func(path string) bool {
		return !slices.Contains(r.it.Receipts, path)
	})
	rec := r.it.Snapshot()
	return r.commit(ctx, t, status, receipts, commitPlan{
		subject: text.Line(r.redact(cmp.Or(r.it.ReceiptSubject, "Record outward actions")), maxTitle),
		record:  boucle.Record{ID: rec.ID, Outcome: rec.Outcome, Reason: rec.Reason},
	})
}

// pushReceipts calls again each pusher whose first call succeeded. The record
// keeps one result for each pusher, which sums up both calls.
func (r *run) pushReceipts(ctx context.Context) {
	firstResults := r.it.Snapshot().Pushes
	for i, first := range firstResults {
		if first.Error != "" || ctx.Err() != nil {
			continue
		}
		second := r.pushTo(ctx, i)
		if !second.Sent && second.Error == "" {
			continue // nothing happened, so the first result stands
		}
		second.Sent = second.Sent || first.Sent
		r.it.Update(func(rec *boucle.Record) { rec.Pushes[i] = second })
	}
}
