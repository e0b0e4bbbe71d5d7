package loop

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/proc"
)

// unnamedRunner is the name of a runner that is no [fmt.Stringer].
const unnamedRunner = "custom"

// callModel calls the runner and makes an outcome of what it returns.
func (r *run) callModel(ctx context.Context) {
	transcript := r.openTranscript()
	defer transcript.close()
	callCtx, cancel := proc.WithTimeout(ctx, r.cfg.ModelTimeout)
	defer cancel()

	name, err := nameOf(r.cfg.Runner, unnamedRunner)
	if err != nil {
		r.addProblem("model", err)
	}
	r.modelCalled = true
	r.it.Update(func(rec *boucle.Record) { rec.Model = name })

	events := r.watchEvents(transcript)
	req := boucle.Request{
		Prompt:     r.it.Prompt,
		System:     r.cfg.System,
		Dir:        r.it.Dir,
		WorkTrees:  r.furtherWorkTrees(),
		Tools:      r.toolsForModel(),
		MaxCostUSD: r.cfg.MaxCostUSD,
		Env:        []string{"GIT_COMMITTER_NAME=" + r.cfg.CommitName, "GIT_COMMITTER_EMAIL=" + r.cfg.CommitEmail},
		Transcript: transcript,
		OnEvent:    events.handle,
	}
	r.it.Logger.Info("calling the model", "model", name, "prompt_tokens", r.it.Snapshot().PromptTokens)
	resp, err := r.askRunner(callCtx, req)
	events.endCall()

	r.recordResponse(resp)
	r.it.ModelErr = err
	if err != nil {
		r.handleModelError(ctx, callCtx, err)
		return
	}
	r.promptDelivered = true
}

// furtherWorkTrees returns the work trees that could be opened, apart from the
// agent folder.
func (r *run) furtherWorkTrees() []boucle.WorkTree {
	var further []boucle.WorkTree
	for _, t := range r.offered {
		if t.isShared() {
			further = append(further, t.WorkTree)
		}
	}
	return further
}

// askRunner returns the response beside any error, since a call that failed may
// still have cost something.
func (r *run) askRunner(ctx context.Context, req boucle.Request) (boucle.Response, error) {
	resp, err := askPart(func() (boucle.Response, error) { return r.cfg.Runner.Run(ctx, req) })
	if err != nil {
		return resp, err
	}
	if strings.TrimSpace(resp.Text) == "" {
		return resp, errors.New("the model gave an empty answer")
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
		r.it.AddProblem(boucle.Problem{Source: "model", Text: warning})
	}
	// If the runner gives no usage, the marker keeps what the events said.
	if resp.Usage.CostUSD > 0 || resp.Usage.OutputTokens > 0 {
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
			r.addProblem("model", err)
		}
		if err := r.waitForQuota(quota); err != nil {
			r.fail(ctx, boucle.ReasonState, err)
		}
	case callCtx.Err() != nil:
		timedOut := rewordedError{text: "the model " + context.Cause(callCtx).Error(), cause: err}
		r.fail(ctx, boucle.ReasonTimeout, timedOut)
	case errors.Is(err, context.DeadlineExceeded):
		r.fail(ctx, boucle.ReasonTimeout, err)
	default:
		r.fail(ctx, boucle.ReasonModel, err)
	}
}
