package index

import (
	"cmp"
	"maps"
	"slices"

	"github.com/boucle-go/boucle/broca/internal/note"
	"github.com/boucle-go/boucle/broca/internal/terms"
)

// Pseudo-relevance feedback takes the best results to be right, and adds their
// most telling words to the query.
const (
	feedbackDocs  = 5
	feedbackTerms = 10
	// feedbackWeight is what the most telling word counts for. The others count in proportion.
	feedbackWeight = 0.3
)

// Refine raises the entries that share the rare words of the best ones, whose
// text it gets from read. It does nothing among few results, where there is
// nothing to learn.
func (s *Search) Refine(read func(doc int) (note.Note, bool)) {
	if len(s.shortlist) <= 2*feedbackDocs || len(s.matches) == 0 {
		return
	}
	weights := map[string]float32{}
	s.weighWordsOfBest(weights, read)
	heaviestFirst := slices.SortedFunc(maps.Keys(weights), func(a, b string) int {
		return cmp.Or(cmp.Compare(weights[b], weights[a]), cmp.Compare(a, b))
	})
	for _, term := range firstN(heaviestFirst, feedbackTerms) {
		weight := feedbackWeight * weights[term] / weights[heaviestFirst[0]]
		s.addScores(s.ix.lookup(term), weight, true)
	}
}

// weighWordsOfBest fills weights with the words of the best results. A word
// weighs more the more of those results it makes up, and the rarer it is elsewhere.
func (s *Search) weighWordsOfBest(weights map[string]float32, read func(doc int) (note.Note, bool)) {
	for _, r := range s.Top(feedbackDocs) {
		n, ok := read(r.Doc)
		if !ok {
			continue
		}
		d := s.ix.Docs[r.Doc]
		words := max(d.Title+d.Body, minBodyLength)
		scorePerWord := float32(r.Score) / float32(words)
		s.analyzer.Each(n.Title+"\n"+n.Content, func(t terms.Term) {
			if t.Kind == terms.Word {
				weights[t.Stem] += scorePerWord
			}
		})
	}
	for term := range weights {
		weights[term] *= s.ix.idf(len(s.ix.lookup(term)))
	}
}
