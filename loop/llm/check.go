package llm

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/paths"
	"github.com/boucle-go/boucle/internal/proc"
)

// checkTimeout bounds a command that asks a program about itself.
const checkTimeout = time.Minute

// Check returns what would keep a call in dir from starting: a missing program,
// settings that cannot be followed, a sandbox that does not start or, for Claude and
// Codex, a missing login. It calls no model, and so cannot tell that a login has expired.
func (c *CLI) Check(ctx context.Context, dir string) error {
	_, err := c.check(ctx, dir)
	return err
}

// A readiness is what a check has found out about a program that can be called.
type readiness struct {
	// payer says who is billed, or is empty if that is not known.
	payer string
	// warning may be empty.
	warning string
}

// check sets up a call as a run would, and asks the program about that.
func (c *CLI) check(ctx context.Context, dir string) (readiness, error) {
	if len(c.opts.Wrapper) > 0 {
		if err := c.checkInstalled(dir, c.opts.Wrapper[0]); err != nil {
			return readiness{}, err
		}
	}
	if err := c.checkInstalled(dir, c.Program()); err != nil {
		return readiness{}, err
	}

	call := c.newCall(ctx, boucle.Request{Dir: dir})
	defer call.close()
	if err := call.open(ctx, c.dialect); err != nil {
		return readiness{}, err
	}
	status, err := c.checkLogin(ctx, call)
	if err != nil {
		return readiness{}, err
	}
	if err := call.claude.checkHelper(ctx, call); err != nil {
		return readiness{}, err
	}
	if err := c.precheck(ctx, call); err != nil {
		return readiness{}, err
	}
	ready := readiness{warning: call.claude.withheldKeys(call)}
	if c.dialect.payer != nil {
		ready.payer = c.dialect.payer(call, status)
	}
	return ready, nil
}

func (c *CLI) precheck(ctx context.Context, call *call) error {
	if c.dialect.precheck == nil {
		return nil
	}
	return c.dialect.precheck(ctx, c, call)
}

// checkInstalled looks for program as a call in dir would.
func (c *CLI) checkInstalled(dir, program string) error {
	path := program
	if strings.Contains(program, "/") {
		path = paths.In(dir, program)
	}
	if _, err := exec.LookPath(path); err != nil {
		return c.notFoundError(program)
	}
	return nil
}

// checkLogin asks the program whether it has a login, and returns what it printed.
// A program that is given a credential needs none.
func (c *CLI) checkLogin(ctx context.Context, call *call) (string, error) {
	hasKey := slices.ContainsFunc(c.dialect.keyVars, func(name string) bool { return call.getenv(name) != "" })
	if hasKey || call.claude.hasCredential() || c.dialect.loginCheckArgs == nil {
		return "", nil
	}
	status, err := c.ask(ctx, call, c.dialect.loginCheckArgs...)
	if _, refused := errors.AsType[*proc.ExitError](err); refused {
		advice := c.loginAdvice(call.wording)
		return "", fmt.Errorf("%w: %s is not logged in (%w): %s", boucle.ErrAuth, c.Program(), err, advice)
	}
	return status, err
}

// ask runs the program with args, in the folder, the environment and the sandbox of call.
func (c *CLI) ask(ctx context.Context, call *call, args ...string) (string, error) {
	cmd := proc.Cmd{
		Args:    c.commandLine(call, args),
		Dir:     call.req.Dir,
		Env:     call.env,
		Timeout: checkTimeout,
		Sweep:   true,
	}
	return proc.Output(ctx, cmd, maxStderrBytes)
}
