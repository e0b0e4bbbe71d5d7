package index

import (
	"maps"
	"slices"
	"strings"
)

// A table has the postings of each term. Nothing changes one once it is made.
type table struct {
	terms    []string  // sorted
	postings []posting // those of each term in turn, by document
	ends     []uint32  // for each term, where its postings end

	// The rest is not in the cache.

	letters []letterSet // for each term
	// places, if it is set, has the number of each term that starts with a small letter.
	// Feedback looks up hundreds of those, which is slow by halving.
	places map[string]int32
}

// newTable copies the terms, which would otherwise keep the texts that they came from alive.
func newTable(postingsByTerm map[string][]posting) *table {
	t := &table{}
	for _, term := range slices.Sorted(maps.Keys(postingsByTerm)) {
		t.postings = append(t.postings, postingsByTerm[term]...)
		t.endTerm(strings.Clone(term), lettersOfTerm(term))
	}
	return t
}

// endTerm gives to term the postings that were appended since the last one, if there are any.
func (t *table) endTerm(term string, letters letterSet) {
	if len(t.postings) == t.start(len(t.terms)) {
		return
	}
	t.terms = append(t.terms, term)
	t.letters = append(t.letters, letters)
	t.ends = append(t.ends, uint32(len(t.postings)))
}

// start returns where the postings of the term with that number start.
func (t *table) start(term int) int {
	if term == 0 {
		return 0
	}
	return int(t.ends[term-1])
}

func (t *table) postingsAt(term int) []posting {
	return t.postings[t.start(term):t.ends[term]]
}

// lookup returns the postings of term, or nil if no document holds it.
func (t *table) lookup(term string) []posting {
	if t.places != nil && term >= "a" && term < afterZ {
		if i, ok := t.places[term]; ok {
			return t.postingsAt(int(i))
		}
		return nil
	}
	if i, ok := slices.BinarySearch(t.terms, term); ok {
		return t.postingsAt(i)
	}
	return nil
}

// afterZ is the first string after those that start with a small letter.
const afterZ = "{"

// findPlaces is for a table that is being made, and will serve many searches.
func (t *table) findPlaces() {
	first, _ := slices.BinarySearch(t.terms, "a")
	end, _ := slices.BinarySearch(t.terms, afterZ)
	t.places = make(map[string]int32, end-first)
	for i := first; i < end; i++ {
		t.places[t.terms[i]] = int32(i)
	}
}

// startingWith returns the terms that have that prefix.
func (t *table) startingWith(prefix string) []string {
	first, _ := slices.BinarySearch(t.terms, prefix)
	end := first
	for end < len(t.terms) && strings.HasPrefix(t.terms[end], prefix) {
		end++
	}
	return t.terms[first:end]
}

// A renumbering has the new number of each document, or dropped. It keeps their order.
type renumbering []int32

// dropped stands for the new number of a document that is gone.
const dropped = -1

// merge returns a table of t's postings, renumbered, and those of added.
func (t *table) merge(numbers renumbering, added *table) *table {
	terms := len(t.terms) + len(added.terms)
	merged := &table{
		terms:    make([]string, 0, terms),
		letters:  make([]letterSet, 0, terms),
		ends:     make([]uint32, 0, terms),
		postings: make([]posting, 0, len(t.postings)+len(added.postings)),
	}
	i, j := 0, 0
	for i < len(t.terms) || j < len(added.terms) {
		inOld := j == len(added.terms) || i < len(t.terms) && t.terms[i] <= added.terms[j]
		inAdded := i == len(t.terms) || j < len(added.terms) && added.terms[j] <= t.terms[i]
		var term string
		var letters letterSet
		var oldPostings, addedPostings []posting
		if inAdded {
			term, letters, addedPostings = added.terms[j], added.letters[j], added.postingsAt(j)
			j++
		}
		if inOld {
			term, letters, oldPostings = t.terms[i], t.letters[i], t.postingsAt(i)
			i++
		}
		merged.postings = appendMerged(merged.postings, oldPostings, numbers, addedPostings)
		merged.endTerm(term, letters)
	}
	return merged
}

// appendMerged appends the postings of old, renumbered, and those of added, in the order of documents.
func appendMerged(merged, old []posting, numbers renumbering, added []posting) []posting {
	for _, p := range old {
		doc := numbers[p.doc()]
		if doc == dropped {
			continue
		}
		p = p.withDoc(int(doc))
		for len(added) > 0 && added[0] < p {
			merged = append(merged, added[0])
			added = added[1:]
		}
		merged = append(merged, p)
	}
	return append(merged, added...)
}
