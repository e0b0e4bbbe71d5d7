package broca

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/broca/internal/note"
)

// supersededConfidence is the most confidence that a superseded entry keeps.
const supersededConfidence = 0.3

// Update lets change alter an entry's title, content, type, tags, confidence
// and freshness, and returns the entry as stored. The rest of the file stays
// as it is, comments and unknown keys included, and change is not given the tags
// that only the text has. No other writer comes in
// between, so change should be quick, and must not write to the store.
func (s *Store) Update(ctx context.Context, ref string, change func(*boucle.Entry)) (boucle.Entry, error) {
	return s.changeEntry(ctx, ref, func(f folder, old note.Note) (boucle.Entry, error) {
		e := old.Stated()
		// The change may write to these, and old has to keep its own.
		e.Tags = slices.Clone(e.Tags)
		e.Properties = maps.Clone(e.Properties)
		change(&e)
		e, err := prepareUpdate(old.Stated(), e)
		if err != nil {
			return boucle.Entry{}, err
		}
		return f.edit(old, e)
	})
}

// prepareUpdate cleans and checks e, which is to replace old. Text that has not
// changed is left alone, so that what a person typed never blocks an update.
func prepareUpdate(old, e boucle.Entry) (boucle.Entry, error) {
	sameOrigin := e.Created.Equal(old.Created) && e.Iteration == old.Iteration
	if e.ID != old.ID || !sameOrigin || e.SupersededBy != old.SupersededBy {
		return boucle.Entry{}, errors.New("an update cannot change an entry's id, origin or successor")
	}
	e.Tags = note.Words(e.Tags)
	e.ValidUntil = note.Day(e.ValidUntil)
	e.Type = cmp.Or(strings.TrimSpace(e.Type), note.DefaultType)
	if e.Title != old.Title {
		e.Title = cleanTitle(e)
	}
	if err := checkValues(e); err != nil {
		return boucle.Entry{}, err
	}
	if e.Content != old.Content {
		e.Content = cleanText(e.Content)
		if err := checkText(e.Content); err != nil {
			return boucle.Entry{}, err
		}
	}
	if err := checkMarkers(newTexts(old, e)...); err != nil {
		return boucle.Entry{}, err
	}
	return e, nil
}

// newTexts returns the texts of e that old does not have.
func newTexts(old, e boucle.Entry) []string {
	textsOf := func(e boucle.Entry) []string { return append([]string{e.Content, e.Title, e.Type}, e.Tags...) }
	oldTexts := textsOf(old)
	return slices.DeleteFunc(textsOf(e), func(s string) bool { return slices.Contains(oldTexts, s) })
}

// SetConfidence gives an entry a confidence from 0 to 1.
func (s *Store) SetConfidence(ctx context.Context, ref string, confidence float64) (boucle.Entry, error) {
	return s.Update(ctx, ref, func(e *boucle.Entry) { e.Confidence = confidence })
}

// Supersede records that the entry newRef replaces oldRef, lowers the old
// one's confidence to 0.3, and returns the old one.
func (s *Store) Supersede(ctx context.Context, oldRef, newRef string) (boucle.Entry, error) {
	return s.changeEntry(ctx, oldRef, func(f folder, old note.Note) (boucle.Entry, error) {
		successor, err := s.findOwn(ctx, newRef)
		if err != nil {
			return boucle.Entry{}, err
		}
		if successor.Archived {
			return boucle.Entry{}, fmt.Errorf("%s is in the archive: restore it first", successor.File)
		}
		if s.leadsTo(ctx, successor, old.File) {
			return boucle.Entry{}, fmt.Errorf("%s cannot supersede %s: it is that entry, or was superseded by it",
				successor.ID, old.ID)
		}
		return f.supersede(old, successor.ID)
	})
}

// leadsTo reports whether n, or any entry in the chain of its successors, is in file.
func (s *Store) leadsTo(ctx context.Context, n note.Note, file string) bool {
	seen := map[string]bool{} // files edited by hand may already form a circle
	for !seen[n.File] {
		seen[n.File] = true
		if n.File == file {
			return true
		}
		if n.SupersededBy == "" {
			return false
		}
		next, err := s.findOwn(ctx, n.SupersededBy)
		if err != nil {
			return false // a successor that cannot be found ends the chain
		}
		n = next
	}
	return false
}

func (f folder) supersede(old note.Note, successorID string) (boucle.Entry, error) {
	e := old.Stated()
	e.SupersededBy = successorID
	e.Confidence = min(e.Confidence, supersededConfidence)
	return f.edit(old, e)
}

// changeEntry calls fn with the entry that ref names, as the store's only
// writer, and returns what fn returns.
func (s *Store) changeEntry(
	ctx context.Context,
	ref string,
	fn func(folder, note.Note) (boucle.Entry, error),
) (boucle.Entry, error) {
	var changed boucle.Entry
	err := s.change(ctx, func(f folder) error {
		n, err := s.findOwn(ctx, ref)
		if err != nil {
			return err
		}
		changed, err = fn(f, n)
		return err
	})
	return changed, err
}

// edit rewrites the lines of old's file in which e differs.
func (f folder) edit(old note.Note, e boucle.Entry) (boucle.Entry, error) {
	data, _, err := f.read(old.File, MaxEntryBytes)
	if err != nil {
		return boucle.Entry{}, err
	}
	before := old.Stated()
	if old.Undated && !old.StatesDate() {
		// The entry dates from its file's last change, which this edit will move.
		// Making the two dates differ gets the present one written into the file.
		before.Created = before.Created.Add(-time.Second)
	}
	edited, err := note.Edit(data, before, e)
	if err != nil {
		return boucle.Entry{}, fmt.Errorf("%s: %w", old.File, err)
	}
	return f.save(old.File, edited)
}
