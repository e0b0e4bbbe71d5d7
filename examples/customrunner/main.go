// Customrunner runs an agent on any chat-completions endpoint, such as Ollama's.
// The model gets the agent's tools: memory, plugins and actions.
//
//	go run ./examples/customrunner -model qwen3 path/to/agent
package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"net/http"
	"os"
	"strings"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/loop"
	"github.com/boucle-go/boucle/loop/agent"
)

func main() {
	runner := chat{key: os.Getenv("CHAT_API_KEY")}
	flag.StringVar(&runner.url, "url", "http://localhost:11434/v1", "the endpoint; a key, if it needs one, goes in $CHAT_API_KEY")
	flag.StringVar(&runner.model, "model", "qwen3", "the model")
	flag.Parse()

	cfg, err := agent.Load(flag.Arg(0))
	if err != nil {
		log.Fatal(err)
	}
	cfg.Runner = runner // the one line that swaps the model
	l, err := loop.New(cfg)
	if err != nil {
		log.Fatal(err)
	}
	it, err := l.RunOnce(context.Background())
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s: %q\n", it.Outcome, it.Answer)
}

type chat struct{ url, model, key string }

type message struct {
	Role       string `json:"role"`
	Content    string `json:"content"`
	ToolCalls  []tool `json:"tool_calls,omitempty"`
	ToolCallID string `json:"tool_call_id,omitempty"`
}

// A tool is one on offer, or a call of one.
type tool struct {
	ID       string   `json:"id,omitempty"`
	Type     string   `json:"type"`
	Function function `json:"function"`
}

type function struct {
	Name        string          `json:"name"`
	Description string          `json:"description,omitempty"`
	Parameters  json.RawMessage `json:"parameters,omitempty"`
	Arguments   string          `json:"arguments,omitempty"`
}

type conversation struct {
	Model    string    `json:"model"`
	Messages []message `json:"messages"`
	Tools    []tool    `json:"tools,omitempty"`
}

// Run implements boucle.LLMRunner.
func (c chat) Run(ctx context.Context, req boucle.Request) (boucle.Response, error) {
	resp := boucle.Response{Model: c.model}
	conv := conversation{Model: c.model, Messages: []message{{Role: "system", Content: req.System}, {Role: "user", Content: req.Prompt}}}
	for _, t := range req.Tools {
		conv.Tools = append(conv.Tools, tool{Type: "function", Function: function{Name: t.Name, Description: t.Description, Parameters: t.Schema}})
	}
	for range 50 {
		reply, err := c.complete(ctx, conv, &resp.Usage)
		if err != nil {
			return resp, err
		}
		if len(reply.ToolCalls) == 0 {
			if resp.Text = strings.TrimSpace(reply.Content); resp.Text == "" {
				err = errors.New("the model gave an empty answer")
			}
			return resp, err
		}
		conv.Messages = append(conv.Messages, reply)
		for _, call := range reply.ToolCalls {
			req.Report(boucle.Event{Tool: call.Function.Name, Text: call.Function.Arguments, Usage: resp.Usage})
			conv.Messages = append(conv.Messages, message{Role: "tool", ToolCallID: call.ID, Content: use(ctx, req.Tools, call.Function)})
		}
	}
	return resp, errors.New("the model was still calling tools after 50 turns")
}

// use calls a tool. An error is for the model to read, and ends nothing.
func use(ctx context.Context, tools []boucle.Tool, call function) string {
	for _, t := range tools {
		if t.Name == call.Name {
			res, err := t.Call(ctx, json.RawMessage(call.Arguments))
			if err != nil {
				return "Error: " + err.Error()
			}
			return res.Text
		}
	}
	return "Error: there is no such tool."
}

func (c chat) complete(ctx context.Context, conv conversation, usage *boucle.Usage) (message, error) {
	body, err := json.Marshal(conv)
	if err != nil {
		return message{}, err
	}
	post, err := http.NewRequestWithContext(ctx, http.MethodPost, c.url+"/chat/completions", bytes.NewReader(body))
	if err != nil {
		return message{}, err
	}
	post.Header = http.Header{"Content-Type": {"application/json"}, "Authorization": {"Bearer " + c.key}}
	res, err := http.DefaultClient.Do(post)
	if err != nil {
		return message{}, fmt.Errorf("%w: %w", boucle.ErrUnavailable, err)
	}
	defer res.Body.Close()
	switch res.StatusCode {
	case http.StatusOK:
	case http.StatusTooManyRequests:
		return message{}, &boucle.QuotaError{Message: res.Status} // a skip, and no failure
	case http.StatusUnauthorized:
		return message{}, fmt.Errorf("%w: set CHAT_API_KEY", boucle.ErrAuth) // alerts at once
	default:
		said, _ := io.ReadAll(io.LimitReader(res.Body, 500))
		return message{}, fmt.Errorf("%s: %s", res.Status, said)
	}
	var out struct {
		Choices [1]struct{ Message message }
		Usage   struct {
			In  int64 `json:"prompt_tokens"`
			Out int64 `json:"completion_tokens"`
		}
	}
	err = json.NewDecoder(res.Body).Decode(&out)
	*usage = usage.Plus(boucle.Usage{InputTokens: out.Usage.In, OutputTokens: out.Usage.Out, Unpriced: true})
	return out.Choices[0].Message, err
}
