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

// Check returns what would keep a call in dir from starting: a missing program
// or, for Claude and Codex, a missing login. It calls no model, and so cannot
// tell that a login has expired.
func (c *CLI) Check(ctx context.Context, dir string) error {
	for _, program := range append(slices.Clone(c.opts.Wrapper[:min(1, len(c.opts.Wrapper))]), c.Program()) {
		path := program
		if strings.Contains(path, "/") {
			path = paths.In(dir, path)
		}
		if _, err := exec.LookPath(path); err != nil {
			return c.missing(program)
		}
	}
	call := &call{Options: c.opts, req: boucle.Request{Dir: dir}}
	defer call.close()
	if err := call.open(ctx, c.dialect); err != nil {
		return err
	}
	if c.dialect.status == nil || slices.ContainsFunc(c.dialect.keys, func(key string) bool { return call.getenv(key) != "" }) {
		return nil
	}
	args := proc.Wrap(c.opts.Wrapper, dir, append([]string{c.Program()}, c.dialect.status...)...)
	_, err := proc.Output(ctx, proc.Cmd{Args: args, Dir: dir, Env: call.env, Timeout: time.Minute}, 0)
	if _, refused := errors.AsType[*proc.ExitError](err); refused {
		return fmt.Errorf("%w: %s is not logged in (%w): %s", boucle.ErrAuth, c.Program(), err, c.loginAdvice())
	}
	return err
}
