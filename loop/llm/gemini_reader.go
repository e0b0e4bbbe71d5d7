package llm

import (
	"cmp"
	"encoding/json"
	"net/http"
	"strings"

	"github.com/boucle-go/boucle"
)

// A geminiEvent is one line of Gemini's output. Type says which fields it has.
type geminiEvent struct {
	Type       string
	Role       string
	Content    string
	Status     string
	Tool       string `json:"tool_name"`
	CallID     string `json:"tool_id"`
	Parameters json.RawMessage
	Output     string
	Error      struct{ Type, Message string }
	Stats      struct {
		Total  int64 `json:"total_tokens"`
		Input  int64 `json:"input_tokens"`
		Output int64 `json:"output_tokens"`
	}
}

// A geminiReader is the reader of Gemini's output.
type geminiReader struct {
	*call
	// answer is what the model has said since its last tool call.
	answer strings.Builder
	// lastTool names that tool, since its result does not.
	lastTool string
	// result is the event of that type, or nil.
	result *geminiEvent
}

func (r *geminiReader) readLine(line []byte) bool {
	e := decodeEvent[geminiEvent](line)
	if e == nil {
		return false
	}
	switch e.Type {
	case "message":
		if e.Role == "assistant" && r.answer.Len() < maxAnswerBytes {
			if r.answer.Len() == 0 {
				r.guessReply(e.Content, "")
			}
			r.answer.WriteString(e.Content)
		}
	case "tool_use":
		r.guessReply(string(e.Parameters), "")
		r.lastTool = e.Tool
		r.lastWords = cmp.Or(r.answer.String(), r.lastWords)
		r.answer.Reset()
		r.reportCall(e.CallID, e.Tool, string(e.Parameters))
	case "tool_result":
		r.reportResult(e.CallID, cmp.Or(e.Output, e.Error.Message), e.Status == "error")
		if e.Error.Type == "tool_not_registered" || e.Error.Type == "policy_violation" {
			r.addDeniedTool(r.lastTool)
		}
	case "result":
		r.result = e
		if e.Stats.Input > 0 {
			r.resp.Usage = boucle.Usage{
				InputTokens: e.Stats.Input,
				// Thinking is billed as output, and is counted only in the total.
				OutputTokens: max(e.Stats.Output, e.Stats.Total-e.Stats.Input),
				Unpriced:     true,
			}
		}
		return true
	}
	return false
}

func (r *geminiReader) finish(exitCode int, stderr string) *failure {
	if strings.Contains(stderr, "MCP issues detected") {
		r.warn("an MCP server did not connect, so its tools were missing: see %q", "gemini mcp list")
	}
	if r.result != nil && r.result.Status == "success" {
		r.resp.Text = r.answer.String()
		if r.resp.Text == "" && r.resp.Usage.InputTokens == 0 {
			return &failure{message: "it called no model, as happens when the input exceeds the maximum"}
		}
		return nil
	}

	failed := noResult(exitCode, stderr)
	if r.result != nil && r.result.Error.Message != "" {
		failed.message = r.result.Error.Message
	}
	failed.httpStatus = geminiHTTPStatus(exitCode)
	failed.wasCutOff = failed.wasCutOff && r.result == nil
	return failed
}

// geminiHTTPStatus returns the status that an exit code stands for, or zero.
// Gemini exits with the HTTP status, of which only the lowest byte survives.
func geminiHTTPStatus(exitCode int) int {
	const noCredential = 41
	if exitCode == noCredential {
		return http.StatusUnauthorized
	}
	for _, status := range []int{
		http.StatusUnauthorized,
		http.StatusPaymentRequired,
		http.StatusForbidden,
		http.StatusNotFound,
		http.StatusTooManyRequests,
		http.StatusInternalServerError,
		http.StatusBadGateway,
		http.StatusServiceUnavailable,
		http.StatusGatewayTimeout,
	} {
		if status%256 == exitCode {
			return status
		}
	}
	return 0
}
