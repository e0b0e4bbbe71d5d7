package llm

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/sandbox"
	"github.com/boucle-go/boucle/internal/setting"
	"github.com/boucle-go/boucle/internal/text"
)

const (
	// maxMessageBytes bounds a warning, or an error that is quoted in one line.
	maxMessageBytes = 500
	// maxToolNameBytes bounds the name of a denied tool, which the model chose.
	maxToolNameBytes = 100
	// maxListed bounds a response's warnings, and its denied tools.
	maxListed = 50

	// tempDirPattern names the folders that hold a call's files.
	tempDirPattern = ".boucle-tmp-*"
	// staleTempAge is the age at which such a folder is taken for a killed call's.
	staleTempAge = time.Hour
)

// A call is one run of a program: what it is started with, and what has been
// read from it so far.
//
// One goroutine at a time changes it. First open and the dialect set it up,
// then the goroutine that copies the program's output fills in resp through the
// dialect's reader, and last Run completes resp. Nothing in it is saved. A
// crash can leave its temporary folders behind: git ignores those in the folder
// to work in, and a later call removes them.
type call struct {
	opts    Options
	wording boucle.Wording
	req     boucle.Request
	resp    boucle.Response
	now     func() time.Time
	// it and state are the iteration's, and nil outside one.
	it    *boucle.Iteration
	state *boucle.State

	// hasNoFolder says that req.Dir is an empty folder, made for this call.
	hasNoFolder bool

	args  []string
	env   []string
	stdin string
	// servers holds the user's MCP servers and ours by name, in Claude's format.
	servers jsonObject
	// deadServers names the user's servers that have kept the program from starting.
	deadServers []string
	// stashed counts the values that stash has put in env.
	stashed int
	// claude is set for Claude alone.
	claude claudeLogin

	guess tokenGuess
	// promptSize keeps the result of promptTokens.
	promptSize int64
	// lastWords is the last thing that the model said, and usedTool whether it called any.
	lastWords string
	usedTool  bool
	// openCalls has the calls of tools that have been reported and have not ended, by their ids.
	openCalls map[string]openCall

	// eventErr is the panic in req.OnEvent, if there has been one.
	eventErr error
	// cleanups undo the set-up. The method close calls them, the last first.
	cleanups []func()
}

func (c *CLI) newCall(ctx context.Context, req boucle.Request) *call {
	call := &call{
		opts:    c.opts,
		wording: setting.Wording(ctx),
		req:     req,
		resp:    boucle.Response{Model: c.String()},
		now:     c.now,
		it:      boucle.FromContext(ctx),
		stdin:   req.Prompt,

		openCalls: map[string]openCall{},
	}
	if call.it != nil {
		call.state = call.it.State
	}
	return call
}

// open makes the call's environment, and starts serving its tools.
func (c *call) open(ctx context.Context, d dialect) error {
	if err := c.resolveDir(); err != nil {
		return err
	}
	c.env = c.baseEnv(d)
	if d.setUp != nil {
		if err := d.setUp(c); err != nil {
			return err
		}
	}
	if err := c.loadUserServers(); err != nil {
		return err
	}
	return c.serveTools(ctx)
}

// resolveDir makes req.Dir the absolute path of a folder that exists. A request
// without one gets an empty folder, so that the model sees no one's files.
func (c *call) resolveDir() error {
	if c.req.Dir == "" {
		temp, err := c.makeTempDir("", "boucle-model")
		if err != nil {
			return err
		}
		c.req.Dir = temp
		c.hasNoFolder = true
	}
	dir, err := filepath.Abs(c.req.Dir)
	if err != nil {
		return err
	}
	if _, err := os.Stat(dir); err != nil {
		return err
	}
	c.req.Dir = dir
	return nil
}

// makeTempDir is os.MkdirTemp for a folder that lasts until close.
func (c *call) makeTempDir(parent, pattern string) (string, error) {
	dir, err := os.MkdirTemp(parent, pattern)
	if err != nil {
		return "", err
	}
	c.cleanups = append(c.cleanups, func() { os.RemoveAll(dir) })
	return dir, nil
}

func (c *call) close() {
	for _, cleanup := range slices.Backward(c.cleanups) {
		cleanup()
	}
}

func (c *call) place() sandbox.Place { return sandbox.ForModel(c.req.Dir, c.req.WorkTrees) }

// wrap returns args behind the wrapper, if there is one.
func (c *call) wrap(args ...string) []string { return c.place().Wrap(c.opts.Wrapper, args...) }

func (c *call) addArgs(args ...string) { c.args = append(c.args, args...) }

// writeFile writes a file for the program to read as it starts, and returns its
// path. It goes under the folder to work in, which is the one place that every
// sandbox shows.
func (c *call) writeFile(name string, data []byte) (string, error) {
	removeStaleTempDirs(c.req.Dir)
	dir, err := c.makeTempDir(c.req.Dir, tempDirPattern)
	if err != nil {
		return "", err
	}
	// The file may hold secrets, so git has to ignore it from the start.
	if err := os.WriteFile(filepath.Join(dir, ".gitignore"), []byte("*\n"), 0o600); err != nil {
		return "", err
	}
	path := filepath.Join(dir, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return "", err
	}
	if err := os.WriteFile(path, data, 0o600); err != nil {
		return "", err
	}
	return path, nil
}

// removeStaleTempDirs removes what killed calls have left in dir. It ignores
// errors, since a leftover does not hinder this call.
func removeStaleTempDirs(dir string) {
	names, _ := fs.Glob(os.DirFS(dir), tempDirPattern)
	for _, name := range names {
		path := filepath.Join(dir, name)
		info, err := os.Lstat(path)
		if err != nil {
			continue
		}
		if time.Since(info.ModTime()) > staleTempAge {
			os.RemoveAll(path)
		}
	}
}

// inlineSystemPrompt puts the system prompt above the prompt, for a program
// that has no flag for it.
func (c *call) inlineSystemPrompt() {
	if c.req.System != "" {
		c.stdin = strings.TrimSpace(c.req.System) + "\n\n---\n\n" + c.stdin
	}
}

// escapeLeadingSlash keeps a prompt that starts with "/" from being run as one
// of the program's own commands.
func (c *call) escapeLeadingSlash() {
	if strings.HasPrefix(c.stdin, "/") {
		c.stdin = "\n" + c.stdin
	}
}

// mayWrite reports whether the model may change files. That is all of the tool
// list that a program other than Claude can be held to.
func (c *call) mayWrite() bool {
	if c.req.AnswerOnly {
		return false
	}
	if c.opts.AllowedTools == nil {
		return true
	}
	return slices.ContainsFunc(c.opts.AllowedTools, func(rule string) bool {
		tool := ruleTool(rule)
		return tool == "Edit" || tool == "Write" || tool == "Bash"
	})
}

// warnOfUnenforcedTools says, if there is a tool list, that the program cannot
// be held to it, and what restricts the program instead.
func (c *call) warnOfUnenforcedTools(instead string) {
	if c.req.AnswerOnly || c.opts.AllowedTools == nil {
		return
	}
	// The list is a Go field for a library user, and a file for an operator.
	list := c.wording.Setting(setting.Tools)
	remedy := "remove that file"
	if list == setting.Tools {
		remedy = "leave it nil"
	}
	c.warn("%s cannot enforce %s (%s to end this warning): %s", c.resp.Model, list, remedy, instead)
}

func (c *call) warn(format string, args ...any) {
	warning := text.Line(fmt.Sprintf(format, args...), maxMessageBytes)
	c.resp.Warnings = appendOnce(c.resp.Warnings, warning)
}

func (c *call) addDeniedTool(name string) {
	c.resp.DeniedTools = appendOnce(c.resp.DeniedTools, text.Line(name, maxToolNameBytes))
}

// appendOnce adds s to list, unless the list has it already or is full.
func appendOnce(list []string, s string) []string {
	if len(list) >= maxListed || slices.Contains(list, s) {
		return list
	}
	return append(list, s)
}
