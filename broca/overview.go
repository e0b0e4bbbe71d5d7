package broca

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/boucle-go/boucle/broca/internal/note"
)

// Stats counts what a store holds. All but Archived leave the archive out.
type Stats struct {
	// Entries includes those that are stale or superseded.
	Entries    int `json:"entries"`
	Stale      int `json:"stale"`
	Superseded int `json:"superseded"`
	Archived   int `json:"archived"`
	// Journal counts items, not files.
	Journal   int `json:"journal"`
	Relations int `json:"relations"`
	// Unreadable counts the files that [Store.Skipped] names.
	Unreadable int `json:"unreadable"`
	// Confidence is the mean over the entries.
	Confidence float64 `json:"confidence"`
	// Types and Tags count the entries that have each, in lower case.
	Types map[string]int `json:"types"`
	Tags  map[string]int `json:"tags"`
}

// Stats reads the whole store and counts it. With an error, it still counts the
// parts that it could read.
func (s *Store) Stats(ctx context.Context) (Stats, error) {
	c, contentsErr := s.readContents(ctx)
	journal, journalErr := s.JournalItems(ctx)
	stats := Stats{
		Entries:    len(c.live),
		Archived:   len(c.archived),
		Journal:    len(journal),
		Relations:  len(c.relations),
		Unreadable: len(s.Skipped()),
		Types:      map[string]int{},
		Tags:       map[string]int{},
	}
	for _, n := range c.live {
		stats.Confidence += n.Confidence / float64(len(c.live))
		stats.Types[strings.ToLower(n.Type)]++
		for _, tag := range n.Tags {
			stats.Tags[strings.ToLower(tag)]++
		}
		if n.Stale {
			stats.Stale++
		}
		if n.SupersededBy != "" {
			stats.Superseded++
		}
	}
	if contentsErr != nil {
		return stats, contentsErr
	}
	return stats, journalErr
}

// WriteIndex lists the entries in INDEX.md, for people to browse, and returns
// how many there are. Nothing reads that file. In a folder of notes it is under .memory/.
func (s *Store) WriteIndex(ctx context.Context) (int, error) {
	count := 0
	err := s.change(ctx, func(f folder) error {
		notes, err := s.readNotes(ctx, f, knowledgeDir)
		if err != nil {
			return err
		}
		count = len(notes)
		return f.write(f.place("INDEX.md"), []byte(formatIndexPage(notes)))
	})
	return count, err
}

// formatIndexPage returns the text of INDEX.md, which has the newest entry first.
func formatIndexPage(notes []note.Note) string {
	var b strings.Builder
	b.WriteString("# Broca Memory Index\n\n")
	for _, n := range slices.Backward(notes) {
		created := n.Created.Format(time.DateOnly)
		file := note.Line(n.Name)
		fmt.Fprintf(&b, "- **%s** [%s] (confidence: %v, created: %s) — %s\n",
			note.Line(n.Title), n.Type, n.Confidence, created, file)
		if len(n.Tags) > 0 {
			fmt.Fprintf(&b, "  tags: %s\n", strings.Join(n.Tags, ", "))
		}
	}
	return b.String()
}
