// Package toolbox gives any runner the tools with which a model works on files: Read,
// Write, Edit, Glob, Grep and Bash, with the names and arguments that they have in
// Claude Code, and Delete and Move.
//
// The file tools stay inside the request's folders, also through links, and change nothing
// in .git. A command is held to the Bash rules, but what it does once it runs is confined
// only by [Box.Wrapper]. Every result is bounded, can be paged, and has secrets masked.
package toolbox

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/permit"
	"github.com/boucle-go/boucle/internal/schema"
)

// The defaults of a [Box].
const (
	DefaultTimeout        = 10 * time.Minute
	DefaultMaxResultBytes = 30_000
)

// ErrDenied is wrapped by the error of a call that the rules, or the bounds of the
// work trees, do not allow. A runner lists such a tool in [boucle.Response.DeniedTools].
var ErrDenied = errors.New("not allowed")

// A Box says what a model may do. With the zero value it may read and edit in its
// folders, and has no shell.
type Box struct {
	_ [0]func() // room to grow: no == and no unkeyed literals

	// AllowedTools holds Claude permission rules, such as "Read", "Edit(docs/**)" or
	// "Bash(go test *)". A tool that no rule names is not offered, and Delete and Move
	// come with Write. Nil stands for Read, Write, Edit, Glob and Grep.
	AllowedTools []string
	// PassEnv names the variables that commands get beyond locale, proxy and toolchain
	// basics, with * as a wildcard.
	PassEnv []string
	// Env holds further variables for commands, as "NAME=value".
	Env []string
	// Withhold holds credentials, such as the model's own key. No command gets a variable
	// that holds one, whatever PassEnv says, and they are masked in every result.
	Withhold []boucle.CredentialProvider
	// Wrapper is a sandbox command to start each command in. In its words, "{dir}" stands for
	// the folder to work in, "{git}" for the one with its history, and "{agent}" for the agent folder.
	Wrapper []string
	// Timeout is the longest that a command may run. The default is [DefaultTimeout].
	Timeout time.Duration
	// MaxResultBytes is about the most that one call returns. The default is [DefaultMaxResultBytes].
	MaxResultBytes int
}

// Tools returns the tools for one call of a model, to be offered beside req.Tools. They
// work in req.Dir and req.WorkTrees. There are none for a request that has no Dir or is
// AnswerOnly, and none with the name of one of req.Tools.
func (b Box) Tools(req boucle.Request) []boucle.Tool {
	if req.AnswerOnly || req.Dir == "" {
		return nil
	}
	b.Timeout = cmp.Or(b.Timeout, DefaultTimeout)
	b.MaxResultBytes = cmp.Or(b.MaxResultBytes, DefaultMaxResultBytes)
	s := &session{box: b, req: req, rules: permit.OrDefault(b.AllowedTools), trees: treesOf(req)}

	var tools []boucle.Tool
	offer := func(rule string, tool boucle.Tool, effect boucle.ToolEffect) {
		isTaken := slices.ContainsFunc(req.Tools, func(t boucle.Tool) bool { return t.Name == tool.Name })
		if len(s.rules.Patterns(rule)) > 0 && !isTaken {
			tools = append(tools, tool.WithEffect(effect))
		}
	}
	offer("Read", newTool("Read", readHelp+s.trees.describe(), s.read), boucle.ToolReads)
	offer("Glob", newTool("Glob", globHelp, s.glob), boucle.ToolReads)
	offer("Grep", newTool("Grep", grepHelp, s.grep), boucle.ToolReads)
	offer("Edit", newTool("Edit", editHelp, s.edit), boucle.ToolChanges)
	offer("Write", newTool("Write", writeHelp, s.write), boucle.ToolChanges)
	offer("Write", newTool("Delete", deleteHelp, s.delete), boucle.ToolChanges)
	offer("Write", newTool("Move", moveHelp, s.move), boucle.ToolChanges)
	offer("Bash", newTool("Bash", bashHelp+s.describeCommands(), s.bash), boucle.ToolChanges)
	return tools
}

// A session is what the tools of one call of a model share.
type session struct {
	box   Box
	req   boucle.Request
	rules permit.Rules
	trees trees

	// mu lets one change happen at a time, so that two edits of a file both last.
	// It also guards lastOutput.
	mu sync.Mutex
	// lastOutput holds the lines that the last command printed, for paging.
	lastOutput []string

	// fetchOnce fills fetched with the secrets to withhold.
	fetchOnce sync.Once
	fetched   []string
}

func newTool[Args any](name, help string, call func(context.Context, Args) (string, error)) boucle.Tool {
	return schema.NewTool(name, help, func(ctx context.Context, args Args) (boucle.ToolResult, error) {
		text, err := call(ctx, args)
		return boucle.ToolResult{Text: text}, err
	})
}
