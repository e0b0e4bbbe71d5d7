package llm_test

import (
	"errors"
	"testing"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
	"github.com/boucle-go/boucle/loop/llm"
	"github.com/boucle-go/boucle/loop/looptest"
)

// limitFor returns a step that spends a dollar and then meets a usage limit.
func limitFor(d time.Duration) looptest.Step {
	return looptest.Step{Err: &boucle.QuotaError{ResetAt: time.Now().Add(d)}, Usage: boucle.Usage{CostUSD: 1}}
}

func TestFallbackKeepsAWaitForEachModel(t *testing.T) {
	ctx, it := inIteration(t)
	cutOff := limitFor(time.Hour)
	cutOff.Files = map[string]string{"half.txt": "1"}
	shortLimit := limitFor(time.Minute)
	first := model("first", cutOff)
	second := model("second", looptest.Step{Usage: boucle.Usage{CostUSD: 2}}, looptest.Step{}, shortLimit)
	fallback := llm.Fallback{Runners: []boucle.LLMRunner{first, second}}
	req := boucle.Request{Prompt: "Go.", Dir: testenv.Repo(t), MaxCostUSD: 5}
	testenv.Write(t, req.Dir, "persons.txt", "1")

	// The second model takes over what the first has begun.
	resp, err := fallback.Run(ctx, req)
	testenv.Must(t, err)
	testenv.Equal(t, "who answered", resp.Model, "second")
	testenv.Equal(t, "the cost of both", resp.Usage.CostUSD, 3)
	testenv.Equal(t, "the budget left", second.Requests()[0].MaxCostUSD, 4)
	testenv.Contains(t, second.Prompt(), "Work already begun", "half.txt")
	testenv.Lacks(t, second.Prompt(), "persons.txt")

	// The first is passed over, even once the second is at its limit too.
	_, err = fallback.Run(ctx, req)
	testenv.Must(t, err)
	_, err = fallback.Run(ctx, req)
	testenv.Equal(t, "the earlier reset", resetOf(t, err).Equal(resetOf(t, shortLimit.Err)), true)
	testenv.Equal(t, "calls of the first", len(first.Requests()), 1)

	// Reset ends both waits, and a limit that is over causes none.
	testenv.Must(t, llm.Fallback{}.Reset(it.State))
	first.Then(limitFor(-time.Second))
	for _, want := range []string{"second", "first"} {
		resp, err = fallback.Run(ctx, req)
		testenv.Must(t, err)
		testenv.Equal(t, "who answered", resp.Model, want)
	}
}

// resetOf returns the end of the usage limit that err has to be.
func resetOf(t *testing.T, err error) time.Time {
	t.Helper()
	quota, ok := errors.AsType[*boucle.QuotaError](err)
	if !ok {
		t.Fatalf("got %v, want a usage limit", err)
	}
	return quota.ResetAt
}

func TestFallbackMovesOnOnlyWhenAnotherMightDo(t *testing.T) {
	for err, want := range map[error]string{
		boucle.ErrUnavailable: "second",
		boucle.ErrBilling:     "second",
		boucle.ErrAuth:        "first",
		errors.New("odd"):     "first",
	} {
		fallback := llm.Fallback{Runners: []boucle.LLMRunner{model("first", looptest.Step{Err: err}), model("second")}}
		resp, runErr := fallback.Run(t.Context(), boucle.Request{})
		testenv.Equal(t, "the last one asked, after "+err.Error(), resp.Model, want)
		testenv.Equal(t, "failed, after "+err.Error(), runErr != nil, want == "first")
	}
}
