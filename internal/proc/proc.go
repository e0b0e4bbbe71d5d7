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
	"syscall"
	"time"
)

const (
	// gracePeriod is how long a child has between SIGTERM and SIGKILL.
	gracePeriod = 5 * time.Second
	// pipeWait is how long a grandchild may hold a pipe open after the child has gone.
	pipeWait = time.Second
	// noExitCode is returned for a child that did not start, or whose end is not known.
	noExitCode = -1
	// signalBase plus a signal is a shell's exit code for a process that it ended.
	signalBase = 128
)

// A Cmd is a child process to run.
type Cmd struct {
	// Args is the program and its arguments.
	Args []string
	Dir  string
	// Env is the whole environment. If nil, it is this process's.
	Env   []string
	Stdin io.Reader
	// A panic in Stdout or Stderr stops the child, and is the run's error.
	Stdout, Stderr io.Writer
	// Timeout bounds the run. Zero means no limit.
	Timeout time.Duration
	// Idle bounds the time between two writes to Stdout, which it requires.
	// Zero means no limit.
	Idle time.Duration
	// Sweep also ends the descendants that left the child's process group.
	// That always happens when the child has to be stopped.
	Sweep bool
	// Track follows the process groups of the child and its descendants, and keeps
	// them on record for [SweepKilled]. Sweep implies it.
	Track bool
}

// Run runs c in a session of its own and returns its exit code, which is 128
// plus the signal if one ended it. The error is for a child that could not be
// started or had to be stopped; a timeout is a context.DeadlineExceeded.
//
// A child is stopped in steps. Its process group gets SIGTERM, and five seconds
// later SIGKILL. Then [Sweep] ends the descendants that left the group.
func Run(ctx context.Context, c Cmd) (int, error) {
	ctx, cancel := WithTimeout(ctx, c.Timeout)
	defer cancel()
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	if err := context.Cause(ctx); err != nil {
		return noExitCode, err
	}

	if c.Idle > 0 {
		silence := timeoutError(fmt.Sprintf("silent for %v", c.Idle))
		timer := time.AfterFunc(c.Idle, func() { stop(silence) })
		defer timer.Stop()
		c.Stdout = &idleWriter{inner: c.Stdout, timer: timer, limit: c.Idle}
	}
	trap := &panicTrap{stopChild: stop}
	c.Stdout = trap.guard(c.Stdout)
	c.Stderr = trap.guard(c.Stderr)

	code, err := c.run(ctx)
	if panicErr := trap.err(); panicErr != nil {
		return code, panicErr
	}
	return code, err
}

// run starts the child, waits for it and ends what it leaves behind.
func (c Cmd) run(ctx context.Context) (int, error) {
	mark := rand.Text()
	cmd := c.command(ctx, mark)
	if c.Sweep {
		// The parent-death signal follows the thread that started the child.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		dieWithParent(cmd.SysProcAttr)
	}
	wait, err := start(cmd)
	if err != nil {
		return noExitCode, err
	}

	var watch *groupWatch
	if c.Sweep || c.Track {
		watch = watchGroups(ctx, cmd.Process.Pid, mark)
		defer watch.forget()
	}
	stopCause, waitErr := waitOrStop(ctx, cmd, wait)
	var otherGroups []group
	if watch != nil {
		otherGroups = watch.stop(cmd.Process.Pid)
	}
	if c.Sweep || stopCause != nil {
		sweep(mark, otherGroups)
	}
	signalGroup(cmd, syscall.SIGKILL)

	switch {
	case cmd.ProcessState == nil:
		return noExitCode, waitErr
	case stopCause != nil:
		return ExitCode(cmd.ProcessState), stopCause
	default:
		return ExitCode(cmd.ProcessState), streamError(waitErr)
	}
}

// command returns c for os/exec, with mark in its environment.
func (c Cmd) command(ctx context.Context, mark string) *exec.Cmd {
	cmd := exec.Command(c.Args[0], c.Args[1:]...)
	cmd.Dir = c.Dir
	cmd.Env = withMarks(ctx, c.Env, mark)
	cmd.Stdin = c.Stdin
	cmd.Stdout = c.Stdout
	cmd.Stderr = c.Stderr
	// With no terminal, a child that asks for a password fails and does not wait.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.WaitDelay = pipeWait
	return cmd
}

// waitOrStop waits for cmd to exit, and stops it if ctx ends first. It returns
// why it had to stop cmd, or nil, and the error of cmd.Wait.
func waitOrStop(ctx context.Context, cmd *exec.Cmd, wait func() error) (stopCause, waitErr error) {
	exited := make(chan error, 1)
	go func() { exited <- wait() }()
	select {
	case err := <-exited:
		return nil, err
	case <-ctx.Done():
	}

	signalGroup(cmd, syscall.SIGTERM)
	kill := time.AfterFunc(gracePeriod, func() { signalGroup(cmd, syscall.SIGKILL) })
	defer kill.Stop()
	err := <-exited
	return context.Cause(ctx), err
}

// streamError returns the error of cmd.Wait if that is about the child's input
// or output. An exit code is no error here, nor is a pipe that a grandchild holds.
func streamError(waitErr error) error {
	if _, isExit := errors.AsType[*exec.ExitError](waitErr); isExit {
		return nil
	}
	if errors.Is(waitErr, exec.ErrWaitDelay) {
		return nil
	}
	return waitErr
}

// ExitCode returns a process's exit code as a shell reports it.
func ExitCode(p *os.ProcessState) int {
	if status, ok := p.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return signalBase + int(status.Signal())
	}
	return p.ExitCode()
}

// signalGroup sends sig to the process group that cmd leads.
func signalGroup(cmd *exec.Cmd, sig syscall.Signal) {
	signal(-cmd.Process.Pid, sig)
}

// signal ignores errors: the usual one is that the process has gone already.
func signal(pid int, sig syscall.Signal) {
	_ = syscall.Kill(pid, sig)
}
