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

// Write never fails.
func (h *Head) Write(p []byte) (int, error) {
	kept := min(len(p), h.Max-len(h.buf))
	h.buf = append(h.buf, p[:kept]...)
	h.Cut += len(p) - kept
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

// Write never fails.
func (t *Tail) Write(p []byte) (int, error) {
	// More than Max is kept, since decoding and trimming shorten the text. The
	// buffer may grow to twice that, so that few writes have to move it.
	keep := 2 * t.Max
	t.buf = append(t.buf, p...)
	if len(t.buf) > 2*keep {
		t.buf = append(t.buf[:0], t.buf[len(t.buf)-keep:]...)
	}
	return len(p), nil
}

// String returns what was kept, as trimmed text.
func (t *Tail) String() string {
	return text.Tail(strings.TrimSpace(textfile.Decode(t.buf)), t.Max)
}

// longLine is the length from which [Lines] makes room for the longest line at
// once. Growing step by step would take five times the memory.
const longLine = 1 << 20

// Lines is a writer that calls Each with every line, without its line feed. A
// line of more than Max bytes is cut to that length.
type Lines struct {
	Max int
	// Each must not keep line, whose memory is used again.
	Each func(line []byte, cut bool)

	buf []byte // the line so far
	cut bool   // some of that line has been dropped
}

// Write never fails.
func (l *Lines) Write(p []byte) (int, error) {
	for piece := range bytes.Lines(p) {
		piece, endsLine := bytes.CutSuffix(piece, []byte("\n"))
		l.add(piece)
		if endsLine {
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

// add appends as much of piece to the line as it has room for.
func (l *Lines) add(piece []byte) {
	if room := l.Max - len(l.buf); len(piece) > room {
		piece = piece[:room]
		l.cut = true
	}
	if needed := len(l.buf) + len(piece); needed > cap(l.buf) && needed > longLine {
		l.buf = append(make([]byte, 0, l.Max), l.buf...)
	}
	l.buf = append(l.buf, piece...)
}

func (l *Lines) emit() {
	l.Each(l.buf, l.cut)
	l.buf = l.buf[:0]
	l.cut = false
}

// An ExitError is an exit code other than zero.
type ExitError struct {
	Code int
	// Stderr is the end of what the child wrote there.
	Stderr string
}

// Error returns the code, and Stderr if there is any.
func (e *ExitError) Error() string {
	return strings.TrimSuffix(fmt.Sprintf("exit code %d: %s", e.Code, e.Stderr), ": ")
}

// maxStderr is how many bytes of its standard error [Output] keeps.
const maxStderr = 1000

// Output runs c and returns up to limit bytes of its standard output, also
// when it fails. An exit code other than zero is an *ExitError.
func Output(ctx context.Context, c Cmd, limit int) (string, error) {
	stdout := &Head{Max: limit}
	stderr := &Tail{Max: maxStderr}
	c.Stdout = stdout
	c.Stderr = stderr
	code, err := Run(ctx, c)
	if err != nil {
		return stdout.String(), err
	}
	if code != 0 {
		return stdout.String(), &ExitError{Code: code, Stderr: stderr.String()}
	}
	return stdout.String(), nil
}
