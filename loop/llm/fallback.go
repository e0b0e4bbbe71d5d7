package llm

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/layout"
	"github.com/boucle-go/boucle/internal/parts"
	"github.com/boucle-go/boucle/internal/text"
)

const (
	// minBudgetUSD is what a runner may spend once earlier ones have used up
	// the budget. Zero would mean no limit.
	minBudgetUSD = 0.01
	// maxSummaryBytes bounds the message that lists every runner's error.
	maxSummaryBytes = 1000
)

// Fallback is a [boucle.LLMRunner] that tries its runners in order. It moves
// on after a usage limit, a billing problem, an overload or a missing program,
// and tells the next model which files an earlier one had changed.
//
// Within an iteration it keeps each runner's limit in the State, under the
// runner's String if it has one, and passes that runner over until the reset.
type Fallback struct {
	// Runners are tried in this order.
	Runners []boucle.LLMRunner
}

// Reset ends the waits that are kept in state.
func (f Fallback) Reset(state *boucle.State) error {
	if err := state.Delete(layout.FallbackWaitsKey); err != nil {
		return err
	}
	for _, runner := range f.Runners {
		if err := parts.Reset(runner, state); err != nil {
			return err
		}
	}
	return nil
}

// String names the runners.
func (f Fallback) String() string {
	var names []string
	for i, runner := range f.Runners {
		names = append(names, runnerName(runner, i))
	}
	return strings.Join(names, ", then ")
}

// runnerName returns the runner's String, or else its place in a list.
func runnerName(runner boucle.LLMRunner, index int) string {
	return parts.Name(runner, fmt.Sprintf("model %d", index+1))
}

// Run implements [boucle.LLMRunner]. If no runner answers and any is waiting
// for a limit, the error is a [*boucle.QuotaError] for the first that may be back.
func (f Fallback) Run(ctx context.Context, req boucle.Request) (boucle.Response, error) {
	if len(f.Runners) == 0 {
		return boucle.Response{}, errors.New("llm: the fallback has no runners")
	}
	run, err := startFallback(ctx, req)
	if err != nil {
		return boucle.Response{}, err
	}
	for i, runner := range f.Runners {
		name := runnerName(runner, i)
		if until := run.waits[name]; time.Now().Before(until) {
			run.addLimit(fmt.Errorf("%s is at its limit", name), until)
			continue
		}
		runErr := run.call(ctx, runner, name)
		if ctx.Err() != nil || !anotherMightAnswer(runErr) {
			return run.total, runErr
		}
		isLast := i == len(f.Runners)-1
		run.reportFailure(name, runErr, isLast)
		if err := run.recordFailure(name, runErr); err != nil {
			return run.total, err
		}
	}
	return run.total, run.finalError()
}

// anotherMightAnswer reports whether err is the provider's trouble, which the
// next runner may not share. It is false for nil.
func anotherMightAnswer(err error) bool {
	_, isQuota := errors.AsType[*boucle.QuotaError](err)
	return isQuota || errors.Is(err, boucle.ErrUnavailable) || errors.Is(err, boucle.ErrBilling)
}

// A fallbackRun is the state of one call of [Fallback.Run], and only that
// call's goroutine changes it. Of its fields, waits alone outlasts the call: it
// is saved as soon as a limit is met, so that not even a crash leads to another
// call of that runner before the reset.
type fallbackRun struct {
	// it is nil outside an iteration. Nothing is saved then.
	it      *boucle.Iteration
	req     boucle.Request
	changes changeWatch
	// waits holds the end of each runner's usage limit, by the runner's name.
	waits map[string]time.Time
	// total is the last runner's response, with the usage and warnings of all.
	// Its Model is empty until a runner has been called.
	total boucle.Response

	// errs says of each runner so far why it gave no answer.
	errs []error
	// retryTimes says when each may be back. Zero means at any time.
	retryTimes []time.Time
	// anyLimited says that one of errs is a usage limit.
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
func (r *fallbackRun) call(ctx context.Context, runner boucle.LLMRunner, name string) error {
	resp, err := runner.Run(ctx, r.nextRequest(ctx))
	resp.Usage = resp.Usage.Plus(r.total.Usage)
	resp.Warnings = slices.Concat(r.total.Warnings, resp.Warnings)
	if resp.Model == "" {
		resp.Model = name
	}
	r.total = resp
	return err
}

// nextRequest returns the request, adjusted for what earlier runners have
// spent and changed.
func (r *fallbackRun) nextRequest(ctx context.Context) boucle.Request {
	next := r.req
	spent := r.total.Usage
	next.OnEvent = func(e boucle.Event) {
		e.Usage = e.Usage.Plus(spent)
		r.req.Report(e)
	}
	if r.req.MaxCostUSD > 0 {
		next.MaxCostUSD = max(r.req.MaxCostUSD-spent.CostUSD, minBudgetUSD)
	}
	if r.total.Model != "" {
		next.Prompt += r.changes.promptNote(ctx)
	}
	return next
}

// reportFailure tells the operator that a runner gave no answer. The last
// runner's error is returned anyway, so it is reported only if it needs a
// person, which a QuotaError in its place would hide.
func (r *fallbackRun) reportFailure(name string, err error, isLast bool) {
	message := fmt.Sprintf("%s did not answer: %s", name, text.Line(err.Error(), maxMessageBytes))
	if r.it == nil {
		if !isLast {
			r.total.Warnings = append(r.total.Warnings, message)
		}
		return
	}
	needsPerson := boucle.NeedsPerson(err)
	if !isLast || needsPerson {
		r.it.AddProblem(boucle.Problem{
			Source:      "fallback",
			Key:         name,
			Text:        message,
			NeedsPerson: needsPerson,
		})
	}
}

// recordFailure keeps a runner's error for finalError, and saves the wait if
// it is a usage limit.
func (r *fallbackRun) recordFailure(name string, runErr error) error {
	quota, isQuota := errors.AsType[*boucle.QuotaError](runErr)
	if !isQuota {
		r.errs = append(r.errs, runErr)
		r.retryTimes = append(r.retryTimes, time.Time{})
		return nil
	}
	r.addLimit(runErr, quota.ResetAt)
	r.waits[name] = quota.ResetAt
	if r.it == nil {
		return nil
	}
	return r.it.State.Save(layout.FallbackWaitsKey, r.waits)
}

func (r *fallbackRun) addLimit(err error, resetAt time.Time) {
	r.errs = append(r.errs, err)
	r.retryTimes = append(r.retryTimes, resetAt)
	r.anyLimited = true
}

// finalError is the error of a call in which no runner answered.
func (r *fallbackRun) finalError() error {
	all := errors.Join(r.errs...)
	if !r.anyLimited {
		return all
	}
	return &boucle.QuotaError{
		Message: text.Line(all.Error(), maxSummaryBytes),
		ResetAt: slices.MinFunc(r.retryTimes, time.Time.Compare),
	}
}
