package index

import (
	"slices"
	"strconv"
	"strings"

	"github.com/boucle-go/boucle/broca/internal/terms"
)

// maxReadings bounds the ways of correcting a query that are tried as a title.
const maxReadings = 27

// wordsOfName returns what counts when a title is compared with a query: its words
// in order, whatever their case and whatever stands between them.
func wordsOfName(a *terms.Analyzer, name string) []string {
	var words []string
	a.Each(name, func(t terms.Term) {
		if t.Kind != terms.Extra {
			words = append(words, t.Folded)
		}
	})
	return words
}

// titleTerm holds a hash of the words, which is shorter.
func titleTerm(words []string) string {
	const base = 36
	return titlePrefix + strconv.FormatUint(uint64(keyOf(strings.Join(words, " "))), base)
}

// Called returns the documents whose title, alias or file name has the words of name.
func (ix *Index) Called(a *terms.Analyzer, name string) []*Doc {
	var docs []*Doc
	for _, p := range ix.lookup(titleTerm(wordsOfName(a, name))) {
		docs = append(docs, ix.Docs[p.doc()])
	}
	return docs
}

// namedBy returns the documents whose title, alias or file name is the query, as
// typed or else with its spelling corrected.
func (s *Search) namedBy(query string) []int {
	words := wordsOfName(s.analyzer, query)
	if len(words) == 0 || len(words) > maxQueryWords {
		return nil
	}
	readings := [][]string{words}
	for i, word := range words {
		for _, reading := range readings {
			for _, correction := range s.corrections[word] {
				if len(readings) < maxReadings {
					corrected := slices.Clone(reading)
					corrected[i] = correction
					readings = append(readings, corrected)
				}
			}
		}
	}

	for _, reading := range readings {
		var docs []int
		for _, p := range s.ix.lookup(titleTerm(reading)) {
			docs = append(docs, p.doc())
		}
		if len(docs) > 0 {
			return docs
		}
	}
	return nil
}
