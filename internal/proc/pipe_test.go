package proc_test

import (
	"io"
	"testing"
	"time"

	"github.com/boucle-go/boucle/internal/proc"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
)

// A lateWriter takes longer over its first write than a grandchild may hold a pipe.
type lateWriter struct{ size int }

func (w *lateWriter) Write(p []byte) (int, error) {
	if w.size == 0 {
		time.Sleep(1500 * time.Millisecond)
	}
	w.size += len(p)
	return len(p), nil
}

func TestASlowReaderGetsAllOfTheOutput(t *testing.T) {
	t.Parallel()
	var out lateWriter
	args := []string{"sh", "-c", "printf a; sleep 0.05; head -c 10000 /dev/zero"}
	_, err := proc.Run(t.Context(), proc.Cmd{Args: args, Stdout: &out})
	testenv.Must(t, err)
	testenv.Equal(t, "bytes", out.size, 10001)
}

func TestAGrandchildThatKeepsWritingDoesNotHoldTheRun(t *testing.T) {
	t.Parallel()
	args := []string{"sh", "-c", "while echo more; do sleep 0.01; done &"}
	code, err := proc.Run(t.Context(), proc.Cmd{Args: args, Stdout: io.Discard, Timeout: time.Minute})
	testenv.Must(t, err)
	testenv.Equal(t, "the exit code", code, 0)
}
