// Package shell runs the lines that set up or check a checkout.
package shell

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/proc"
	"github.com/boucle-go/boucle/internal/sandbox"
)

// maxOutput is how much of the end of a failed line's output is kept.
const maxOutput = 3000

// Lines are run one after the other, with no secrets in their environment.
type Lines struct {
	Lines []string
	Dir   string
	// Wrapper is a sandbox command to run them in.
	Wrapper []string
	// Timeout bounds them all together.
	Timeout time.Duration
	// Step says what they are for, such as "verifying app".
	Step string
}

// A Failed is a line that did not succeed.
type Failed struct {
	Line string
	Err  error
	// Output is the end of what it printed, and is never empty.
	Output string
}

// Run returns the first line that fails, or nil.
func (l Lines) Run(ctx context.Context, it *boucle.Iteration) *Failed {
	ctx, cancel := proc.WithTimeout(ctx, l.Timeout)
	defer cancel()
	for _, line := range l.Lines {
		it.ReportStep(l.Step + ": " + line)
		output := &proc.Tail{Max: maxOutput}
		if err := l.runLine(ctx, it, line, output); err != nil {
			return &Failed{Line: line, Err: err, Output: cmp.Or(output.String(), "(it printed nothing)")}
		}
	}
	return nil
}

func (l Lines) runLine(ctx context.Context, it *boucle.Iteration, line string, output io.Writer) error {
	code, err := proc.Run(ctx, proc.Cmd{
		Args:   sandbox.Place{Dir: l.Dir}.Wrap(l.Wrapper, "sh", "-c", line),
		Dir:    l.Dir,
		Env:    append(proc.Env(), "BOUCLE_ITERATION="+it.ID),
		Stdout: output,
		Stderr: output,
		Sweep:  true,
	})
	if err != nil {
		return err
	}
	if code != 0 {
		return &proc.ExitError{Code: code}
	}
	return nil
}

// AsFailedCheck returns the failure of an iteration whose work has not passed f.Line.
func (f *Failed) AsFailedCheck() error {
	return &boucle.Failure{
		Reason: boucle.ReasonVerify,
		Err: fmt.Errorf("the check %q failed (%w). The work stays committed here until it passes. "+
			"The end of its output:\n%s", f.Line, f.Err, f.Output),
	}
}
