package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/boucle-go/boucle"
)

// maxTurns stops a model that never stops calling tools.
const maxTurns = 50

// A chatRunner is a boucle.LLMRunner for a chat-completions endpoint. It keeps
// nothing between calls, so several goroutines may use it at once.
type chatRunner struct {
	url   string // the endpoint, without "/chat/completions"
	model string
	key   string // empty if the endpoint needs none
}

// String gives the name under which the loop records this runner.
func (r chatRunner) String() string { return r.model }

// Run lets the model call tools until it answers without one.
//
// It returns resp beside every error too, since the turns before a failure
// count toward the agent's budget.
func (r chatRunner) Run(ctx context.Context, req boucle.Request) (boucle.Response, error) {
	if it := boucle.FromContext(ctx); it != nil {
		it.AddSecret(r.key) // an endpoint's error may quote the key, which must not reach the logs
	}
	resp := boucle.Response{Model: r.model}
	conv := newConversation(r.model, req)
	for range maxTurns {
		reply, usage, err := r.complete(ctx, conv)
		resp.Usage = resp.Usage.Plus(usage)
		if err != nil {
			return resp, err
		}

		if len(reply.ToolCalls) == 0 {
			resp.Text = strings.TrimSpace(reply.Content)
			if resp.Text == "" {
				return resp, errors.New("the model gave an empty answer")
			}
			return resp, nil
		}

		conv.Messages = append(conv.Messages, reply)
		for _, call := range reply.ToolCalls {
			// The event carries the total so far. That is what the loop counts
			// if the process is killed before Run returns.
			req.Report(boucle.Event{Tool: call.Function.Name, Text: call.Function.Arguments, Usage: resp.Usage})
			result := callTool(ctx, req.Tools, call.Function)
			conv.Messages = append(conv.Messages, message{Role: "tool", ToolCallID: call.ID, Content: result})
		}
	}
	return resp, fmt.Errorf("the model was still calling tools after %d turns", maxTurns)
}

// newConversation puts req into the provider's format.
func newConversation(model string, req boucle.Request) conversation {
	conv := conversation{
		Model: model,
		Messages: []message{
			{Role: "system", Content: req.System},
			{Role: "user", Content: req.Prompt},
		},
	}
	for _, t := range req.Tools {
		conv.Tools = append(conv.Tools, toolOffer{
			Type:     "function",
			Function: function{Name: t.Name, Description: t.Description, Parameters: t.Schema},
		})
	}
	return conv
}

// callTool returns what the model is told of its call. A tool's error is for
// the model to read, and does not end the conversation.
func callTool(ctx context.Context, tools []boucle.Tool, call functionCall) string {
	i := slices.IndexFunc(tools, func(t boucle.Tool) bool { return t.Name == call.Name })
	if i < 0 {
		return "Error: there is no such tool."
	}
	result, err := tools[i].Call(ctx, json.RawMessage(call.Arguments))
	if err != nil {
		return "Error: " + err.Error()
	}
	return result.Text
}
