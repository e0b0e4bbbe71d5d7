package index

import (
	"cmp"
	"slices"

	"github.com/boucle-go/boucle/broca/internal/terms"
)

// Pseudo-relevance feedback takes the best results to be right, and adds their
// most telling words to the query.
const (
	feedbackDocs  = 5
	feedbackTerms = 10
	// feedbackWeight is what the most telling word counts for. The others count in proportion.
	feedbackWeight = 0.4
	// keptInPlace is how many of the best results feedback cannot move.
	keptInPlace = 3
)

// A weightedTerm is a word of the best results.
type weightedTerm struct {
	term   string
	weight float32
}

// Refine raises the entries that share the rare words of the best ones, whose best
// passages it gets from read. It does nothing among few results, where there is
// nothing to learn.
func (s *Search) Refine(read func(doc int) string) {
	if len(s.shortlist) <= 2*feedbackDocs || len(s.words) == 0 {
		return
	}
	best := s.Top(feedbackDocs)
	before := slices.Clone(s.shortlist)
	telling := s.tellingWords(best, read)
	for _, word := range telling {
		postings := s.ix.lookup(word.term)
		share := feedbackWeight * word.weight / telling[0].weight
		s.addScores(postings, s.ix.weightOf(share, len(postings)), true)
	}

	// The best get the most that any result has gained, and so keep their places.
	var mostGained float64
	for i, r := range s.shortlist {
		mostGained = max(mostGained, (r.Score-before[i].Score)*s.docWeight(r.Doc))
	}
	for _, r := range firstN(best, keptInPlace) {
		i, _ := s.placeOf(r.Doc)
		s.shortlist[i].Score = before[i].Score + mostGained/s.docWeight(r.Doc)
	}
}

// tellingWords returns the heaviest words of the best results, in order. A word weighs
// more the more of those results it makes up, and the rarer it is elsewhere.
func (s *Search) tellingWords(best []Result, read func(doc int) string) []weightedTerm {
	const usualWords = 256
	weights := make(map[string]float32, usualWords)
	stems := make([]string, 0, usualWords)
	for _, r := range best {
		stems = stems[:0]
		s.analyzer.Each(read(r.Doc), func(t terms.Term) {
			if t.Kind == terms.Word {
				stems = append(stems, t.Stem)
			}
		})
		for _, stem := range stems {
			weights[stem] += float32(r.Score) / float32(max(len(stems), minBodyLength))
		}
	}

	words := make([]weightedTerm, 0, feedbackTerms+1)
	for term, weight := range weights {
		word := weightedTerm{term: term, weight: weight * s.ix.idf(s.ix.holders(term))}
		if len(words) == feedbackTerms && heavierFirst(word, words[feedbackTerms-1]) > 0 {
			continue
		}
		place, _ := slices.BinarySearchFunc(words, word, heavierFirst)
		words = firstN(slices.Insert(words, place, word), feedbackTerms)
	}
	return words
}

func heavierFirst(a, b weightedTerm) int {
	return cmp.Or(cmp.Compare(b.weight, a.weight), cmp.Compare(a.term, b.term))
}
