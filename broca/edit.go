package broca

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/broca/internal/note"
)

// supersededConfidence is the most that a superseded entry keeps.
const supersededConfidence = 0.3

// Update lets change alter an entry's title, content, type, tags, confidence
// and freshness, and returns the entry as stored. The rest of the file stays
// as it is, comments and unknown keys included. No other writer comes in
// between, so change should be quick, and must not write to the store.
func (s *Store) Update(ctx context.Context, ref string, change func(*boucle.Entry)) (boucle.Entry, error) {
	return s.changeEntry(ctx, ref, func(d folder, old note.Note) (boucle.Entry, error) {
		e := old.Entry
		e.Tags = slices.Clone(e.Tags)
		change(&e)
		if e.ID != old.ID || e.SupersededBy != old.SupersededBy || !e.Created.Equal(old.Created) || e.Iteration != old.Iteration {
			return boucle.Entry{}, errors.New("an update cannot change an entry's id, origin or successor")
		}
		e.Tags, e.ValidUntil, e.Type = note.Words(e.Tags), note.Day(e.ValidUntil), cmp.Or(strings.TrimSpace(e.Type), note.DefaultType)
		if e.Title != old.Title {
			e.Title = cmp.Or(strings.TrimSpace(note.Line(e.Title)), firstWords(e.Content))
		}
		err := checkValues(e)
		if e.Content != old.Content {
			e.Content = cleanText(e.Content)
			err = cmp.Or(err, checkText(e.Content))
		}
		was := append([]string{old.Content, old.Title, old.Type}, old.Tags...)
		fresh := slices.DeleteFunc(append([]string{e.Content, e.Title, e.Type}, e.Tags...), func(s string) bool { return slices.Contains(was, s) })
		if err = cmp.Or(err, screen(fresh...)); err != nil {
			return boucle.Entry{}, err
		}
		return d.edit(old, e)
	})
}

// SetConfidence gives an entry a confidence from 0 to 1.
func (s *Store) SetConfidence(ctx context.Context, ref string, confidence float64) (boucle.Entry, error) {
	return s.Update(ctx, ref, func(e *boucle.Entry) { e.Confidence = confidence })
}

// Supersede records that the entry newRef replaces oldRef, lowers the old
// one's confidence to 0.3, and returns the old one.
func (s *Store) Supersede(ctx context.Context, oldRef, newRef string) (boucle.Entry, error) {
	return s.changeEntry(ctx, oldRef, func(d folder, old note.Note) (boucle.Entry, error) {
		next, err := s.find(ctx, d, newRef)
		if err != nil {
			return boucle.Entry{}, err
		}
		if next.Archived {
			return boucle.Entry{}, fmt.Errorf("%s is in the archive: restore it first", next.File)
		}
		seen := map[string]bool{}
		for n := next; err == nil && !seen[n.File]; n, err = s.find(ctx, d, n.SupersededBy) {
			if seen[n.File] = true; n.File == old.File {
				return boucle.Entry{}, fmt.Errorf("%s cannot supersede %s: it is that entry, or was superseded by it", next.ID, old.ID)
			}
			if n.SupersededBy == "" {
				break
			}
		}
		return d.supersede(old, next.ID)
	})
}

func (d folder) supersede(old note.Note, by string) (boucle.Entry, error) {
	e := old.Entry
	e.SupersededBy, e.Confidence = by, min(e.Confidence, supersededConfidence)
	return d.edit(old, e)
}

func (s *Store) changeEntry(ctx context.Context, ref string, f func(folder, note.Note) (boucle.Entry, error)) (e boucle.Entry, err error) {
	err = s.change(ctx, func(d folder) error {
		n, err := s.find(ctx, d, ref)
		if err == nil {
			e, err = f(d, n)
		}
		return err
	})
	return e, err
}

func (d folder) edit(old note.Note, e boucle.Entry) (boucle.Entry, error) {
	data, _, err := d.read(old.File, MaxEntryBytes)
	if err != nil {
		return boucle.Entry{}, err
	}
	was := old.Entry
	if old.Undated {
		was.Created = was.Created.Add(-1e9) // so that it is written down, before the edit moves it
	}
	if data, err = note.Edit(data, was, e); err != nil {
		return boucle.Entry{}, fmt.Errorf("%s: %w", old.File, err)
	}
	return d.save(old.File, data)
}
