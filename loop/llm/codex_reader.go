package llm

import (
	"cmp"
	"encoding/json"
	"slices"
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
	ID       string
	Type     string
	Status   string
	Text     string
	Command  string
	Output   string `json:"aggregated_output"`
	ExitCode int    `json:"exit_code"`
	Changes  []struct{ Path string }

	// The fields of "mcp_tool_call".
	Tool      string
	Arguments json.RawMessage
	Result    struct{ Content textBlocks }
	Error     struct{ Message string }
}

// A codexReader is the reader of Codex's output. To Codex, a call is one turn.
type codexReader struct {
	*call
	turnCompleted bool
	// turnError says why the turn failed, if it did.
	turnError string
	// lastError need not be a failure, since Codex sends errors during retries too.
	lastError string
	// sandboxError is what the sandbox said if it did not start, and sandboxWorked
	// says that it did for something.
	sandboxError  string
	sandboxWorked bool
}

func (r *codexReader) readLine(line []byte) bool {
	e := decodeEvent[codexEvent](line)
	if e == nil {
		return false
	}
	switch e.Type {
	case "error":
		r.lastError = e.Message
	case "item.started":
		r.reportStart(&e.Item)
	case "item.completed":
		r.readItem(&e.Item)
	case "turn.failed":
		r.turnError = cmp.Or(e.Error.Message, "the turn failed")
		r.readUsage(e)
		return true
	case "turn.completed":
		r.turnCompleted = true
		r.resp.Usage.Unpriced = true
		r.readUsage(e)
		return true
	}
	return false
}

// readUsage replaces the estimate with Codex's own count, if e has one.
func (r *codexReader) readUsage(e *codexEvent) {
	if e.Usage.Input+e.Usage.Output > 0 {
		r.resp.Usage = boucle.Usage{InputTokens: e.Usage.Input, OutputTokens: e.Usage.Output, Unpriced: true}
	}
}

func (r *codexReader) readItem(item *codexItem) {
	if item.Type == "error" {
		return // a warning of Codex's own
	}
	r.guessReply(item.Text+item.Command, item.Output)
	if _, wasReported := r.openCalls[item.ID]; !wasReported {
		r.reportStart(item)
	}
	failed := item.Status == "failed" || item.ExitCode != 0
	switch item.Type {
	case "agent_message":
		r.resp.Text = item.Text
		r.reportText(item.Text)
	case "command_execution":
		r.readCommand(item.Output, failed)
	case "file_change":
		if failed {
			r.addDeniedTool(codexPatchTool)
		} else {
			r.sandboxWorked = true
		}
	}
	r.reportResult(item.ID, cmp.Or(item.Output, item.Error.Message, item.Result.Content.String()), failed)
}

// reportStart reports the item if it is a call of a tool.
func (r *codexReader) reportStart(item *codexItem) {
	switch item.Type {
	case "command_execution":
		r.reportCall(item.ID, codexShellTool, item.Command)
	case "file_change":
		for _, change := range item.Changes {
			r.reportCall(item.ID, codexPatchTool, change.Path)
		}
	case "mcp_tool_call":
		r.reportCall(item.ID, item.Tool, string(item.Arguments))
	}
}

// readCommand finds out from a command's result what the sandbox did with it.
func (r *codexReader) readCommand(output string, failed bool) {
	if !failed {
		r.sandboxWorked = true
		return
	}
	if complaint := sandboxComplaint(output); complaint != "" {
		r.sandboxError = complaint
	} else if blockedBySandbox(output) {
		r.addDeniedTool(codexShellTool)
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
	if r.sandboxError != "" && r.sandboxWorked {
		r.warn("a sandbox did not start for some of Codex's commands: %s", r.sandboxError)
	}
	switch {
	case r.turnCompleted && r.sandboxError != "" && !r.sandboxWorked:
		return &failure{explained: deadSandboxError(r.sandboxError)}
	case r.turnCompleted:
		return nil
	case !r.resp.Usage.Unpriced: // no model has been at work
		r.deadServers = slices.Concat(r.deadServers, findDeadServers(r.call, r.turnError+r.lastError+stderr))
	}
	if message := cmp.Or(r.turnError, r.lastError); message != "" {
		return &failure{message: message, wasCutOff: true}
	}
	return noResult(exitCode, stderr)
}
