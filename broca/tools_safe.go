package broca

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/broca/internal/markdown"
	"github.com/boucle-go/boucle/broca/internal/note"
	"github.com/boucle-go/boucle/internal/excerpt"
	"github.com/boucle-go/boucle/internal/inject"
	"github.com/boucle-go/boucle/internal/text"
)

// This file bounds what a model is shown of an entry, and withholds what has a prompt-injection marker.

// maxCountsShown bounds the tags, and the types, whose counts a model is shown.
const maxCountsShown = 200

// forModel returns e with only the start of its text, and without what has a prompt-injection marker.
func forModel(e boucle.Entry) boucle.Entry {
	e.Content = headForModel(e.Content)
	return withSafeLabels(e)
}

func headForModel(content string) string {
	// One more passage is read, since a marker may run into it.
	content = content[:len(text.HeadTokens(content, maxExcerptBytes+markdown.MaxPassage))]
	var clips []clip
	for _, p := range markdown.Passages(content) {
		clips = append(clips, clip{passage: p, start: p.Start, end: p.End})
	}
	return text.Head(withoutMarkedPassages(content, clips), maxExcerptBytes)
}

// withoutMarkedPassages returns the text of clips, which follow one another, with a
// note in the place of each whose passage has a marker.
func withoutMarkedPassages(content string, clips []clip) string {
	var passages []boucle.Passage
	for _, c := range clips {
		passages = append(passages, boucle.Passage{Text: content[c.passage.Start:c.passage.End]})
	}
	var b strings.Builder
	for i, safe := range excerpt.Withhold(passages) {
		if i > 0 {
			const maxGapBytes = 100 // a page's size counts only its passages
			gap := content[clips[i-1].end:clips[i].start]
			b.WriteString(gap[:min(len(gap), maxGapBytes)])
		}
		if safe.Text == passages[i].Text {
			b.WriteString(content[clips[i].start:clips[i].end])
		} else {
			b.WriteString(safe.Text)
		}
	}
	return b.String()
}

// withSafeLabels bounds and screens all of e but its Content. It drops the properties,
// which a model gets as a passage.
func withSafeLabels(e boucle.Entry) boucle.Entry {
	e.Properties = nil
	if _, found := inject.Find(strings.Join(append([]string{e.Type}, e.Tags...), "\n")); found {
		e.Type = note.DefaultType
		e.Tags = []string{}
	}
	e.Tags = safeLabels(e.Tags, maxExcerptBytes)
	for _, label := range []*string{&e.ID, &e.File, &e.Title, &e.Type, &e.Iteration, &e.SupersededBy} {
		*label = text.Head(excerpt.WithholdLabel(*label), maxExcerptBytes)
	}
	return e
}

// safeLabels screens the first labels, which have up to that many bytes together.
func safeLabels(labels []string, bytes int) []string {
	safe := labels[:0:0]
	for _, label := range labels {
		if bytes <= 0 {
			break
		}
		label = text.Head(excerpt.WithholdLabel(label), bytes)
		safe = append(safe, label)
		bytes -= len(label) + len(", ")
	}
	return safe
}

// safeCounts keeps the highest of counts, under labels that are screened.
func safeCounts(counts map[string]int) map[string]int {
	labels := slices.SortedFunc(maps.Keys(counts), func(a, b string) int {
		return cmp.Or(counts[b]-counts[a], strings.Compare(a, b))
	})
	safe := map[string]int{}
	for _, label := range labels[:min(len(labels), maxCountsShown)] {
		safe[text.Head(excerpt.WithholdLabel(label), maxTagsShown)] += counts[label]
	}
	return safe
}
