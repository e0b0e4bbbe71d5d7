package contextsrc

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/text"
)

// Recall brings up the few memories that bear on what other sources say. It
// searches [boucle.Iteration.Memory], and gives nothing if there is none.
type Recall struct {
	// For are the sources whose sections are the queries, the most important
	// first. They are gathered once more, so list only cheap ones. The default
	// is [Goals] and [Memory].
	For []boucle.ContextSource
	// MaxTokens bounds all the memories together. The default is 1000.
	MaxTokens int
	// Limit is the most memories to bring up. The default is 5.
	Limit int
}

// Name returns "recall".
func (Recall) Name() string { return "recall" }

// Gather returns an untrusted section for each memory: a model may have
// stored what it read outside.
func (r Recall) Gather(ctx context.Context, it *boucle.Iteration) ([]boucle.Section, error) {
	if it.Memory == nil {
		return nil, nil
	}
	if r.For == nil {
		r.For = []boucle.ContextSource{Goals{}, Memory{}}
	}
	limit, room := cmp.Or(r.Limit, 5), cmp.Or(r.MaxTokens, 1000)
	// One search for each section, so that a long one drowns no other.
	var lists [][]boucle.Hit
	for _, src := range r.For {
		sections, _ := src.Gather(ctx, it) // its trouble is reported under its own name
		for _, s := range sections[:min(len(sections), 20)] {
			hits, err := it.Memory.Recall(ctx, boucle.Query{Text: text.Head(withoutGuide(s.Text), 16<<10), Limit: limit})
			if err != nil {
				return nil, err
			}
			lists = append(lists, hits)
		}
	}
	var chosen []boucle.Hit
	for rank := range limit {
		for _, hits := range lists {
			if rank < len(hits) && len(chosen) < limit && hits[rank].SupersededBy == "" && hits[rank].Score >= hits[0].Score/4 &&
				!slices.ContainsFunc(chosen, func(h boucle.Hit) bool { return h.ID == hits[rank].ID }) {
				chosen = append(chosen, hits[rank])
			}
		}
	}
	var sections []boucle.Section
	for i, h := range chosen {
		const frame = 35 // the heading and the fence
		title := "Memory " + text.Line(h.ID, 100)
		body := fmt.Sprintf("%s (%s, confidence %v%s)\n%s", h.Title, h.Created.Format(time.DateOnly), h.Confidence, map[bool]string{true: ", STALE"}[h.Stale], h.Content)
		share := max(room/(len(chosen)-i), min(room, 100)) - frame - text.Tokens(title)
		if share < 20 {
			break
		}
		body = text.Head(body, len(text.HeadTokens(body, share)))
		sections = append(sections, boucle.Section{Title: title, Text: body, Priority: boucle.PriorityLow, Volatile: true})
		room -= text.Tokens(body) + text.Tokens(title) + frame
	}
	return sections, nil
}

// withoutGuide drops this package's own words, which say nothing of the work.
func withoutGuide(s string) string {
	if strings.HasPrefix(s, stateGuide) {
		_, s, _ = strings.Cut(s, "\n\n")
	}
	return s
}
