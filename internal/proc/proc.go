// Package proc runs child processes so that none can hang the loop, flood
// it or outlive it.
package proc

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/boucle-go/boucle"
)

// grace is how long a child has between SIGTERM and SIGKILL.
const grace = 5 * time.Second

// A Cmd is a child process to run.
type Cmd struct {
	Args []string
	Dir  string
	// Env is the whole environment. If nil, it is this process's.
	Env            []string
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	// Timeout bounds the run, and Idle the time between two writes to Stdout.
	Timeout, Idle time.Duration
	// Sweep also ends the descendants that left the child's process group.
	// That always happens when the child has to be stopped.
	Sweep bool
}

// timeoutError is a context.DeadlineExceeded that says which deadline.
type timeoutError string

func (e timeoutError) Error() string { return string(e) }
func (timeoutError) Unwrap() error   { return context.DeadlineExceeded }

// WithTimeout is context.WithTimeout with a cause that names d. Zero means no limit.
func WithTimeout(ctx context.Context, d time.Duration) (context.Context, context.CancelFunc) {
	if d <= 0 {
		return context.WithCancel(ctx)
	}
	return context.WithTimeoutCause(ctx, d, timeoutError(fmt.Sprintf("timed out after %v", d)))
}

// Run runs c in a session of its own and returns its exit code, which is 128
// plus the signal if one ended it. The error is for a child that could not be
// started or had to be stopped; a timeout is a context.DeadlineExceeded.
func Run(ctx context.Context, c Cmd) (int, error) {
	ctx, cancel := WithTimeout(ctx, c.Timeout)
	defer cancel()
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	if ctx.Err() != nil {
		return -1, context.Cause(ctx)
	}

	mark := rand.Text()
	cmd := exec.Command(c.Args[0], c.Args[1:]...)
	cmd.Dir, cmd.Env = c.Dir, marked(ctx, c.Env, mark)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = c.Stdin, c.Stdout, c.Stderr
	// With no terminal, a child that asks for a password fails and does not wait.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.WaitDelay = time.Second // for a grandchild that holds the pipe
	if c.Idle > 0 {
		idle := time.AfterFunc(c.Idle, func() { stop(timeoutError(fmt.Sprintf("silent for %v", c.Idle))) })
		defer idle.Stop()
		cmd.Stdout = writerFunc(func(p []byte) (int, error) {
			idle.Reset(c.Idle)
			return c.Stdout.Write(p)
		})
	}
	if c.Sweep {
		// The parent-death signal follows the thread that started the child.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		dieWithParent(cmd.SysProcAttr)
	}
	if err := cmd.Start(); err != nil {
		return -1, err
	}

	exited := make(chan error, 1)
	go func() { exited <- cmd.Wait() }()
	group := -cmd.Process.Pid
	var stopped, waitErr error
	select {
	case waitErr = <-exited:
	case <-ctx.Done():
		stopped = context.Cause(ctx)
		signal(group, syscall.SIGTERM)
		kill := time.AfterFunc(grace, func() { signal(group, syscall.SIGKILL) })
		waitErr = <-exited
		kill.Stop()
	}
	if c.Sweep || stopped != nil {
		Sweep(mark)
	}
	signal(group, syscall.SIGKILL)

	if cmd.ProcessState == nil {
		return -1, waitErr
	}
	if _, exit := errors.AsType[*exec.ExitError](waitErr); stopped == nil && !exit && !errors.Is(waitErr, exec.ErrWaitDelay) {
		stopped = waitErr
	}
	return ExitCode(cmd.ProcessState), stopped
}

// ExitCode returns a process's exit code as a shell reports it.
func ExitCode(p *os.ProcessState) int {
	if status, ok := p.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return 128 + int(status.Signal())
	}
	return p.ExitCode()
}

// signal ignores errors: the usual one is that the process has gone already.
func signal(pid int, sig syscall.Signal) { _ = syscall.Kill(pid, sig) }

// marked adds to env the marks by which Sweep finds the child's descendants:
// its own, the iteration's, and those that this process inherited.
func marked(ctx context.Context, env []string, mark string) []string {
	if env == nil {
		env = os.Environ()
	}
	marks := []string{os.Getenv(marksVar), mark}
	if it := boucle.FromContext(ctx); it != nil {
		marks = append(marks, it.ID)
	}
	return append(slices.Clip(env), marksVar+"="+strings.Join(marks, ",")+",")
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(p []byte) (int, error) { return f(p) }
