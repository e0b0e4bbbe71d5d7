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

// loginCheckTimeout bounds the command that asks a program about its login.
const loginCheckTimeout = time.Minute

// Check returns what would keep a call in dir from starting: a missing program
// or, for Claude and Codex, a missing login. It calls no model, and so cannot
// tell that a login has expired.
func (c *CLI) Check(ctx context.Context, dir string) error {
	if len(c.opts.Wrapper) > 0 {
		if err := c.checkInstalled(dir, c.opts.Wrapper[0]); err != nil {
			return err
		}
	}
	if err := c.checkInstalled(dir, c.Program()); err != nil {
		return err
	}

	call := c.newCall(ctx, boucle.Request{Dir: dir})
	defer call.close()
	if err := call.open(ctx, c.dialect); err != nil {
		return err
	}
	return c.checkLogin(ctx, dir, call)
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

// checkLogin asks the program, in the environment of call, whether it has a
// login. A program that is passed an API key needs none.
func (c *CLI) checkLogin(ctx context.Context, dir string, call *call) error {
	hasKey := slices.ContainsFunc(c.dialect.keyVars, func(name string) bool { return call.getenv(name) != "" })
	if hasKey || c.dialect.loginCheckArgs == nil {
		return nil
	}
	cmd := proc.Cmd{
		Args:    c.commandLine(dir, c.dialect.loginCheckArgs),
		Dir:     dir,
		Env:     call.env,
		Timeout: loginCheckTimeout,
	}
	_, err := proc.Output(ctx, cmd, 0) // only the exit code matters
	if _, refused := errors.AsType[*proc.ExitError](err); refused {
		advice := c.loginAdvice(call.wording)
		return fmt.Errorf("%w: %s is not logged in (%w): %s", boucle.ErrAuth, c.Program(), err, advice)
	}
	return err
}
