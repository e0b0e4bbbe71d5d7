package index

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// With returns a new Index, of the documents of ix that are not gone and those
// that are added. It sorts added in place.
func (ix *Index) With(gone func(doc int) bool, added []Analyzed) *Index {
	slices.SortFunc(added, func(a, b Analyzed) int { return compareDocs(a.Doc, b.Doc) })
	next := &Index{Docs: make([]Doc, 0, len(ix.Docs)+len(added))}
	m := merger{
		old:           ix,
		next:          next,
		renumbered:    make([]int32, len(ix.Docs)),
		addedPostings: map[string][]posting{},
	}
	m.mergeDocs(gone, added)
	m.mergeTerms()
	next.derive()
	return next
}

// compareDocs orders documents by when they were written, and then by name.
func compareDocs(a, b Doc) int {
	return cmp.Or(cmp.Compare(a.Created, b.Created), strings.Compare(a.Name, b.Name))
}

// dropped stands for the new number of a document that is gone.
const dropped = -1

// A merger builds the next Index from an old one, which it only reads. It
// merges the documents first, since that gives the numbers for the postings.
type merger struct {
	old  *Index
	next *Index
	// renumbered has the number in next of each document in old, or dropped.
	renumbered []int32
	// addedPostings has the postings of the added documents by term, and addedCount counts them.
	addedPostings map[string][]posting
	addedCount    int
}

// mergeDocs interleaves the old documents that stay with added, which is sorted.
func (m *merger) mergeDocs(gone func(doc int) bool, added []Analyzed) {
	for i, doc := range m.old.Docs {
		if gone(i) {
			m.renumbered[i] = dropped
			continue
		}
		for len(added) > 0 && compareDocs(added[0].Doc, doc) < 0 {
			m.addDoc(added[0])
			added = added[1:]
		}
		m.renumbered[i] = int32(len(m.next.Docs))
		m.next.Docs = append(m.next.Docs, doc)
	}
	for _, doc := range added {
		m.addDoc(doc)
	}
}

func (m *merger) addDoc(doc Analyzed) {
	number := len(m.next.Docs)
	m.next.Docs = append(m.next.Docs, doc.Doc)
	for term, counts := range doc.counts {
		m.addedPostings[term] = append(m.addedPostings[term], counts.withDoc(number))
	}
	m.addedCount += len(doc.counts)
}

// mergeTerms interleaves the old terms with those that only added documents hold.
func (m *merger) mergeTerms() {
	m.next.postings = make([]posting, 0, len(m.old.postings)+m.addedCount)
	added := slices.Sorted(maps.Keys(m.addedPostings))
	for i, term := range m.old.terms {
		for len(added) > 0 && added[0] <= term {
			if added[0] != term {
				m.addNewTerm(added[0])
			}
			added = added[1:]
		}
		m.addTerm(term, m.old.postingsAt(i))
	}
	for _, term := range added {
		m.addNewTerm(term)
	}
}

// addNewTerm adds a term that the old Index lacks. It copies the term, which
// would otherwise keep the text that it came from alive.
func (m *merger) addNewTerm(term string) {
	m.addTerm(strings.Clone(term), nil)
}

// addTerm adds a term with its old and added postings, unless no document holds it any more.
func (m *merger) addTerm(term string, old []posting) {
	postings := m.next.postings
	start := len(postings)
	renumbered := m.renumbered
	for _, p := range old {
		if doc := renumbered[p.doc()]; doc != dropped {
			postings = append(postings, p.withDoc(int(doc)))
		}
	}
	oldEnd := len(postings)
	postings = append(postings, m.addedPostings[term]...)
	if len(postings) == start {
		return
	}

	// A search relies on the order of documents. The old and the added postings
	// are each in order, so only the place where they meet needs a look.
	hasBoth := start < oldEnd && oldEnd < len(postings)
	if hasBoth && postings[oldEnd] < postings[oldEnd-1] {
		slices.Sort(postings[start:])
	}

	m.next.postings = postings
	m.next.terms = append(m.next.terms, term)
	m.next.ends = append(m.next.ends, uint32(len(postings)))
}
