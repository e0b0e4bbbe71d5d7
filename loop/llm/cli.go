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
	"github.com/boucle-go/boucle/internal/panics"
	"github.com/boucle-go/boucle/internal/proc"
)

const (
	// maxLineBytes bounds one line of output. A longer event is passed over.
	maxLineBytes = 24 << 20
	// maxStderrBytes is how much is kept of the end of standard error.
	maxStderrBytes = 4000
	// defaultExitGrace is how long a program that has given its result may take to exit.
	defaultExitGrace = 30 * time.Second
)

var errLingered = errors.New("did not exit after its result")

// A CLI is a [boucle.LLMRunner] that runs a program. It may be used from
// several goroutines.
type CLI struct {
	opts    Options
	dialect dialect

	// Tests replace these two.
	exitGrace time.Duration
	now       func() time.Time
}

func newCLI(opts Options, d dialect) *CLI {
	return &CLI{
		opts:      opts,
		dialect:   d,
		exitGrace: defaultExitGrace,
		now:       time.Now,
	}
}

// New returns the runner for opts.Model: [Codex] for "gpt-…", [Gemini] for
// "gemini-…" and [Claude] for anything else.
func New(opts Options) *CLI {
	model := strings.ToLower(opts.Model)
	switch {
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

// commandLine returns the program and args, behind the wrapper if there is one.
func (c *CLI) commandLine(call *call, args []string) []string {
	return call.wrap(append([]string{c.Program()}, args...)...)
}

// Run implements [boucle.LLMRunner]. A panic in req.OnEvent stops the program,
// and is returned as the error. A panic in req.Transcript is only a warning.
func (c *CLI) Run(ctx context.Context, req boucle.Request) (boucle.Response, error) {
	var deadServers []string
	for {
		call := c.newCall(ctx, req)
		call.deadServers = deadServers
		resp, err := c.run(ctx, call)
		if len(call.deadServers) == len(deadServers) {
			return resp, err
		}
		// The program has not called the model, and may start without those servers.
		deadServers = call.deadServers
	}
}

// run starts the program once.
func (c *CLI) run(ctx context.Context, call *call) (boucle.Response, error) {
	defer call.close()
	if err := call.open(ctx, c.dialect); err != nil {
		return call.resp, err
	}
	if err := c.precheck(ctx, call); err != nil {
		return call.resp, err
	}
	output, err := c.dialect.prepare(call)
	if err != nil {
		return call.resp, err
	}
	argv := c.commandLine(call, call.args)
	exit, err := c.execute(ctx, call, argv, output)
	if err != nil {
		call.resp.Usage = boucle.Usage{}
		return call.resp, err
	}
	err = c.conclude(call, output, exit)
	return call.resp, err
}

// A programExit is how a program ended.
type programExit struct {
	code   int
	stderr string
	// stopped says why the program did not run to its own end, or is nil.
	stopped error
}

// execute runs argv, and passes what it prints to output. The error is for a
// program that is missing.
func (c *CLI) execute(ctx context.Context, call *call, argv []string, output reader) (programExit, error) {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)

	// The timer runs only while the program's last line is its result.
	exitTimer := time.AfterFunc(c.exitGrace, func() { stop(errLingered) })
	exitTimer.Stop()
	defer exitTimer.Stop()
	lines := &proc.Lines{Max: maxLineBytes, Each: func(line []byte, _ bool) {
		exitTimer.Stop()
		isResult := output.readLine(line)
		if isResult {
			exitTimer.Reset(c.exitGrace)
		}
		if call.eventErr != nil {
			stop(call.eventErr)
		}
	}}

	stderr := &proc.Tail{Max: maxStderrBytes}
	transcript := transcriptWriter{call}
	code, err := proc.Run(ctx, proc.Cmd{
		Args:   argv,
		Dir:    call.req.Dir,
		Env:    call.env,
		Stdin:  strings.NewReader(call.stdin),
		Stdout: io.MultiWriter(lines, transcript),
		Stderr: stderr,
		Idle:   cmp.Or(c.opts.IdleTimeout, DefaultIdleTimeout),
		Sweep:  true,
	})
	if errors.Is(err, exec.ErrNotFound) || errors.Is(err, fs.ErrNotExist) {
		return programExit{}, c.notFoundError(argv[0])
	}
	lines.Flush()

	exit := programExit{code: code, stderr: stderr.String(), stopped: err}
	if exit.stderr != "" {
		fmt.Fprintf(transcript, "\n--- stderr ---\n%s\n", exit.stderr)
	}
	return exit, nil
}

// conclude completes the call's response, and returns the call's error.
func (c *CLI) conclude(call *call, output reader, exit programExit) error {
	if errors.Is(exit.stopped, errLingered) {
		// The result is complete, so the call has not failed.
		call.warn("%s %v, and was stopped", c.Program(), exit.stopped)
		exit.code = 0
		exit.stopped = nil
	}
	if call.eventErr != nil {
		exit.stopped = call.eventErr // the program may have exited before it could be stopped
	}

	failed := output.finish(exit.code, exit.stderr)
	switch {
	case exit.stopped != nil:
		if started := exit.code >= 0; started {
			output.countCutOff()
		}
		return fmt.Errorf("%s was stopped: %w", c.Program(), exit.stopped)
	case failed != nil:
		if failed.wasCutOff && !failed.cause().IsRefusal() {
			output.countCutOff()
		}
		return exitCodeError{err: c.explain(*failed, call.wording), code: max(exit.code, 1)}
	case strings.TrimSpace(call.resp.Text) != "":
		return nil
	case call.usedTool && !call.req.AnswerOnly:
		call.resp.Text = call.lastWords // the turn has done its work, and has nothing to add
		return nil
	}
	return fmt.Errorf("%s gave an %w", c.Program(), boucle.ErrEmptyAnswer)
}

// A transcriptWriter writes to the transcript of a call, if it has one. It
// never fails, since a transcript is no reason to stop a model.
type transcriptWriter struct{ call *call }

func (w transcriptWriter) Write(p []byte) (int, error) {
	if w.call.req.Transcript == nil {
		return len(p), nil
	}
	// This runs in the goroutine that copies the program's output, where a
	// panic would end the process.
	panicErr := panics.Catch(func() error {
		_, _ = w.call.req.Transcript.Write(p)
		return nil
	})
	if panicErr != nil {
		w.call.req.Transcript = nil
		w.call.warn("the transcript is incomplete: %v", panicErr)
	}
	return len(p), nil
}

// An exitCodeError adds the program's exit code to an error, for the post-llm
// script. It leaves the message as it is.
type exitCodeError struct {
	err  error
	code int
}

func (e exitCodeError) Error() string { return e.err.Error() }

func (e exitCodeError) Unwrap() []error { return []error{e.err, &proc.ExitError{Code: e.code}} }
