package loop

import (
	"context"
	"fmt"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/panics"
)

// push calls every pusher, whatever happens to the others.
func (r *run) push(ctx context.Context) {
	for _, p := range r.cfg.Pushers {
		r.it.Pushes = append(r.it.Pushes, r.pushTo(ctx, p))
	}
}

// pushTo calls one pusher, unless a hook objects. An error from either fails
// the iteration, and is noted in the result.
func (r *run) pushTo(ctx context.Context, pusher boucle.Pusher) boucle.PushResult {
	result, err := r.checkAndPush(ctx, pusher)
	if err != nil {
		result.Error = r.redact(err.Error())
		r.fail(ctx, boucle.ReasonPush, err)
	}
	return result
}

// checkAndPush returns a result beside any error, so that the record can say
// which push failed.
func (r *run) checkAndPush(ctx context.Context, pusher boucle.Pusher) (boucle.PushResult, error) {
	if err := r.checkPush(ctx, pusher); err != nil {
		return boucle.PushResult{Name: r.redact(nameOf(pusher, "pusher"))}, err
	}
	var result boucle.PushResult
	err := panics.Catch(func() error {
		var err error
		result, err = pusher.Push(ctx, r.it)
		return err
	})
	return result, err
}

// checkPush asks each [boucle.PushChecker], up to the first that objects.
func (r *run) checkPush(ctx context.Context, pusher boucle.Pusher) error {
	for _, hook := range r.cfg.Hooks {
		checker, ok := hook.(boucle.PushChecker)
		if !ok {
			continue
		}
		if err := panics.Catch(func() error { return checker.CheckPush(ctx, r.it, pusher) }); err != nil {
			return err
		}
	}
	return nil
}

// nameOf returns the name of a part that is a [fmt.Stringer], or else fallback.
func nameOf[Part any](part Part, fallback string) string {
	stringer, ok := any(part).(fmt.Stringer)
	if !ok {
		return fallback
	}
	name := fallback
	_ = panics.Catch(func() error { // a part can work without its name
		name = stringer.String()
		return nil
	})
	return name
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
