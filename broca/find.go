package broca

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/broca/internal/index"
	"github.com/boucle-go/boucle/broca/internal/note"
	"github.com/boucle-go/boucle/broca/internal/terms"
	"github.com/boucle-go/boucle/internal/text"
)

// A name is what a reference can be matched against.
type name struct{ id, file string }

// How well a reference fits a name, the best first.
const (
	byID = iota
	byFile
	byPart
	noFit
)

func (n name) fit(ref, lower string) int {
	inside := inner(n.file)
	switch {
	case ref == n.id:
		return byID
	case ref == n.file || ref == inside || ref == note.Stem(inside) || ref == path.Base(inside):
		return byFile
	case strings.Contains(strings.ToLower(note.Stem(inside)), strings.TrimSuffix(lower, ".md")) && lower != ".md" || strings.Contains(strings.ToLower(n.id), lower):
		return byPart
	}
	return noFit
}

// best returns the positions of the names that ref fits best, and how well.
func best(names []name, ref string) (found []int, how int) {
	how = noFit
	lower := strings.ToLower(ref)
	for i, n := range names {
		if fit := n.fit(ref, lower); fit < how && ref != "" {
			found, how = []int{i}, fit
		} else if fit == how && fit != noFit {
			found = append(found, i)
		}
	}
	return found, how
}

func pick(names []name, ref string) (name, error) {
	found, _ := best(names, ref)
	if len(found) == 0 {
		return name{}, fmt.Errorf("%w fits %q: list the entries to see their ids", ErrNotFound, text.Line(ref, 200))
	}
	if len(found) > 1 {
		err := &AmbiguousError{Ref: ref}
		for _, i := range found {
			err.Files = append(err.Files, names[i].file)
		}
		return name{}, err
	}
	return names[found[0]], nil
}

func indexNames(ix *index.Index) []name {
	names := make([]name, len(ix.Docs))
	for i, d := range ix.Docs {
		names[i] = name{cmp.Or(d.ID, note.Stem(d.Name)), knowledgeDir + "/" + d.Name}
	}
	return names
}

func noteNames(notes []note.Note) []name {
	names := make([]name, len(notes))
	for i, n := range notes {
		names[i] = name{n.ID, n.File}
	}
	return names
}

// successor finds the document that superseded e. The older programs stored
// whatever was typed, which may fit e itself.
func successor(ix *index.Index, e boucle.Entry) (doc int, ok bool) {
	return other(indexNames(ix), e)
}

func other(names []name, e boucle.Entry) (int, bool) {
	found, _ := best(names, e.SupersededBy)
	if found = slices.DeleteFunc(found, func(i int) bool { return names[i].file == e.File }); len(found) != 1 {
		return 0, false
	}
	return found[0], true
}

// find reads the entry that ref names. The archive is looked in when no other
// entry has that very id or file name.
func (s *Store) find(ctx context.Context, d folder, ref string) (note.Note, error) {
	ref = strings.TrimSpace(ref)
	if rel, err := filepath.Rel(s.dir, ref); err == nil && filepath.IsLocal(rel) {
		ref = rel // the path that "Stored:" printed
	}
	if n, err := d.note(knowledgeDir + "/" + ref + ".md"); checkID(ref) == nil && err == nil && n.ID == ref {
		return n, nil
	}
	ix, err := s.current(ctx, d)
	if err != nil {
		return note.Note{}, err
	}
	names := indexNames(ix)
	if _, how := best(names, ref); how >= byPart {
		archived, err := s.readAll(ctx, d, archiveDir)
		if err != nil {
			return note.Note{}, err
		}
		if _, there := best(noteNames(archived), ref); there < how {
			names, how = noteNames(archived), there
		}
		for _, p := range s.Skipped() {
			if (name{file: p.File}).fit(ref, strings.ToLower(ref)) < how && ref != "" {
				return note.Note{}, fmt.Errorf("cannot read %s", p)
			}
		}
	}
	found, err := pick(names, ref)
	if err != nil {
		return note.Note{}, err
	}
	return d.note(found.file)
}

// Get returns the entry that ref names, which may be in the archive.
func (s *Store) Get(ctx context.Context, ref string) (e boucle.Entry, err error) {
	err = s.view(ctx, func(d folder) error {
		n, err := s.find(ctx, d, ref)
		if e = n.Entry; err == nil {
			d.markUsed(ctx, e)
		}
		return err
	})
	if err == nil && e.File == "" {
		_, err = pick(nil, ref)
	}
	return e, err
}

// List returns every entry outside the archive, oldest first.
func (s *Store) List(ctx context.Context) ([]boucle.Entry, error) { return s.list(ctx, knowledgeDir) }

// Archived returns the entries in the archive, oldest first.
func (s *Store) Archived(ctx context.Context) ([]boucle.Entry, error) { return s.list(ctx, archiveDir) }

func (s *Store) list(ctx context.Context, top string) ([]boucle.Entry, error) {
	entries := []boucle.Entry{}
	err := s.view(ctx, func(d folder) error {
		notes, err := s.readAll(ctx, d, top)
		for _, n := range notes {
			entries = append(entries, n.Entry)
		}
		return err
	})
	return entries, err
}

// Tagged returns the entries that have any of tags, in any letter case: those
// with the most of them first, and then the newest.
func (s *Store) Tagged(ctx context.Context, tags ...string) ([]boucle.Entry, error) {
	fold := func(tag string) string { return terms.Fold(strings.TrimPrefix(strings.TrimSpace(tag), "#")) }
	shared := func(e boucle.Entry) (n int) {
		for _, want := range tags {
			if slices.ContainsFunc(e.Tags, func(tag string) bool { return fold(tag) == fold(want) }) {
				n++
			}
		}
		return n
	}
	entries, err := s.List(ctx)
	entries = slices.DeleteFunc(entries, func(e boucle.Entry) bool { return shared(e) == 0 })
	slices.Reverse(entries)
	slices.SortStableFunc(entries, func(a, b boucle.Entry) int { return shared(b) - shared(a) })
	return entries, err
}
