package llm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os/exec"
	"strings"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/proc"
)

// DefaultIdleTimeout is how long a program may stay silent.
const DefaultIdleTimeout = 15 * time.Minute

const (
	// maxEvent bounds one line of output. A longer one is passed over.
	maxEvent = 24 << 20
	// maxAnswer bounds an answer that comes in pieces.
	maxAnswer = 1 << 20
)

// Options configure a [CLI]. The zero value is a safe default.
type Options struct {
	// Model is passed to the program. For Claude the default is "sonnet".
	Model string
	// Program replaces the name under which the program is looked up.
	Program string
	// AllowedTools holds Claude permission rules, such as "Read" or
	// "Bash(git diff *)". A tool that no rule names is not offered. If nil,
	// the model may read and edit in its folders, and has no shell. Codex and
	// Gemini can only be told whether they may write, and warn of that.
	AllowedTools []string
	// PassEnv names variables to pass on beyond login, locale, proxy and
	// toolchain basics, with * as a wildcard. An API key needs to be named.
	PassEnv []string
	// Env holds further variables, as "NAME=value".
	Env []string
	// Wrapper is a sandbox command to start the program in. In its words,
	// "{dir}" stands for the folder to work in.
	Wrapper []string
	// IdleTimeout stops a program that has printed nothing for this long.
	// The default is [DefaultIdleTimeout].
	IdleTimeout time.Duration
	// MCPConfig holds further MCP servers, as the JSON of an mcp-config.json.
	MCPConfig []byte
	// Ambient lets Claude load its user and project settings and CLAUDE.md.
	Ambient bool
}

// A CLI is a [boucle.LLMRunner] that runs a program. It may be used from
// several goroutines.
type CLI struct {
	opts    Options
	dialect dialect
	// linger is how long a program that has given its result may take to exit.
	linger time.Duration
	now    func() time.Time
}

func newCLI(opts Options, d dialect) *CLI { return &CLI{opts, d, 30 * time.Second, time.Now} }

// A dialect is all that differs between the programs.
type dialect struct {
	program string
	// env names the variables that the program's login and endpoint need.
	env []string
	// keys names the API keys that it would use, if they were passed.
	keys []string
	// login and install tell a person how to do those.
	login, install string
	// status holds the arguments that make it fail, at no cost, if it has no login.
	status []string
	// prepare fills in the call's arguments, and returns the reader of its output.
	prepare func(*call) (reader, error)
}

// A reader follows a program's output.
type reader interface {
	// line takes one line, and reports whether it was the program's last word.
	line(data []byte) (final bool)
	// end completes the response, and returns the failure if there was one.
	end(exit int, stderr string) *failure
}

// New returns the runner for opts.Model: [Codex] for "gpt-…", [Gemini] for
// "gemini-…" and [Claude] for anything else.
func New(opts Options) *CLI {
	switch model := strings.ToLower(opts.Model); {
	case strings.HasPrefix(model, "gpt-"):
		return Codex(opts)
	case strings.HasPrefix(model, "gemini-"):
		return Gemini(opts)
	}
	return Claude(opts)
}

// String names the model, or else the program.
func (c *CLI) String() string { return cmp.Or(c.opts.Model, c.Program()) }

// Program returns the program that c runs.
func (c *CLI) Program() string { return cmp.Or(c.opts.Program, c.dialect.program) }

// Run implements [boucle.LLMRunner].
func (c *CLI) Run(ctx context.Context, req boucle.Request) (boucle.Response, error) {
	call := &call{Options: c.opts, req: req, stdin: req.Prompt, resp: boucle.Response{Model: c.String()}}
	defer call.close()
	if err := call.open(ctx, c.dialect); err != nil {
		return call.resp, err
	}
	out, err := c.dialect.prepare(call)
	if err != nil {
		return call.resp, err
	}

	run, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	errLingered := errors.New("did not exit after its result")
	lingering := time.AfterFunc(c.linger, func() { stop(errLingered) })
	lingering.Stop()
	defer lingering.Stop()
	lines := &proc.Lines{Max: maxEvent, Each: func(line []byte, _ bool) {
		if lingering.Stop(); out.line(line) {
			lingering.Reset(c.linger)
		}
	}}
	stderr := &proc.Tail{Max: 4000}
	transcript := tolerant{cmp.Or(req.Transcript, io.Discard)}
	args := proc.Wrap(c.opts.Wrapper, call.req.Dir, append([]string{c.Program()}, call.args...)...)
	code, err := proc.Run(run, proc.Cmd{
		Args:   args,
		Dir:    call.req.Dir,
		Env:    call.env,
		Stdin:  strings.NewReader(call.stdin),
		Stdout: io.MultiWriter(lines, transcript),
		Stderr: stderr,
		Idle:   cmp.Or(c.opts.IdleTimeout, DefaultIdleTimeout),
		Sweep:  true,
	})
	if errors.Is(err, exec.ErrNotFound) || errors.Is(err, fs.ErrNotExist) {
		return call.resp, c.missing(args[0])
	}
	lines.Flush()
	if s := stderr.String(); s != "" {
		fmt.Fprintf(transcript, "\n--- stderr ---\n%s\n", s)
	}
	if errors.Is(err, errLingered) {
		call.warn("%s %v, and was stopped", c.Program(), err)
		code, err = 0, nil
	}

	failed := out.end(code, stderr.String())
	switch {
	case err != nil:
		call.resp.Usage.Unpriced = call.resp.Usage.CostUSD == 0
		err = fmt.Errorf("%s was stopped: %w", c.Program(), err)
	case failed != nil:
		err = exited{c.explain(*failed, c.now()), max(code, 1)}
	case strings.TrimSpace(call.resp.Text) == "":
		err = fmt.Errorf("%s gave an empty answer", c.Program())
	}
	return call.resp, err
}

// tolerant ignores errors: a transcript is no reason to stop a model.
type tolerant struct{ w io.Writer }

func (t tolerant) Write(p []byte) (int, error) {
	_, _ = t.w.Write(p)
	return len(p), nil
}

// exited carries the exit code, for the post-llm script.
type exited struct {
	error
	code int
}

func (e exited) Unwrap() []error { return []error{e.error, &proc.ExitError{Code: e.code}} }
