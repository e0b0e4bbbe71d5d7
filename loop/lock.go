package loop

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/layout"
	"github.com/boucle-go/boucle/lock"
)

// How often the loop looks again at a lock that someone holds.
const (
	retryDelay     = 2 * time.Millisecond
	holderAttempts = 100 // a run that has just started needs a moment to say who it is
)

// lock makes this the agent's only run, and returns the function that ends that.
// It locks the agent folder itself, which no clean-up removes.
func (l *Loop) lock(ctx context.Context) (unlock func(), err error) {
	folderLock, err := lock.Try(l.cfg.Dir)
	if errors.Is(err, lock.ErrHeld) {
		return nil, fmt.Errorf("%w: %s holds the lock on %s", boucle.ErrBusy, l.describeHolder(), l.cfg.Dir)
	}
	if err != nil {
		return nil, err
	}

	// The PID file and the alive file only inform, so their errors are ignored.
	// If the disk is full, the iteration says so.
	_ = l.writePIDFile()
	aliveLock, _ := l.lockAliveFile(ctx)
	return func() {
		if aliveLock != nil {
			aliveLock.Release()
		}
		_ = os.Remove(l.pidFile())
		folderLock.Release()
	}, nil
}

func (l *Loop) pidFile() string   { return filepath.Join(l.cfg.Dir, layout.PIDFile) }
func (l *Loop) aliveFile() string { return filepath.Join(l.cfg.StateDir, layout.AliveFile) }

func (l *Loop) writePIDFile() error {
	_ = os.Remove(l.pidFile()) // it might be a link to somewhere else
	return os.WriteFile(l.pidFile(), fmt.Appendf(nil, "%d\n", os.Getpid()), 0o644)
}

func (l *Loop) readPIDFile() (int, error) {
	data, err := os.ReadFile(l.pidFile())
	if err != nil {
		return 0, err
	}
	var pid int
	if _, err := fmt.Sscan(string(data), &pid); err != nil {
		return 0, err
	}
	return pid, nil
}

// lockAliveFile takes the lock that [Loop.isRunning] probes.
func (l *Loop) lockAliveFile(ctx context.Context) (*lock.Lock, error) {
	if err := os.MkdirAll(l.cfg.StateDir, 0o700); err != nil {
		return nil, err
	}
	// Wait would not even try for a cancelled run, which writes a marker too.
	if aliveLock, err := lock.Try(l.aliveFile()); err == nil {
		return aliveLock, nil
	}
	return lock.Wait(ctx, l.aliveFile())
}

// isRunning reports whether a run is in progress. It probes a second lock,
// because probing the agent folder's could make a starting run lose.
func (l *Loop) isRunning() bool { return lock.IsHeld(l.aliveFile()) }

// describeHolder names the process that holds the agent's lock.
func (l *Loop) describeHolder() string {
	for range holderAttempts {
		if m, err := loadMarker(l.local); err == nil && processExists(m.PID) {
			return fmt.Sprintf("process %d (iteration %s)", m.PID, m.Record.ID)
		}
		if pid, err := l.readPIDFile(); err == nil && processExists(pid) {
			return fmt.Sprintf("process %d", pid)
		}
		time.Sleep(retryDelay)
	}
	return "another process"
}

func processExists(pid int) bool {
	if pid <= 0 {
		return false
	}
	err := syscall.Kill(pid, 0) // signal 0 only checks
	return !errors.Is(err, syscall.ESRCH)
}
