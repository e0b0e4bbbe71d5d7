package loop

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/proc"
	"github.com/boucle-go/boucle/internal/setting"
)

// errOverCap is why the loop stops a call whose cost has passed Config.MaxCostUSD.
var errOverCap = errors.New("the work so far is kept: raise that limit, or set smaller goals")

// unnamedRunner is the name of a runner that is no [fmt.Stringer].
const unnamedRunner = "custom"

// callModel calls the runner and makes an outcome of what it returns.
func (r *run) callModel(ctx context.Context) {
	transcript := r.openTranscript()
	defer transcript.close()
	callCtx, cancel := proc.WithTimeout(ctx, r.cfg.ModelTimeout)
	defer cancel()
	callCtx, stopCall := context.WithCancelCause(callCtx)
	defer stopCall(nil)

	name, err := nameOf(r.cfg.Runner, unnamedRunner)
	if err != nil {
		r.tellOperator("model", err)
	}
	r.modelCalled = true
	r.it.Update(func(rec *boucle.Record) { rec.Model = name })

	events := r.watchEvents(transcript, stopCall)
	start, further := r.treesForModel()
	req := boucle.Request{
		Prompt:     r.it.Prompt,
		System:     r.cfg.System,
		Dir:        start,
		WorkTrees:  further,
		Tools:      r.toolsForModel(),
		MaxCostUSD: r.cfg.MaxCostUSD,
		Env:        []string{"GIT_COMMITTER_NAME=" + r.cfg.CommitName, "GIT_COMMITTER_EMAIL=" + r.cfg.CommitEmail},
		Transcript: transcript,
		OnEvent:    events.handle,
	}
	r.setStep("calling the model", slog.String("model", name), slog.Int("prompt_tokens", r.it.Snapshot().PromptTokens))
	spanCtx, endSpan := r.startSpan(callCtx, SpanModel, name)
	resp, err := r.askRunner(spanCtx, req)
	reported := events.endCall()
	if err != nil && isBehind(resp.Usage, reported.usage) {
		resp.Usage = reported.usage
	}
	if err != nil && callCtx.Err() != nil && resp.Usage == (boucle.Usage{}) {
		resp.Usage.Unpriced = true // a call that was cut off cannot be taken as free
	}
	if isOnlyEmpty(err) && (reported.usedTool || r.anyTreeChanged(ctx)) {
		err = nil
	}

	r.recordResponse(resp)
	endSpan(err)
	r.it.ModelErr = err
	r.promptDelivered = err == nil
	if err != nil {
		r.handleModelError(ctx, callCtx, err)
	} else if r.isOverCap(resp.Usage) {
		r.tellOperator("budget", errors.New(r.describeOverCap(resp.Usage)+", and ended before it could be stopped"))
	}
	refusal, _ := errors.AsType[*boucle.QuotaError](err)
	if err := r.saveLimit(cmp.Or(refusal, resp.Limit)); err != nil {
		r.fail(ctx, boucle.ReasonState, err)
	}
}

// isBehind reports whether a runner has returned less usage than its events gave,
// as one may do that was cut off.
func isBehind(returned, reported boucle.Usage) bool {
	if returned.CostUSD > 0 || reported.CostUSD > 0 {
		return returned.CostUSD < reported.CostUSD
	}
	return returned.InputTokens+returned.OutputTokens < reported.InputTokens+reported.OutputTokens
}

// isOnlyEmpty reports whether the lack of closing words is all that went wrong. It
// does not look inside a list of errors, which is that of several runners.
func isOnlyEmpty(err error) bool {
	for ; err != nil; err = errors.Unwrap(err) {
		if err == boucle.ErrEmptyAnswer { //nolint:errorlint // errors.Is would look inside a list
			return true
		}
	}
	return false
}

// anyTreeChanged reports whether git shows work in a tree that the model was given.
func (r *run) anyTreeChanged(ctx context.Context) bool {
	for _, t := range r.offered {
		if t.repo == nil {
			continue
		}
		status, err := t.repo.Status(ctx)
		if err != nil {
			continue // the commit reports it
		}
		work, mixed := r.sortChanges(t, r.changedPaths(t, status))
		if len(work)+len(mixed) > 0 || status.Head != t.before.Refs.Head {
			return true
		}
	}
	return false
}

func (r *run) isOverCap(usage boucle.Usage) bool {
	return r.cfg.MaxCostUSD > 0 && usage.CostUSD > r.cfg.MaxCostUSD
}

func (r *run) describeOverCap(usage boucle.Usage) string {
	return fmt.Sprintf("the model call cost $%.2f, which is over the $%.2f of %s",
		usage.CostUSD, r.cfg.MaxCostUSD, r.cfg.Wording.Setting(setting.MaxCostUSD))
}

// treesForModel returns the folder in which the model starts, and the other work
// trees that it is given.
func (r *run) treesForModel() (start string, further []boucle.WorkTree) {
	start = r.it.Dir
	if i := slices.IndexFunc(r.offered, func(t *tree) bool { return t.Own }); i >= 0 {
		start = r.offered[i].Dir
	}
	for _, t := range r.offered {
		if t.Dir != start {
			further = append(further, t.WorkTree)
		}
	}
	return start, further
}

// askRunner returns the response beside any error, since a call that failed may
// still have cost something.
func (r *run) askRunner(ctx context.Context, req boucle.Request) (boucle.Response, error) {
	resp, err := askPart(func() (boucle.Response, error) { return r.cfg.Runner.Run(ctx, req) })
	if err != nil {
		return resp, err
	}
	if strings.TrimSpace(resp.Text) == "" {
		return resp, fmt.Errorf("the model gave an %w", boucle.ErrEmptyAnswer)
	}
	return resp, nil
}

// recordResponse puts what the runner returned in the record.
func (r *run) recordResponse(resp boucle.Response) {
	answer := r.redact(resp.Text)
	r.it.Update(func(rec *boucle.Record) {
		rec.Usage = rec.Plus(resp.Usage)
		rec.Model = cmp.Or(resp.Model, rec.Model)
		rec.Answer = answer
		rec.DeniedTools = resp.DeniedTools
	})
	for _, warning := range resp.Warnings {
		r.it.AddProblem(boucle.Problem{Source: "model", Text: warning, ForOperator: true})
	}
	// If the runner gives no usage, the marker keeps what the events said.
	if resp.Usage.CostUSD > 0 || resp.Usage.OutputTokens > 0 || resp.Usage.EstimatedUSD > 0 {
		r.checkpoint(boucle.Usage{})
	}
}

// handleModelError makes an outcome of the runner's error. CallCtx is the
// context that the runner was given, which is ctx with the model's timeout.
func (r *run) handleModelError(ctx, callCtx context.Context, err error) {
	quota, isQuota := errors.AsType[*boucle.QuotaError](err)
	switch {
	case isQuota:
		if boucle.NeedsPerson(err) { // a spending cap has a reset time too
			r.tellOperator("model", err)
		}
		if r.err == nil {
			r.skip(boucle.ReasonQuota, r.redact(quota.Error()))
		}
	case errors.Is(context.Cause(callCtx), errOverCap):
		r.fail(ctx, boucle.ReasonModel, context.Cause(callCtx))
	case callCtx.Err() != nil:
		timedOut := rewordedError{text: "the model " + context.Cause(callCtx).Error(), cause: err}
		r.fail(ctx, boucle.ReasonTimeout, timedOut)
	case errors.Is(err, context.DeadlineExceeded):
		r.fail(ctx, boucle.ReasonTimeout, err)
	default:
		r.fail(ctx, boucle.ReasonModel, err)
	}
}
