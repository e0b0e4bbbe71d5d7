package lock_test

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/boucle-go/boucle/internal/testkit/testenv"
	"github.com/boucle-go/boucle/lock"
)

func TestOneHolderAtATime(t *testing.T) {
	paths := map[string]string{"directory": t.TempDir(), "file": t.TempDir() + "/file"}
	for kind, path := range paths {
		t.Run(kind, func(t *testing.T) {
			var holders atomic.Int32
			var wg sync.WaitGroup
			for range 20 {
				wg.Go(func() { holdAlone(t, path, &holders) })
			}
			wg.Wait()
		})
	}
}

// holdAlone takes the lock on path, and checks that nobody else has it or can get it.
func holdAlone(t *testing.T, path string, holders *atomic.Int32) {
	l, err := lock.Wait(t.Context(), path)
	if err != nil {
		t.Error(err)
		return
	}
	defer l.Release()
	count := holders.Add(1)
	defer holders.Add(-1)
	testenv.Equal(t, "holders", count, 1)

	ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
	defer cancel()
	_, err = lock.Wait(ctx, path)
	testenv.Equal(t, "a waiter gives up", errors.Is(err, context.DeadlineExceeded), true)
}

func TestProbesSeeTheHolderAndNotEachOther(t *testing.T) {
	path := t.TempDir() + "/file"
	testenv.Equal(t, "held before there is a file", lock.IsHeld(path), false)
	testenv.Absent(t, path)
	held, err := lock.Try(path)
	testenv.Must(t, err)
	testenv.Equal(t, "held", lock.IsHeld(path), true)
	held.Release()

	var probes sync.WaitGroup
	for range 8 {
		probes.Go(func() {
			for range 200 {
				testenv.Equal(t, "held after its release", lock.IsHeld(path), false)
			}
		})
	}
	probes.Wait()
}
