package looptest_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
	"github.com/boucle-go/boucle/loop/looptest"
)

// usageOf returns what a number of turns use.
func usageOf(turns int64) boucle.Usage {
	return boucle.Usage{
		InputTokens:  turns * looptest.TurnInputTokens,
		OutputTokens: turns * looptest.TurnOutputTokens,
		CostUSD:      float64(turns) * 0.25,
	}
}

// scripted returns a scripted runner that reports all that it should.
func scripted(s looptest.Scenario) boucle.LLMRunner {
	lookup := looptest.Call{Tool: "lookup", Args: `{"word":"heron"}`}
	reportCalls := func(_ context.Context, req boucle.Request) error {
		req.Report(boucle.Event{Tool: "lookup", Usage: usageOf(1)})
		req.Report(boucle.Event{Tool: "lookup", Usage: usageOf(2)})
		return nil
	}
	steps := map[looptest.Scenario]looptest.Step{
		looptest.MeteredAnswer:  {Usage: usageOf(1)},
		looptest.MeteredFailure: {Calls: []looptest.Call{lookup}, Usage: usageOf(1), Err: errors.New("broken")},
		looptest.MeteredTools:   {Calls: []looptest.Call{lookup, lookup}, Do: reportCalls, Usage: usageOf(3)},
		looptest.LimitWithReset: {Err: &boucle.QuotaError{ResetAt: time.Now().Add(looptest.ResetAfter)}},
	}
	return looptest.Script(steps[s])
}

// A flaw changes what a good runner reports. Each function may be nil.
type flaw struct {
	usage          func(*boucle.Usage) // beside an answer or an error
	usageWithError func(*boucle.Usage)
	event          func(*boucle.Event)
	quota          func(*boucle.QuotaError)
	dropEvents     bool
}

// runnerFor returns the scripted runner for s, with the flaw.
func (f flaw) runnerFor(s looptest.Scenario) boucle.LLMRunner {
	return boucle.RunnerFunc(func(ctx context.Context, req boucle.Request) (boucle.Response, error) {
		inner := req
		inner.OnEvent = func(e boucle.Event) {
			if f.event != nil {
				f.event(&e)
			}
			if !f.dropEvents {
				req.Report(e)
			}
		}
		resp, err := scripted(s).Run(ctx, inner)
		if f.usage != nil {
			f.usage(&resp.Usage)
		}
		if f.usageWithError != nil && err != nil {
			f.usageWithError(&resp.Usage)
		}
		if quota, ok := errors.AsType[*boucle.QuotaError](err); ok && f.quota != nil {
			f.quota(quota)
		}
		return resp, err
	})
}

func dropEventUsage(e *boucle.Event) { e.Usage = boucle.Usage{} }

func dropOutputTokens(u *boucle.Usage) { u.OutputTokens = 0 }

func markUnpriced(u *boucle.Usage) {
	u.CostUSD = 0
	u.Unpriced = true
}

func TestTheScriptedRunnerCanReportEverything(t *testing.T) {
	testenv.Must(t, looptest.TestReporting(t.Context(), scripted, looptest.ReportingOptions{}))
}

func TestReportingFindsEachFlaw(t *testing.T) {
	cases := map[string]struct {
		flaw flaw
		opts looptest.ReportingOptions
		// want holds a part of each fault, and there may be no other fault.
		want []string
	}{
		"no output tokens": {
			flaw: flaw{usage: dropOutputTokens},
			want: []string{
				"metered-answer: want 120 input and 30 output tokens in Response.Usage, got 120 and 0",
				"metered-failure: want 120 input",
				"metered-tools: want 360 input",
			},
		},
		"no estimate": {
			flaw: flaw{usage: dropOutputTokens},
			opts: looptest.ReportingOptions{EstimatedTokens: true},
			want: []string{"metered-answer: want some", "metered-failure: want some", "metered-tools: want some"},
		},
		"only the last turn's usage": {
			flaw: flaw{usage: func(u *boucle.Usage) { *u = usageOf(1) }},
			want: []string{"metered-tools: want 360 input and 90 output tokens"},
		},
		"no price": {
			flaw: flaw{usage: markUnpriced},
			want: []string{"answer: want a known price", "failure: want a known price", "tools: want a known price"},
		},
		"an unknown price that passes for free": {
			flaw: flaw{usage: func(u *boucle.Usage) { u.CostUSD = 0 }},
			opts: looptest.ReportingOptions{NoPrice: true},
			want: []string{"answer: want Unpriced", "failure: want Unpriced", "tools: want Unpriced"},
		},
		"no usage with an error": {
			flaw: flaw{usageWithError: func(u *boucle.Usage) { *u = boucle.Usage{} }},
			want: []string{"tokens in Response.Usage beside the error", "price in Response.Usage beside the error"},
		},
		"no events": {
			flaw: flaw{dropEvents: true},
			want: []string{"want an Event.Tool", "the total after turn 1", "the total after turn 2"},
		},
		"events without the tool's name": {
			flaw: flaw{event: func(e *boucle.Event) { e.Tool = "" }},
			want: []string{`metered-tools: want an Event.Tool that names "lookup"`},
		},
		"events without usage": {
			flaw: flaw{event: dropEventUsage},
			want: []string{"the total after turn 1", "the total after turn 2"},
		},
		"events with only their own turn's usage": {
			flaw: flaw{event: func(e *boucle.Event) { e.Usage = usageOf(1) }},
			want: []string{"the total after turn 2 (240 input and 60 output tokens)"},
		},
		"no reset time": {
			flaw: flaw{quota: func(q *boucle.QuotaError) { q.ResetAt = time.Time{} }},
			want: []string{"limit-with-reset: want a QuotaError.ResetAt"},
		},
		"a reset time in the wrong zone": {
			flaw: flaw{quota: func(q *boucle.QuotaError) { q.ResetAt = q.ResetAt.Add(time.Hour) }},
			want: []string{"limit-with-reset: want a QuotaError.ResetAt"},
		},
	}
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			err := looptest.TestReporting(t.Context(), c.flaw.runnerFor, c.opts)
			testenv.Fails(t, err, c.want...)
			testenv.Equal(t, "faults", len(strings.Split(err.Error(), "\n")), len(c.want))
		})
	}
}

func TestEachOptionExcusesWhatAProviderCannotTell(t *testing.T) {
	cases := map[string]struct {
		flaw flaw
		opts looptest.ReportingOptions
	}{
		"NoPrice": {
			flaw: flaw{usage: markUnpriced},
			opts: looptest.ReportingOptions{NoPrice: true},
		},
		"EstimatedTokens": {
			flaw: flaw{usage: func(u *boucle.Usage) { u.InputTokens++ }},
			opts: looptest.ReportingOptions{EstimatedTokens: true},
		},
		"UsageOnlyAtEnd": {
			flaw: flaw{event: dropEventUsage},
			opts: looptest.ReportingOptions{UsageOnlyAtEnd: true},
		},
	}
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			testenv.Must(t, looptest.TestReporting(t.Context(), c.flaw.runnerFor, c.opts))
		})
	}
}

func TestReportingRefusesARunnerThatIgnoresItsScenario(t *testing.T) {
	alwaysDone := func(looptest.Scenario) boucle.LLMRunner { return looptest.Script() }
	err := looptest.TestReporting(t.Context(), alwaysDone, looptest.ReportingOptions{})
	testenv.Fails(t, err, "metered-failure: want an error", "limit-with-reset: want a *boucle.QuotaError")

	none := func(looptest.Scenario) boucle.LLMRunner { return nil }
	testenv.Fails(t, looptest.TestReporting(t.Context(), none, looptest.ReportingOptions{}), "left out")
}
