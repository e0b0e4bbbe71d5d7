package commitscan

import (
	"bytes"
	"strconv"
	"strings"

	"github.com/boucle-go/boucle/internal/secret"
)

// logFormat indents a commit's message by one space, so that no line of it can
// pass for the start of a commit or a diff.
const logFormat = "commit %H%n%w(0,1,1)%B"

// How the lines of git log start.
const (
	commitStart   = "commit "
	diffStart     = "diff "
	fileNameStart = "+++ "
	hunkStart     = "@@"
	addedStart    = "+"
	messageStart  = " "
)

const (
	// maxAdded is how much added text is gathered before it is checked.
	maxAdded = 8 << 20
	// overlap is how much of that is checked again with what follows, since a
	// key may straddle the cut.
	overlap = 16 << 10
)

// A patchReader follows the output of git log line by line. It gathers a
// commit's message, or the lines added to one file, and checks that text when
// the next commit or file starts. It stops at the first secret.
type patchReader struct {
	known   []string
	allowed func(file string) bool

	commit   string
	file     string // "" while the message is being read
	inHeader bool   // between a diff's first line and its first hunk
	added    []byte // the text that is still to be checked
	leak     *Leak
}

func (r *patchReader) readLine(line []byte, _ bool) {
	if r.leak != nil {
		return
	}
	switch {
	case startsWith(line, commitStart):
		r.checkAdded()
		r.commit = string(line[len(commitStart):])
		r.file = ""
		r.inHeader = false
	case startsWith(line, diffStart):
		r.checkAdded()
		r.inHeader = true
	case startsWith(line, hunkStart):
		r.inHeader = false
	case r.inHeader:
		if startsWith(line, fileNameStart) {
			r.file = fileName(string(line[len(fileNameStart):]))
		}
	case startsWith(line, addedStart), r.file == "" && startsWith(line, messageStart):
		r.add(line[1:])
	}
}

func startsWith(line []byte, prefix string) bool { return bytes.HasPrefix(line, []byte(prefix)) }

// fileName undoes what git does to a name in a diff's header: it puts a tab
// after one with a space, and quotes one with other odd characters.
func fileName(written string) string {
	written = strings.TrimSuffix(written, "\t")
	if name, err := strconv.Unquote(written); err == nil {
		return name
	}
	return written
}

func (r *patchReader) add(line []byte) {
	r.added = append(r.added, line...)
	r.added = append(r.added, '\n')
	if len(r.added) > maxAdded {
		tail := bytes.Clone(r.added[len(r.added)-overlap:])
		r.checkAdded()
		r.added = tail
	}
}

// checkAdded looks for a secret in the text that was gathered, and drops that text.
func (r *patchReader) checkAdded() {
	added := string(r.added)
	r.added = r.added[:0]
	if r.leak != nil {
		return
	}
	allowed := r.file != "" && r.allowed(r.file)
	kind := secret.FindIn(r.file, added, r.known, allowed)
	if kind == "" {
		return
	}
	// In a file that is allowed fixtures, nothing but a known value counts.
	known := secret.FindIn(r.file, added, r.known, true) != ""
	r.leak = &Leak{Commit: r.commit, File: r.file, Kind: kind, Known: known}
}
