package loop

import (
	"context"

	"github.com/boucle-go/boucle"
)

// push calls every pusher, whatever happens to the others.
func (r *run) push(ctx context.Context) {
	for _, p := range r.cfg.Pushers {
		r.it.Pushes = append(r.it.Pushes, r.pushTo(ctx, p))
	}
}

func (r *run) pushTo(ctx context.Context, p boucle.Pusher) (res boucle.PushResult) {
	err := safely(func() (err error) {
		res, err = p.Push(ctx, r.it)
		return err
	})
	if err != nil {
		res.Error = r.redact(err.Error())
		r.fail(ctx, boucle.ReasonPush, err)
	}
	return res
}

// act lets hooks reach outward, then commits and pushes their receipts.
func (r *run) act(ctx context.Context) {
	r.steps(ctx, r.stage(boucle.StageAct))
	if len(r.it.Receipts) == 0 {
		return
	}
	keep := context.WithoutCancel(ctx)
	var change *boucle.Change
	t, err := r.openTree(keep, r.it.WorkTrees[0])
	if err == nil && t != nil {
		change, err = r.commit(keep, t, "Record outward actions", boucle.Record{ID: r.it.ID, Outcome: r.it.Outcome, Reason: r.it.Reason}, r.it.Receipts)
	}
	if err != nil {
		r.fail(keep, boucle.ReasonCommit, err)
	}
	for i, p := range r.cfg.Pushers {
		if first := r.it.Pushes[i]; change != nil && first.Error == "" && ctx.Err() == nil {
			if again := r.pushTo(ctx, p); again.Sent || again.Error != "" {
				again.Sent = again.Sent || first.Sent
				r.it.Pushes[i] = again
			}
		}
	}
}
