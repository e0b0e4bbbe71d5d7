package boucle

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
)

// A Tool is a Go function that the model may call. The CLI runners serve
// tools over MCP; a runner of your own calls them directly.
type Tool struct {
	// Name holds only ASCII letters, digits, "_" and "-".
	Name string
	// Description tells the model when and how to use the tool.
	Description string
	// Schema is the JSON Schema of the arguments, which are an object. The loop
	// and Boucle's MCP servers refuse a call that it does not allow.
	Schema json.RawMessage
	// Call runs the tool, possibly from several goroutines at once. An error
	// is shown to the model, and ends nothing.
	Call func(ctx context.Context, args json.RawMessage) (ToolResult, error)
	// Effect tells an MCP client what a call may do, so that it knows when to ask a person.
	Effect ToolEffect
}

// A ToolEffect is the most that a call of a [Tool] does. The zero value does not say.
type ToolEffect string

// The effects of a tool.
const (
	// ToolReads changes nothing.
	ToolReads ToolEffect = "reads"
	// ToolAdds leaves all that there was as it is.
	ToolAdds ToolEffect = "adds"
	// ToolChanges may replace or remove something.
	ToolChanges ToolEffect = "changes"
)

// WithEffect returns t with that Effect.
func (t Tool) WithEffect(effect ToolEffect) Tool {
	t.Effect = effect
	return t
}

// A ToolResult is what a [Tool] returns to the model.
type ToolResult struct {
	// Text is the readable result.
	Text string
	// Data, if set, is the same result as a JSON object.
	Data json.RawMessage
}

// NewTool returns a [Tool] whose arguments are decoded into an Args, which is
// usually a struct. An argument that Args has no field for is refused.
//
// To have the schema derived from Args, and enforced wherever the tool is
// called, use [github.com/boucle-go/boucle/loop/tool.New].
func NewTool[Args any](
	name, description, schema string,
	call func(ctx context.Context, args Args) (ToolResult, error),
) Tool {
	return Tool{
		Name:        name,
		Description: description,
		Schema:      json.RawMessage(schema),
		Call: func(ctx context.Context, raw json.RawMessage) (ToolResult, error) {
			var args Args
			if len(raw) == 0 {
				return call(ctx, args)
			}
			decoder := json.NewDecoder(bytes.NewReader(raw))
			decoder.DisallowUnknownFields()
			if err := decoder.Decode(&args); err != nil {
				return ToolResult{}, fmt.Errorf("arguments of %s: %w", name, err)
			}
			return call(ctx, args)
		},
	}
}
