package index

import (
	"cmp"
	"slices"
	"strings"
)

// The changes that may wait in the recent table. Each change rebuilds that table,
// and settling it rebuilds the large one.
const (
	minUnsettled     = 50
	docsPerUnsettled = 200
)

// With returns a new Index, of the documents of ix but for those that are gone, and
// those that are added. It sorts added in place.
func (ix *Index) With(gone []*Doc, added []Analyzed) *Index {
	slices.SortFunc(added, func(a, b Analyzed) int { return compareDocs(a.Doc, b.Doc) })
	size := len(ix.Docs) + len(added)
	m := merger{
		old:      ix,
		next:     &Index{Docs: make([]*Doc, 0, size), facts: make([]facts, 0, size)},
		numbers:  make(renumbering, len(ix.Docs)),
		postings: map[string][]posting{},
	}
	m.mergeDocs(gone, added)
	m.mergeTables()

	next := m.next
	next.unsettled = ix.unsettled + len(gone) + len(added)
	if next.unsettled > minUnsettled+len(next.Docs)/docsPerUnsettled {
		next.settle()
	}
	next.derive()
	return next
}

// compareDocs orders documents by folder, then by when they were written, and then by name.
func compareDocs(a, b *Doc) int {
	return cmp.Or(cmp.Compare(a.Folder, b.Folder), cmp.Compare(a.Created, b.Created), strings.Compare(a.Name, b.Name))
}

// settle moves the recent postings to the settled ones. It is only for an Index that is being made.
func (ix *Index) settle() {
	ix.settled = *ix.settled.merge(ix.numbers, &ix.recent)
	ix.settled.findPlaces()
	ix.recent = table{}
	ix.numbers = nil
	ix.gone = nil
	ix.unsettled = 0
}

// A merger builds the next Index from an old one, which it only reads.
type merger struct {
	old  *Index
	next *Index
	// numbers leads from the documents of old to those of next.
	numbers renumbering
	// copied counts the documents of old that have been dealt with.
	copied int
	// postings has those of the added documents, by term.
	postings map[string][]posting
}

// mergeDocs interleaves the old documents that stay with added, which is sorted.
func (m *merger) mergeDocs(gone []*Doc, added []Analyzed) {
	for _, doc := range gone {
		if i, found := slices.BinarySearchFunc(m.old.Docs, doc, compareDocs); found {
			m.numbers[i] = dropped
		}
	}
	for _, doc := range added {
		place, _ := slices.BinarySearchFunc(m.old.Docs, doc.Doc, compareDocs)
		m.copyUpTo(place)
		for term, counts := range doc.counts {
			m.postings[term] = append(m.postings[term], counts.withDoc(len(m.next.Docs)))
		}
		m.next.Docs = append(m.next.Docs, doc.Doc)
		m.next.facts = append(m.next.facts, factsOf(doc.Doc))
	}
	m.copyUpTo(len(m.old.Docs))
}

// copyUpTo copies the old documents before end that stay, a stretch at a time.
func (m *merger) copyUpTo(end int) {
	for m.copied < end {
		start := m.copied
		stop := start
		for ; stop < end && m.numbers[stop] != dropped; stop++ {
			m.numbers[stop] = int32(len(m.next.Docs) + stop - start)
		}
		m.next.Docs = append(m.next.Docs, m.old.Docs[start:stop]...)
		m.next.facts = append(m.next.facts, m.old.facts[start:stop]...)
		m.copied = min(stop+1, end)
	}
}

// mergeTables rebuilds the recent table, and leaves the settled one to be renumbered as it is read.
func (m *merger) mergeTables() {
	m.next.recent = *m.old.recent.merge(m.numbers, newTable(m.postings))
	m.next.settled = m.old.settled
	m.next.numbers = m.numbers
	if m.old.numbers != nil {
		m.next.numbers = slices.Clone(m.old.numbers)
		for i, number := range m.old.numbers {
			if number != dropped {
				m.next.numbers[i] = m.numbers[number]
			}
		}
	}
	for i, number := range m.next.numbers {
		if number == dropped {
			m.next.gone = append(m.next.gone, i)
		}
	}
}
