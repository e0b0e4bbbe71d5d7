package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"time"

	"github.com/boucle-go/boucle"
)

// How much is read of a reply, and of the explanation of a refusal.
const (
	maxReplyBytes   = 16 << 20
	maxRefusalBytes = 500
)

// A conversation is the body of a request. Each request repeats all of it.
type conversation struct {
	Model    string      `json:"model"`
	Messages []message   `json:"messages"`
	Tools    []toolOffer `json:"tools,omitempty"`
}

type message struct {
	Role       string     `json:"role"`
	Content    string     `json:"content"`
	ToolCalls  []toolCall `json:"tool_calls,omitempty"`   // in the model's messages
	ToolCallID string     `json:"tool_call_id,omitempty"` // in a tool's result
}

// A toolOffer tells the model of a tool.
type toolOffer struct {
	Type     string   `json:"type"`
	Function function `json:"function"`
}

type function struct {
	Name        string          `json:"name"`
	Description string          `json:"description,omitempty"`
	Parameters  json.RawMessage `json:"parameters,omitempty"`
}

// A toolCall is the model's request to run a tool.
type toolCall struct {
	ID       string       `json:"id,omitempty"`
	Type     string       `json:"type"`
	Function functionCall `json:"function"`
}

type functionCall struct {
	Name      string `json:"name"`
	Arguments string `json:"arguments,omitempty"` // a JSON object, as a string
}

// A completion is the body of a reply.
type completion struct {
	Choices []choice   `json:"choices"`
	Usage   tokenCount `json:"usage"`
}

type choice struct {
	Message message `json:"message"`
}

type tokenCount struct {
	Input  int64 `json:"prompt_tokens"`
	Output int64 `json:"completion_tokens"`
}

// complete asks for the model's next message. It returns what that used, also
// beside an error.
func (r chatRunner) complete(ctx context.Context, conv conversation) (message, boucle.Usage, error) {
	res, err := r.post(ctx, conv)
	if err != nil {
		return message{}, boucle.Usage{}, err
	}
	defer res.Body.Close()
	if res.StatusCode != http.StatusOK {
		return message{}, boucle.Usage{}, refusalError(res)
	}

	// This API gives no price. Without Unpriced, the call would count as free.
	usage := boucle.Usage{Unpriced: true}
	var reply completion
	if err := json.NewDecoder(io.LimitReader(res.Body, maxReplyBytes)).Decode(&reply); err != nil {
		return message{}, usage, fmt.Errorf("read the endpoint's reply: %w", err)
	}
	usage.InputTokens = reply.Usage.Input
	usage.OutputTokens = reply.Usage.Output
	if len(reply.Choices) == 0 {
		return message{}, usage, errors.New("the model gave an empty answer")
	}
	return reply.Choices[0].Message, usage, nil
}

// post sends conv. The request ends with ctx, which is how Run returns in time.
func (r chatRunner) post(ctx context.Context, conv conversation) (*http.Response, error) {
	body, err := json.Marshal(conv)
	if err != nil {
		return nil, err
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, r.url+"/chat/completions", bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	req.Header.Set("Content-Type", "application/json")
	if r.key != "" {
		req.Header.Set("Authorization", "Bearer "+r.key)
	}

	res, err := http.DefaultClient.Do(req)
	if err != nil {
		if ctx.Err() != nil {
			return nil, err // the loop ended the call, and the endpoint is not to blame
		}
		return nil, fmt.Errorf("%w: %w", boucle.ErrUnavailable, err)
	}
	return res, nil
}

// refusalError turns a status other than 200 into the error that tells the
// loop what to do next.
func refusalError(res *http.Response) error {
	explanation, _ := io.ReadAll(io.LimitReader(res.Body, maxRefusalBytes)) // the status alone will do
	detail := fmt.Sprintf("%s: %s", res.Status, bytes.TrimSpace(explanation))
	switch {
	case res.StatusCode == http.StatusTooManyRequests:
		// The iteration is skipped and is no failure. The loop waits until ResetAt.
		return &boucle.QuotaError{Message: detail, ResetAt: resetTime(res.Header.Get("Retry-After"))}
	case res.StatusCode == http.StatusUnauthorized:
		// A person is alerted at once, for this and for ErrBilling.
		return fmt.Errorf("%w: set %s", boucle.ErrAuth, keyVar)
	case res.StatusCode == http.StatusPaymentRequired:
		return fmt.Errorf("%w: %s", boucle.ErrBilling, detail)
	case res.StatusCode >= http.StatusInternalServerError:
		// An llm.Fallback moves on to its next model.
		return fmt.Errorf("%w: %s", boucle.ErrUnavailable, detail)
	}
	return errors.New(detail)
}

// resetTime reads a Retry-After header, which holds seconds or a date. For
// anything else it returns zero, and the next run tries again.
func resetTime(retryAfter string) time.Time {
	if seconds, err := strconv.Atoi(retryAfter); err == nil {
		return time.Now().Add(time.Duration(seconds) * time.Second)
	}
	if date, err := http.ParseTime(retryAfter); err == nil {
		return date
	}
	return time.Time{}
}
