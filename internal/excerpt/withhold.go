package excerpt

import (
	"slices"
	"strings"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/inject"
)

// Withheld stands for a short text, such as a title, that has a prompt-injection marker.
const Withheld = "[withheld]"

// WithholdLabel returns a short text, or Withheld if it has a marker.
func WithholdLabel(label string) string {
	if _, found := inject.Find(label); found {
		return Withheld
	}
	return label
}

// Withhold returns passages with a note in the place of each that has a prompt-injection
// marker. It has to come before any cut, which could take the marker and leave the rest.
func Withhold(passages []boucle.Passage) []boucle.Passage {
	passages = slices.Clone(passages)
	var shown []*boucle.Passage // in the order in which a model reads them
	for i := range passages {
		passages[i].Heading = WithholdLabel(passages[i].Heading)
		shown = append(shown, &passages[i])
	}
	slices.SortStableFunc(shown, func(a, b *boucle.Passage) int { return a.Line - b.Line })

	shown = withholdRuns(shown, 1)
	// A marker may also run from one passage into the next, or be spread over them all.
	shown = withholdRuns(shown, 2)
	withholdRuns(shown, max(len(shown), 1))
	return passages
}

// withholdRuns replaces every run of that many passages that has a marker, and returns the others.
func withholdRuns(passages []*boucle.Passage, length int) []*boucle.Passage {
	var kept []*boucle.Passage
	for len(passages) >= length {
		run := passages[:length]
		var texts []string
		for _, p := range run {
			texts = append(texts, p.Text)
		}
		marker, found := inject.Find(strings.Join(texts, "\n"))
		if !found {
			kept = append(kept, passages[0])
			passages = passages[1:]
			continue
		}
		for _, p := range run {
			p.Text = "[withheld: it holds " + marker + "]"
			p.Focus = 0
		}
		passages = passages[length:]
	}
	return append(kept, passages...)
}
