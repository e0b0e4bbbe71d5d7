package llm

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"strings"
	"time"

	"github.com/boucle-go/boucle"
)

type claudeEvent struct {
	Type, Subtype string

	Model         string
	FallbackModel string                          `json:"fallback_model"`
	Servers       []struct{ Name, Status string } `json:"mcp_servers"`
	RateLimit     struct {
		Status   string
		ResetsAt int64
	} `json:"rate_limit_info"`
	Message struct {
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

	Result     string
	Errors     []string
	IsError    bool    `json:"is_error"`
	Status     int     `json:"api_error_status"`
	Turns      *int    `json:"num_turns"`
	Cost       float64 `json:"total_cost_usd"`
	ModelUsage map[string]struct {
		InputTokens, OutputTokens, CacheReadInputTokens, CacheCreationInputTokens int64
	}
	Denials []struct {
		Tool string `json:"tool_name"`
	} `json:"permission_denials"`
}

type claudeReader struct {
	*call
	result    *claudeEvent
	messageID string
	resetAt   time.Time
}

func (r *claudeReader) line(data []byte) bool {
	e, ok := decode[claudeEvent](data)
	if !ok {
		return false
	}
	switch e.Type {
	case "system":
		r.resp.Model = cmp.Or(e.FallbackModel, e.Model, r.resp.Model)
		for _, s := range e.Servers {
			if s.Status != "connected" && s.Status != "pending" {
				r.warn("the MCP server %q did not connect (%s), so its tools were missing", s.Name, s.Status)
			}
		}
	case "rate_limit_event":
		// Healthy runs carry a reset time too.
		if e.RateLimit.Status == "rejected" && e.RateLimit.ResetsAt > 0 {
			r.resetAt = time.Unix(e.RateLimit.ResetsAt, 0)
		}
	case "assistant":
		if u := e.Message.Usage; e.Message.ID != r.messageID { // each block of a message repeats its usage
			r.messageID = e.Message.ID
			r.resp.Usage = r.resp.Usage.Plus(boucle.Usage{InputTokens: u.Input + u.CacheWrite + u.CacheRead, OutputTokens: u.Output, Unpriced: true})
		}
		for _, block := range e.Message.Content {
			if block.Type == "text" || block.Type == "tool_use" {
				r.report(block.Name, block.Text+string(block.Input))
			}
		}
	case "user":
		// A call to a tool that is not offered shows nowhere else.
		if _, rest, ok := bytes.Cut(data, []byte(`"content":"<tool_use_error>Error: No such tool available: `)); ok {
			r.denied(string(rest[:max(0, bytes.IndexAny(rest, `. <"`))]))
		}
	case "result":
		// There may be several. Usage is cumulative, but denials are not.
		r.result = &e
		usage := boucle.Usage{CostUSD: e.Cost}
		if len(e.ModelUsage) == 0 {
			usage.InputTokens, usage.OutputTokens = r.resp.Usage.InputTokens, r.resp.Usage.OutputTokens
		}
		for _, u := range e.ModelUsage {
			usage = usage.Plus(boucle.Usage{InputTokens: u.InputTokens + u.CacheReadInputTokens + u.CacheCreationInputTokens, OutputTokens: u.OutputTokens})
		}
		r.resp.Usage = usage
		for _, d := range e.Denials {
			r.denied(d.Tool)
		}
		return true
	}
	return false
}

func (r *claudeReader) end(exit int, stderr string) *failure {
	e := r.result
	switch {
	case e == nil:
		return unfinished(exit, stderr)
	case e.IsError: // the subtype says "success" even then
		return &failure{message: cmp.Or(e.Result, strings.Join(e.Errors, "; "), e.Subtype), status: e.Status, resetAt: r.resetAt}
	case e.Turns != nil && *e.Turns == 0:
		return &failure{message: "it called no model"}
	}
	if r.resp.Text = e.Result; exit != 0 {
		r.warn("claude exited with code %d after its result", exit)
	}
	return nil
}

// decode reads one event. A field of an unexpected type is left empty, so that
// a new version of a program does not lose the whole event.
func decode[Event any](data []byte) (e Event, ok bool) {
	if !bytes.HasPrefix(data, []byte("{")) {
		return e, false
	}
	_, broken := errors.AsType[*json.SyntaxError](json.Unmarshal(data, &e))
	return e, !broken
}
