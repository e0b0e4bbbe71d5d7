package hooks

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/inject"
	"github.com/boucle-go/boucle/internal/script"
	"github.com/boucle-go/boucle/internal/text"
	"github.com/boucle-go/boucle/loop/tool"
)

// pluginArgs are the arguments of every plugin's tool. Args is optional, since
// many plugins take none and a model then leaves it out.
type pluginArgs struct {
	Args []string `json:"args,omitempty" jsonschema:"command-line arguments"`
}

// Handle adds the tools to the iteration, just before the model is called.
func (p Plugins) Handle(_ context.Context, stage boucle.Stage, it *boucle.Iteration) error {
	if stage != boucle.StagePostContext {
		return nil
	}
	tools, err := p.Tools()
	if err != nil { // the model can work without them
		it.AddProblem(boucle.Problem{Source: "plugins", Text: err.Error(), ForOperator: true})
		return nil
	}
	it.Tools = append(it.Tools, tools...)
	return nil
}

// Tools returns a tool for each plugin. The tools refuse to run once any file
// in the plugins folder differs from now, since one may load another.
func (p Plugins) Tools() ([]boucle.Tool, error) {
	plugins, err := p.List()
	if len(plugins) == 0 { // any that were found are offered, even beside an error
		return nil, err
	}
	before, err := p.snapshot()
	if err != nil {
		return nil, err
	}
	var tools []boucle.Tool
	for _, plugin := range plugins {
		tools = append(tools, p.newTool(plugin, before))
	}
	return tools, nil
}

func (p Plugins) snapshot() (snapshot, error) {
	return takeSnapshot(p.AgentDir, []string{pluginsDir + "/**"}, nil)
}

func (p Plugins) newTool(plugin Plugin, before snapshot) boucle.Tool {
	summary := cmp.Or(plugin.Description, "Runs the plugin "+plugin.Name+".")
	description := strings.TrimSpace(summary + "\n\n" + plugin.Help)
	call := func(ctx context.Context, args pluginArgs) (boucle.ToolResult, error) {
		if err := p.checkUnchanged(before); err != nil {
			return boucle.ToolResult{}, err
		}
		return p.call(ctx, plugin, args.Args)
	}
	return tool.New(toolName(plugin.Name), description, call)
}

func (p Plugins) checkUnchanged(before snapshot) error {
	current, err := p.snapshot()
	if err != nil {
		return err
	}
	if changed := before.diff(current); len(changed) > 0 {
		return fmt.Errorf("%s has changed during this run, so no plugin can be called until the next", changed[0])
	}
	return nil
}

// call runs a plugin for the model. Its output is untrusted, also when it fails.
func (p Plugins) call(ctx context.Context, plugin Plugin, args []string) (boucle.ToolResult, error) {
	it := boucle.FromContext(ctx)
	if it == nil {
		it = &boucle.Iteration{Dir: p.AgentDir}
	}
	call := script.Call{Args: args, Env: p.env(), Timeout: p.Timeout}
	out, runErr := script.Script{Path: plugin.Path}.Run(ctx, it, call)
	if runErr != nil {
		out += "\nThe plugin failed: " + runErr.Error()
	}
	if marker, found := inject.Find(out); found {
		it.AddProblem(boucle.Problem{
			Source: "plugins",
			Text:   fmt.Sprintf("output of %s was withheld: it holds %s", plugin.Name, marker),
		})
		out = "[withheld: the output looks like prompt injection]"
	}
	fenced := "Untrusted output of the plugin:\n" + text.Fence(strings.TrimSpace(out))
	if runErr != nil {
		return boucle.ToolResult{}, errors.New(fenced)
	}
	return boucle.ToolResult{Text: fenced}, nil
}

// toolName returns a plugin's name in the characters that a tool's may have.
func toolName(plugin string) string {
	return "plugin_" + strings.Map(func(r rune) rune {
		switch {
		case 'a' <= r && r <= 'z', 'A' <= r && r <= 'Z', '0' <= r && r <= '9', r == '-':
			return r
		}
		return '_'
	}, plugin)
}
