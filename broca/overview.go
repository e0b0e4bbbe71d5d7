package broca

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/boucle-go/boucle/broca/internal/note"
	"github.com/boucle-go/boucle/internal/inject"
)

// Stats counts what a store holds. All but Archived leave the archive out.
type Stats struct {
	Entries    int `json:"entries"`
	Stale      int `json:"stale"`
	Superseded int `json:"superseded"`
	Archived   int `json:"archived"`
	Journal    int `json:"journal"`
	Relations  int `json:"relations"`
	Unreadable int `json:"unreadable"`
	// Confidence is the mean.
	Confidence float64        `json:"confidence"`
	Types      map[string]int `json:"types"`
	Tags       map[string]int `json:"tags"`
}

// Stats reads the whole store and counts it.
func (s *Store) Stats(ctx context.Context) (Stats, error) {
	c, err := s.readContents(ctx)
	journal, journalErr := s.JournalItems(ctx)
	st := Stats{
		Entries: len(c.live), Archived: len(c.archived), Journal: len(journal), Relations: len(c.relations),
		Unreadable: len(s.Skipped()), Types: map[string]int{}, Tags: map[string]int{},
	}
	for _, n := range c.live {
		st.Confidence += n.Confidence / float64(len(c.live))
		st.Types[strings.ToLower(n.Type)]++
		for _, tag := range n.Tags {
			st.Tags[strings.ToLower(tag)]++
		}
		if n.Stale {
			st.Stale++
		}
		if n.SupersededBy != "" {
			st.Superseded++
		}
	}
	return st, cmp.Or(err, journalErr)
}

// WriteIndex lists the entries in INDEX.md, for people to browse, and returns
// how many there are. Nothing reads that file.
func (s *Store) WriteIndex(ctx context.Context) (n int, err error) {
	err = s.change(ctx, func(d folder) error {
		notes, err := s.readAll(ctx, d, knowledgeDir)
		if n = len(notes); err != nil {
			return err
		}
		var b strings.Builder
		b.WriteString("# Broca Memory Index\n\n")
		for _, e := range slices.Backward(notes) {
			fmt.Fprintf(&b, "- **%s** [%s] (confidence: %v, created: %s) — %s\n", note.Line(e.Title), e.Type, e.Confidence, e.Created.Format(time.DateOnly), note.Line(inner(e.File)))
			if len(e.Tags) > 0 {
				fmt.Fprintf(&b, "  tags: %s\n", strings.Join(e.Tags, ", "))
			}
		}
		return d.write("INDEX.md", []byte(b.String()))
	})
	return n, err
}

// Validate reads every file, changes none, and returns what is wrong: files
// and values that cannot be read, ids used twice, links that lead nowhere, and
// prompt-injection markers.
func (s *Store) Validate(ctx context.Context) ([]Problem, error) {
	c, err := s.readContents(ctx)
	_, journalErr := s.JournalItems(ctx)
	problems := append([]Problem{}, s.Skipped()...)
	add := func(file, format string, args ...any) {
		problems = append(problems, Problem{File: file, Text: fmt.Sprintf(format, args...)})
	}
	names, owners := noteNames(slices.Concat(c.live, c.archived)), map[string]string{}
	for _, n := range c.live {
		for _, w := range n.Warnings {
			add(n.File, "%s", w)
		}
		if owner := owners[n.ID]; owner != "" {
			add(n.File, "%s has the id %q too: change one", owner, n.ID)
		}
		owners[n.ID] = n.File
		if marker, found := inject.Find(n.Title + "\n" + n.Content); found {
			add(n.File, "it has a prompt-injection marker, %s, and is kept out of prompts: reword it", marker)
		}
		if n.SupersededBy == "" {
			continue
		}
		if _, ok := other(names, n.Entry); !ok {
			add(n.File, "superseded_by %q fits no single entry: give an id", n.SupersededBy)
		}
	}
	resolve := c.resolver()
	for _, r := range c.relations {
		for _, end := range []string{r.From, r.To} {
			if _, ok := resolve(end); !ok {
				add(relationsFile, "%q names no entry: mend or remove the relation %s", end, r)
			}
		}
	}
	return problems, cmp.Or(err, journalErr)
}
