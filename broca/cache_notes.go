package broca

import (
	"maps"
	"slices"
	"sync"

	"github.com/boucle-go/boucle/broca/internal/index"
	"github.com/boucle-go/boucle/broca/internal/markdown"
	"github.com/boucle-go/boucle/broca/internal/note"
)

// maxKeptBytes bounds the memory that the notes of earlier hits take.
const maxKeptBytes = 16 * mebibyte

// A splitNote is a note with its passages.
type splitNote struct {
	note.Note
	passages []markdown.Passage
}

// keptNotes holds the notes of earlier hits, since the same ones come up again and
// again. It goes by their documents, and an edited file gets a new document.
type keptNotes struct {
	mu    sync.Mutex
	notes map[*index.Doc]splitNote
	bytes int
}

// read returns doc's note, whose File is empty if it cannot be read.
func (k *keptNotes) read(folders library, doc *index.Doc) splitNote {
	k.mu.Lock()
	n, isKept := k.notes[doc]
	k.mu.Unlock()
	if !isKept {
		var err error
		n.Note, err = folders.readDoc(doc)
		n.passages = markdown.Passages(n.Content)
		if mayTurnStale := doc.Expires > 0; err == nil && !mayTurnStale {
			k.keep(doc, n)
		}
	}
	// The caller of Recall may write to these.
	n.Tags = slices.Clone(n.Tags)
	n.Properties = maps.Clone(n.Properties)
	return n
}

func (k *keptNotes) keep(doc *index.Doc, n splitNote) {
	const bytesBesideText = 1000
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.notes == nil || k.bytes > maxKeptBytes {
		k.notes = map[*index.Doc]splitNote{}
		k.bytes = 0
	}
	k.notes[doc] = n
	k.bytes += len(n.Content) + bytesBesideText
}

func (k *keptNotes) forget() {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.notes = nil
}
