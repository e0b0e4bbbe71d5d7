package contextsrc

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/excerpt"
	"github.com/boucle-go/boucle/internal/text"
)

const (
	defaultRecallLimit  = 5
	defaultRecallTokens = 1000

	// maxQueries is how many sections of one source are searched for.
	maxQueries = 20
	// maxQueryBytes is how much of a section is searched for.
	maxQueryBytes = 16 << 10
	// minScoreShare is how well a hit must score, as a share of the best hit
	// of its search.
	minScoreShare = 0.25

	// maxIDBytes bounds the memory's id in a section's title.
	maxIDBytes = 100
	// frameTokens is what the prompt adds to a section: a heading and a fence.
	frameTokens = 35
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
	limit := cmp.Or(r.Limit, defaultRecallLimit)
	rankings, err := r.search(ctx, it, limit)
	if err != nil {
		return nil, err
	}
	hits := chooseHits(rankings, limit)
	return memorySections(hits, cmp.Or(r.MaxTokens, defaultRecallTokens)), nil
}

// search returns the best hits for each section of r's sources. Each section
// has a search of its own, so that a long one drowns no other.
func (r Recall) search(ctx context.Context, it *boucle.Iteration, limit int) ([][]boucle.Hit, error) {
	sources := r.For
	if sources == nil {
		sources = []boucle.ContextSource{Goals{}, Memory{}}
	}
	var rankings [][]boucle.Hit
	for _, source := range sources {
		sections, _ := source.Gather(ctx, it) // the loop reports a source's error under that source's name
		for _, section := range sections[:min(len(sections), maxQueries)] {
			query := text.Head(withoutGuide(section.Text), maxQueryBytes)
			hits, err := it.Memory.Recall(ctx, boucle.Query{Text: query, Limit: limit, Focus: true})
			if err != nil {
				return nil, err
			}
			rankings = append(rankings, hits)
		}
	}
	return rankings, nil
}

// withoutGuide drops this package's own words, which say nothing of the work.
func withoutGuide(s string) string {
	if !strings.HasPrefix(s, stateGuide) {
		return s
	}
	_, state, _ := strings.Cut(s, "\n\n")
	return state
}

// chooseHits takes the first hit of each ranking, then the second of each, and
// so on up to limit. It passes over those that are superseded, weak or repeated.
func chooseHits(rankings [][]boucle.Hit, limit int) []boucle.Hit {
	var chosen []boucle.Hit
	for rank := range limit {
		for _, ranking := range rankings {
			if rank >= len(ranking) {
				continue
			}
			hit := ranking[rank]
			current := hit.SupersededBy == ""
			strong := hit.Score >= ranking[0].Score*minScoreShare
			repeated := slices.ContainsFunc(chosen, func(other boucle.Hit) bool { return other.ID == hit.ID })
			if current && strong && !repeated {
				chosen = append(chosen, hit)
			}
			if len(chosen) == limit {
				return chosen
			}
		}
	}
	return chosen
}

// memorySections fits the matching passages of hits into a number of tokens.
func memorySections(hits []boucle.Hit, tokens int) []boucle.Section {
	for i, hit := range hits {
		// A short memory with a marker is left to [Screen], where a person can release it.
		isWhole := len(hit.Passages) == 1 && hit.Passages[0].Text == hit.Content
		if !isWhole {
			hits[i].Passages = excerpt.Withhold(hit.Passages)
		}
	}
	frame := func(hit boucle.Hit) int { return frameTokens + text.Tokens(titleOf(hit)+describeHit(hit)) }

	var sections []boucle.Section
	for _, hit := range excerpt.Fit(hits, tokens, frame) {
		body := excerpt.Text(hit)
		if frame(hit)+text.Tokens(body) > tokens {
			break // there is no room even for one
		}
		sections = append(sections, boucle.Section{
			Title:    titleOf(hit),
			Text:     describeHit(hit) + body,
			Priority: boucle.PriorityLow,
			Volatile: true,
		})
	}
	return sections
}

func titleOf(hit boucle.Hit) string {
	return "Memory " + text.Line(excerpt.WithholdLabel(hit.ID), maxIDBytes)
}

// describeHit returns the line above a memory's passages.
func describeHit(hit boucle.Hit) string {
	facts := fmt.Sprintf("%s, confidence %v", hit.Created.Format(time.DateOnly), hit.Confidence)
	if hit.Stale {
		facts += ", STALE"
	}
	return fmt.Sprintf("%s (%s)\n", text.Head(hit.Title, maxTitleBytes), facts)
}
