package index

import (
	"cmp"
	"math/bits"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/agnivade/levenshtein"

	"github.com/boucle-go/boucle/broca/internal/terms"
)

// What a term counts for, by how it came into the search.
const (
	extraWeight    = 0.5
	fuzzyWeight    = 0.8
	prefixWeight   = 0.5
	feedbackWeight = 0.3
)

const (
	maxFuzzy, maxPrefixed = 3, 8
	minPrefix             = 4
	// maxWords keeps the rarest words of a long query, such as a whole goal.
	maxWords = 48
)

// How says by what route a term matches a word of the query.
type How uint8

// The routes.
const (
	Exact How = iota
	Tag
	Fuzzy
	Prefix
)

// A Match is a term that stands for a word of the query.
type Match struct {
	Word, Term string
	How        How
	weight     float32
}

// expand returns the terms to look for.
func (ix *Index) expand(a *terms.Analyzer, query string) []Match {
	var words, stops []terms.Term
	seen := map[string]bool{}
	a.Each(query, func(t terms.Term) {
		// "IT" and "US" are no function words.
		acronym := len(t.Text) > 1 && t.Text == strings.ToUpper(t.Text) && query != strings.ToUpper(query)
		switch {
		case seen[t.Stem]:
		case t.Kind == terms.Stop && !acronym:
			stops = append(stops, t)
		default:
			words = append(words, t)
		}
		seen[t.Stem] = true
	})
	if len(words) == 0 {
		words = stops
	}
	if len(words) > maxWords {
		words = slices.DeleteFunc(words, func(t terms.Term) bool { return ix.lookup(t.Stem) == nil })
		slices.SortStableFunc(words, func(a, b terms.Term) int { return len(ix.lookup(a.Stem)) - len(ix.lookup(b.Stem)) })
		words = words[:min(len(words), maxWords)]
	}

	var matches []Match
	add := func(word, term string, how How, weight float32) {
		if i := slices.IndexFunc(matches, func(m Match) bool { return m.Term == term }); i < 0 && ix.lookup(term) != nil {
			matches = append(matches, Match{word, term, how, weight})
		} else if i >= 0 && matches[i].weight < weight {
			matches[i] = Match{word, term, how, weight}
		}
	}
	for _, tag := range append(strings.Fields(query), query) {
		tag = strings.Trim(tag, " ,.;:?!\"'")
		add(tag, tagTerm(tag), Tag, 1)
	}
	for _, w := range words {
		if w.Kind == terms.Extra {
			add(w.Text, w.Stem, Exact, extraWeight)
			continue
		}
		add(w.Text, w.Stem, Exact, 1)
		if !spelt(w.Stem) { // a number that is nearly right is wrong
			continue
		}
		if ix.lookup(w.Stem) == nil {
			for _, term := range ix.near(w.Stem, terms.Fold(w.Text)) {
				add(w.Text, term, Fuzzy, fuzzyWeight)
			}
		}
		for _, term := range ix.prefixed(w.Stem) {
			add(w.Text, term, Prefix, prefixWeight)
		}
	}
	return matches
}

func spelt(term string) bool {
	return utf8.RuneCountInString(term) > 2 && !strings.ContainsFunc(term, func(r rune) bool { return !unicode.IsLetter(r) })
}

func letters(term string) (set uint32) {
	for _, r := range term {
		set |= 1 << (r % 32)
	}
	return set
}

// near returns the terms that a misspelt word most likely stands for. A typo
// may have misled the stemmer, so the word is tried as written too.
func (ix *Index) near(stem, word string) []string {
	type candidate struct{ term, edits int }
	var found []candidate
	most := 2
	if utf8.RuneCountInString(word) <= 5 {
		most = 1
	}
	forms := slices.Compact([]string{stem, word})
	sets := []uint32{letters(stem), letters(word)}
	for i, set := range ix.letters {
		best := most + 1
		for j, form := range forms {
			if bits.OnesCount32(set&^sets[j]) <= most && bits.OnesCount32(sets[j]&^set) <= most {
				best = min(best, edits(form, ix.terms[i], most))
			}
		}
		if best <= most && spelt(ix.terms[i]) {
			found = append(found, candidate{i, best})
		}
	}
	slices.SortStableFunc(found, func(a, b candidate) int { return cmp.Or(a.edits-b.edits, len(ix.at(b.term))-len(ix.at(a.term))) })
	var nearest []string
	for _, c := range found[:min(len(found), maxFuzzy)] {
		if c.edits == found[0].edits {
			nearest = append(nearest, ix.terms[c.term])
		}
	}
	return nearest
}

// edits is the edit distance, counting one swap of neighbours as one edit. It
// is exact only up to most.
func edits(a, b string, most int) int {
	if gap := utf8.RuneCountInString(a) - utf8.RuneCountInString(b); gap > most || -gap > most {
		return most + 1
	}
	d := levenshtein.ComputeDistance(a, b)
	if d < 2 || d > most+1 {
		return d
	}
	r := []rune(a)
	for i := 1; i < len(r); i++ {
		r[i-1], r[i] = r[i], r[i-1]
		d = min(d, 1+levenshtein.ComputeDistance(string(r), b))
		r[i-1], r[i] = r[i], r[i-1]
	}
	return d
}

// prefixed returns the terms that start with stem, and those that it starts with.
func (ix *Index) prefixed(stem string) (found []string) {
	if utf8.RuneCountInString(stem) < minPrefix {
		return nil
	}
	for i, _ := slices.BinarySearch(ix.terms, stem); i < len(ix.terms) && strings.HasPrefix(ix.terms[i], stem); i++ {
		if spelt(ix.terms[i]) {
			found = append(found, ix.terms[i])
		}
	}
	slices.SortStableFunc(found, func(a, b string) int { return len(a) - len(b) })
	found = found[:min(len(found), maxPrefixed)]
	for r := []rune(stem); len(r) > minPrefix; r = r[:len(r)-1] {
		found = append(found, string(r[:len(r)-1]))
	}
	return found
}
