package chat

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"
)

// ask gets the model's next reply, and tries again where that may help.
func (r *run) ask(ctx context.Context) (Reply, error) {
	for tries := 1; ; tries++ {
		reply, err := r.askOnce(ctx)
		if err == nil {
			return reply, nil
		}
		trouble := r.judge(err)
		if trouble.isTooLong {
			shorter, hasShrunk := r.window.shrink(r.conversation.Replies)
			if hasShrunk {
				r.conversation.Replies = shorter
				r.warn("the conversation outgrew the context of %s, and was shortened: %s", r.runner, r.contextAdvice())
				continue
			}
		}
		wait, isWorthIt := r.waitBeforeRetry(trouble, tries)
		if !isWorthIt {
			return Reply{}, trouble.err
		}
		if err := r.checkBudget(); err != nil {
			return Reply{}, err
		}
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return Reply{}, fmt.Errorf("%s was stopped: %w", r.runner, context.Cause(ctx))
		}
	}
}

// waitBeforeRetry says whether to try again, and when. Before the first reply nothing is lost
// by giving up, and a fallback or the next run can take over, so the patience is then less.
func (r *run) waitBeforeRetry(t trouble, tries int) (time.Duration, bool) {
	const maxTries = 4
	hasBegun := len(r.conversation.Replies) > 0
	patience := 10 * time.Second
	if hasBegun {
		patience = time.Minute
	}
	switch {
	case !t.mayPass || tries >= maxTries || t.retryAfter > patience:
		return 0, false
	case t.retryAfter > 0:
		return t.retryAfter, true
	case t.isLimit && !hasBegun:
		return 0, false
	}
	return cmp.Or(r.runner.second, time.Second) << (tries - 1), true
}

// askOnce makes one request under the idle deadline, reports the reply's text line by
// line as it comes, and counts what the request has used.
func (r *run) askOnce(ctx context.Context) (Reply, error) {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	idle := cmp.Or(r.runner.IdleTimeout, DefaultIdleTimeout)
	deadline := time.AfterFunc(idle, func() {
		stop(fmt.Errorf("nothing came for %s: %w", idle, context.DeadlineExceeded))
	})
	defer deadline.Stop()

	var heard strings.Builder
	hasBegun, reported := false, 0
	conversation := r.conversation
	conversation.Heard = func(piece string) {
		deadline.Reset(idle)
		hasBegun = true
		heard.WriteString(piece)
		if end := strings.LastIndexByte(piece, '\n'); end >= 0 {
			whole := heard.Len() - len(piece) + end
			if lines := strings.TrimSpace(heard.String()[reported:whole]); lines != "" {
				r.report("", lines)
			}
			reported = whole
		}
	}

	reply, err := r.runner.Model.Next(ctx, conversation)
	if err != nil {
		// A request that broke off may have been paid for.
		if hasBegun || ctx.Err() != nil {
			r.count(Reply{Text: heard.String(), Usage: reply.Usage})
			r.report("", "")
		}
		if ctx.Err() != nil {
			err = stoppedError{context.Cause(ctx)}
		}
		return Reply{}, err
	}
	r.count(reply)
	unreported := reply.Text
	if heard.Len() > 0 {
		unreported = heard.String()[reported:]
	}
	r.report("", strings.TrimSpace(unreported))
	return reply, nil
}

// A stoppedError is the end of a request's context, which is not the provider's doing.
type stoppedError struct{ error }
