package broca

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/broca/internal/note"
	"github.com/boucle-go/boucle/internal/inject"
	"github.com/boucle-go/boucle/internal/text"
	"github.com/boucle-go/boucle/internal/textfile"
)

// MaxEntryBytes is the size in bytes of the largest entry file or journal item.
const MaxEntryBytes = 1 << 20

// RememberOptions adjust [Store.RememberWith].
type RememberOptions struct {
	_ [0]func() // room to grow: no == and no unkeyed literals

	// AllowMarkers stores text that has a prompt-injection marker. It is for
	// a person's decision: do not let a model set it.
	AllowMarkers bool
	// ZeroConfidence takes a Confidence of 0 at its word, not as "unset".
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
	e, err := prepare(ctx, e, opts)
	if err != nil {
		return boucle.Entry{}, err
	}
	err = s.change(ctx, func(d folder) (err error) {
		e, err = d.create(e)
		return err
	})
	return e, err
}

// prepare gives a new entry its defaults, and checks it.
func prepare(ctx context.Context, e boucle.Entry, opts RememberOptions) (boucle.Entry, error) {
	if e.Confidence == 0 && !opts.ZeroConfidence && !hasZeroConfidence(ctx, e) {
		e.Confidence = note.DefaultConfidence
	}
	if e.Created.IsZero() {
		e.Created = time.Now()
	}
	e.Created = e.Created.UTC().Truncate(time.Second)
	e.Content = cleanText(e.Content)
	e.Title = cmp.Or(strings.TrimSpace(note.Line(e.Title)), firstWords(e.Content))
	e.Type = cmp.Or(strings.TrimSpace(note.Line(e.Type)), note.DefaultType)
	e.Tags = note.Words(e.Tags)
	e.Iteration = cmp.Or(e.Iteration, iterationID(ctx))
	e.ValidUntil, e.SupersededBy = note.Day(e.ValidUntil), ""
	err := cmp.Or(checkID(e.ID), checkText(e.Content), checkValues(e))
	if err == nil && !opts.AllowMarkers {
		err = screen(append([]string{e.Content, e.Title, e.Type, e.ID}, e.Tags...)...)
	}
	return e, err
}

// create writes the file of a prepared entry.
func (d folder) create(e boucle.Entry) (boucle.Entry, error) {
	for chosen := e.ID != ""; e.ID == "" || d.has(knowledgeDir+"/"+e.ID+".md") || d.has(archiveDir+"/"+e.ID+".md"); {
		if chosen {
			return boucle.Entry{}, fmt.Errorf("%w with the id %q: update it, or choose another id", ErrExists, e.ID)
		}
		e.ID = e.Created.Format(note.FileStamp) + "-" + slug(e.Title) + unique()
	}
	return d.save(knowledgeDir+"/"+e.ID+".md", note.Format(e))
}

// save writes an entry's file, provided that it can be read again.
func (d folder) save(file string, data []byte) (boucle.Entry, error) {
	if err := checkSize(len(data)); err != nil {
		return boucle.Entry{}, err
	}
	n, err := parse(file, data, time.Now())
	if err == nil {
		err = d.write(file, data)
	}
	if err != nil {
		return boucle.Entry{}, err
	}
	return n.Entry, nil
}

func iterationID(ctx context.Context) string {
	if it := boucle.FromContext(ctx); it != nil {
		return it.ID
	}
	return ""
}

// unique returns the end of a file name, which keeps apart the files that two
// clones write in the same second.
func unique() string { return strings.ToLower(rand.Text()[:6]) }

// slug returns the first words of title for a file name, each ending in "-".
func slug(title string) string {
	words := strings.FieldsFunc(strings.ToLower(title), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	if len(words) == 0 {
		return ""
	}
	return strings.TrimRight(text.Head(strings.Join(words, "-"), 60), "-…") + "-"
}

func firstWords(content string) string {
	line, _, _ := strings.Cut(strings.TrimLeft(content, "#- \t\n"), "\n")
	line = strings.TrimSpace(note.Line(line))
	title := text.Head(line, 72)
	if i := strings.LastIndexByte(title, ' '); title != line && i > 0 {
		title = title[:i] + "…"
	}
	return cmp.Or(title, "Untitled")
}

func cleanText(s string) string { return note.Trim(textfile.Decode([]byte(s))) }

func checkID(id string) error {
	bad := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("-_.:", r)
	}
	if len(id) > 200 || strings.HasPrefix(id, ".") || strings.ContainsFunc(id, bad) {
		return fmt.Errorf("the id %q cannot name a file: use up to 200 letters, digits and - _ . : with no dot first", text.Line(id, 80))
	}
	return nil
}

func checkText(s string) error {
	switch {
	case strings.TrimSpace(s) == "":
		return errors.New("the content is empty: give some text")
	case strings.ContainsRune(s, 0):
		return errors.New("the content is not text: it has a NUL byte")
	}
	return checkSize(len(s))
}

func checkSize(n int) error {
	if n > MaxEntryBytes {
		return fmt.Errorf("the entry is %w of 1 MiB: split it", errTooLarge)
	}
	return nil
}

func checkValues(e boucle.Entry) error {
	switch {
	case !(e.Confidence >= 0 && e.Confidence <= 1):
		return fmt.Errorf("confidence is %v: give a number from 0 to 1", e.Confidence)
	case e.TTLDays < 0 || e.TTLDays > note.MaxTTL:
		return fmt.Errorf("ttl is %d: give a number of days up to %d", e.TTLDays, note.MaxTTL)
	case e.Created.Year() < 2 || e.Created.Year() > 9999 || e.ValidUntil.Year() < 1 || e.ValidUntil.Year() > 9999:
		return errors.New("a date is out of range: give a year of four digits")
	}
	return nil
}

func screen(texts ...string) error {
	for _, s := range texts {
		if marker, found := inject.Find(s); found {
			return &MarkerError{Marker: marker}
		}
	}
	return nil
}
