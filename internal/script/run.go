package script

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/paths"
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

// Resolve returns the command line for a configured command, whose first word
// is a program on PATH or a script, relative to dir.
func Resolve(dir string, args []string) (argv []string, cleanup func(), err error) {
	if _, err := exec.LookPath(args[0]); err == nil && !strings.Contains(args[0], "/") {
		return args, func() {}, nil
	}
	path := paths.In(dir, args[0])
	if _, err := os.Stat(path); err != nil {
		return nil, func() {}, fmt.Errorf("%s was not found: give its path, or mend PATH", args[0])
	}
	return Script{Path: path}.Command(args[1:]...)
}
