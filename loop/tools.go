package loop

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/schema"
)

// memoryTools returns the tools of the agent's memory. If the store panics, the
// iteration goes on without them.
func (r *run) memoryTools() []boucle.Tool {
	if r.cfg.Memory == nil {
		return nil
	}
	tools, err := askPart(func() ([]boucle.Tool, error) { return boucle.MemoryTools(r.cfg.Memory), nil })
	if err != nil {
		r.addProblem("memory", err)
	}
	return tools
}

// toolsForModel returns the iteration's tools, whoever added them, each made
// safe. Of two with one name, the later wins.
func (r *run) toolsForModel() []boucle.Tool {
	var tools []boucle.Tool
	for _, tool := range r.it.Tools {
		tools = slices.DeleteFunc(tools, func(earlier boucle.Tool) bool { return earlier.Name == tool.Name })
		tools = append(tools, r.safeTool(tool))
	}
	return tools
}

// safeTool returns tool, changed so that it refuses what its schema does not
// allow, cannot panic, and cannot hand the model a secret.
func (r *run) safeTool(tool boucle.Tool) boucle.Tool {
	enforced := schema.Enforce(tool)
	safe := tool
	safe.Call = func(ctx context.Context, args json.RawMessage) (boucle.ToolResult, error) {
		ctx, endSpan := r.startSpan(boucle.NewContext(ctx, r.it), SpanTool, tool.Name)
		result, err := askPart(func() (boucle.ToolResult, error) { return enforced.Call(ctx, args) })
		endSpan(err)
		result = r.redactResult(result)
		if err != nil {
			return result, r.redactError(err)
		}
		return result, nil
	}
	return safe
}

// redactResult takes the secrets out of a tool's result. Its data is dropped if
// that leaves something which is no longer JSON.
func (r *run) redactResult(result boucle.ToolResult) boucle.ToolResult {
	result.Text = r.redact(result.Text)
	data := r.redact(string(result.Data))
	if data == string(result.Data) {
		return result
	}
	result.Data = nil
	if json.Valid([]byte(data)) {
		result.Data = json.RawMessage(data)
	}
	return result
}
