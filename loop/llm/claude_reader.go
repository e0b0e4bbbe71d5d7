package llm

import (
	"bytes"
	"cmp"
	"encoding/json"
	"strings"
	"time"

	"github.com/boucle-go/boucle"
)

// A claudeEvent is one line of Claude's output. Type says which fields it has.
type claudeEvent struct {
	Type    string
	Subtype string

	// The fields of "system".
	Model         string
	FallbackModel string                          `json:"fallback_model"`
	Servers       []struct{ Name, Status string } `json:"mcp_servers"`

	// The field of "rate_limit_event".
	RateLimit struct {
		Status   string
		ResetsAt int64
	} `json:"rate_limit_info"`

	// The field of "assistant".
	Message claudeMessage

	// The fields of "result".
	Result     string
	Errors     []string
	IsError    bool    `json:"is_error"`
	HTTPStatus int     `json:"api_error_status"`
	Turns      *int    `json:"num_turns"`
	CostUSD    float64 `json:"total_cost_usd"`
	ModelUsage map[string]claudeModelUsage
	Denials    []struct {
		Tool string `json:"tool_name"`
	} `json:"permission_denials"`
}

// A claudeMessage is one reply of the model's, or a part of one.
type claudeMessage struct {
	ID      string
	Content []struct {
		Type, Text, Name string
		Input            json.RawMessage
	}
	Usage struct {
		Input      int64 `json:"input_tokens"`
		CacheWrite int64 `json:"cache_creation_input_tokens"`
		CacheRead  int64 `json:"cache_read_input_tokens"`
		Output     int64 `json:"output_tokens"`
	}
}

// A claudeModelUsage is what one model has used in the whole call.
type claudeModelUsage struct {
	InputTokens              int64
	OutputTokens             int64
	CacheReadInputTokens     int64
	CacheCreationInputTokens int64
}

// A claudeReader is the reader of Claude's output.
type claudeReader struct {
	*call
	// result is the latest event of that type, or nil.
	result *claudeEvent
	// countedID is the id of the last message whose usage was counted.
	countedID string
	// resetAt is the end of the limit that refused the call, or zero.
	resetAt time.Time
}

func (r *claudeReader) readLine(line []byte) bool {
	e := decodeEvent[claudeEvent](line)
	if e == nil {
		return false
	}
	switch e.Type {
	case "system":
		r.readSystem(e)
	case "rate_limit_event":
		r.readRateLimit(e)
	case "assistant":
		r.readMessage(&e.Message)
	case "user":
		r.readToolResult(line)
	case "result":
		r.readResult(e)
		return true
	}
	return false
}

func (r *claudeReader) readSystem(e *claudeEvent) {
	r.resp.Model = cmp.Or(e.FallbackModel, e.Model, r.resp.Model)
	for _, server := range e.Servers {
		if server.Status != "connected" && server.Status != "pending" {
			r.warn("the MCP server %q did not connect (%s), so its tools were missing", server.Name, server.Status)
		}
	}
}

// readRateLimit takes the reset time only from a refusal, since healthy runs
// carry one too.
func (r *claudeReader) readRateLimit(e *claudeEvent) {
	if e.RateLimit.Status == "rejected" && e.RateLimit.ResetsAt > 0 {
		r.resetAt = time.Unix(e.RateLimit.ResetsAt, 0)
	}
}

func (r *claudeReader) readMessage(m *claudeMessage) {
	// Each block of a message comes as an event, and repeats the message's usage.
	if m.ID != r.countedID {
		r.countedID = m.ID
		r.resp.Usage = r.resp.Usage.Plus(boucle.Usage{
			InputTokens:  m.Usage.Input + m.Usage.CacheWrite + m.Usage.CacheRead,
			OutputTokens: m.Usage.Output,
			Unpriced:     true, // the price comes only with the result
		})
	}
	for _, block := range m.Content {
		if block.Type == "text" || block.Type == "tool_use" {
			r.report(block.Name, block.Text+string(block.Input))
		}
	}
}

// readToolResult looks for a call to a tool that is not offered, which shows
// nowhere else.
func (r *claudeReader) readToolResult(line []byte) {
	const refusal = `"content":"<tool_use_error>Error: No such tool available: `
	_, rest, found := bytes.Cut(line, []byte(refusal))
	if !found {
		return
	}
	nameLength := max(0, bytes.IndexAny(rest, `. <"`))
	r.addDeniedTool(string(rest[:nameLength]))
}

// readResult may be called several times. Each result has the usage of the
// whole call so far, but only its own denials.
func (r *claudeReader) readResult(e *claudeEvent) {
	r.result = e

	total := boucle.Usage{CostUSD: e.CostUSD}
	if len(e.ModelUsage) == 0 {
		// The counts from the messages are then all that is known.
		total.InputTokens = r.resp.Usage.InputTokens
		total.OutputTokens = r.resp.Usage.OutputTokens
	}
	for _, used := range e.ModelUsage {
		total.InputTokens += used.InputTokens + used.CacheReadInputTokens + used.CacheCreationInputTokens
		total.OutputTokens += used.OutputTokens
	}
	r.resp.Usage = total

	for _, denial := range e.Denials {
		r.addDeniedTool(denial.Tool)
	}
}

func (r *claudeReader) finish(exitCode int, stderr string) *failure {
	result := r.result
	switch {
	case result == nil:
		return noResult(exitCode, stderr)
	case result.IsError: // the subtype says "success" even then
		return &failure{
			message:    cmp.Or(result.Result, strings.Join(result.Errors, "; "), result.Subtype),
			httpStatus: result.HTTPStatus,
			resetAt:    r.resetAt,
		}
	case result.Turns != nil && *result.Turns == 0:
		return &failure{message: "it called no model"}
	}
	r.resp.Text = result.Result
	if exitCode != 0 {
		r.warn("claude exited with code %d after its result", exitCode)
	}
	return nil
}
