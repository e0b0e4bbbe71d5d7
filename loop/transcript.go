package loop

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"sync"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/proc"
	"github.com/boucle-go/boucle/internal/text"
	"github.com/boucle-go/boucle/internal/transcript"
)

// The bounds on transcripts.
const (
	maxTranscripts   = 200
	maxExchangeBytes = 2 << 20
	maxLineBytes     = 64 << 10
	maxEventBytes    = 300
	// lookAheadBytes are read beyond maxLineBytes, so that no cut splits a secret in two.
	lookAheadBytes = 8 << 10
)

// TranscriptFile returns the path of the file that holds an iteration's prompt
// and raw exchange with the model. The last 200 are kept, of up to 2 MiB of
// exchange each.
func (l *Loop) TranscriptFile(id string) string {
	return filepath.Join(l.cfg.LogDir, "transcripts", filepath.Base(id)+".log")
}

// A transcriptWriter redacts and bounds what a runner writes, from any
// goroutine. Each whole line goes to the file at once, so a follower sees it and
// a crash keeps it. Its writes never fail, since a full disk is no reason to
// stop a model.
type transcriptWriter struct {
	redact func(string) string

	mu    sync.Mutex // guards the fields below
	file  *os.File   // nil if it could not be created
	lines proc.Lines
	room  int  // bytes that may still be written
	inKey bool // the last line was part of a private key
}

// openTranscript starts the iteration's transcript. If it cannot, that is a
// problem, and the writer discards everything.
func (r *run) openTranscript() *transcriptWriter {
	path := r.TranscriptFile(r.it.ID)
	pruneTranscripts(filepath.Dir(path))
	file, err := createTranscript(path)
	if err != nil {
		r.tellOperator("log", err)
		return &transcriptWriter{}
	}
	fmt.Fprint(file, transcript.Header(r.it.Prompt))

	w := &transcriptWriter{redact: r.redact, file: file, room: maxExchangeBytes}
	w.lines = proc.Lines{Max: maxLineBytes + lookAheadBytes, Each: w.writeLine}
	return w
}

// pruneTranscripts removes the oldest transcripts, to make room for one more. It
// ignores errors, since the next model call tries again.
func pruneTranscripts(dir string) {
	files, _ := os.ReadDir(dir)
	surplus := max(0, len(files)+1-maxTranscripts)
	for _, file := range files[:surplus] {
		_ = os.Remove(filepath.Join(dir, file.Name()))
	}
}

func createTranscript(path string) (*os.File, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return nil, err
	}
	return os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
}

func (w *transcriptWriter) Write(p []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.room <= 0 {
		return len(p), nil
	}
	return w.lines.Write(p)
}

// writeLine writes one of the runner's lines. The caller holds w.mu.
func (w *transcriptWriter) writeLine(line []byte, _ bool) {
	// Redaction sees one line at a time, and would not recognise the body of a
	// private key. That body ends at the first line with a space or with JSON.
	if w.inKey && !bytes.ContainsAny(line, " {") {
		return
	}
	if w.room <= 0 {
		return
	}
	w.inKey = startsPrivateKey(line)

	written, _ := fmt.Fprintln(w.file, text.Head(w.redact(string(line)), maxLineBytes))
	w.room -= max(written, 1) // even writes that fail come to an end
	if w.room <= 0 {
		fmt.Fprintln(w.file, "--- the rest was not kept ---")
	}
}

// startsPrivateKey reports whether the body of a PEM private key follows line.
func startsPrivateKey(line []byte) bool {
	return bytes.HasSuffix(bytes.TrimSpace(line), []byte("PRIVATE KEY-----")) &&
		bytes.Contains(line, []byte("-----BEGIN"))
}

// writeEvent adds a readable line, for someone who follows the run.
func (w *transcriptWriter) writeEvent(event boucle.Event) {
	w.mu.Lock()
	defer w.mu.Unlock()
	line := transcript.Describe(event, maxEventBytes)
	if w.room <= 0 || line == "" {
		return
	}
	written, _ := fmt.Fprintln(w.file, "»", line)
	w.room -= written
}

// close ends the transcript. Later writes are discarded.
func (w *transcriptWriter) close() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.file == nil {
		return
	}
	w.lines.Flush()
	w.file.Close()
	w.room = 0
}
