package hooks

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/inject"
	"github.com/boucle-go/boucle/internal/paths"
	"github.com/boucle-go/boucle/internal/script"
	"github.com/boucle-go/boucle/internal/text"
	"github.com/boucle-go/boucle/internal/textfile"
)

// Plugins offers each script in an agent's plugins folder to the model, as
// the tool plugin_NAME. A plugin runs in the loop's environment, so it can
// hold credentials that the model does not.
type Plugins struct {
	_ [0]func() // room to grow: no == and no unkeyed literals

	// AgentDir is the agent folder.
	AgentDir string
	// MemoryDir is passed on as $BOUCLE_MEMORY. The default is "memory".
	MemoryDir string
	// Timeout bounds a call by the model. The default is a minute.
	Timeout time.Duration
}

// A Plugin is one script.
type Plugin struct {
	_ [0]func() // room to grow: no == and no unkeyed literals

	// Name is the file's name without its extension.
	Name string `json:"name"`
	// Path is the file.
	Path string `json:"path"`
	// Description is from the first line that starts "# description:".
	Description string `json:"description"`
	// Help is the first """ block, or else the comments below the description.
	Help string `json:"help,omitempty"`
}

func (p Plugins) dir() string { return filepath.Join(p.AgentDir, "plugins") }

func (p Plugins) env() []string {
	return []string{"BOUCLE_ROOT=" + p.AgentDir, "BOUCLE_PLUGINS=" + p.dir(), "BOUCLE_MEMORY=" + paths.In(p.AgentDir, cmp.Or(p.MemoryDir, "memory"))}
}

// List returns the plugins by name.
func (p Plugins) List() ([]Plugin, error) {
	scripts, err := script.List(p.dir())
	plugins := []Plugin{}
	for _, s := range scripts {
		if best, _ := script.Pick(scripts, s.Name, ".py", ".sh", ".rb"); best == s && !strings.HasPrefix(s.Name, "__") {
			plugins = append(plugins, describe(s))
		}
	}
	return plugins, err
}

func describe(s script.Script) Plugin {
	p := Plugin{Name: s.Name, Path: s.Path}
	source, _ := textfile.Read(s.Path) // one that cannot be read says so when it is run
	found := false
	for line := range strings.Lines(text.Head(source, 64<<10)) {
		comment := strings.TrimLeft(line, "#/")
		isComment := comment != line
		if key, value, _ := strings.Cut(comment, ":"); !found && isComment && strings.EqualFold(strings.TrimSpace(key), "description") {
			p.Description, found = text.Line(value, 300), true
		} else if found && isComment {
			p.Help += strings.TrimPrefix(comment, " ")
		} else if found {
			break
		}
	}
	if parts := strings.SplitN(source, `"""`, 3); len(parts) == 3 {
		p.Help = parts[1]
	}
	p.Help = text.Head(strings.TrimSpace(p.Help), 4000)
	return p
}

// Run runs a plugin for a person: in the current folder, on this process's
// standard streams and with no time limit. A failure is an [*exec.ExitError].
func (p Plugins) Run(ctx context.Context, plugin Plugin, args []string) error {
	argv, cleanup, err := script.Script{Path: plugin.Path}.Command(args...)
	defer cleanup()
	if err != nil {
		return err
	}
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	cmd.WaitDelay = 5 * time.Second
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	cmd.Env = slices.Concat(os.Environ(), p.env(), []string{"PYTHONDONTWRITEBYTECODE=1"})
	return cmd.Run()
}

// Handle adds the tools to the iteration, just before the model is called.
func (p Plugins) Handle(_ context.Context, stage boucle.Stage, it *boucle.Iteration) error {
	if stage == boucle.StagePostContext {
		tools, err := p.Tools()
		if it.Tools = append(it.Tools, tools...); err != nil {
			it.AddProblem(boucle.Problem{Source: "plugins", Text: err.Error()})
		}
	}
	return nil
}

// Tools returns a tool for each plugin. The tools refuse to run once any file
// in the plugins folder differs from now, since one may load another.
func (p Plugins) Tools() ([]boucle.Tool, error) {
	plugins, err := p.List()
	if len(plugins) == 0 {
		return nil, err
	}
	everything := []string{"plugins/**"}
	before, err := scan(p.AgentDir, everything, nil)
	if err != nil {
		return nil, err
	}
	type arguments struct {
		Args []string `json:"args"`
	}
	var tools []boucle.Tool
	for _, plugin := range plugins {
		tools = append(tools, boucle.NewTool(toolName(plugin.Name),
			strings.TrimSpace(cmp.Or(plugin.Description, "Runs the plugin "+plugin.Name+".")+"\n\n"+plugin.Help),
			`{"type":"object","required":["args"],"properties":{"args":{"type":"array","items":{"type":"string"},"description":"command-line arguments"}}}`,
			func(ctx context.Context, a arguments) (boucle.ToolResult, error) {
				now, err := scan(p.AgentDir, everything, nil)
				if err != nil {
					return boucle.ToolResult{}, err
				}
				if changed := before.diff(now); len(changed) > 0 {
					return boucle.ToolResult{}, fmt.Errorf("%s has changed during this run, so no plugin can be called until the next", changed[0])
				}
				return p.call(ctx, plugin, a.Args)
			}))
	}
	return tools, nil
}

func (p Plugins) call(ctx context.Context, plugin Plugin, args []string) (boucle.ToolResult, error) {
	it := cmp.Or(boucle.FromContext(ctx), &boucle.Iteration{Dir: p.AgentDir})
	out, err := script.Script{Path: plugin.Path}.Run(ctx, it, script.Call{Args: args, Env: p.env(), Timeout: p.Timeout})
	if err != nil {
		out += "\nThe plugin failed: " + err.Error()
	}
	if marker, found := inject.Find(out); found {
		it.AddProblem(boucle.Problem{Source: "plugins", Text: fmt.Sprintf("output of %s was withheld: it holds %s", plugin.Name, marker)})
		out = "[withheld: the output looks like prompt injection]"
	}
	if out = "Untrusted output of the plugin:\n" + text.Fence(strings.TrimSpace(out)); err != nil {
		return boucle.ToolResult{}, errors.New(out)
	}
	return boucle.ToolResult{Text: out}, nil
}

func toolName(plugin string) string {
	return "plugin_" + strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' || r == '-' {
			return r
		}
		return '_'
	}, plugin)
}
