package chat

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/pace"
)

const badCallNote = "\n\n[Your last reply had a tool call that could not be read, so nothing was run. " +
	"Make the call again, as a tool call and not as text, with arguments that are valid JSON.]"

// ask gets the model's next reply, and tries again where that may help.
func (r *run) ask(ctx context.Context) (Reply, error) {
	correction := ""
	for tries := 1; ; tries++ {
		reply, err := r.askOnce(ctx, withNote(r.conversation, correction))
		if err == nil && len(reply.Calls) == 0 && r.looksLikeACall(reply.Text) {
			err = errBadCall
		}
		if err == nil {
			return reply, nil
		}
		trouble := r.judge(err)
		if trouble.isBadCall {
			correction = badCallNote
		}
		if trouble.isTooLong && (!trouble.mayPass || tries > 1) {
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
		if !pace.Sleep(ctx, wait) {
			return Reply{}, fmt.Errorf("%s was stopped: %w", r.runner, context.Cause(ctx))
		}
	}
}

// withNote returns c with a note at the end of its last message. A reply that the
// server could not read cannot be sent back, so there is no result to put the note in.
func withNote(c Conversation, note string) Conversation {
	if len(c.Replies) == 0 {
		c.Prompt += note
	} else if note != "" {
		c.Replies = cloneReplies(c.Replies)
		calls := c.Replies[len(c.Replies)-1].Calls
		calls[len(calls)-1].Result += note
	}
	return c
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
func (r *run) askOnce(ctx context.Context, conversation Conversation) (Reply, error) {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	idle := cmp.Or(r.runner.IdleTimeout, DefaultIdleTimeout)
	deadline := time.AfterFunc(idle, func() {
		stop(fmt.Errorf("nothing came for %s: %w", idle, context.DeadlineExceeded))
	})
	defer deadline.Stop()

	var heard strings.Builder
	var pieces int64
	reported := 0
	conversation.Heard = func(piece string) {
		deadline.Reset(idle)
		pieces++
		heard.WriteString(piece)
		if end := strings.LastIndexByte(piece, '\n'); end >= 0 {
			whole := heard.Len() - len(piece) + end
			if lines := strings.TrimSpace(heard.String()[reported:whole]); lines != "" {
				r.report(boucle.Event{Text: lines})
			}
			reported = whole
		}
	}

	reply, err := r.runner.Model.Next(ctx, conversation)
	if err != nil {
		// A request that broke off may have been paid for, and each piece was at least a token.
		if pieces > 0 || ctx.Err() != nil {
			reply.Usage.OutputTokens = max(reply.Usage.OutputTokens, pieces)
			r.count(Reply{Text: heard.String(), Usage: reply.Usage})
			r.report(boucle.Event{})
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
	r.report(boucle.Event{Text: strings.TrimSpace(unreported)})
	return reply, nil
}

// A stoppedError is the end of a request's context, which is not the provider's doing.
type stoppedError struct{ error }
