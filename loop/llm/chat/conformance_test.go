package chat

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/testkit/standin"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
	"github.com/boucle-go/boucle/loop/looptest"
)

func echo(w http.ResponseWriter, r *http.Request, request standin.ChatRequest) {
	var all []string
	for _, message := range request.Messages {
		all = append(all, message.Content)
	}
	standin.Says(strings.Join(all, "\n"))(w, r, request)
}

func hang(_ http.ResponseWriter, r *http.Request, _ standin.ChatRequest) { <-r.Context().Done() }

func TestTheRunnerConforms(t *testing.T) {
	t.Parallel()
	lookUp, done := standin.Calls("lookup", heron), standin.Says("Done.")
	scripts := map[looptest.Scenario][]standin.ChatTurn{
		looptest.Echo:           {echo},
		looptest.Silence:        {standin.Says("")},
		looptest.Hang:           {hang},
		looptest.Limit:          {standin.Responds(429, "")},
		looptest.Unauthorized:   {standin.Responds(401, "")},
		looptest.UseTool:        {lookUp, echo},
		looptest.MeteredAnswer:  {done},
		looptest.MeteredFailure: {lookUp, standin.Responds(500, "")},
		looptest.MeteredTools:   {lookUp, lookUp, done},
		looptest.LimitWithReset: {standin.Responds(429, "", "Retry-After", fmt.Sprint(looptest.ResetAfter.Seconds()))},
	}
	for _, prices := range []*Prices{nil, {InputUSD: 1, OutputUSD: 4}} {
		runnerFor := func(s looptest.Scenario) boucle.LLMRunner {
			if scripts[s] == nil {
				t.Fatalf("the scenario %s has no script", s)
			}
			runner, _ := serve(t, scripts[s]...)
			runner.Prices = prices
			return runner
		}
		testenv.Must(t, looptest.TestRunner(t.Context(), runnerFor))
		opts := looptest.ReportingOptions{NoPrice: prices == nil}
		testenv.Must(t, looptest.TestReporting(t.Context(), runnerFor, opts))
	}
}
