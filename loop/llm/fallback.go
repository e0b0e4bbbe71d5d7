package llm

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/layout"
	"github.com/boucle-go/boucle/internal/parts"
	"github.com/boucle-go/boucle/internal/storedtime"
)

const (
	// minBudgetUSD is what a runner may spend once earlier ones have used up
	// the budget. Zero would mean no limit.
	minBudgetUSD = 0.01
	// maxSummaryBytes bounds the message that lists every runner's error.
	maxSummaryBytes = 1000
)

// Fallback is a [boucle.LLMRunner] that tries its runners in order. It moves
// on after a usage limit, a billing problem, a refused login, an overload or a
// missing program, and tells the next model which files an earlier one had changed.
// It also moves on after any other failure of a call that did no work: one that
// changed no file, used no tool, and has not spent the request's MaxCostUSD.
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

// Run implements [boucle.LLMRunner]. If every runner is refused and any is waiting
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
		if until := run.waits[name]; storedtime.InForce(until, storedtime.MaxLimitWait) {
			run.addLimit(fmt.Errorf("%s is at its limit", name), until)
			continue
		}
		result := run.call(ctx, runner, name)
		if err := run.saveWait(name, result); err != nil {
			return run.total, err
		}
		if result.err == nil || ctx.Err() != nil || !run.mayMoveOn(ctx, result) {
			return run.total, result.err
		}
		isLast := i == len(f.Runners)-1
		run.reportFailure(name, result, isLast)
		run.addFailure(result.err)
	}
	return run.total, run.finalError()
}
