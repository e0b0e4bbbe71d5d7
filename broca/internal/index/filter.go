package index

import (
	"time"

	"github.com/boucle-go/boucle"
)

// A filter holds a query's conditions on tags, type and time.
type filter struct {
	// labels is how many tags and types the query asks for, and labelsByDoc how
	// many of those each document has.
	labels      int
	labelsByDoc map[int]int
	since       time.Time
	before      time.Time
}

func (ix *Index) newFilter(q boucle.Query) filter {
	var labels []string
	for _, tag := range q.Tags {
		labels = append(labels, tagTerm(tag))
	}
	if q.Type != "" {
		labels = append(labels, typeTerm(q.Type))
	}
	labelsByDoc := map[int]int{}
	for _, label := range labels {
		for _, p := range ix.lookup(label) {
			labelsByDoc[p.doc()]++
		}
	}
	return filter{
		labels:      len(labels),
		labelsByDoc: labelsByDoc,
		since:       q.Since,
		before:      q.Before,
	}
}

// Allows reports whether the query's filters let doc through.
func (s *Search) Allows(doc int) bool {
	f := &s.filter
	if f.labels > 0 && f.labelsByDoc[doc] != f.labels {
		return false
	}
	created := time.Unix(s.ix.facts[doc].created, 0)
	if !f.since.IsZero() && created.Before(f.since) {
		return false
	}
	return f.before.IsZero() || created.Before(f.before)
}
