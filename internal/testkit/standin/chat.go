package standin

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"sync"
	"testing"
)

// ChatModel is the one model that a [Chat] has.
const ChatModel = "qwen3"

// A Chat serves chat completions from a script. It fails the test for a request that
// OpenAI would refuse: an unknown field, a call without its result, and the like.
type Chat struct {
	// URL ends in "/v1".
	URL string
	t   testing.TB

	mu       sync.Mutex
	key      string
	script   []ChatTurn
	requests []ChatRequest
}

// A ChatRequest is the body of a request.
type ChatRequest struct {
	Model    string        `json:"model"`
	Messages []ChatMessage `json:"messages"`
	Tools    []struct {
		Type     string `json:"type"`
		Function struct {
			Name        string                     `json:"name"`
			Description string                     `json:"description"`
			Parameters  map[string]json.RawMessage `json:"parameters"`
		} `json:"function"`
	} `json:"tools"`
	Stream        bool `json:"stream"`
	StreamOptions *struct {
		IncludeUsage bool `json:"include_usage"`
	} `json:"stream_options"`
	// Raw is the body as it came.
	Raw string `json:"-"`
}

// A ChatMessage is a message of a [ChatRequest], with the fields that other servers add.
type ChatMessage struct {
	Role       string `json:"role"`
	Content    string `json:"content"`
	ToolCallID string `json:"tool_call_id"`
	ToolCalls  []struct {
		ID           string                           `json:"id"`
		Type         string                           `json:"type"`
		Function     struct{ Name, Arguments string } `json:"function"`
		ExtraContent json.RawMessage                  `json:"extra_content"`
	} `json:"tool_calls"`
	ReasoningContent *string         `json:"reasoning_content"`
	Reasoning        string          `json:"reasoning"`
	ReasoningDetails json.RawMessage `json:"reasoning_details"`
}

// Results returns what the tools have returned so far.
func (r ChatRequest) Results() []string {
	var results []string
	for _, m := range r.Messages {
		if m.Role == "tool" {
			results = append(results, m.Content)
		}
	}
	return results
}

// NewChat starts a server that takes one turn of the script for each request, and then repeats the last.
func NewChat(t testing.TB, script ...ChatTurn) *Chat {
	c := &Chat{t: t, script: script}
	mux := http.NewServeMux()
	mux.HandleFunc("POST /v1/chat/completions", c.complete)
	mux.HandleFunc("GET /v1/models", func(w http.ResponseWriter, r *http.Request) {
		if c.admits(w, r) {
			fmt.Fprintf(w, `{"object":"list","data":[{"id":"%s:latest","owned_by":"library"}]}`, ChatModel)
		}
	})
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	c.URL = server.URL + "/v1"
	return c
}

// RequireKey makes the server refuse a request without that bearer token.
func (c *Chat) RequireKey(key string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.key = key
}

// Requests returns those that were admitted.
func (c *Chat) Requests() []ChatRequest {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.requests)
}

// Last returns the latest request.
func (c *Chat) Last() ChatRequest {
	c.t.Helper()
	requests := c.Requests()
	if len(requests) == 0 {
		c.t.Fatal("the model was never called")
	}
	return requests[len(requests)-1]
}

// admits quotes a wrong key, as some servers do.
func (c *Chat) admits(w http.ResponseWriter, r *http.Request) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if sent := r.Header.Get("Authorization"); c.key != "" && sent != "Bearer "+c.key {
		w.WriteHeader(http.StatusUnauthorized)
		fmt.Fprintf(w, `{"error":{"message":"Incorrect API key provided: %s","code":"invalid_api_key"}}`, sent)
		return false
	}
	return true
}

func (c *Chat) complete(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil || !c.admits(w, r) {
		return
	}
	request := ChatRequest{Raw: string(body)}
	decoder := json.NewDecoder(bytes.NewReader(body))
	decoder.DisallowUnknownFields()
	if err := errors.Join(decoder.Decode(&request), request.check()); err != nil {
		c.t.Errorf("a server would refuse this request: %v\n%s", err, body)
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	if request.Model != ChatModel {
		w.WriteHeader(http.StatusNotFound)
		fmt.Fprintf(w, `{"error":{"message":"model '%s' not found","type":"api_error","code":null}}`, request.Model)
		return
	}
	c.mu.Lock()
	turn := c.script[min(len(c.requests), len(c.script)-1)]
	c.requests = append(c.requests, request)
	c.mu.Unlock()
	turn(w, r, request)
}

var chatToolName = regexp.MustCompile(`^[\w-]{1,64}$`)

func (r *ChatRequest) check() error {
	if r.Tools != nil && len(r.Tools) == 0 {
		return errors.New("tools is an empty list")
	}
	for _, tool := range r.Tools {
		if !chatToolName.MatchString(tool.Function.Name) || tool.Function.Parameters["properties"] == nil {
			return fmt.Errorf("the tool %q has a bad name, or no properties", tool.Function.Name)
		}
	}
	var used, unanswered []string
	for i, m := range r.Messages {
		switch {
		case m.Role == "tool" && (len(unanswered) == 0 || unanswered[0] != m.ToolCallID):
			return fmt.Errorf("message %d answers no call", i)
		case m.Role == "tool":
			unanswered = unanswered[1:]
		case len(unanswered) > 0:
			return fmt.Errorf("message %d comes before the results of %q", i, unanswered)
		}
		if m.Content == "" && len(m.ToolCalls) == 0 {
			return fmt.Errorf("message %d is empty", i)
		}
		for _, call := range m.ToolCalls {
			var args map[string]json.RawMessage
			err := json.Unmarshal([]byte(call.Function.Arguments), &args)
			if err != nil || call.ID == "" || slices.Contains(used, call.ID) || call.Function.Name == "" {
				return fmt.Errorf("message %d has a call with a bad id, name or arguments", i)
			}
			used, unanswered = append(used, call.ID), append(unanswered, call.ID)
		}
	}
	if len(unanswered) > 0 {
		return fmt.Errorf("the calls %q have no results", unanswered)
	}
	return nil
}
