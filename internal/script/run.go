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

const (
	// DefaultTimeout bounds a script's run.
	DefaultTimeout = time.Minute
	// MaxOutput is how much of a script's output is kept.
	MaxOutput = 256 << 10
)

// noBytecode keeps Python from writing caches, which the loop would commit.
const noBytecode = "PYTHONDONTWRITEBYTECODE=1"

// A Call is how a script is run within an iteration.
type Call struct {
	Args []string
	// Env is added to this process's environment and the iteration's Vars.
	Env   []string
	Stdin io.Reader
	// Timeout bounds the run. The default is [DefaultTimeout].
	Timeout time.Duration
}

// Run runs s in the agent folder and returns its output, as [proc.Output] does.
func (s Script) Run(ctx context.Context, it *boucle.Iteration, c Call) (string, error) {
	argv, cleanup, err := s.Command(c.Args...)
	if err != nil {
		return "", err
	}
	defer cleanup()
	progressFile := newProgressFile()
	defer takeProgress(it, progressFile)
	cmd := proc.Cmd{
		Args:    argv,
		Dir:     it.Dir,
		Env:     slices.Concat(os.Environ(), Vars(it), []string{noBytecode, progressVar + "=" + progressFile}, c.Env),
		Stdin:   c.Stdin,
		Track:   true,
		Timeout: cmp.Or(c.Timeout, DefaultTimeout),
	}
	return proc.Output(ctx, cmd, MaxOutput)
}

// Vars returns the BOUCLE_* variables that tell a child about its iteration.
func Vars(it *boucle.Iteration) []string {
	vars := []string{
		"BOUCLE_ROOT=" + it.Dir,
		"BOUCLE_AGENT=" + it.Agent,
		"BOUCLE_ITERATION=" + it.ID,
	}
	if it.DryRun {
		vars = append(vars, "BOUCLE_DRY_RUN=1")
	}
	return vars
}
