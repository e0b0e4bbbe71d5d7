package broca

import (
	"context"
	"slices"
	"strings"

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

func (s *Store) list(ctx context.Context, topDir string) ([]boucle.Entry, error) {
	entries := []boucle.Entry{}
	err := s.view(ctx, func(f folder) error {
		notes, err := s.readNotes(ctx, f, topDir)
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
// with the most of them first, and then the newest.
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
	count := 0
	for _, want := range wanted {
		want = foldTag(want)
		if slices.ContainsFunc(e.Tags, func(tag string) bool { return foldTag(tag) == want }) {
			count++
		}
	}
	return count
}

// foldTag returns the form in which tags are compared, so that "#Ops" is "ops".
func foldTag(tag string) string {
	return terms.Fold(strings.TrimPrefix(strings.TrimSpace(tag), "#"))
}
