package broca

import (
	"errors"
	"fmt"
	"strings"

	"github.com/boucle-go/boucle/internal/text"
)

// Errors that callers branch on, with [errors.Is].
var (
	// ErrNotFound means that no entry has the given id or name.
	ErrNotFound = errors.New("no entry")
	// ErrExists means that an id or a file name is taken.
	ErrExists = errors.New("there is already an entry")
	// ErrReadOnly means that the store, or the folder of the entry, may not be changed.
	ErrReadOnly = errors.New("a read-only folder")
	// ErrNoEmbedder means that the store was opened without [Options.Embedder].
	ErrNoEmbedder = errors.New("the store has no Embedder: open it with one")
	// ErrTextRefused is for an [Embedder] to wrap when it will never take one of the texts.
	// The others are then sent again without that one.
	ErrTextRefused = errors.New("a text was refused")
)

// notFound returns the error for a reference that fits no entry.
func notFound(ref string) error {
	const maxRefBytes = 200
	return fmt.Errorf("%w fits %q: list the entries to see their ids", ErrNotFound, text.Line(ref, maxRefBytes))
}

// An AmbiguousError says that a reference fits several entries.
type AmbiguousError struct {
	// Ref is what was asked for.
	Ref string
	// Files are the candidates.
	Files []string
}

// Error lists the first candidates.
func (e *AmbiguousError) Error() string {
	const maxShown = 20
	list := strings.Join(e.Files[:min(len(e.Files), maxShown)], "\n  ")
	if len(e.Files) > maxShown {
		list += "\n  …"
	}
	return fmt.Sprintf("%q fits %d entries; name one of them:\n  %s", e.Ref, len(e.Files), text.Plain(list))
}

// A MarkerError refuses text that looks like a prompt injection.
type MarkerError struct {
	// Marker names what was found, and is safe to print.
	Marker string
}

// Error names the marker.
func (e *MarkerError) Error() string {
	return "not stored, because the text has a prompt-injection marker: " + e.Marker + "; say it in your own words"
}

// A Problem is something wrong with one file.
type Problem struct {
	// File is relative to the store's folder.
	File string `json:"file"`
	// Text says what is wrong, and what to do.
	Text string `json:"text"`
	// Unreadable says that the file is left out of every result.
	Unreadable bool `json:"unreadable"`
}

// String returns the file and the message as one printable line.
func (p Problem) String() string {
	const maxBytes = 1000
	return text.Line(p.File+": "+p.Text, maxBytes)
}
