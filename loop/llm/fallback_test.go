package llm_test

import (
	"context"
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

func TestFallbackMovesOnUnlessWorkWasDone(t *testing.T) {
	odd := errors.New("odd")
	work := map[string]string{"half.txt": "1"}
	usesTool := func(_ context.Context, req boucle.Request) error {
		req.Report(boucle.Event{Tool: "post"})
		return nil
	}
	for name, c := range map[string]struct {
		first looptest.Step
		want  string
	}{
		"an overload":          {looptest.Step{Err: boucle.ErrUnavailable, Files: work}, "second"},
		"no credit":            {looptest.Step{Err: boucle.ErrBilling, Files: work}, "second"},
		"no login":             {looptest.Step{Err: boucle.ErrAuth, Files: work}, "second"},
		"no work":              {looptest.Step{Err: odd}, "second"},
		"no work and no words": {looptest.Step{Text: " "}, "second"},
		"a changed file":       {looptest.Step{Err: odd, Files: work}, "first"},
		"a tool's effect":      {looptest.Step{Err: odd, Do: usesTool}, "first"},
		"a spent budget":       {looptest.Step{Err: odd, Usage: boucle.Usage{CostUSD: 2}}, "first"},
	} {
		fallback := llm.Fallback{Runners: []boucle.LLMRunner{model("first", c.first), model("second")}}
		resp, err := fallback.Run(t.Context(), boucle.Request{Dir: testenv.Repo(t), MaxCostUSD: 2})
		testenv.Equal(t, "the last one asked, after "+name, resp.Model, c.want)
		testenv.Equal(t, "failed, after "+name, err != nil, c.want == "first")
	}
}

func TestAFaultIsNotPassedOffAsAWait(t *testing.T) {
	odd := looptest.Step{Err: errors.New("odd")}
	for _, steps := range [][2]looptest.Step{{odd, limitFor(time.Hour)}, {limitFor(time.Hour), odd}} {
		fallback := llm.Fallback{Runners: []boucle.LLMRunner{model("first", steps[0]), model("second", steps[1])}}
		_, err := fallback.Run(t.Context(), boucle.Request{})
		testenv.Fails(t, err, "odd")
		_, isQuota := errors.AsType[*boucle.QuotaError](err)
		testenv.Equal(t, "a usage limit", isQuota, false)
	}
}

func TestFallbackPassesOverAModelThatHasHadItsShare(t *testing.T) {
	ctx, _ := inIteration(t)
	sharer := boucle.RunnerFunc(func(context.Context, boucle.Request) (boucle.Response, error) {
		limit := &boucle.QuotaError{ResetAt: time.Now().Add(time.Hour)}
		return boucle.Response{Text: "Done.", Model: "first", Limit: limit}, nil
	})
	fallback := llm.Fallback{Runners: []boucle.LLMRunner{sharer, model("second")}}
	for _, want := range []string{"first", "second"} {
		resp, err := fallback.Run(ctx, boucle.Request{})
		testenv.Must(t, err)
		testenv.Equal(t, "who answered", resp.Model, want)
		testenv.Equal(t, "the whole agent is to wait", resp.Limit != nil, false)
	}
}

func TestALimitThatOutlastsItsWaitNeedsAPersonThoughAnotherModelAnswers(t *testing.T) {
	ctx, it := inIteration(t)
	first := model("first", limitFor(-time.Second), limitFor(time.Hour))
	fallback := llm.Fallback{Runners: []boucle.LLMRunner{first, model("second")}}
	for i, want := range []bool{false, true} {
		_, err := fallback.Run(ctx, boucle.Request{})
		testenv.Must(t, err)
		testenv.Equal(t, "needs a person", it.Problems[i].NeedsPerson, want)
	}
}
