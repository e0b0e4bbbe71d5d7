package proc

import (
	"bytes"
	"context"
	"io"
	"os"
	"sync/atomic"
	"time"

	"github.com/boucle-go/boucle/internal/panics"
)

// A panicTrap catches a panic in a child's writers. They may lead to a user's
// code, and os/exec calls them in goroutines of its own, where a panic would end
// this process. The trap stops the child instead, and keeps the first panic.
type panicTrap struct {
	stopChild context.CancelCauseFunc
	caught    atomic.Pointer[error]
}

// guard returns a writer that does what w does, with any panic caught.
func (t *panicTrap) guard(w io.Writer) io.Writer {
	switch w.(type) {
	case nil, *os.File, *bytes.Buffer:
		return w // these lead to no user's code, and os/exec has faster ways with them
	default:
		return guardedWriter{inner: w, trap: t}
	}
}

// err returns the panic that was caught, or nil.
func (t *panicTrap) err() error {
	if caught := t.caught.Load(); caught != nil {
		return *caught
	}
	return nil
}

// spring keeps a panic, unless it has one, and stops the child.
func (t *panicTrap) spring(err error) {
	t.caught.CompareAndSwap(nil, &err)
	t.stopChild(err)
}

// A guardedWriter is used by value, so that two with the same inner writer are
// equal. That is how os/exec knows to give Stdout and Stderr a single pipe.
type guardedWriter struct {
	inner io.Writer
	trap  *panicTrap
}

func (w guardedWriter) Write(p []byte) (int, error) {
	var written int
	var writeErr error
	panicErr := panics.Catch(func() error {
		written, writeErr = w.inner.Write(p)
		return nil
	})
	if panicErr != nil {
		w.trap.spring(panicErr)
		return 0, panicErr
	}
	return written, writeErr
}

// An idleWriter puts off a timer at each write.
type idleWriter struct {
	inner io.Writer
	timer *time.Timer
	limit time.Duration
}

func (w *idleWriter) Write(p []byte) (int, error) {
	w.timer.Reset(w.limit)
	return w.inner.Write(p)
}
