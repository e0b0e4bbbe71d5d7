// Package index is the inverted index behind recall. An Index never changes,
// so any number of goroutines may search it.
package index

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/boucle-go/boucle/broca/internal/note"
	"github.com/boucle-go/boucle/broca/internal/terms"
)

// MaxDocs is as many documents as a posting can number.
const MaxDocs = 1 << 22

// A Doc is what ranking needs to know of an entry.
type Doc struct {
	// Name is the file, relative to the folder of entries.
	Name string
	// ID is empty if it is the file's stem.
	ID string
	// Stamp is the file's, as of when it was read.
	Stamp uint64
	// Created and Expires are Unix times. Expires is 0 for never.
	Created, Expires int64
	Confidence       float32
	// Title and Body count words.
	Title, Body uint32
	// Asks says that the text holds a question, and Undated that Created is a guess.
	Asks, Undated bool
}

// A posting packs a document's number with a term's counts in its title and body.
type posting uint32

const maxTitleCount, maxBodyCount = 1<<3 - 1, 1<<7 - 1

func (p posting) doc() int           { return int(p >> 10) }
func (p posting) title() float32     { return float32(p >> 7 & maxTitleCount) }
func (p posting) body() float32      { return float32(p & maxBodyCount) }
func (p posting) in(doc int) posting { return p&(1<<10-1) | posting(doc)<<10 }

// An Index lists, for each term, the documents that hold it. The zero value is empty.
type Index struct {
	// Docs are in the order in which they were written.
	Docs []Doc

	terms    []string // sorted
	ends     []uint32 // of each term's postings
	postings []posting

	// Derived by finish.
	letters     []uint32 // the set of letters in each term
	titleWeight []float32
	bodyWeight  []float32
	priors      []prior // what Docs has too, packed for speed
	follows     []bool  // written just after the document before it
}

type prior struct {
	confidence float64
	expires    int64
}

func (ix *Index) at(term int) []posting {
	if term == 0 {
		return ix.postings[:ix.ends[0]]
	}
	return ix.postings[ix.ends[term-1]:ix.ends[term]]
}

func (ix *Index) lookup(term string) []posting {
	if i, ok := slices.BinarySearch(ix.terms, term); ok {
		return ix.at(i)
	}
	return nil
}

// Tags and types are terms too, spelt so that no word can equal one.
func tagTerm(tag string) string {
	return "\x00#" + terms.Fold(strings.TrimPrefix(strings.TrimSpace(tag), "#"))
}
func typeTerm(t string) string { return "\x00:" + terms.Fold(strings.TrimSpace(t)) }

// An Analyzed is a document on its way into an Index.
type Analyzed struct {
	Doc
	counts map[string]posting
}

// Analyze counts the terms of n, which was read from the file called name.
func Analyze(a *terms.Analyzer, n note.Note, name string, stamp uint64) Analyzed {
	d := Analyzed{counts: map[string]posting{typeTerm(n.Type): 0}, Doc: Doc{
		Name: name, Stamp: stamp, Created: n.Created.Unix(), Confidence: float32(n.Confidence),
		Asks: strings.ContainsAny(n.Content, "?？"), Undated: n.Undated,
	}}
	if n.ID != note.Stem(name) {
		d.ID = strings.Clone(n.ID)
	}
	if end := note.Expiry(n.Entry); n.Stale {
		d.Expires = -1
	} else if !end.IsZero() {
		d.Expires = end.Unix()
	}
	count := func(text string, length *uint32, unit, most posting) {
		a.Each(text, func(t terms.Term) {
			if d.counts[t.Stem]/unit&most < most {
				d.counts[t.Stem] += unit
			}
			if t.Kind == terms.Word {
				*length++
			}
		})
	}
	count(n.Title, &d.Title, 1<<7, maxTitleCount)
	count(n.Content, &d.Body, 1, maxBodyCount)
	for _, tag := range n.Tags {
		count(tag, &d.Body, 1, maxBodyCount)
		d.counts[tagTerm(tag)] = 1 << 7
	}
	return d
}

func byTime(a, b Doc) int {
	return cmp.Or(cmp.Compare(a.Created, b.Created), strings.Compare(a.Name, b.Name))
}

// With returns an Index of the documents of ix that are not gone, and added.
func (ix *Index) With(gone func(doc int) bool, added []Analyzed) *Index {
	slices.SortFunc(added, func(a, b Analyzed) int { return byTime(a.Doc, b.Doc) })
	next := &Index{Docs: make([]Doc, 0, len(ix.Docs)+len(added))}
	fresh, size := map[string][]posting{}, len(ix.postings)
	addWhile := func(ok func(Doc) bool) {
		for ; len(added) > 0 && ok(added[0].Doc); added = added[1:] {
			for term, p := range added[0].counts {
				fresh[term] = append(fresh[term], p.in(len(next.Docs)))
			}
			next.Docs, size = append(next.Docs, added[0].Doc), size+len(added[0].counts)
		}
	}
	moved := make([]int32, len(ix.Docs))
	for i, d := range ix.Docs {
		if moved[i] = -1; !gone(i) {
			addWhile(func(a Doc) bool { return byTime(a, d) < 0 })
			moved[i], next.Docs = int32(len(next.Docs)), append(next.Docs, d)
		}
	}
	addWhile(func(Doc) bool { return true })

	next.postings = make([]posting, 0, size)
	emit := func(term string, old []posting) {
		from := len(next.postings)
		for _, p := range old {
			if doc := moved[p.doc()]; doc >= 0 {
				next.postings = append(next.postings, p.in(int(doc)))
			}
		}
		added, kept := fresh[term], len(next.postings)
		if next.postings = append(next.postings, added...); len(added) > 0 && kept > from && added[0] < next.postings[kept-1] {
			slices.Sort(next.postings[from:]) // a search relies on the order of documents
		}
		if len(next.postings) > from {
			next.terms, next.ends = append(next.terms, term), append(next.ends, uint32(len(next.postings)))
		}
	}
	i := 0
	for _, term := range slices.Sorted(maps.Keys(fresh)) {
		for ; i < len(ix.terms) && ix.terms[i] <= term; i++ {
			emit(ix.terms[i], ix.at(i))
		}
		if i == 0 || ix.terms[i-1] != term {
			emit(strings.Clone(term), nil)
		}
	}
	for ; i < len(ix.terms); i++ {
		emit(ix.terms[i], ix.at(i))
	}
	next.finish()
	return next
}

// finish derives what every search needs.
func (ix *Index) finish() {
	ix.letters = make([]uint32, len(ix.terms))
	for i, term := range ix.terms {
		ix.letters[i] = letters(term)
	}
	n := len(ix.Docs)
	var titles, bodies float64
	for _, d := range ix.Docs {
		titles, bodies = titles+float64(max(d.Title, 1)), bodies+float64(max(d.Body, shortBody))
	}
	ix.titleWeight, ix.bodyWeight, ix.follows = make([]float32, n), make([]float32, n), make([]bool, n+2)
	ix.priors = make([]prior, n)
	for i, d := range ix.Docs {
		ix.priors[i] = prior{float64(max(d.Confidence, 0.01)), d.Expires}
		ix.titleWeight[i] = float32(titleBoost / (1 - b + b*float64(max(d.Title, 1))*float64(n)/titles))
		ix.bodyWeight[i] = float32(1 / (1 - b + b*float64(max(d.Body, shortBody))*float64(n)/bodies))
		if i > 0 && !d.Undated && !ix.Docs[i-1].Undated {
			gap := d.Created - ix.Docs[i-1].Created
			ix.follows[i] = gap > 0 && gap <= sitting
		}
	}
}
