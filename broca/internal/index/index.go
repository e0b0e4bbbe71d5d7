// Package index is the inverted index behind recall. An Index never changes,
// so any number of goroutines may search it.
//
// An entry becomes a document through [Analyze], and [Index.With] makes a new
// Index that holds it. [Index.Search] ranks documents by BM25F, a variant of
// BM25 that weighs the title and the body apart. [Index.Encode] and [Decode]
// keep an Index in a cache file.
package index

import (
	"slices"
	"strings"

	"github.com/boucle-go/boucle/broca/internal/terms"
)

// A Doc is what ranking needs to know of an entry. The cache holds the names of
// this type and its fields, and their order.
type Doc struct {
	// Name is the file, relative to the folder of entries.
	Name string
	// ID is empty if it is the file's stem.
	ID string
	// Stamp is the file's, as of when it was read.
	Stamp uint64
	// Created and Expires are Unix times. Expires is 0 for never.
	Created, Expires int64
	// Confidence is the entry's, from 0 to 1.
	Confidence float32
	// Title and Body count words.
	Title, Body uint32
	// Asks says that the text holds a question.
	Asks bool
	// Undated says that Created is a guess.
	Undated bool
}

// An Index lists, for each term, the documents that hold it. The zero value is empty.
//
// A document's number is its position in Docs, and a term's number its position
// in terms. Nothing changes an Index once With or Decode has returned it. All
// that it holds comes from the entries' files, so it can always be made again.
type Index struct {
	// Docs are in the order in which they were written.
	Docs []Doc

	terms    []string  // sorted
	postings []posting // those of each term in turn, by document
	ends     []uint32  // for each term, where its postings end

	// The rest is not in the cache: derive computes it.

	letters     []letterSet // for each term
	titleWeight []float32   // for each document, what a term in its title counts for
	bodyWeight  []float32   // likewise for its body
	priors      []prior     // for each document
	// follows says of each document that it was written in the same sitting as
	// the one before it. It has spare elements, so that a search may look past
	// the last document.
	follows []bool
}

// A prior is what weighs a document's score whatever the query. Docs has the
// same values, but a search reads these faster, as they are packed.
type prior struct {
	confidence float64
	expires    int64
}

// postingsAt returns the postings of the term with that number.
func (ix *Index) postingsAt(term int) []posting {
	if term == 0 {
		return ix.postings[:ix.ends[0]]
	}
	return ix.postings[ix.ends[term-1]:ix.ends[term]]
}

// lookup returns the postings of term, or nil if no document holds it.
func (ix *Index) lookup(term string) []posting {
	if i, ok := slices.BinarySearch(ix.terms, term); ok {
		return ix.postingsAt(i)
	}
	return nil
}

func (ix *Index) has(term string) bool {
	return ix.lookup(term) != nil
}

// Tags and types are terms too. Their prefixes keep any word from equalling one.
const (
	tagPrefix  = "\x00#"
	typePrefix = "\x00:"
)

func tagTerm(tag string) string {
	name := strings.TrimPrefix(strings.TrimSpace(tag), "#")
	return tagPrefix + terms.Fold(name)
}

func typeTerm(name string) string {
	return typePrefix + terms.Fold(strings.TrimSpace(name))
}

// derive computes what every search needs from the documents and terms.
func (ix *Index) derive() {
	ix.letters = make([]letterSet, len(ix.terms))
	for i, term := range ix.terms {
		ix.letters[i] = lettersOf(term)
	}

	ix.priors = make([]prior, len(ix.Docs))
	ix.follows = make([]bool, len(ix.Docs)+neighbourReach)
	for i := range ix.Docs {
		d := &ix.Docs[i]
		ix.priors[i] = prior{confidence: float64(max(d.Confidence, minConfidence)), expires: d.Expires}
		ix.follows[i] = i > 0 && inOneSitting(&ix.Docs[i-1], d)
	}

	ix.deriveFieldWeights()
}
