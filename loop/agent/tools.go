package agent

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/hooks"
	"github.com/boucle-go/boucle/internal/mcpserve"
	"github.com/boucle-go/boucle/internal/secret"
)

// MemoryStore returns a.Config.Memory for use outside a run. It fails if a broken
// configuration leaves it unknown where the memory is.
func (a *Agent) MemoryStore() (boucle.MemoryStore, error) {
	if a.Err != nil && (!a.LastGood || a.Config.Memory == nil) {
		return nil, a.Err
	}
	if a.Config.Memory == nil {
		return nil, errors.New("this agent has no memory")
	}
	return a.Config.Memory, nil
}

// Tools returns the agent's tools for use outside a run, such as by an MCP
// client: those of its memory, those in Config.Tools, and its plugins. What
// their calls of a model cost is charged to the day's budget.
func (a *Agent) Tools() ([]boucle.Tool, error) {
	var tools []boucle.Tool
	if a.Config.Memory != nil || a.Err != nil {
		store, err := a.MemoryStore()
		if err != nil {
			return nil, err
		}
		tools = boucle.MemoryTools(store)
	}
	for _, tool := range a.Config.Tools {
		tools = append(tools, a.charged(tool))
	}
	plugins, err := a.pluginTools()
	if err != nil {
		a.logger().Warn("no plugin is offered: " + err.Error())
	}
	return append(tools, plugins...), nil
}

// charged returns tool, changed to run in a stand-in iteration whose usage is charged.
func (a *Agent) charged(tool boucle.Tool) boucle.Tool {
	call := tool.Call
	tool.Call = func(ctx context.Context, args json.RawMessage) (boucle.ToolResult, error) {
		ctx, it := a.standIn(ctx)
		result, callErr := call(ctx, args)
		chargeErr := a.Charge(ctx, it.Snapshot().Usage) // a failed call may have cost something too
		return result, secret.RedactError(errors.Join(callErr, chargeErr), it.Secrets())
	}
	return tool
}

func (a *Agent) pluginTools() ([]boucle.Tool, error) {
	if err := a.Guard.Intact(); err != nil {
		return nil, err
	}
	return a.Plugins.Tools()
}

// RunPlugin runs a plugin for a person, as [hooks.Plugins.Run] does. It refuses
// while a protected file holds a model's change that has not been undone.
func (a *Agent) RunPlugin(ctx context.Context, plugin hooks.Plugin, args []string) error {
	if err := a.Guard.Intact(); err != nil {
		return fmt.Errorf("no plugin can run: %w", err)
	}
	return a.Plugins.Run(ctx, plugin, args)
}

// callLoopTool calls a tool of the iteration whose model started this process,
// and decodes the data of its result.
func callLoopTool[Result, Args any](ctx context.Context, name string, args Args) (Result, error) {
	var result Result
	raw, err := json.Marshal(args)
	if err != nil {
		return result, err
	}
	reply, err := mcpserve.Call(ctx, name, raw)
	if err != nil {
		return result, err
	}
	if len(reply.Data) == 0 {
		// The loop drops data that holds a secret, and redacts the text.
		return result, fmt.Errorf("%s answered in words only: %s", name, reply.Text)
	}
	err = json.Unmarshal(reply.Data, &result)
	return result, err
}
