package lock_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/boucle-go/boucle/internal/testkit/testenv"
	"github.com/boucle-go/boucle/lock"
)

func TestOneHolderAtATime(t *testing.T) {
	for _, path := range []string{t.TempDir(), t.TempDir() + "/file"} {
		var wg sync.WaitGroup
		var inside atomic.Int32
		for range 20 {
			wg.Go(func() {
				held, err := lock.Wait(t.Context(), path)
				if err != nil {
					t.Error(err)
					return
				}
				defer held.Release()
				testenv.Equal(t, "holders", inside.Add(1), 1)
				ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
				defer cancel()
				_, err = lock.Wait(ctx, path)
				testenv.Equal(t, "a waiter gives up", errors.Is(err, context.DeadlineExceeded), true)
				inside.Add(-1)
			})
		}
		wg.Wait()
	}
}

func ExampleTry() {
	dir, _ := os.MkdirTemp("", "locked")
	defer os.RemoveAll(dir)
	held, err := lock.Try(dir)
	if err != nil {
		log.Fatal(err)
	}
	defer held.Release()
	_, err = lock.Try(dir)
	fmt.Println(errors.Is(err, lock.ErrHeld))
	// Output: true
}
