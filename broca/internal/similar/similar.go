// Package similar finds the entries that say the same thing.
//
// Two notes are alike if they share enough of their words, and make the same
// claims of the same things: a different number, negation, name or rare word keeps them apart.
package similar

import (
	"slices"
	"strings"

	"github.com/boucle-go/boucle/broca/internal/note"
	"github.com/boucle-go/boucle/broca/internal/terms"
)

// The fields of a note, whose words are compared apart.
const (
	bodyField = iota
	titleField
	tagsField
	fieldCount
)

// fieldWeights say what the overlap in each field counts for.
var fieldWeights = [fieldCount]float64{bodyField: 0.5, titleField: 0.35, tagsField: 0.15}

// tolerance keeps rounding from putting an overlap just under the threshold.
const tolerance = 1e-9

// wordCounts has a number of distinct words for each field.
type wordCounts [fieldCount]int

// Groups returns the sets of notes in which every two are alike. A note joins the first
// set that it can. Both the sets and their members keep the order of notes.
func Groups(notes []note.Note, threshold float64) [][]note.Note {
	finder := newPairFinder(len(notes))
	subjects := newSubjects(notes)
	groups := make([][]note.Note, len(notes)) // by their first members
	groupOf := make([]int, len(notes))
	for i, n := range notes {
		alikeByGroup := map[int]int{}
		for _, earlier := range finder.add(i, n, threshold) {
			if subjects.agree(i, earlier) {
				alikeByGroup[groupOf[earlier]]++
			}
		}
		groupOf[i] = i
		for group, alike := range alikeByGroup {
			if alike == len(groups[group]) {
				groupOf[i] = min(groupOf[i], group)
			}
		}
		groups[groupOf[i]] = append(groups[groupOf[i]], n)
	}
	return slices.DeleteFunc(groups, func(group []note.Note) bool { return len(group) < 2 })
}

// A wordKey is a word in one field of the notes that make certain claims. Notes
// whose claims differ thus share no word, and are never compared.
type wordKey struct {
	claims string
	stem   string
	field  int
}

// A pairFinder is an inverted index of the notes that were added to it, by
// their positions. It compares a note only with those that share a word with it.
type pairFinder struct {
	analyzer terms.Analyzer
	holders  map[wordKey][]int // the notes that have each word, in order
	sizes    []wordCounts      // for each note, its words
	// shared has, for each note, the words that it shares with the one being
	// added. Between calls of add it is all zero.
	shared []wordCounts
}

func newPairFinder(notes int) *pairFinder {
	return &pairFinder{
		holders: map[wordKey][]int{},
		sizes:   make([]wordCounts, notes),
		shared:  make([]wordCounts, notes),
	}
}

// add takes n as note number i, and returns the earlier notes that are like it.
func (f *pairFinder) add(i int, n note.Note, threshold float64) []int {
	var alike []int
	for _, earlier := range f.countWords(i, n) {
		if overlap(f.shared[earlier], f.sizes[i], f.sizes[earlier]) >= threshold-tolerance {
			alike = append(alike, earlier)
		}
		f.shared[earlier] = wordCounts{}
	}
	return alike
}

// countWords indexes the words of note number i, and fills in sizes and shared.
// It returns the earlier notes that share any word with it.
func (f *pairFinder) countWords(i int, n note.Note) []int {
	claims := claimsOf(n)
	texts := [fieldCount]string{bodyField: n.Content, titleField: n.Title, tagsField: strings.Join(n.Tags, " ")}
	var sharers []int
	for field, text := range texts {
		f.analyzer.Each(text, func(t terms.Term) {
			if t.Kind != terms.Word {
				return
			}
			key := wordKey{claims: claims, stem: t.Stem, field: field}
			holders := f.holders[key]
			isRepeat := len(holders) > 0 && holders[len(holders)-1] == i
			if isRepeat {
				return
			}
			for _, earlier := range holders {
				if f.shared[earlier] == (wordCounts{}) {
					sharers = append(sharers, earlier)
				}
				f.shared[earlier][field]++
			}
			f.holders[key] = append(holders, i)
			f.sizes[i][field]++
		})
	}
	return sharers
}

// overlap is the weighted Jaccard index of the fields that either of two notes has.
func overlap(shared, a, b wordCounts) float64 {
	var sum, totalWeight float64
	for field, weight := range fieldWeights {
		union := a[field] + b[field] - shared[field]
		if union == 0 {
			continue
		}
		sum += weight * float64(shared[field]) / float64(union)
		totalWeight += weight
	}
	return sum / totalWeight
}
