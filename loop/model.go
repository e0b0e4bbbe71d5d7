package loop

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"sync"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/proc"
)

// callModel calls the runner and makes an outcome of what it returns.
func (r *run) callModel(ctx context.Context) {
	it := r.it
	transcript := r.openTranscript()
	defer transcript.close()
	call, cancel := proc.WithTimeout(ctx, r.cfg.ModelTimeout)
	defer cancel()

	// If this process is killed, the call is counted as far as it was known.
	it.Model = r.runnerName()
	var mu sync.Mutex
	known := boucle.Usage{Unpriced: true}
	keep := func() {
		if err := r.checkpoint(known); err != nil {
			r.problem("state", err)
		}
	}
	keep()
	req := boucle.Request{
		Prompt:     it.Prompt,
		System:     r.cfg.System,
		Dir:        it.Dir,
		Tools:      r.tools(),
		MaxCostUSD: r.cfg.MaxCostUSD,
		Transcript: transcript,
		OnEvent: func(e boucle.Event) {
			mu.Lock()
			defer mu.Unlock()
			if e.Usage != (boucle.Usage{}) && e.Usage != known {
				known = e.Usage
				keep()
			}
			e.Text = r.redact(e.Text)
			if transcript.note(e); r.cfg.OnEvent != nil {
				r.cfg.OnEvent(e)
			}
		},
	}
	for _, t := range r.trees {
		if t.Name != boucle.AgentTree {
			req.WorkTrees = append(req.WorkTrees, t.WorkTree)
		}
	}

	it.Logger.Info("calling the model", "model", it.Model, "prompt_tokens", it.PromptTokens)
	var resp boucle.Response
	err := safely(func() (err error) {
		resp, err = r.cfg.Runner.Run(call, req)
		return err
	})
	if err == nil && strings.TrimSpace(resp.Text) == "" {
		err = errors.New("the model gave an empty answer")
	}

	mu.Lock()
	defer mu.Unlock()
	it.AddUsage(resp.Usage)
	it.Model, it.Answer, it.DeniedTools, it.ModelErr = cmp.Or(resp.Model, it.Model), r.redact(resp.Text), resp.DeniedTools, err
	r.heard = err == nil
	for _, w := range resp.Warnings {
		it.AddProblem(boucle.Problem{Source: "model", Text: w})
	}
	if known = (boucle.Usage{}); resp.Usage.CostUSD > 0 || resp.Usage.OutputTokens > 0 {
		keep()
	}

	if quota, ok := errors.AsType[*boucle.QuotaError](err); ok {
		if boucle.NeedsPerson(err) { // a spending cap has a reset time too
			r.problem("model", err)
		}
		if err := r.waitFor(quota); err != nil {
			r.fail(ctx, boucle.ReasonState, err)
		}
	} else if err != nil && call.Err() != nil {
		r.fail(ctx, boucle.ReasonTimeout, reworded{"the model " + context.Cause(call).Error(), err})
	} else if errors.Is(err, context.DeadlineExceeded) {
		r.fail(ctx, boucle.ReasonTimeout, err)
	} else if err != nil {
		r.fail(ctx, boucle.ReasonModel, err)
	}
}

// tools returns the iteration's tools, made unable to panic or to hand the
// model a secret. Of two with one name, the later wins.
func (r *run) tools() []boucle.Tool {
	var tools []boucle.Tool
	for _, t := range r.it.Tools {
		call := t.Call
		t.Call = func(ctx context.Context, args json.RawMessage) (res boucle.ToolResult, err error) {
			err = safely(func() (err error) {
				res, err = call(boucle.NewContext(ctx, r.it), args)
				return err
			})
			if res.Text = r.redact(res.Text); r.redact(string(res.Data)) != string(res.Data) {
				res.Data = nil
			}
			if err != nil {
				err = reworded{r.redact(err.Error()), err}
			}
			return res, err
		}
		tools = append(slices.DeleteFunc(tools, func(u boucle.Tool) bool { return u.Name == t.Name }), t)
	}
	return tools
}
