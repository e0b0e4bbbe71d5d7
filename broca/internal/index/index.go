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
	// Folder numbers the folder that the file is in. The store's own is 0.
	Folder int
	// Name is the file, relative to that folder's entries.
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
	// Key is that of the first passage. Passages is nil if there is no other.
	Key      Key
	Passages *Passages
}

// An Index lists, for each term, the documents that hold it. The zero value is empty.
//
// A document's number is its position in Docs. Nothing changes an Index once With or
// Decode has returned it. All that it holds comes from the entries' files, so it can
// always be made again.
//
// The postings are in two tables, so that a small change need not rebuild them all.
// The settled one may be shared with earlier indexes, whose numbers it still has.
type Index struct {
	// Docs are by folder, and then in the order in which they were written.
	Docs []*Doc

	settled table
	// numbers leads from the numbers in settled to those in Docs. It is nil if they are the same.
	numbers renumbering
	// gone lists the numbers in settled that lead nowhere.
	gone   []int
	recent table
	// unsettled counts the changes since settled was made.
	unsettled int

	facts []facts // for each document

	// derive computes the rest.

	maxConfidence float32
	titleWeight   []float32 // for each document, what a term in its title counts for
	bodyWeight    []float32 // likewise for its body
	// follows says of each document that it was written in the same sitting as
	// the one before it. It has spare elements, so that a search may look past
	// the last document.
	follows []bool
	// sittings has the first document of each sitting, and then len(Docs).
	sittings []int32
}

// facts are the values of a Doc that are read for every document. They are packed, for speed.
type facts struct {
	created, expires int64
	confidence       float32
	body             uint32
	title            uint16
	folder           uint16
	undated          bool
}

func factsOf(d *Doc) facts {
	return facts{
		created:    d.Created,
		expires:    d.Expires,
		confidence: max(d.Confidence, minConfidence),
		body:       max(d.Body, minBodyLength),
		title:      uint16(min(max(d.Title, 1), maxTitleLength)),
		folder:     uint16(d.Folder),
		undated:    d.Undated,
	}
}

// From returns the documents of that folder and all later ones.
func (ix *Index) From(folder int) []*Doc {
	first, _ := slices.BinarySearchFunc(ix.Docs, folder, func(d *Doc, folder int) int { return d.Folder - folder })
	return ix.Docs[first:]
}

// In returns the documents of one folder.
func (ix *Index) In(folder int) []*Doc {
	docs := ix.From(folder)
	return docs[:len(docs)-len(ix.From(folder+1))]
}

// lookup returns the postings of term.
func (ix *Index) lookup(term string) []posting {
	settled := ix.settled.lookup(term)
	recent := ix.recent.lookup(term)
	if len(settled) == 0 {
		return recent
	}
	if ix.numbers == nil {
		return settled
	}
	return appendMerged(make([]posting, 0, len(settled)+len(recent)), settled, ix.numbers, recent)
}

// holders counts the documents that hold term, which is quicker than a lookup.
func (ix *Index) holders(term string) int {
	settled := ix.settled.lookup(term)
	count := len(settled) + len(ix.recent.lookup(term))
	for _, doc := range ix.gone {
		settled = skipTo(settled, doc)
		if len(settled) == 0 {
			break
		}
		if settled[0].doc() == doc {
			count--
		}
	}
	return count
}

func (ix *Index) has(term string) bool { return ix.holders(term) > 0 }

// startingWith returns the terms that have that prefix, in order.
func (ix *Index) startingWith(prefix string) []string {
	found := slices.Concat(ix.settled.startingWith(prefix), ix.recent.startingWith(prefix))
	slices.Sort(found)
	return slices.DeleteFunc(slices.Compact(found), func(term string) bool { return !ix.has(term) })
}

// Tags, types, whole titles and the spellings of stems are terms too. Their prefixes keep
// any word from equalling one.
const (
	tagPrefix      = "\x00#"
	typePrefix     = "\x00:"
	titlePrefix    = "\x00="
	spellingPrefix = "\x00~"
)

func tagTerm(tag string) string { return tagPrefix + terms.FoldTag(tag) }

func typeTerm(name string) string {
	return typePrefix + terms.Fold(strings.TrimSpace(name))
}

// derive computes what every search needs from the documents.
func (ix *Index) derive() {
	ix.deriveSittings()
	ix.deriveFieldWeights()
}
