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

// noLetters is the letterSet of a term that no typo stands for. No word is near it.
const noLetters = ^letterSet(0)

// lettersOfTerm returns the letters of the word that term is or spells.
func lettersOfTerm(term string) letterSet {
	word := strings.TrimPrefix(term, spellingPrefix)
	if !allowsInexactMatch(word) {
		return noLetters
	}
	return lettersOf(word)
}

// A nearTerm is a term that is a few edits away from a word.
type nearTerm struct {
	term    string
	edits   int
	holders int
	// byStem says that only the word's stem is that near.
	byStem bool
}

// compareNearness puts first the term that is spelt more like the word.
func compareNearness(a, b nearTerm) int {
	if a.edits != b.edits || a.byStem == b.byStem {
		return a.edits - b.edits
	}
	if a.byStem {
		return 1
	}
	return -1
}

// nearest returns the words that a misspelt one most likely stands for: of
// those that are the fewest edits away, the commonest. Some may be stems.
func (ix *Index) nearest(stem, word string) []string {
	near := slices.Concat(ix.settled.nearTerms(stem, word), ix.recent.nearTerms(stem, word))
	for i := range near {
		near[i].holders = ix.holders(near[i].term)
	}
	near = slices.DeleteFunc(near, func(n nearTerm) bool { return n.holders == 0 })
	slices.SortFunc(near, func(a, b nearTerm) int {
		return cmp.Or(compareNearness(a, b), b.holders-a.holders, strings.Compare(a.term, b.term))
	})
	var nearest []string
	for _, candidate := range firstN(slices.Compact(near), maxNearest) {
		if compareNearness(candidate, near[0]) == 0 {
			nearest = append(nearest, strings.TrimPrefix(candidate.term, spellingPrefix))
		}
	}
	return nearest
}

// nearTerms returns all the terms that word could be a misspelling of. The store may
// have another form of the word that was meant, so stems are compared too.
func (t *table) nearTerms(stem, word string) []nearTerm {
	maxEdits := 2
	if utf8.RuneCountInString(word) <= maxShortWord {
		maxEdits = 1
	}
	stemLetters := lettersOf(stem)
	wordLetters := lettersOf(word)

	var near []nearTerm
	for i, letters := range t.letters {
		wordMayFit := letters.mayBeWithin(wordLetters, maxEdits)
		stemMayFit := letters.mayBeWithin(stemLetters, maxEdits)
		if letters == noLetters || !wordMayFit && !stemMayFit {
			continue
		}
		spelling, isSpelling := strings.CutPrefix(t.terms[i], spellingPrefix)
		found := nearTerm{term: t.terms[i], edits: maxEdits + 1}
		if wordMayFit {
			found.edits = editDistance(word, spelling, maxEdits)
		}
		if stemMayFit && !isSpelling && stem != word {
			if edits := editDistance(stem, spelling, maxEdits); edits < found.edits {
				found.edits = edits
				found.byStem = true
			}
		}
		if found.edits <= maxEdits {
			near = append(near, found)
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

// beginningsOf returns the prefixes of stem, which the index may not have.
func beginningsOf(stem string) []string {
	letters := []rune(stem)
	var beginnings []string
	for length := len(letters) - 1; length >= minPrefixLength; length-- {
		beginnings = append(beginnings, string(letters[:length]))
	}
	return beginnings
}

// completions returns the shortest terms that start with prefix.
func (ix *Index) completions(prefix string) []string {
	if utf8.RuneCountInString(prefix) < minPrefixLength {
		return nil
	}
	found := slices.DeleteFunc(ix.startingWith(prefix), func(term string) bool { return !allowsInexactMatch(term) })
	slices.SortStableFunc(found, func(a, b string) int { return len(a) - len(b) })
	return firstN(found, maxCompletions)
}
