package index

import (
	"strings"

	"github.com/boucle-go/boucle/broca/internal/note"
	"github.com/boucle-go/boucle/broca/internal/terms"
)

// Special values of Doc.Expires.
const (
	neverExpires   = 0
	alreadyExpired = -1
)

// An Analyzed is a document on its way into an Index.
type Analyzed struct {
	Doc
	// counts has a posting for each term, as yet without the document's number.
	counts map[string]posting
}

// Analyze counts the terms of n, which was read from the file called name.
func Analyze(a *terms.Analyzer, n note.Note, name string, stamp uint64) Analyzed {
	d := Analyzed{
		Doc: Doc{
			Name:       name,
			Stamp:      stamp,
			Created:    n.Created.Unix(),
			Expires:    expiryOf(n),
			Confidence: float32(n.Confidence),
			Asks:       strings.ContainsAny(n.Content, "?？"),
			Undated:    n.Undated,
		},
		// The type is only there to filter by, so it has no counts.
		counts: map[string]posting{typeTerm(n.Type): 0},
	}
	if n.ID != note.Stem(name) {
		d.ID = strings.Clone(n.ID) // or it would keep the whole file's text alive
	}

	countInTitle := func(t terms.Term) {
		d.counts[t.Stem] = d.counts[t.Stem].plusOneInTitle()
		if t.Kind == terms.Word {
			d.Title++
		}
	}
	countInBody := func(t terms.Term) {
		d.counts[t.Stem] = d.counts[t.Stem].plusOneInBody()
		if t.Kind == terms.Word {
			d.Body++
		}
	}
	a.Each(n.Title, countInTitle)
	a.Each(n.Content, countInBody)
	for _, tag := range n.Tags {
		// The words of a tag count as body, and the whole tag as a word of the title.
		a.Each(tag, countInBody)
		d.counts[tagTerm(tag)] = onceInTitle
	}
	return d
}

// expiryOf returns the Doc.Expires of n.
func expiryOf(n note.Note) int64 {
	if n.Stale {
		return alreadyExpired
	}
	end := note.Expiry(n.Entry)
	if end.IsZero() {
		return neverExpires
	}
	return end.Unix()
}
