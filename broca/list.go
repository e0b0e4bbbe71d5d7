package broca

import (
	"context"
	"slices"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/broca/internal/terms"
)

// List returns every entry outside the archive, oldest first.
func (s *Store) List(ctx context.Context) ([]boucle.Entry, error) {
	return s.list(ctx, knowledgeDir)
}

// Archived returns the entries in the archive, oldest first.
func (s *Store) Archived(ctx context.Context) ([]boucle.Entry, error) {
	return s.list(ctx, archiveDir)
}

func (s *Store) list(ctx context.Context, part string) ([]boucle.Entry, error) {
	entries := []boucle.Entry{}
	err := s.view(ctx, func(f folder) error {
		notes, err := s.readNotes(ctx, f, part)
		if err != nil {
			return err
		}
		for _, n := range notes {
			entries = append(entries, n.Entry)
		}
		return nil
	})
	return entries, err
}

// Tagged returns the entries that have any of tags, in any letter case: those
// with the most of them first, and then the newest. "work" matches "work/urgent".
func (s *Store) Tagged(ctx context.Context, tags ...string) ([]boucle.Entry, error) {
	entries, err := s.List(ctx)
	if err != nil {
		return nil, err
	}
	entries = slices.DeleteFunc(entries, func(e boucle.Entry) bool { return countTags(e, tags) == 0 })
	slices.Reverse(entries)
	slices.SortStableFunc(entries, func(a, b boucle.Entry) int { return countTags(b, tags) - countTags(a, tags) })
	return entries, nil
}

// countTags returns how many of the wanted tags e has.
func countTags(e boucle.Entry, wanted []string) int {
	var held []string
	for _, tag := range e.Tags {
		held = append(held, terms.TagAndParents(terms.FoldTag(tag))...)
	}
	count := 0
	for _, want := range wanted {
		if slices.Contains(held, terms.FoldTag(want)) {
			count++
		}
	}
	return count
}
