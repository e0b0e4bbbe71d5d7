package llm

import (
	"cmp"
	"encoding/json"
	"strings"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/text"
)

// A claudeEvent is one line of Claude's output. Type says which fields it has.
type claudeEvent struct {
	Type    string
	Subtype string

	// The fields of "system".
	Model         string
	FallbackModel string                           `json:"fallback_model"`
	Servers       []struct{ Name, Status string }  `json:"mcp_servers"`
	ServerErrors  []struct{ Name, Message string } `json:"mcp_server_errors"`

	// The field of "rate_limit_event".
	RateLimit claudeRateLimit `json:"rate_limit_info"`

	// The fields of "assistant". Error names the kind of a failure.
	Message claudeMessage
	Error   string

	// The fields of "result".
	Result         string
	Errors         []string
	IsError        bool   `json:"is_error"`
	HTTPStatus     int    `json:"api_error_status"`
	APIError       string `json:"api_error"`
	APIErrorType   string `json:"api_error_type"`
	TerminalReason string `json:"terminal_reason"`
	Usage          claudeTokens
	Turns          *int    `json:"num_turns"`
	CostUSD        float64 `json:"total_cost_usd"`
	ModelUsage     map[string]claudeModelUsage
	Denials        []struct {
		Tool string `json:"tool_name"`
	} `json:"permission_denials"`
}

// A claudeMessage is one reply of the model's, or a part of one.
type claudeMessage struct {
	ID      string
	Content []claudeBlock
	Usage   claudeTokens
}

// A claudeBlock is one part of a message. Type says which fields it has.
type claudeBlock struct {
	Type, Text, Thinking string

	// The fields of "tool_use".
	ID, Name string
	Input    json.RawMessage

	// The fields of "tool_result". Content is a string, or a list of blocks.
	CallID  string `json:"tool_use_id"`
	IsError bool   `json:"is_error"`
	Content json.RawMessage
}

// output returns the text of a tool's result.
func (b claudeBlock) output() string {
	var whole string
	if err := json.Unmarshal(b.Content, &whole); err == nil {
		return whole
	}
	var blocks textBlocks
	_ = json.Unmarshal(b.Content, &blocks) // content of another shape has no text to show
	return blocks.String()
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
	// countedOutput is how much of that message's output was.
	countedOutput int64
	// written estimates its output so far.
	written int64
	meter   *claudeMeter
	// rateLimit is the latest event of that type.
	rateLimit claudeRateLimit
	// errorKind is that of the latest message, if that stands for a failure.
	errorKind string
}

// newClaudeReader also reports what is to count if this process is killed before
// Claude has said anything.
func newClaudeReader(c *call) *claudeReader {
	r := &claudeReader{call: c, meter: newClaudeMeter(c)}
	r.countCutOff()
	r.reportText("")
	return r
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
		r.rateLimit = e.RateLimit
	case "assistant":
		r.errorKind = e.Error
		r.readMessage(&e.Message)
	case "user":
		r.readToolResults(&e.Message)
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
	for _, server := range e.ServerErrors {
		r.warn("the MCP server %q was dropped, so its tools were missing: %s", server.Name, server.Message)
	}
}

func (r *claudeReader) readMessage(m *claudeMessage) {
	// Each block of a message comes as an event, and repeats the message's usage.
	if m.ID != r.countedID || m.ID == "" {
		r.countedID = m.ID
		r.countedOutput = m.Usage.Output
		r.written = 0
		r.meter.add(m.Usage)
	}
	for _, block := range m.Content {
		content := block.Text + string(block.Input)
		if m.Usage != (claudeTokens{}) { // the CLI's own messages have none
			r.countOutput(content + block.Thinking)
		}
		r.resp.Usage = r.meter.usage()
		switch block.Type {
		case "text":
			r.reportText(content)
		case "tool_use":
			r.reportCall(block.ID, block.Name, content)
		}
	}
}

// countOutput goes by the length of a message, if that is more than its usage says.
// The usage is often that of its first token.
func (r *claudeReader) countOutput(content string) {
	r.written += int64(text.Tokens(content))
	if uncounted := r.written - r.countedOutput; uncounted > 0 {
		r.meter.add(claudeTokens{Output: uncounted})
		r.countedOutput = r.written
	}
}

// readToolResults also looks for a call to a tool that is not offered, which shows
// nowhere else.
func (r *claudeReader) readToolResults(m *claudeMessage) {
	const refusal = "<tool_use_error>Error: No such tool available: "
	for _, block := range m.Content {
		if block.Type != "tool_result" {
			continue
		}
		output := block.output()
		r.reportResult(block.CallID, output, block.IsError)
		if rest, found := strings.CutPrefix(output, refusal); found {
			nameLength := max(0, strings.IndexAny(rest, ". <"))
			r.addDeniedTool(rest[:nameLength])
		}
	}
}

// readResult may be called several times. Each result has the usage of the
// whole call so far, but only its own denials.
func (r *claudeReader) readResult(e *claudeEvent) {
	r.result = e

	var total claudeTokens
	for _, used := range e.ModelUsage {
		total.add(claudeTokens{
			Input:      used.InputTokens,
			CacheWrite: used.CacheCreationInputTokens,
			CacheRead:  used.CacheReadInputTokens,
			Output:     used.OutputTokens,
		})
	}
	// A failure may come with no price for the replies before it.
	lacksPrice := e.IsError && e.CostUSD == 0 && r.meter.since != claudeTokens{}
	if !lacksPrice {
		r.meter.settle(e.CostUSD, cmp.Or(total, e.Usage))
	}
	r.resp.Usage = r.meter.usage()

	for _, denial := range e.Denials {
		r.addDeniedTool(denial.Tool)
	}
}

func (r *claudeReader) countCutOff() { r.resp.Usage = r.meter.usage() }

func (r *claudeReader) finish(exitCode int, stderr string) *failure {
	r.resp.Limit = r.rateLimit.beyondShare(r.opts.SubscriptionShare, r.wording, r.now())
	r.resp.Usage = r.meter.usage()
	result := r.result
	switch {
	case result == nil:
		if r.meter.since == (claudeTokens{}) {
			r.resp.Usage = boucle.Usage{} // it may not even have started
		}
		return noResult(exitCode, stderr)
	case result.IsError: // the subtype says "success" even then
		return &failure{
			message:    cmp.Or(result.Result, strings.Join(result.Errors, "; "), result.Subtype),
			httpStatus: result.HTTPStatus,
			codes: []string{
				result.Subtype, result.TerminalReason, result.APIError, result.APIErrorType, r.errorKind,
			},
			resetAt:     r.rateLimit.refusedUntil(),
			loginAdvice: r.claude.advice(r.call),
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
