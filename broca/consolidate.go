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
	"github.com/boucle-go/boucle/internal/excerpt"
)

const defaultThreshold = 0.4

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
// the members. Every two members are alike. Entries that differ in a name, a rare
// word, a number, a negation, a folder, a property or the day on which they turn stale
// are never grouped, nor are two of which each has a word in the place of the other's.
// With an error, Consolidate returns the groups that it had merged.
func (s *Store) Consolidate(ctx context.Context, opts ConsolidateOptions) ([]Group, error) {
	if !isFraction(opts.Threshold) {
		return nil, fmt.Errorf("the threshold is %v: give a number from 0 to 1", opts.Threshold)
	}
	threshold := cmp.Or(opts.Threshold, defaultThreshold)
	groups := []Group{}
	err := s.viewOrChange(ctx, opts.Apply, func(f folder) error {
		notes, err := s.readNotes(ctx, f, knowledgeDir)
		if err != nil {
			return err
		}
		notes = slices.DeleteFunc(notes, func(n note.Note) bool { return n.SupersededBy != "" })
		slices.Reverse(notes) // so that each group has its newest member first

		for _, members := range similar.Groups(notes, threshold) {
			group := newGroup(members)
			merged := mergeEntries(ctx, group.Entries)
			if !fitsInFile(merged) {
				continue
			}
			if opts.Apply {
				stored, err := f.replaceWithMerged(members, merged)
				if err != nil {
					return err
				}
				group.Merged = &stored
			}
			groups = append(groups, group)
		}
		return nil
	})
	return groups, err
}

func newGroup(members []note.Note) Group {
	var group Group
	for _, n := range members {
		group.Entries = append(group.Entries, n.Entry)
	}
	return group
}

// fitsInFile reports whether e, which has no id yet, will be small enough with one.
func fitsInFile(e boucle.Entry) bool { return len(note.Format(e))+maxIDBytes <= MaxEntryBytes }

// replaceWithMerged stores merged, supersedes the members, and returns merged as stored.
func (f folder) replaceWithMerged(members []note.Note, merged boucle.Entry) (boucle.Entry, error) {
	// The new entry comes first, so that a crash leaves a duplicate and no gap.
	stored, err := f.create(merged)
	if err != nil {
		return boucle.Entry{}, err
	}
	for _, n := range members {
		if _, err := f.supersede(n, stored.ID); err != nil {
			return boucle.Entry{}, err
		}
	}
	return stored, nil
}

// mergeEntries returns an entry with all the text and tags of members, which
// come newest first. It has their highest confidence, and turns stale with them.
func mergeEntries(ctx context.Context, members []boucle.Entry) boucle.Entry {
	const titleSuffix = " (consolidated)"
	newest := members[0]
	merged := boucle.Entry{
		Title:     strings.TrimSuffix(newest.Title, titleSuffix) + titleSuffix,
		Content:   newest.Content + "\n\n---\n\n*Consolidated from earlier entries:*",
		Type:      newest.Type,
		Created:   time.Now().UTC().Truncate(time.Second),
		Iteration: iterationID(ctx),
	}
	if expiry := note.Expiry(newest); !expiry.IsZero() {
		lastFreshDay := expiry.AddDate(0, 0, -1)
		merged.ValidUntil = note.Day(lastFreshDay)
	}
	for _, e := range members {
		merged.Tags = note.Words(append(merged.Tags, e.Tags...))
		merged.Confidence = max(merged.Confidence, e.Confidence)
		merged.Content += fmt.Sprintf("\n\n**%s** (%s): %s", e.Title, e.Created.Format(time.DateOnly), e.Content)
		if len(e.Properties) > 0 {
			merged.Content += "\n\n" + excerpt.Properties(e).Text
		}
	}
	return merged
}
