package broca

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/broca/internal/note"
	"github.com/boucle-go/boucle/broca/internal/similar"
)

// ConsolidateOptions adjust [Store.Consolidate].
type ConsolidateOptions struct {
	_ [0]func() // room to grow: no == and no unkeyed literals

	// Apply merges the groups. Without it, Consolidate only lists them.
	Apply bool
	// Threshold is the overlap, up to 1, from which two entries are alike.
	// The default is 0.4.
	Threshold float64
}

// A Group is a set of entries that say much the same.
type Group struct {
	// Entries are the members, newest first.
	Entries []boucle.Entry `json:"entries"`
	// Merged is the entry that has superseded them, or nil in a dry run.
	Merged *boucle.Entry `json:"merged,omitempty"`
}

// Consolidate finds entries of one type whose words overlap. Applied, it
// writes for each group one entry that holds all their text, and supersedes
// the members. Entries that differ in a number, a negation or the day on which
// they turn stale are never grouped.
func (s *Store) Consolidate(ctx context.Context, opts ConsolidateOptions) ([]Group, error) {
	if !(opts.Threshold >= 0 && opts.Threshold <= 1) {
		return nil, fmt.Errorf("the threshold is %v: give a number from 0 to 1", opts.Threshold)
	}
	groups := []Group{}
	err := s.viewOrChange(ctx, opts.Apply, func(d folder) error {
		notes, err := s.readAll(ctx, d, knowledgeDir)
		if err != nil {
			return err
		}
		notes = slices.DeleteFunc(notes, func(n note.Note) bool { return n.SupersededBy != "" })
		slices.Reverse(notes)
		for _, members := range similar.Groups(notes, cmp.Or(opts.Threshold, 0.4)) {
			var g Group
			for _, n := range members {
				g.Entries = append(g.Entries, n.Entry)
			}
			merged := merge(ctx, g.Entries)
			if checkSize(len(note.Format(merged))+200) != nil {
				continue
			}
			if opts.Apply {
				// First the new entry, so that a crash leaves a duplicate and no gap.
				if merged, err = d.create(merged); err != nil {
					return err
				}
				g.Merged = &merged
				for _, n := range members {
					if _, err := d.supersede(n, merged.ID); err != nil {
						return err
					}
				}
			}
			groups = append(groups, g)
		}
		return nil
	})
	return groups, err
}

func merge(ctx context.Context, members []boucle.Entry) boucle.Entry {
	const suffix = " (consolidated)"
	newest := members[0]
	e := boucle.Entry{
		Title: strings.TrimSuffix(newest.Title, suffix) + suffix, Type: newest.Type, Iteration: iterationID(ctx),
		Created: time.Now().UTC().Truncate(time.Second), Content: newest.Content + "\n\n---\n\n*Consolidated from earlier entries:*",
	}
	if end := note.Expiry(newest); !end.IsZero() {
		e.ValidUntil = note.Day(end.AddDate(0, 0, -1))
	}
	for _, m := range members {
		e.Tags, e.Confidence = note.Words(append(e.Tags, m.Tags...)), max(e.Confidence, m.Confidence)
		e.Content += fmt.Sprintf("\n\n**%s** (%s): %s", m.Title, m.Created.Format(time.DateOnly), m.Content)
	}
	return e
}
