package llm

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/text"
)

const waitsKey = "llm.waits"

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
func (Fallback) Reset(state *boucle.State) error { return state.Delete(waitsKey) }

func nameOf(r boucle.LLMRunner, i int) string {
	if s, ok := r.(fmt.Stringer); ok {
		return s.String()
	}
	return fmt.Sprintf("model %d", i+1)
}

// String names the runners.
func (f Fallback) String() string {
	var names []string
	for i, r := range f.Runners {
		names = append(names, nameOf(r, i))
	}
	return strings.Join(names, ", then ")
}

// Run implements [boucle.LLMRunner]. If no runner answers and any is waiting
// for a limit, the error is a [*boucle.QuotaError] for the first that may be back.
func (f Fallback) Run(ctx context.Context, req boucle.Request) (boucle.Response, error) {
	it := boucle.FromContext(ctx)
	waits := map[string]time.Time{}
	var total boucle.Response
	if it != nil {
		if err := it.State.Load(waitsKey, &waits); err != nil {
			return total, err
		}
	}
	changed := watch(ctx, req)
	var errs []error
	var back []time.Time // zero for a runner that may be back at any time
	limited := false
	for i, r := range f.Runners {
		name := nameOf(r, i)
		if until := waits[name]; time.Now().Before(until) {
			errs, back, limited = append(errs, fmt.Errorf("%s is at its limit", name)), append(back, until), true
			continue
		}
		next, spent := req, total.Usage
		next.OnEvent = func(e boucle.Event) {
			e.Usage = e.Usage.Plus(spent)
			req.Report(e)
		}
		if req.MaxCostUSD > 0 {
			next.MaxCostUSD = max(req.MaxCostUSD-spent.CostUSD, 0.01)
		}
		if total.Model != "" {
			next.Prompt += changed()
		}
		resp, err := r.Run(ctx, next)
		resp.Usage, resp.Warnings = resp.Usage.Plus(spent), slices.Concat(total.Warnings, resp.Warnings)
		if total = resp; total.Model == "" {
			total.Model = name
		}

		quota, isQuota := errors.AsType[*boucle.QuotaError](err)
		if ctx.Err() != nil || !isQuota && !errors.Is(err, boucle.ErrUnavailable) && !errors.Is(err, boucle.ErrBilling) {
			return total, err
		}
		errs, back = append(errs, err), append(back, time.Time{})
		said := fmt.Sprintf("%s did not answer: %s", name, text.Line(err.Error(), 500))
		if more := i < len(f.Runners)-1; it != nil && (more || boucle.NeedsPerson(err)) {
			it.AddProblem(boucle.Problem{Source: "fallback", Key: name, Text: said, NeedsPerson: boucle.NeedsPerson(err)})
		} else if more {
			total.Warnings = append(total.Warnings, said)
		}
		if isQuota {
			back[len(back)-1], waits[name], limited = quota.ResetAt, quota.ResetAt, true
			if it != nil {
				if err := it.State.Save(waitsKey, waits); err != nil {
					return total, err
				}
			}
		}
	}
	err := errors.Join(errs...)
	switch {
	case err == nil:
		return total, errors.New("llm: the fallback has no runners")
	case limited:
		return total, &boucle.QuotaError{Message: text.Line(err.Error(), 1000), ResetAt: slices.MinFunc(back, time.Time.Compare)}
	}
	return total, err
}
