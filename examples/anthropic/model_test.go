package main

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/anthropics/anthropic-sdk-go"
	"github.com/anthropics/anthropic-sdk-go/option"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/loop/llm/chat"
	"github.com/boucle-go/boucle/loop/looptest"
)

func TestTheRunnerConforms(t *testing.T) {
	scripts := map[looptest.Scenario][]turn{
		looptest.Echo:           {echo},
		looptest.Silence:        {says("")},
		looptest.Hang:           {hangs},
		looptest.Limit:          {refuses(http.StatusTooManyRequests, "")},
		looptest.Unauthorized:   {refuses(http.StatusUnauthorized, "")},
		looptest.UseTool:        {looksUp, echo},
		looptest.MeteredAnswer:  {says("Done.")},
		looptest.MeteredFailure: {looksUp, refuses(http.StatusBadRequest, "")},
		looptest.MeteredTools:   {looksUp, looksUp, says("Done.")},
		looptest.LimitWithReset: {refuses(http.StatusTooManyRequests, fmt.Sprint(looptest.ResetAfter.Seconds()))},
	}
	runnerFor := func(s looptest.Scenario) boucle.LLMRunner {
		if scripts[s] == nil {
			return nil
		}
		return serve(t, scripts[s]...)
	}
	if err := looptest.TestRunner(t.Context(), runnerFor); err != nil {
		t.Error(err)
	}
	if err := looptest.TestReporting(t.Context(), runnerFor, looptest.ReportingOptions{}); err != nil {
		t.Error(err)
	}
}

func TestAStreamThatFailsIsTriedAgain(t *testing.T) {
	breaksOff := func(w http.ResponseWriter, _ *http.Request, _ string) { send(w, "message_start", `"message":{}`) }
	overloaded := func(w http.ResponseWriter, _ *http.Request, _ string) {
		send(w, "error", `"error":{"type":"overloaded_error","message":"Overloaded"}`)
	}
	resp, err := serve(t, breaksOff, overloaded, says("Done.")).Run(t.Context(), boucle.Request{Prompt: "Go."})
	if err != nil || resp.Text != "Done." {
		t.Errorf("got %q and %v", resp.Text, err)
	}
}

// A turn answers one request, which had that body.
type turn func(w http.ResponseWriter, r *http.Request, body string)

// serve returns a runner in front of a fake that takes one turn for each request, and repeats the last.
func serve(t *testing.T, script ...turn) *chat.Runner {
	var requests atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err != nil {
			return
		}
		if strings.Contains(string(body), `"tools"`) && !strings.Contains(string(body), `"properties"`) {
			t.Errorf("a tool has lost its schema: %s", body)
		}
		w.Header().Set("Content-Type", "text/event-stream")
		script[min(int(requests.Add(1)), len(script))-1](w, r, string(body))
	}))
	t.Cleanup(server.Close)
	client := anthropic.NewClient(option.WithBaseURL(server.URL), option.WithAPIKey("made-up"))
	return &chat.Runner{Model: model{client: client, id: "test"}, Prices: &chat.Prices{InputUSD: 3, OutputUSD: 15}}
}

func send(w io.Writer, event, fields string) {
	fmt.Fprintf(w, "event: %s\ndata: {\"type\":%[1]q,%s}\n\n", event, fields)
}

// sendMessage streams a message of one block.
func sendMessage(w io.Writer, block, delta, reason string) {
	send(w, "message_start", fmt.Sprintf(`"message":{"usage":{"input_tokens":%d}}`, looptest.TurnInputTokens))
	send(w, "content_block_start", `"index":0,"content_block":`+block)
	send(w, "content_block_delta", `"index":0,"delta":`+delta)
	send(w, "content_block_stop", `"index":0`)
	const end = `"delta":{"stop_reason":%q},"usage":{"output_tokens":%d}`
	send(w, "message_delta", fmt.Sprintf(end, reason, looptest.TurnOutputTokens))
}

func says(text string) turn {
	quoted, _ := json.Marshal(text)
	return func(w http.ResponseWriter, _ *http.Request, _ string) {
		sendMessage(w, `{"type":"text","text":""}`, `{"type":"text_delta","text":`+string(quoted)+`}`, "end_turn")
	}
}

// echo answers with all the text that it was sent.
func echo(w http.ResponseWriter, r *http.Request, body string) {
	var text strings.Builder
	tokens := json.NewDecoder(strings.NewReader(body))
	for token, err := tokens.Token(); err == nil; token, err = tokens.Token() {
		fmt.Fprintln(&text, token)
	}
	says(text.String())(w, r, body)
}

func looksUp(w http.ResponseWriter, _ *http.Request, body string) {
	block := fmt.Sprintf(`{"type":"tool_use","id":"toolu_%d","name":"lookup","input":{}}`, len(body))
	sendMessage(w, block, `{"type":"input_json_delta","partial_json":"{\"word\":\"heron\"}"}`, "tool_use")
}

func hangs(_ http.ResponseWriter, r *http.Request, _ string) { <-r.Context().Done() }

func refuses(status int, retryAfter string) turn {
	return func(w http.ResponseWriter, _ *http.Request, _ string) {
		w.Header().Set("Retry-After", retryAfter)
		w.WriteHeader(status)
		fmt.Fprint(w, `{"type":"error","error":{"type":"error","message":"No."}}`)
	}
}
