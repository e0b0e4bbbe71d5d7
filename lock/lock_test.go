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
