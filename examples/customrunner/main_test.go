package main

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/loop/looptest"
)

// endpoint plays a chat-completions server in a scenario.
func endpoint(t *testing.T, s looptest.Scenario) chat {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var conv conversation
		if body, _ := io.ReadAll(r.Body); json.Unmarshal(body, &conv) != nil || r.URL.Path != "/v1/chat/completions" {
			http.Error(w, "bad request", http.StatusBadRequest)
			return
		}
		reply, last := message{Role: "assistant"}, conv.Messages[len(conv.Messages)-1]
		switch {
		case s == looptest.Hang:
			<-r.Context().Done()
		case s == looptest.Limit:
			w.WriteHeader(http.StatusTooManyRequests)
		case s == looptest.Unauthorized:
			w.WriteHeader(http.StatusUnauthorized)
		case s == looptest.UseTool && last.ToolCallID != "1":
			reply.ToolCalls = []tool{{ID: "1", Type: "function", Function: function{Name: conv.Tools[0].Function.Name, Arguments: `{"word":"heron"}`}}}
		case s != looptest.Silence:
			reply.Content = conv.Messages[0].Content + last.Content
		}
		data, _ := json.Marshal(reply)
		fmt.Fprintf(w, `{"choices":[{"message":%s}]}`, data)
	}))
	t.Cleanup(server.Close)
	return chat{url: server.URL + "/v1", model: "test"}
}

func TestTheRunnerConforms(t *testing.T) {
	if err := looptest.TestRunner(t.Context(), func(s looptest.Scenario) boucle.LLMRunner { return endpoint(t, s) }); err != nil {
		t.Fatal(err)
	}
}
