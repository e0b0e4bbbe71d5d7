package loop

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/layout"
)

// stopPoll is how often a run looks whether a person wants it stopped.
const stopPoll = 200 * time.Millisecond

// errStopped is the cause with which a stop ends a run's context.
var errStopped = errors.New("a person stopped this iteration")

// Stop asks the running iteration to end, in whichever process it is, and returns its
// id without waiting. It returns "" if none is running.
//
// The model or the checks are ended, and the work so far is committed. The iteration
// pushes and sends nothing more, and is recorded as skipped, with [boucle.ReasonStopped].
// The next one pushes that work as it would any other, unless [Loop.Undo] comes first.
func (l *Loop) Stop() (string, error) {
	status, err := l.Status()
	if status.Running == nil {
		return "", err
	}
	// The request names its iteration, so one that comes too late stops no other.
	if err := os.WriteFile(l.stopFile(), []byte(status.Running.ID), 0o600); err != nil {
		return "", fmt.Errorf("ask iteration %s to stop: %w", status.Running.ID, err)
	}
	return status.Running.ID, nil
}

func (l *Loop) stopFile() string { return filepath.Join(l.local.Dir(), layout.StopFile) }

// watchForStop returns a context that ends with errStopped once [Loop.Stop] has been
// called for this run, and the function that ends the watch.
func (r *run) watchForStop(ctx context.Context) (context.Context, func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	id := r.it.ID
	go func() {
		ticker := time.NewTicker(stopPoll)
		defer ticker.Stop()
		for {
			select {
			case <-ctx.Done():
				return
			case <-ticker.C:
			}
			wanted, _ := os.ReadFile(r.stopFile()) // usually there is none
			if string(wanted) == id {
				cancel(errStopped)
			}
		}
	}()
	return ctx, func() { cancel(nil) }
}

// recordStop makes the stop the outcome, unless the iteration had failed before it.
func (r *run) recordStop() {
	if r.err == nil {
		r.skip(boucle.ReasonStopped, errStopped.Error()+" before it had finished, and its work so far is kept")
	}
}
