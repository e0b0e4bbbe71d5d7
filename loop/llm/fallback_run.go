package llm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/layout"
	"github.com/boucle-go/boucle/internal/refusal"
	"github.com/boucle-go/boucle/internal/storedtime"
	"github.com/boucle-go/boucle/internal/text"
)

// A fallbackRun is the state of one call of [Fallback.Run], and only that
// call's goroutine changes it. Of its fields, waits alone outlasts the call: it
// is saved as soon as a limit is met, so that not even a crash leads to another
// call of that runner before the reset.
type fallbackRun struct {
	// it is nil outside an iteration. Nothing is saved then.
	it      *boucle.Iteration
	req     boucle.Request
	changes changeWatch
	// waits holds the end of each runner's usage limit, by the runner's name, until
	// that runner is called again.
	waits map[string]time.Time
	// total is the last runner's response, with the usage and warnings of all.
	// Its Model is empty until a runner has been called.
	total boucle.Response

	// refusals says of each runner so far why its provider gave no answer.
	refusals []error
	// faults holds the errors of the others, which failed in some other way.
	faults []error
	// retryTimes says when each refused runner may be back. Zero means at any time.
	retryTimes []time.Time
	// anyLimited says that one of refusals is a usage limit.
	anyLimited bool
}

func startFallback(ctx context.Context, req boucle.Request) (*fallbackRun, error) {
	run := &fallbackRun{it: boucle.FromContext(ctx), req: req, waits: map[string]time.Time{}}
	if run.it != nil {
		if err := run.it.State.Load(layout.FallbackWaitsKey, &run.waits); err != nil {
			return nil, err
		}
	}
	run.changes = watchChanges(ctx, req)
	return run, nil
}

// call puts the request to runner, and adds its response to the total.
func (r *fallbackRun) call(ctx context.Context, runner boucle.LLMRunner, name string) callResult {
	var usedTool atomic.Bool
	req := r.nextRequest(ctx)
	spent := r.total.Usage
	req.OnEvent = func(e boucle.Event) {
		if e.Tool != "" {
			usedTool.Store(true)
		}
		e.Usage = e.Usage.Plus(spent)
		r.req.Report(e)
	}
	resp, err := runner.Run(ctx, req)
	if err == nil && strings.TrimSpace(resp.Text) == "" && !usedTool.Load() {
		err = fmt.Errorf("%s gave an %w", name, boucle.ErrEmptyAnswer)
	}

	refusal, isRefused := errors.AsType[*boucle.QuotaError](err)
	result := callResult{err: err, limit: cmp.Or(refusal, resp.Limit), usedTool: usedTool.Load()}
	result.overstayed = isRefused && !r.waits[name].IsZero() && !result.usedTool

	resp.Limit = nil // it holds for this runner alone
	resp.Usage = resp.Usage.Plus(spent)
	resp.Warnings = slices.Concat(r.total.Warnings, resp.Warnings)
	resp.Model = cmp.Or(resp.Model, name)
	r.total = resp
	return result
}

// nextRequest returns the request, adjusted for what earlier runners have
// spent and changed.
func (r *fallbackRun) nextRequest(ctx context.Context) boucle.Request {
	next := r.req
	if r.req.MaxCostUSD > 0 {
		next.MaxCostUSD = max(r.req.MaxCostUSD-r.total.Usage.CostUSD, minBudgetUSD)
	}
	if r.total.Model != "" {
		next.Prompt += r.changes.promptNote(ctx)
	}
	return next
}

// reportFailure tells the operator that a runner gave no answer. The last
// runner's error is returned anyway, so it is reported only if it needs a
// person, which a QuotaError in its place would hide.
func (r *fallbackRun) reportFailure(name string, failed callResult, isLast bool) {
	message := fmt.Sprintf("%s did not answer: %s", name, text.Line(failed.err.Error(), maxMessageBytes))
	// If no runner is left, the alerter finds this out from the iteration's outcome.
	overstayed := failed.overstayed && !isLast
	if overstayed {
		message += "; its limit is still there after its wait"
	}
	if r.it == nil {
		if !isLast {
			r.total.Warnings = append(r.total.Warnings, message)
		}
		return
	}
	needsPerson := boucle.NeedsPerson(failed.err) || overstayed
	if !isLast || needsPerson {
		r.it.AddProblem(boucle.Problem{
			Source:      "fallback",
			Key:         name,
			Text:        message,
			NeedsPerson: needsPerson,
			ForOperator: true,
		})
	}
}

// saveWait starts the wait for a runner's usage limit, or forgets the one that is over.
func (r *fallbackRun) saveWait(name string, result callResult) error {
	_, hadWait := r.waits[name]
	switch {
	case result.limit != nil && !result.limit.ResetAt.IsZero():
		r.waits[name] = storedtime.LimitEnd(result.limit.ResetAt, time.Now())
	case hadWait:
		delete(r.waits, name)
	default:
		return nil
	}
	if r.it == nil {
		return nil
	}
	return r.it.State.Save(layout.FallbackWaitsKey, r.waits)
}

// addFailure keeps a runner's error for finalError.
func (r *fallbackRun) addFailure(err error) {
	quota, isQuota := errors.AsType[*boucle.QuotaError](err)
	switch {
	case isQuota:
		r.addLimit(err, quota.ResetAt)
	case isProvidersTrouble(err):
		r.refusals = append(r.refusals, err)
		r.retryTimes = append(r.retryTimes, time.Time{})
	default:
		r.faults = append(r.faults, err)
	}
}

func (r *fallbackRun) addLimit(err error, resetAt time.Time) {
	r.refusals = append(r.refusals, err)
	r.retryTimes = append(r.retryTimes, resetAt)
	r.anyLimited = true
}

// finalError is the error of a call in which no runner answered. A fault comes before
// a usage limit, which would pass the iteration off as a mere wait.
func (r *fallbackRun) finalError() error {
	switch {
	case !r.anyLimited:
		return errors.Join(slices.Concat(r.refusals, r.faults)...)
	case len(r.faults) > 0:
		return errors.Join(r.faults...)
	}
	return &boucle.QuotaError{
		Message: text.Line(errors.Join(r.refusals...).Error(), maxSummaryBytes),
		ResetAt: slices.MinFunc(r.retryTimes, time.Time.Compare),
	}
}

// A callResult is how one runner's call went.
type callResult struct {
	err error
	// limit is the usage limit that refused the call or that it reached, or nil.
	limit *boucle.QuotaError
	// usedTool says that an event named a tool.
	usedTool bool
	// overstayed says that the call was refused by a limit whose wait was over.
	overstayed bool
}

// isProvidersTrouble reports whether err is a refusal, which the next runner may not share.
func isProvidersTrouble(err error) bool {
	_, isQuota := errors.AsType[*boucle.QuotaError](err)
	return isQuota ||
		errors.Is(err, boucle.ErrUnavailable) ||
		errors.Is(err, boucle.ErrBilling) ||
		errors.Is(err, boucle.ErrAuth)
}

// mayMoveOn reports whether the next runner is to be tried after a failure.
func (r *fallbackRun) mayMoveOn(ctx context.Context, failed callResult) bool {
	if isProvidersTrouble(failed.err) {
		return true
	}
	isSpent := r.req.MaxCostUSD > 0 && r.total.Usage.CostUSD >= r.req.MaxCostUSD
	if isSpent || errors.Is(failed.err, refusal.ErrOverBudget) || failed.usedTool {
		return false
	}
	return len(r.changes.paths(ctx)) == 0
}
