package script

import (
	"cmp"
	"context"
	"io"
	"os"
	"slices"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/proc"
)

// A Call is how a script is run within an iteration.
type Call struct {
	Args []string
	// Env is added to this process's environment and the iteration's Vars.
	Env     []string
	Stdin   io.Reader
	Timeout time.Duration
}

// Run runs s in the agent folder and returns its output, as proc.Output does.
func (s Script) Run(ctx context.Context, it *boucle.Iteration, c Call) (string, error) {
	argv, cleanup, err := s.Command(c.Args...)
	defer cleanup()
	if err != nil {
		return "", err
	}
	return proc.Output(ctx, proc.Cmd{
		Args:    argv,
		Dir:     it.Dir,
		Env:     slices.Concat(os.Environ(), Vars(it), []string{"PYTHONDONTWRITEBYTECODE=1"}, c.Env),
		Stdin:   c.Stdin,
		Timeout: cmp.Or(c.Timeout, DefaultTimeout),
	}, MaxOutput)
}
