package proc

import (
	"cmp"
	"errors"
	"io"
	"os"
	"os/exec"
	"reflect"
	"syscall"
	"time"
)

// maxPipeBytes is the most that a pipe holds.
const maxPipeBytes = 1 << 20

// An outputPipe copies a child's output to a writer. The one in os/exec drops what is
// still in the pipe when its wait is over, which loses output if the writer is slow.
type outputPipe struct {
	childEnd, ownEnd *os.File
	copied           chan error
}

func pipeTo(w io.Writer) (*outputPipe, error) {
	ownEnd, childEnd, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	p := &outputPipe{childEnd: childEnd, ownEnd: ownEnd, copied: make(chan error, 1)}
	go func() {
		_, err := io.Copy(w, ownEnd)
		if errors.Is(err, os.ErrDeadlineExceeded) {
			err = p.drain(w)
		}
		ownEnd.Close() // a child that still writes gets SIGPIPE
		p.copied <- err
	}()
	return p, nil
}

// drain passes on what the pipe holds now, and waits for no more.
func (p *outputPipe) drain(w io.Writer) error {
	conn, err := p.ownEnd.SyscallConn()
	if err != nil {
		return err
	}
	rest := make([]byte, maxPipeBytes)
	size := 0
	err = conn.Control(func(fd uintptr) {
		size, _ = syscall.Read(int(fd), rest) // it fails if the pipe is empty
	})
	if err != nil || size <= 0 {
		return err
	}
	_, err = w.Write(rest[:size])
	return err
}

// finish returns once the writer has all that a child wrote before it ended. A
// grandchild that holds the pipe open is heard until the deadline.
func (p *outputPipe) finish(deadline time.Time) error {
	_ = p.ownEnd.SetReadDeadline(deadline) // it fails if the copy is over
	return <-p.copied
}

// start starts cmd, and returns the function to call in place of cmd.Wait.
func start(cmd *exec.Cmd) (wait func() error, err error) {
	if _, isFile := cmd.Stdout.(*os.File); isFile || cmd.Stdout == nil {
		return cmd.Wait, cmd.Start()
	}
	pipe, err := pipeTo(cmd.Stdout)
	if err != nil {
		return nil, err
	}
	if reflect.ValueOf(cmd.Stdout).Comparable() && cmd.Stderr == cmd.Stdout {
		cmd.Stderr = pipe.childEnd // one pipe keeps the two in order
	}
	cmd.Stdout = pipe.childEnd
	err = cmd.Start()
	pipe.childEnd.Close()
	if err != nil {
		return nil, err // the copy ends by itself, since no one holds the pipe
	}
	return func() error {
		waitErr := cmd.Wait()
		deadline := time.Now().Add(pipeWait)
		if errors.Is(waitErr, exec.ErrWaitDelay) {
			// A grandchild has had its time already, on standard error.
			waitErr, deadline = nil, time.Now()
		}
		copyErr := pipe.finish(deadline)
		return cmp.Or(waitErr, copyErr)
	}, nil
}
