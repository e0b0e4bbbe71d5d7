package index

import (
	"path"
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
	*Doc
	// counts has a posting for each term, as yet without the document's number.
	counts map[string]posting
}

// Analyze counts the terms of n, whose file has that stamp.
func Analyze(a *terms.Analyzer, n note.Note, stamp uint64) Analyzed {
	d := Analyzed{
		Doc: &Doc{
			Folder:     n.Folder,
			Name:       strings.Clone(n.Name),
			Stamp:      stamp,
			Created:    n.Created.Unix(),
			Expires:    expiryOf(n),
			Confidence: float32(n.Confidence),
			Asks:       strings.ContainsAny(n.Content, "?？"),
			Undated:    n.Undated,
		},
		// This term is only there to filter by, so it has no counts.
		counts: map[string]posting{typeTerm(n.Type): 0},
	}
	if n.ID != note.Stem(n.Name) {
		d.ID = strings.Clone(n.ID) // or it would keep the whole file's text alive
	}

	a.Each(n.Title, d.countInTitle)
	d.countWholeName(a, n.Title)
	for _, alias := range n.Aliases() {
		d.countOtherName(a, alias)
	}
	if name := path.Base(note.Stem(n.Name)); !note.IsGenerated(name) {
		d.countOtherName(a, name)
	}
	a.Each(strings.ReplaceAll(path.Dir(n.Name), "/", " "), d.countInBody)
	for _, property := range n.PropertyTexts() {
		a.Each(property, d.countInBody)
	}
	if n.Type != note.DefaultType {
		a.Each(n.Type, d.countInBody)
	}
	for _, tag := range n.Tags {
		// The words of a tag count as body, and the whole tag as a word of the title.
		a.Each(tag, d.countInBody)
		for _, name := range terms.TagAndParents(tag) {
			d.counts[tagTerm(name)] = onceInTitle
		}
	}
	d.countPassages(a, n)
	return d
}

func (d Analyzed) countInTitle(t terms.Term) {
	d.counts[t.Stem] = d.counts[t.Stem].plusOneInTitle()
	d.noteSpelling(t)
	if t.Kind == terms.Word {
		d.Title++
	}
}

func (d Analyzed) countInBody(t terms.Term) {
	d.counts[t.Stem] = d.counts[t.Stem].plusOneInBody()
	d.noteSpelling(t)
	if t.Kind == terms.Word {
		d.Body++
	}
}

// countOtherName adds the words that the title lacks to it. They do not make it
// longer, since a note is no less about its title for having an alias.
func (d Analyzed) countOtherName(a *terms.Analyzer, name string) {
	a.Each(name, func(t terms.Term) {
		if d.counts[t.Stem].titleCount() == 0 {
			d.counts[t.Stem] = d.counts[t.Stem].plusOneInTitle()
			d.noteSpelling(t)
		}
	})
	d.countWholeName(a, name)
}

func (d Analyzed) countWholeName(a *terms.Analyzer, name string) {
	if words := wordsOfName(a, name); len(words) > 0 {
		d.counts[titleTerm(words)] = 0
	}
}

// noteSpelling records a word that differs from its stem, so that a typo can be corrected to it.
func (d Analyzed) noteSpelling(t terms.Term) {
	if t.Kind == terms.Word && t.Folded != t.Stem && allowsInexactMatch(t.Folded) {
		d.counts[spellingPrefix+t.Folded] = 0
	}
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
