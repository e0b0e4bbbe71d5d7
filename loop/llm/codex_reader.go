package llm

import (
	"cmp"
	"strings"

	"github.com/boucle-go/boucle"
)

// The names under which Codex's own tools are reported.
const (
	codexShellTool = "shell"
	codexPatchTool = "apply_patch"
)

// A codexEvent is one line of Codex's output. Type says which fields it has.
type codexEvent struct {
	Type    string
	Message string
	Error   struct{ Message string }
	Item    codexItem
	Usage   struct {
		Input  int64 `json:"input_tokens"`
		Output int64 `json:"output_tokens"`
	}
}

// A codexItem is one thing that the model said or did.
type codexItem struct {
	Type    string
	Status  string
	Text    string
	Command string
	Output  string `json:"aggregated_output"`
	Tool    string
	Changes []struct{ Path string }
}

// A codexReader is the reader of Codex's output. To Codex, a call is one turn.
type codexReader struct {
	*call
	turnCompleted bool
	// turnError says why the turn failed, if it did.
	turnError string
	// lastError need not be a failure, since Codex sends errors during retries too.
	lastError string
}

func (r *codexReader) readLine(line []byte) bool {
	e := decodeEvent[codexEvent](line)
	if e == nil {
		return false
	}
	switch e.Type {
	case "error":
		r.lastError = e.Message
	case "item.completed":
		r.readItem(&e.Item)
	case "turn.failed":
		r.turnError = cmp.Or(e.Error.Message, "the turn failed")
		return true
	case "turn.completed":
		r.turnCompleted = true
		r.resp.Usage = boucle.Usage{InputTokens: e.Usage.Input, OutputTokens: e.Usage.Output, Unpriced: true}
		return true
	}
	return false
}

func (r *codexReader) readItem(item *codexItem) {
	r.resp.Usage.Unpriced = true // a model has been at work, even if the turn fails
	failed := item.Status == "failed"
	switch item.Type {
	case "agent_message":
		r.resp.Text = item.Text
		r.report("", item.Text)
	case "command_execution":
		r.report(codexShellTool, item.Command)
		if failed && blockedBySandbox(item.Output) {
			r.addDeniedTool(codexShellTool)
		}
	case "file_change":
		for _, change := range item.Changes {
			r.report(codexPatchTool, change.Path)
		}
		if failed {
			r.addDeniedTool(codexPatchTool)
		}
	case "mcp_tool_call":
		r.report(item.Tool, "")
	}
}

// blockedBySandbox reports whether a command's output shows a refusal.
func blockedBySandbox(output string) bool {
	return strings.Contains(output, "Read-only file system") || strings.Contains(output, "Operation not permitted")
}

func (r *codexReader) finish(exitCode int, stderr string) *failure {
	if strings.Contains(stderr, "patch rejected") {
		r.addDeniedTool(codexPatchTool)
	}
	if r.turnCompleted {
		return nil
	}
	if message := cmp.Or(r.turnError, r.lastError); message != "" {
		return &failure{message: message}
	}
	return noResult(exitCode, stderr)
}
