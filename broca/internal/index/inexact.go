package index

import (
	"cmp"
	"math/bits"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/agnivade/levenshtein"
)

// Lengths, in characters.
const (
	// minInexactLength is that of the shortest term that matches by typo or prefix.
	minInexactLength = 3
	// maxShortWord is that of the longest word in which only one typo is forgiven, and not two.
	maxShortWord = 5
	// minPrefixLength is that of the shortest prefix that counts.
	minPrefixLength = 4
)

// How many terms one word can stand for.
const (
	maxNearest     = 3
	maxCompletions = 8
)

// allowsInexactMatch reports whether term may match by typo or prefix. It has
// to be all letters, since a number that is nearly right is wrong.
func allowsInexactMatch(term string) bool {
	if utf8.RuneCountInString(term) < minInexactLength {
		return false
	}
	return !strings.ContainsFunc(term, func(r rune) bool { return !unicode.IsLetter(r) })
}

// A letterSet has a bit for each letter of a term. Letters may share a bit.
// Comparing two sets rules most terms out far faster than counting edits would.
type letterSet uint32

func lettersOf(term string) letterSet {
	var set letterSet
	for _, r := range term {
		set |= 1 << (r % 32)
	}
	return set
}

// mayBeWithin reports whether terms with these letters could be at most maxEdits
// apart. An edit removes at most one letter and adds at most one.
func (s letterSet) mayBeWithin(other letterSet, maxEdits int) bool {
	return bits.OnesCount32(uint32(s&^other)) <= maxEdits && bits.OnesCount32(uint32(other&^s)) <= maxEdits
}

// A nearTerm is a term, by its number, that is a few edits away from a word.
type nearTerm struct {
	term  int
	edits int
}

// nearest returns the terms that a misspelt word most likely stands for: of
// those that are the fewest edits away, the commonest.
func (ix *Index) nearest(stem, word string) []string {
	near := ix.nearTerms(stem, word)
	slices.SortStableFunc(near, func(a, b nearTerm) int {
		return cmp.Or(a.edits-b.edits, len(ix.postingsAt(b.term))-len(ix.postingsAt(a.term)))
	})
	var nearest []string
	for _, candidate := range firstN(near, maxNearest) {
		if candidate.edits == near[0].edits {
			nearest = append(nearest, ix.terms[candidate.term])
		}
	}
	return nearest
}

// nearTerms returns all the terms that word could be a misspelling of. A typo
// may have misled the stemmer, so the word is tried as written beside its stem.
func (ix *Index) nearTerms(stem, word string) []nearTerm {
	maxEdits := 2
	if utf8.RuneCountInString(word) <= maxShortWord {
		maxEdits = 1
	}
	stemLetters := lettersOf(stem)
	wordLetters := lettersOf(word)
	tryWord := word != stem

	var near []nearTerm
	for i, letters := range ix.letters {
		edits := maxEdits + 1
		if letters.mayBeWithin(stemLetters, maxEdits) {
			edits = editDistance(stem, ix.terms[i], maxEdits)
		}
		if tryWord && letters.mayBeWithin(wordLetters, maxEdits) {
			edits = min(edits, editDistance(word, ix.terms[i], maxEdits))
		}
		if edits <= maxEdits && allowsInexactMatch(ix.terms[i]) {
			near = append(near, nearTerm{term: i, edits: edits})
		}
	}
	return near
}

// editDistance is the Levenshtein distance, but with one swap of neighbouring
// letters counted as one edit. It is exact only up to maxEdits.
func editDistance(a, b string, maxEdits int) int {
	lengthGap := utf8.RuneCountInString(a) - utf8.RuneCountInString(b)
	if lengthGap > maxEdits || -lengthGap > maxEdits {
		return maxEdits + 1
	}
	distance := levenshtein.ComputeDistance(a, b)
	// Levenshtein counts a swap as two edits, so allowing for one saves one at most.
	if distance < 2 || distance-1 > maxEdits {
		return distance
	}
	letters := []rune(a)
	for i := 1; i < len(letters); i++ {
		letters[i-1], letters[i] = letters[i], letters[i-1]
		distance = min(distance, 1+levenshtein.ComputeDistance(string(letters), b))
		letters[i-1], letters[i] = letters[i], letters[i-1]
	}
	return distance
}

// relatedByPrefix returns the shortest terms that start with stem, and then the
// prefixes of stem itself, which the index may not have.
func (ix *Index) relatedByPrefix(stem string) []string {
	letters := []rune(stem)
	if len(letters) < minPrefixLength {
		return nil
	}
	related := ix.completions(stem)
	for length := len(letters) - 1; length >= minPrefixLength; length-- {
		related = append(related, string(letters[:length]))
	}
	return related
}

// completions returns the shortest terms that start with prefix.
func (ix *Index) completions(prefix string) []string {
	var found []string
	first, _ := slices.BinarySearch(ix.terms, prefix)
	for _, term := range ix.terms[first:] {
		if !strings.HasPrefix(term, prefix) {
			break
		}
		if allowsInexactMatch(term) {
			found = append(found, term)
		}
	}
	slices.SortStableFunc(found, func(a, b string) int { return len(a) - len(b) })
	return firstN(found, maxCompletions)
}
