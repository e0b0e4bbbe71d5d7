package index

import (
	"slices"
	"strings"

	"github.com/boucle-go/boucle/broca/internal/terms"
)

// What a term counts for, by how it came into the search.
const (
	fullWeight   = 1
	extraWeight  = 0.5 // for a term that overlaps others: see terms.Extra
	fuzzyWeight  = 0.8
	prefixWeight = 0.5
)

// maxQueryWords is how many words count of a long query, such as a whole goal. The rarest are kept.
const maxQueryWords = 48

// How says by what route a term matches a word of the query.
type How uint8

// The routes.
const (
	// Exact is for a term with the word's stem.
	Exact How = iota
	// Tag is for a tag that equals the word, or the whole query.
	Tag
	// Fuzzy is for a term that is spelt nearly like the word.
	Fuzzy
	// Prefix is for a term that starts with the word, or that the word starts with.
	Prefix
)

// A Match is a term that stands for a word of the query.
type Match struct {
	// Word is as the query has it.
	Word string
	// Term is as the index has it, except in what Search.Matches returns.
	Term string
	// How is the route from Word to Term.
	How    How
	weight float32
}

// expand returns the terms to look for: those in the index that stand for the query's words.
func (ix *Index) expand(a *terms.Analyzer, query string) []Match {
	words := queryWords(a, query)
	if len(words) > maxQueryWords {
		words = ix.rarest(words, maxQueryWords)
	}

	var matches []Match
	for _, tag := range append(strings.Fields(query), query) {
		tag = strings.Trim(tag, " ,.;:?!\"'")
		matches = ix.addMatch(matches, Match{Word: tag, Term: tagTerm(tag), How: Tag, weight: fullWeight})
	}
	for _, word := range words {
		matches = ix.addMatchesOfWord(matches, word)
	}
	return matches
}

// queryWords returns the terms of a query, each once. It leaves out stop words,
// unless the query has nothing else.
func queryWords(a *terms.Analyzer, query string) []terms.Term {
	var words, stopWords []terms.Term
	seen := map[string]bool{}
	a.Each(query, func(t terms.Term) {
		if seen[t.Stem] {
			return
		}
		seen[t.Stem] = true
		if t.Kind == terms.Stop && !isAcronym(t.Text, query) {
			stopWords = append(stopWords, t)
		} else {
			words = append(words, t)
		}
	})
	if len(words) == 0 {
		return stopWords
	}
	return words
}

// isAcronym tells "IT" and "US" from the stop words "it" and "us". Capitals say
// nothing in a query that is all capitals.
func isAcronym(word, query string) bool {
	return len(word) > 1 && word == strings.ToUpper(word) && query != strings.ToUpper(query)
}

// rarest returns the n words that the fewest documents hold, leaving out those that none does.
func (ix *Index) rarest(words []terms.Term, n int) []terms.Term {
	words = slices.DeleteFunc(words, func(t terms.Term) bool { return !ix.has(t.Stem) })
	slices.SortStableFunc(words, func(a, b terms.Term) int {
		return len(ix.lookup(a.Stem)) - len(ix.lookup(b.Stem))
	})
	return firstN(words, n)
}

// addMatchesOfWord adds the terms that stand for one word of the query.
func (ix *Index) addMatchesOfWord(matches []Match, word terms.Term) []Match {
	add := func(term string, how How, weight float32) {
		matches = ix.addMatch(matches, Match{Word: word.Text, Term: term, How: how, weight: weight})
	}
	if word.Kind == terms.Extra {
		add(word.Stem, Exact, extraWeight)
		return matches
	}
	add(word.Stem, Exact, fullWeight)
	if !allowsInexactMatch(word.Stem) {
		return matches
	}
	if !ix.has(word.Stem) {
		for _, term := range ix.nearest(word.Stem, terms.Fold(word.Text)) {
			add(term, Fuzzy, fuzzyWeight)
		}
	}
	for _, term := range ix.relatedByPrefix(word.Stem) {
		add(term, Prefix, prefixWeight)
	}
	return matches
}

// addMatch adds m if the index has its term. Of two matches of one term, the heavier stays.
func (ix *Index) addMatch(matches []Match, m Match) []Match {
	for i := range matches {
		if matches[i].Term != m.Term {
			continue
		}
		if matches[i].weight < m.weight {
			matches[i] = m
		}
		return matches
	}
	if !ix.has(m.Term) {
		return matches
	}
	return append(matches, m)
}
