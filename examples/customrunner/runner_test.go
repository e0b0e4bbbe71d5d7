package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/loop/looptest"
)

func TestTheRunnerConforms(t *testing.T) {
	if err := looptest.TestRunner(t.Context(), runnerFor(t)); err != nil {
		t.Fatal(err)
	}
}

func TestTheRunnerReportsUsageEventsAndResets(t *testing.T) {
	if err := looptest.TestReporting(t.Context(), runnerFor(t), looptest.ReportingOptions{NoPrice: true}); err != nil {
		t.Fatal(err)
	}
}

// runnerFor returns the function that both suites take. For each scenario, it
// puts a runner in front of a fake endpoint that plays that scenario.
func runnerFor(t *testing.T) func(looptest.Scenario) boucle.LLMRunner {
	return func(s looptest.Scenario) boucle.LLMRunner {
		play, known := fakes[s]
		if !known {
			return nil
		}
		return serve(t, play)
	}
}

// A fake answers one request, in which the runner has sent conv.
type fake func(w http.ResponseWriter, r *http.Request, conv conversation)

// fakes plays each scenario as looptest describes it.
var fakes = map[looptest.Scenario]fake{
	looptest.Echo:         echo,
	looptest.Silence:      answer(""),
	looptest.Hang:         hang,
	looptest.Limit:        refuse(http.StatusTooManyRequests),
	looptest.Unauthorized: refuse(http.StatusUnauthorized),
	looptest.UseTool:      afterLookups(1, echo),

	looptest.MeteredAnswer:  answer("Done."),
	looptest.MeteredFailure: afterLookups(1, refuse(http.StatusBadRequest)),
	looptest.MeteredTools:   afterLookups(2, answer("Done.")),
	looptest.LimitWithReset: limit(fmt.Sprint(looptest.ResetAfter.Seconds())),
}

// serve returns a runner whose endpoint is play, for the length of the test.
func serve(t *testing.T, play fake) chatRunner {
	mux := http.NewServeMux()
	mux.HandleFunc("POST /v1/chat/completions", func(w http.ResponseWriter, r *http.Request) {
		// The server notices that a client has gone only once it has read the whole body.
		body, err := io.ReadAll(r.Body)
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		var conv conversation
		if err := json.Unmarshal(body, &conv); err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		play(w, r, conv)
	})
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	return chatRunner{url: server.URL + "/v1", model: "test"}
}

// sendTurn replies with one message of the model's. It spells out the JSON
// around the message, so that a wrong tag in api.go fails the tests.
func sendTurn(w http.ResponseWriter, m message) {
	m.Role = "assistant"
	data, err := json.Marshal(m)
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	const format = `{"choices":[{"message":%s}],"usage":{"prompt_tokens":%d,"completion_tokens":%d}}`
	fmt.Fprintf(w, format, data, looptest.TurnInputTokens, looptest.TurnOutputTokens)
}

func answer(text string) fake {
	return func(w http.ResponseWriter, _ *http.Request, _ conversation) {
		sendTurn(w, message{Content: text})
	}
}

// echo answers with the system prompt and the last message.
func echo(w http.ResponseWriter, _ *http.Request, conv conversation) {
	system := conv.Messages[0]
	last := conv.Messages[len(conv.Messages)-1]
	sendTurn(w, message{Content: system.Content + last.Content})
}

func hang(_ http.ResponseWriter, r *http.Request, _ conversation) {
	<-r.Context().Done()
}

func refuse(status int) fake {
	return func(w http.ResponseWriter, _ *http.Request, _ conversation) {
		w.WriteHeader(status)
	}
}

func limit(retryAfter string) fake {
	return func(w http.ResponseWriter, _ *http.Request, _ conversation) {
		w.Header().Set("Retry-After", retryAfter)
		w.WriteHeader(http.StatusTooManyRequests)
	}
}

// afterLookups calls the offered tool once a turn until it has had count
// results, and then behaves as next does.
func afterLookups(count int, next fake) fake {
	return func(w http.ResponseWriter, r *http.Request, conv conversation) {
		results := 0
		for _, m := range conv.Messages {
			if m.ToolCallID == fmt.Sprint("call-", results) {
				results++
			}
		}
		if results == count {
			next(w, r, conv)
			return
		}
		call := toolCall{
			ID:       fmt.Sprint("call-", results),
			Type:     "function",
			Function: functionCall{Name: conv.Tools[0].Function.Name, Arguments: `{"word":"heron"}`},
		}
		sendTurn(w, message{ToolCalls: []toolCall{call}})
	}
}

func TestAStatusTellsTheLoopWhatToDo(t *testing.T) {
	for status, want := range map[int]error{
		http.StatusPaymentRequired:    boucle.ErrBilling,
		http.StatusServiceUnavailable: boucle.ErrUnavailable,
	} {
		_, err := serve(t, refuse(status)).Run(t.Context(), boucle.Request{Prompt: "Hello."})
		if !errors.Is(err, want) {
			t.Errorf("status %d gave %v, want %v", status, err, want)
		}
	}
}

func TestRetryAfterMayBeADate(t *testing.T) {
	want := time.Date(2030, time.January, 2, 15, 4, 0, 0, time.UTC)
	if got := resetTime(want.Format(http.TimeFormat)); !got.Equal(want) {
		t.Errorf("the limit ends at %v, want %v", got, want)
	}
}

func TestACancelledCallDoesNotBlameTheEndpoint(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := serve(t, hang).Run(ctx, boucle.Request{Prompt: "Hello."})
	if !errors.Is(err, context.Canceled) || errors.Is(err, boucle.ErrUnavailable) {
		t.Errorf("got %v, want only a cancellation", err)
	}
}
