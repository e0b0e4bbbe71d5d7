package loop

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"syscall"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/layout"
	"github.com/boucle-go/boucle/lock"
)

// lock locks the agent folder itself, which no clean-up removes.
func (l *Loop) lock(ctx context.Context) (unlock func(), err error) {
	held, err := lock.Try(l.cfg.Dir)
	if errors.Is(err, lock.ErrHeld) {
		return nil, fmt.Errorf("%w: %s holds the lock on %s", boucle.ErrBusy, l.holder(), l.cfg.Dir)
	}
	if err != nil {
		return nil, err
	}
	// Both of these only inform. If the disk is full, the iteration says so.
	pid := filepath.Join(l.cfg.Dir, layout.PIDFile)
	_ = os.Remove(pid) // it might be a link to somewhere else
	_ = os.WriteFile(pid, fmt.Appendf(nil, "%d\n", os.Getpid()), 0o644)
	_ = os.MkdirAll(l.cfg.StateDir, 0o700)
	alive, _ := lock.Wait(ctx, l.aliveFile())
	return func() {
		if alive != nil {
			alive.Release()
		}
		_ = os.Remove(pid)
		held.Release()
	}, nil
}

func (l *Loop) aliveFile() string { return filepath.Join(l.cfg.StateDir, "alive") }

// running tells whether a run is in progress. It probes a second lock,
// because probing the first could make a starting run lose.
func (l *Loop) running() bool {
	if _, err := os.Stat(l.aliveFile()); err != nil {
		return false
	}
	for range 3 { // another probe may hold it for an instant
		probe, err := lock.Try(l.aliveFile())
		if err == nil {
			probe.Release()
			return false
		}
		time.Sleep(2 * time.Millisecond)
	}
	return true
}

// holder names the lock's holder, which may need a moment to say who it is.
func (l *Loop) holder() string {
	for range 100 {
		var m marker
		if l.local.Load(markerKey, &m) == nil && alive(m.PID) {
			return fmt.Sprintf("process %d (iteration %s)", m.PID, m.Record.ID)
		}
		var pid int
		if data, err := os.ReadFile(filepath.Join(l.cfg.Dir, layout.PIDFile)); err == nil {
			if _, err := fmt.Sscan(string(data), &pid); err == nil && alive(pid) {
				return "process " + strconv.Itoa(pid)
			}
		}
		time.Sleep(2 * time.Millisecond)
	}
	return "another process"
}

func alive(pid int) bool { return pid > 0 && !errors.Is(syscall.Kill(pid, 0), syscall.ESRCH) }
