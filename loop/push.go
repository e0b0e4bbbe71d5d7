package loop

import (
	"context"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/parts"
)

// push calls every pusher, whatever happens to the others.
func (r *run) push(ctx context.Context) {
	for _, pusher := range r.cfg.Pushers {
		result := r.pushTo(ctx, pusher)
		r.it.Update(func(rec *boucle.Record) { rec.Pushes = append(rec.Pushes, result) })
	}
}

// pushTo calls one pusher, unless a hook objects. An error from either fails
// the iteration, and is noted in the result.
func (r *run) pushTo(ctx context.Context, pusher boucle.Pusher) boucle.PushResult {
	result, err := askPart(func() (boucle.PushResult, error) { return parts.Push(ctx, r.it, r.cfg.Hooks, pusher) })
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
	change, err := r.commitReceipts(uninterrupted)
	if err != nil {
		r.fail(uninterrupted, boucle.ReasonCommit, err)
		return
	}
	if change != nil {
		r.pushReceipts(ctx)
	}
}

// commitReceipts commits the receipts in the agent folder. The message gives no
// cost, since the commit of the work has done so.
func (r *run) commitReceipts(ctx context.Context) (*boucle.Change, error) {
	rec := r.it.Snapshot()
	agentTree := r.it.WorkTrees[0]
	return r.openAndCommit(ctx, agentTree, commitPlan{
		subject: "Record outward actions",
		record:  boucle.Record{ID: rec.ID, Outcome: rec.Outcome, Reason: rec.Reason},
		only:    r.it.Receipts,
	})
}

// pushReceipts calls again each pusher whose first call succeeded. The record
// keeps one result for each pusher, which sums up both calls.
func (r *run) pushReceipts(ctx context.Context) {
	firstResults := r.it.Snapshot().Pushes
	for i, pusher := range r.cfg.Pushers {
		first := firstResults[i]
		if first.Error != "" || ctx.Err() != nil {
			continue
		}
		second := r.pushTo(ctx, pusher)
		if !second.Sent && second.Error == "" {
			continue // nothing happened, so the first result stands
		}
		second.Sent = second.Sent || first.Sent
		r.it.Update(func(rec *boucle.Record) { rec.Pushes[i] = second })
	}
}
