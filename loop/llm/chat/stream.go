package chat

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/boucle-go/boucle"
)

// maxReplyBytes bounds a reply as it is sent. A stream takes some hundred bytes for a token.
const maxReplyBytes = 64 << 20

// The reasons with which servers end a reply that is not whole.
var (
	cutOffReasons = []string{"length", "model_length", "max_tokens", "content_filter"}
	failedReasons = []string{"error", "abort", "insufficient_system_resource"}
)

// A chunk is an event of a stream, or the whole of a reply that is not streamed.
type chunk struct {
	Choices []struct {
		Delta        *delta          `json:"delta"`
		Message      *delta          `json:"message"`
		FinishReason string          `json:"finish_reason"`
		Error        json.RawMessage `json:"error"`
	} `json:"choices"`
	Usage *struct {
		Prompt     int64   `json:"prompt_tokens"`
		Completion int64   `json:"completion_tokens"`
		Total      int64   `json:"total_tokens"`
		Cost       float64 `json:"cost"`
		// With the user's own key, OpenRouter's cost is only its fee.
		IsOwnKey bool `json:"is_byok"`
		Details  struct {
			UpstreamCost float64 `json:"upstream_inference_cost"`
		} `json:"cost_details"`
	} `json:"usage"`
	Error  json.RawMessage `json:"error"`
	Object string          `json:"object"`
}

type delta struct {
	Content   content        `json:"content"`
	Refusal   string         `json:"refusal"`
	ToolCalls []callFragment `json:"tool_calls"`
	reasoning
}

// content is text, which Mistral sends as a list of parts.
type content string

func (c *content) UnmarshalJSON(data []byte) error {
	if !bytes.HasPrefix(data, []byte("[")) {
		return json.Unmarshal(data, (*string)(c))
	}
	var parts []struct{ Text string }
	err := json.Unmarshal(data, &parts)
	for _, part := range parts {
		*c += content(part.Text)
	}
	return err
}

// A replyReader puts a reply together from its chunks.
type replyReader struct {
	heard    func(string)
	text     strings.Builder
	thoughts thoughts
	calls    callJoiner
	usage    boucle.Usage
	// finish is why the model stopped, once the server has said so.
	finish string
}

// readReply reads a stream of events or, from a server that does not stream, one object.
// Beside an error it returns the usage, if that has come.
func readReply(body io.Reader, heard func(string)) (Reply, error) {
	reader := &replyReader{heard: heard}
	if heard == nil {
		reader.heard = func(string) {}
	}
	limited := &io.LimitedReader{R: body, N: maxReplyBytes}
	err := reader.read(limited)
	if limited.N == 0 {
		err = fmt.Errorf("the reply is over %d MiB: give the server a limit on output", maxReplyBytes>>20)
	}
	if err != nil {
		return Reply{Usage: reader.usage}, err
	}
	return Reply{
		Text:   withoutThinking(reader.text.String()),
		Calls:  reader.calls.whole(),
		Usage:  reader.usage,
		CutOff: slices.Contains(cutOffReasons, reader.finish),
		Native: reader.thoughts.native(),
	}, nil
}

func (r *replyReader) read(body io.Reader) error {
	lines := bufio.NewReader(body)
	for {
		line, readErr := lines.ReadBytes('\n')
		line = bytes.TrimSpace(line)
		if bytes.HasPrefix(line, []byte("{")) {
			rest, _ := io.ReadAll(lines) // what breaks off is no valid JSON
			return r.add(append(line, rest...))
		}
		// Any other line, such as a comment that keeps the connection alive, says nothing.
		field, value, _ := bytes.Cut(line, []byte(":"))
		value = bytes.TrimSpace(value)
		switch {
		case string(field) == "error":
			return &Refusal{Body: string(value)}
		case string(field) == "data" && string(value) == "[DONE]":
			return nil
		case string(field) == "data" && len(value) > 0:
			if err := r.add(value); err != nil {
				return err
			}
		}
		if readErr != nil && r.finish != "" {
			return nil
		}
		if readErr != nil {
			return fmt.Errorf("%w: the reply broke off: %w", boucle.ErrUnavailable, readErr)
		}
	}
}

func (r *replyReader) add(data []byte) error {
	var c chunk
	// A field of an unexpected type is left empty, so that it does not lose the whole reply.
	if err, isBroken := errors.AsType[*json.SyntaxError](json.Unmarshal(data, &c)); isBroken {
		return fmt.Errorf("%w: the reply broke off, or is not JSON: %w", boucle.ErrUnavailable, err)
	}
	if u := c.Usage; u != nil && u.Prompt > 0 {
		// Gemini and xAI count the thinking only in the total.
		output := max(u.Completion, u.Total-u.Prompt, 0)
		r.usage = boucle.Usage{InputTokens: u.Prompt, OutputTokens: output, CostUSD: max(u.Cost, 0)}
		if u.IsOwnKey {
			r.usage.CostUSD += max(u.Details.UpstreamCost, 0)
		}
	}
	if isSet(c.Error) || c.Object == "error" {
		return &Refusal{Body: string(data)}
	}
	if len(c.Choices) == 0 {
		return nil
	}
	choice := c.Choices[0]
	if isSet(choice.Error) {
		return &Refusal{Body: string(choice.Error)}
	}
	if slices.Contains(failedReasons, choice.FinishReason) || strings.Contains(choice.FinishReason, "MALFORMED") {
		return &Refusal{Body: "the server ended it with " + choice.FinishReason}
	}
	if choice.FinishReason != "" {
		r.finish = choice.FinishReason
	}
	if piece := cmp.Or(choice.Delta, choice.Message); piece != nil {
		r.addPiece(*piece)
	}
	return nil
}

func (r *replyReader) addPiece(piece delta) {
	said := string(piece.Content) + piece.Refusal
	r.text.WriteString(said)
	r.thoughts.add(piece.reasoning)
	for _, fragment := range piece.ToolCalls {
		r.calls.add(fragment)
	}
	// An empty piece is another way to keep a connection alive, and no sign of work.
	if said != "" || piece.hasThought() || len(piece.ToolCalls) > 0 {
		r.heard(said)
	}
}

func isSet(field json.RawMessage) bool { return len(field) > 0 && string(field) != "null" }
