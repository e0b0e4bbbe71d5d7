package proc

import (
	"bytes"
	"context"
	"fmt"
	"strings"

	"github.com/boucle-go/boucle/internal/text"
	"github.com/boucle-go/boucle/internal/textfile"
)

// Head is a writer that keeps the first Max bytes.
type Head struct {
	Max int
	// Cut counts the bytes that were not kept.
	Cut int
	buf []byte
}

func (h *Head) Write(p []byte) (int, error) {
	n := min(len(p), h.Max-len(h.buf))
	h.buf = append(h.buf, p[:n]...)
	h.Cut += len(p) - n
	return len(p), nil
}

// String returns what was kept, as text, and says so if there was more.
func (h *Head) String() string {
	if h.Cut > 0 {
		return fmt.Sprintf("%s\n[cut: %d more bytes]", textfile.Decode(h.buf), h.Cut)
	}
	return textfile.Decode(h.buf)
}

// Tail is a writer that keeps the last Max bytes.
type Tail struct {
	Max int
	buf []byte
}

func (t *Tail) Write(p []byte) (int, error) {
	t.buf = append(t.buf, p...)
	if len(t.buf) > 4*t.Max {
		t.buf = append(t.buf[:0], t.buf[len(t.buf)-2*t.Max:]...)
	}
	return len(p), nil
}

// String returns what was kept, as trimmed text.
func (t *Tail) String() string { return text.Tail(strings.TrimSpace(textfile.Decode(t.buf)), t.Max) }

// Lines is a writer that calls Each with every line. A line of more than Max
// bytes is cut to that length.
type Lines struct {
	Max  int
	Each func(line []byte, cut bool)
	buf  []byte
	cut  bool
}

func (l *Lines) Write(p []byte) (int, error) {
	for chunk := range bytes.Lines(p) {
		chunk, ended := bytes.CutSuffix(chunk, []byte("\n"))
		n := min(len(chunk), l.Max-len(l.buf))
		if need := len(l.buf) + n; need > cap(l.buf) && need > 1<<20 {
			// One allocation, where growing step by step would take five times the memory.
			l.buf = append(make([]byte, 0, l.Max), l.buf...)
		}
		l.buf = append(l.buf, chunk[:n]...)
		l.cut = l.cut || n < len(chunk)
		if ended {
			l.emit()
		}
	}
	return len(p), nil
}

// Flush passes on a last line that had no end.
func (l *Lines) Flush() {
	if len(l.buf) > 0 {
		l.emit()
	}
}

func (l *Lines) emit() {
	l.Each(l.buf, l.cut)
	l.buf, l.cut = l.buf[:0], false
}

// An ExitError is an exit code other than zero.
type ExitError struct {
	Code int
	// Stderr is the end of what the child wrote there.
	Stderr string
}

func (e *ExitError) Error() string {
	return strings.TrimSuffix(fmt.Sprintf("exit code %d: %s", e.Code, e.Stderr), ": ")
}

// Output runs c and returns up to limit bytes of its standard output, also
// when it fails. An exit code other than zero is an *ExitError.
func Output(ctx context.Context, c Cmd, limit int) (string, error) {
	stdout, stderr := &Head{Max: limit}, &Tail{Max: 1000}
	c.Stdout, c.Stderr = stdout, stderr
	code, err := Run(ctx, c)
	if err == nil && code != 0 {
		err = &ExitError{code, stderr.String()}
	}
	return stdout.String(), err
}
