package broca

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"strings"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/broca/internal/note"
	"github.com/boucle-go/boucle/internal/text"
)

// RememberOptions adjust [Store.RememberWith].
type RememberOptions struct {
	_ [0]func() // room to grow: no == and no unkeyed literals

	// AllowMarkers stores text that has a prompt-injection marker. It is for
	// a person's decision: do not let a model set it.
	AllowMarkers bool
	// ZeroConfidence stores a Confidence of 0 as 0, instead of the default.
	ZeroConfidence bool
}

// Remember stores e in a new file, and returns it as stored. Its cost does not
// depend on the size of the store.
//
// The title defaults to the start of the content, the type to "fact" and the
// confidence to 0.8. An ID, if given, names the file; if that exists, the
// error wraps [ErrExists]. Text with a prompt-injection marker is refused
// with a [*MarkerError].
func (s *Store) Remember(ctx context.Context, e boucle.Entry) (boucle.Entry, error) {
	return s.RememberWith(ctx, e, RememberOptions{})
}

// RememberWith is [Store.Remember] with options.
func (s *Store) RememberWith(ctx context.Context, e boucle.Entry, opts RememberOptions) (boucle.Entry, error) {
	e = withDefaults(ctx, e, opts)
	if err := checkNewEntry(e, opts); err != nil {
		return boucle.Entry{}, err
	}
	var stored boucle.Entry
	err := s.change(ctx, func(f folder) error {
		var err error
		stored, err = f.create(e)
		return err
	})
	return stored, err
}

// withDefaults returns a new entry with its text cleaned and its gaps filled.
func withDefaults(ctx context.Context, e boucle.Entry, opts RememberOptions) boucle.Entry {
	zeroIsMeant := opts.ZeroConfidence || hasZeroConfidence(ctx, e)
	if e.Confidence == 0 && !zeroIsMeant {
		e.Confidence = note.DefaultConfidence
	}
	if e.Created.IsZero() {
		e.Created = time.Now()
	}
	e.Created = e.Created.UTC().Truncate(time.Second)
	e.Content = cleanText(e.Content)
	e.Title = cleanTitle(e)
	e.Type = cmp.Or(strings.TrimSpace(note.Line(e.Type)), note.DefaultType)
	e.Tags = note.Words(e.Tags)
	e.Iteration = cmp.Or(e.Iteration, iterationID(ctx))
	e.ValidUntil = note.Day(e.ValidUntil)
	e.SupersededBy = ""
	return e
}

func checkNewEntry(e boucle.Entry, opts RememberOptions) error {
	if err := checkID(e.ID); err != nil {
		return err
	}
	if err := checkText(e.Content); err != nil {
		return err
	}
	if err := checkValues(e); err != nil {
		return err
	}
	if opts.AllowMarkers {
		return nil
	}
	return checkMarkers(append([]string{e.Content, e.Title, e.Type, e.ID}, e.Tags...)...)
}

// create writes the file of a new entry, and chooses its id if it has none.
func (f folder) create(e boucle.Entry) (boucle.Entry, error) {
	if e.ID == "" {
		e.ID = f.freeID(e)
	} else if f.hasID(e.ID) {
		return boucle.Entry{}, fmt.Errorf("%w with the id %q: update it, or choose another id", ErrExists, e.ID)
	}
	return f.save(f.fileIn(knowledgeDir, e.ID+".md"), note.Format(e))
}

// freeID returns an id for e that names no file yet.
func (f folder) freeID(e boucle.Entry) string {
	for {
		id := e.Created.Format(note.FileStamp) + "-" + slug(e.Title) + randomSuffix()
		if !f.hasID(id) {
			return id
		}
	}
}

// hasID reports whether a file is named after id, even in the archive.
func (f folder) hasID(id string) bool {
	return f.has(f.fileIn(knowledgeDir, id+".md")) || f.has(f.fileIn(archiveDir, id+".md"))
}

// save writes an entry's file, provided that it can be read again, and returns
// the entry as it will be read.
func (f folder) save(file string, data []byte) (boucle.Entry, error) {
	if err := checkSize(len(data)); err != nil {
		return boucle.Entry{}, err
	}
	n, err := f.parseNote(file, data, time.Now())
	if err != nil {
		return boucle.Entry{}, err
	}
	if err := f.write(file, data); err != nil {
		return boucle.Entry{}, err
	}
	return n.Entry, nil
}

// iterationID returns the id of the iteration in ctx, or "" if there is none.
func iterationID(ctx context.Context) string {
	if it := boucle.FromContext(ctx); it != nil {
		return it.ID
	}
	return ""
}

// randomSuffix returns the end of a file name, which keeps apart the files that
// two clones write in the same second.
func randomSuffix() string {
	const length = 6
	return strings.ToLower(rand.Text()[:length])
}

// slug returns the first words of title for a file name, each ending in "-".
func slug(title string) string {
	const maxBytes = 60
	words := strings.FieldsFunc(strings.ToLower(title), func(r rune) bool { return !isLetterOrDigit(r) })
	if len(words) == 0 {
		return ""
	}
	start := text.Head(strings.Join(words, "-"), maxBytes)
	return strings.TrimRight(start, "-…") + "-"
}
