package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/boucle-go/boucle/broca"
	"github.com/boucle-go/boucle/internal/humantime"
	"github.com/boucle-go/boucle/internal/textfile"
)

// fromStdin is the argument that stands for standard input.
const fromStdin = "-"

// textOf returns arg, or standard input if arg is "-".
func (v *invocation) textOf(arg string) (string, error) {
	if arg != fromStdin {
		return arg, nil
	}
	data, err := readStdin(v.ctx, textfile.MaxSize+1)
	if err != nil {
		return "", err
	}
	if len(data) > textfile.MaxSize {
		return "", fmt.Errorf("the input is over the limit of %d MiB: shorten it", textfile.MaxSize>>20)
	}
	return strings.TrimRight(textfile.Decode(data), "\n"), nil
}

// readStdin reads up to limit bytes. It reads in a goroutine, since a read cannot be interrupted.
func readStdin(ctx context.Context, limit int64) ([]byte, error) {
	type result struct {
		data []byte
		err  error
	}
	done := make(chan result, 1)
	go func() {
		data, err := io.ReadAll(io.LimitReader(os.Stdin, limit))
		done <- result{data, err}
	}()
	select {
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	case r := <-done:
		return r.data, r.err
	}
}

// stdinIsPiped reports whether a file or a pipe was directed to standard input.
func stdinIsPiped() bool {
	info, err := os.Stdin.Stat()
	return err == nil && (info.Mode().IsRegular() || info.Mode()&os.ModeNamedPipe != 0)
}

// A durationFlag takes a length of time, such as "15m" or "2 days".
type durationFlag struct{ time.Duration }

func (*durationFlag) Type() string { return "duration" }

func (d *durationFlag) String() string {
	if d.Duration == 0 {
		return ""
	}
	return humantime.Duration(d.Duration)
}

func (d *durationFlag) Set(s string) error {
	parsed, err := humantime.ParseDuration(s)
	if err != nil {
		return err
	}
	d.Duration = parsed
	return nil
}

// A timeFlag takes a date, or a length of time before now.
type timeFlag struct{ time.Time }

func (*timeFlag) Type() string   { return "when" }
func (*timeFlag) String() string { return "" }

func (t *timeFlag) Set(s string) error {
	if ago, err := humantime.ParseDuration(s); err == nil {
		t.Time = time.Now().Add(-ago)
		return nil
	}
	date, err := broca.ParseTime(s)
	if err != nil {
		return fmt.Errorf(`%w; or give a time ago, such as "7d"`, err)
	}
	t.Time = date
	return nil
}
