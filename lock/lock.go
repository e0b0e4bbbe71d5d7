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

// A Lock is held until [Lock.Release], or the end of the process.
type Lock struct{ f *flock.Flock }

// Try takes the lock on path without waiting. The path is an existing
// directory, or a file that is created if need be and never removed.
func Try(path string) (*Lock, error) {
	f := open(path)
	ok, err := f.TryLock()
	if err == nil && !ok {
		err = ErrHeld
	}
	if err != nil {
		return nil, fmt.Errorf("lock %s: %w", path, err)
	}
	return &Lock{f}, nil
}

// Wait is like [Try], but waits for the lock until ctx ends.
func Wait(ctx context.Context, path string) (*Lock, error) {
	f := open(path)
	if _, err := f.TryLockContext(ctx, 2*time.Millisecond); err != nil {
		return nil, fmt.Errorf("lock %s: %w", path, err)
	}
	return &Lock{f}, nil
}

// Release gives the lock up. Calling it again does nothing.
func (l *Lock) Release() {
	// Unlocking a descriptor that we hold open cannot fail.
	_ = l.f.Unlock()
}

func open(path string) *flock.Flock {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return flock.New(path, flock.SetFlag(os.O_RDONLY))
	}
	return flock.New(path)
}
