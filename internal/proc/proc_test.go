package proc_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/boucle-go/boucle/internal/proc"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
)

func TestMain(m *testing.M) { os.Exit(testenv.Main(m)) }

func shell(script string) proc.Cmd {
	return proc.Cmd{Args: []string{"sh", "-c", script}}
}

// A writerFunc is a writer of a type that cannot be compared.
type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(p []byte) (int, error) { return f(p) }

func TestOutputIsBoundedAndComesBesideAnExitError(t *testing.T) {
	out, err := proc.Output(t.Context(), shell("printf 123456; echo why >&2; exit 3"), 4)
	testenv.Equal(t, "output", out, "1234\n[cut: 2 more bytes]")
	testenv.Fails(t, err, "exit code 3: why")
}

func TestAChildIsStoppedAtItsDeadlines(t *testing.T) {
	cases := map[string]proc.Cmd{
		"timed out after 50ms": {Timeout: 50 * time.Millisecond},
		"silent for 50ms":      {Idle: 50 * time.Millisecond},
	}
	for want, c := range cases {
		c.Args = []string{"sleep", "600"}
		c.Stdout = io.Discard
		_, err := proc.Run(t.Context(), c)
		testenv.Fails(t, err, want)
		testenv.Equal(t, "a deadline", errors.Is(err, context.DeadlineExceeded), true)
	}
}

func TestAPanicInAWriterStopsTheChildAndIsTheError(t *testing.T) {
	panicking := writerFunc(func([]byte) (int, error) { panic("boom") })
	commands := []proc.Cmd{{Stdout: panicking}, {Stderr: panicking}, {Stdout: panicking, Idle: time.Hour}}
	scripts := map[string]string{
		"succeeds":   "echo out; echo err >&2",
		"fails":      "echo out; echo err >&2; exit 3",
		"falls mute": "echo out; echo err >&2; exec sleep 600",
	}
	for name, script := range scripts {
		t.Run(name, func(t *testing.T) {
			for _, c := range commands {
				c.Args = shell(script).Args
				_, err := proc.Run(t.Context(), c)
				testenv.Fails(t, err, "panic: boom")
			}
		})
	}
}

func TestOneWriterForBothStreamsKeepsTheirOrder(t *testing.T) {
	var both strings.Builder
	c := shell("for i in $(seq 1 200); do echo out; echo err >&2; done")
	c.Stdout = &both
	c.Stderr = &both
	_, err := proc.Run(t.Context(), c)
	testenv.Must(t, err)
	testenv.Equal(t, "output", both.String(), strings.Repeat("out\nerr\n", 200))
}

func TestLinesAreJoinedAndCut(t *testing.T) {
	var got []string
	lines := proc.Lines{Max: 4, Each: func(line []byte, cut bool) {
		got = append(got, fmt.Sprintf("%s:%t", line, cut))
	}}
	for _, piece := range []string{"a", "b\nabcd\nabc", "def", "g\n\nend"} {
		fmt.Fprint(&lines, piece)
	}
	lines.Flush()
	testenv.Equal(t, "lines", strings.Join(got, " "), "ab:false abcd:false abcd:true :false end:false")
}
