// Package lock lets one holder at a time through, across processes.
//
// A lock is the kernel's (flock), so it ends with its process however that
// dies, and there are no stale locks to clean up. Lock a directory when a
// lock file could be deleted under its holder, as by "git clean". Locks are
// not reliable across machines on a network file system.
package lock

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/gofrs/flock"
)

// ErrHeld is returned by [Try] when the lock has another holder.
var ErrHeld = errors.New("lock is held")

// pollInterval is how often [Wait] tries again.
const pollInterval = 2 * time.Millisecond

// A Lock is held until [Lock.Release], or the end of the process.
type Lock struct{ file *flock.Flock }

// Try takes the lock on path without waiting. The path is an existing
// directory, or a file that is created if need be and never removed.
func Try(path string) (*Lock, error) {
	file := newFlock(path)
	locked, err := file.TryLock()
	if err != nil {
		return nil, fmt.Errorf("lock %s: %w", path, err)
	}
	if !locked {
		return nil, fmt.Errorf("lock %s: %w", path, ErrHeld)
	}
	return &Lock{file: file}, nil
}

// Wait is like [Try], but waits for the lock until ctx ends.
func Wait(ctx context.Context, path string) (*Lock, error) {
	file := newFlock(path)
	if _, err := file.TryLockContext(ctx, pollInterval); err != nil {
		return nil, fmt.Errorf("lock %s: %w", path, err)
	}
	return &Lock{file: file}, nil
}

// IsHeld reports whether the lock on path has a holder, and creates no file. It takes a free lock
// for an instant, so whoever means to hold one that others probe should use [Wait].
func IsHeld(path string) bool {
	if _, err := os.Stat(path); err != nil {
		return false
	}
	// A shared lock is in the way of no other probe.
	probe := newFlock(path)
	isFree, err := probe.TryRLock()
	if isFree {
		_ = probe.Unlock() // unlocking a descriptor that we hold open cannot fail
	}
	return err != nil || !isFree
}

// Release gives the lock up. Calling it again does nothing.
func (l *Lock) Release() {
	// Unlocking a descriptor that we hold open cannot fail.
	_ = l.file.Unlock()
}

// newFlock returns the lock on path, not yet taken. A directory has to be opened
// without the flag that creates a missing file.
func newFlock(path string) *flock.Flock {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return flock.New(path, flock.SetFlag(os.O_RDONLY))
	}
	return flock.New(path)
}
