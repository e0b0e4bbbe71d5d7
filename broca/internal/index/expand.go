package index

import (
	"slices"
	"strings"

	"github.com/boucle-go/boucle/broca/internal/terms"
)

// What a term counts for, by how it came into the search.
const (
	fullWeight   = 1
	extraWeight  = 0.4 // for a term that overlaps others: see terms.Extra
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

// A queryWord is a word of the query, with the terms that stand for it by one route.
// They count as one term, or several rare ones would outweigh the word itself.
type queryWord struct {
	text     string
	how      How
	terms    []string
	postings []posting // of all the terms together
	weight   float32   // the most that it can add to a score
}

// expand finds the terms to look for: those in the index that stand for the query's words.
func (s *Search) expand(query string) {
	words := queryWords(s.analyzer, query)
	if len(words) > maxQueryWords {
		words = s.ix.rarest(words, maxQueryWords)
	}

	for _, tag := range append(strings.Fields(query), query) {
		tag = strings.Trim(tag, " ,.;:?!\"'")
		s.addWord(tag, Tag, fullWeight, tagTerm(tag))
	}
	for _, word := range words {
		var share float32 = fullWeight
		if word.Kind == terms.Extra {
			share = extraWeight
		}
		s.addWord(word.Text, Exact, share, word.Stem)
	}
	// These come last, so that a term which the query has itself is not taken for a guess.
	for _, word := range words {
		if word.Kind != terms.Extra && allowsInexactMatch(word.Stem) && !s.ix.has(word.Stem) {
			s.addGuesses(word)
		}
	}
}

// addGuesses adds the terms that may be meant by a word that the index lacks.
func (s *Search) addGuesses(word terms.Term) {
	corrections := s.ix.nearest(word.Stem, word.Folded)
	s.corrections[word.Folded] = corrections
	var stems []string
	for _, correction := range corrections {
		stems = append(stems, s.stemOf(correction))
	}
	s.addWord(word.Text, Fuzzy, fuzzyWeight, stems...)
	related := s.ix.completions(word.Stem)
	if len(stems) == 0 {
		related = append(related, beginningsOf(word.Stem)...)
	}
	s.addWord(word.Text, Prefix, prefixWeight, related...)
}

// stemOf takes a word that nearest returned, which may be a stem already.
func (s *Search) stemOf(word string) string {
	if s.ix.has(spellingPrefix + word) {
		return s.analyzer.Stem(word)
	}
	return word
}

// addWord adds a word that any of candidates stands for. It leaves out those that
// the index lacks, or that stand for another word already.
func (s *Search) addWord(text string, how How, share float32, candidates ...string) {
	w := queryWord{text: text, how: how}
	for _, term := range candidates {
		if _, isTaken := s.wordsByTerm[term]; isTaken {
			continue
		}
		if postings := s.ix.lookup(term); len(postings) > 0 {
			s.wordsByTerm[term] = len(s.words)
			w.terms = append(w.terms, term)
			w.postings = union(w.postings, postings)
		}
	}
	if len(w.terms) > 0 {
		w.weight = s.ix.weightOf(share, len(w.postings))
		s.words = append(s.words, w)
	}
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
	holders := map[string]int{}
	for _, word := range words {
		holders[word.Stem] = ix.holders(word.Stem)
	}
	words = slices.DeleteFunc(words, func(t terms.Term) bool { return holders[t.Stem] == 0 })
	slices.SortStableFunc(words, func(a, b terms.Term) int { return holders[a.Stem] - holders[b.Stem] })
	return firstN(words, n)
}

// A Match is a term that stands for a word of the query.
type Match struct {
	// Word is as the query has it, and Term as the note has it.
	Word, Term string
	// How is the route from Word to Term.
	How How
}
