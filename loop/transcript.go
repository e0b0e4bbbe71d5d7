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
	format "github.com/boucle-go/boucle/internal/transcript"
)

const (
	keepTranscripts = 200
	maxTranscript   = 2 << 20
	maxLine         = 64 << 10
	// lookAhead is read beyond maxLine, so that no cut splits a secret in two.
	lookAhead = 8 << 10
)

// TranscriptFile returns the path of the file that holds an iteration's prompt
// and raw exchange with the model. The last 200 are kept, of up to 2 MiB of
// exchange each.
func (l *Loop) TranscriptFile(id string) string {
	return filepath.Join(l.cfg.LogDir, "transcripts", filepath.Base(id)+".log")
}

// A transcript redacts and bounds what a runner writes. Its writes never
// fail, since a full disk is no reason to stop a model.
type transcript struct {
	mu    sync.Mutex
	lines proc.Lines
	file  *os.File
	room  int
	inKey bool
}

func (r *run) openTranscript() *transcript {
	path := r.TranscriptFile(r.it.ID)
	dir := filepath.Dir(path)
	old, _ := os.ReadDir(dir)
	for _, f := range old[:max(0, len(old)-keepTranscripts+1)] {
		_ = os.Remove(filepath.Join(dir, f.Name()))
	}
	t := &transcript{}
	err := os.MkdirAll(dir, 0o755)
	if err == nil {
		t.file, err = os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	}
	if err != nil {
		r.problem("log", err)
		return t
	}
	fmt.Fprint(t.file, format.Header(r.it.Prompt))
	t.room = maxTranscript
	t.lines = proc.Lines{Max: maxLine + lookAhead, Each: func(line []byte, _ bool) {
		// A key on several lines is matched by no single one of them.
		if t.inKey = t.inKey && !bytes.ContainsAny(line, " {"); t.inKey || t.room <= 0 {
			return
		}
		t.inKey = bytes.HasSuffix(bytes.TrimSpace(line), []byte("PRIVATE KEY-----")) && bytes.Contains(line, []byte("-----BEGIN"))
		n, _ := fmt.Fprintln(t.file, text.Head(r.redact(string(line)), maxLine))
		if t.room -= max(n, 1); t.room <= 0 {
			fmt.Fprintln(t.file, "--- the rest was not kept ---")
		}
	}}
	return t
}

func (t *transcript) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.room <= 0 {
		return len(p), nil
	}
	return t.lines.Write(p)
}

// note adds a readable line, for someone who follows the run.
func (t *transcript) note(e boucle.Event) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if line := text.Line(e.Tool+" "+e.Text, 300); t.room > 0 && line != "" {
		n, _ := fmt.Fprintln(t.file, "»", line)
		t.room -= n
	}
}

func (t *transcript) close() {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.file != nil {
		t.lines.Flush()
		t.file.Close()
		t.room = 0
	}
}
