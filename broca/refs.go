package broca

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/broca/internal/index"
	"github.com/boucle-go/boucle/broca/internal/note"
)

// This file matches references to entries, as the package comment describes.

// An entryName is what a reference can be matched against.
type entryName struct {
	id   string
	file string // as results name it
	name string // without knowledge/ or archive/

	// shelf and path say where to read it.
	shelf int
	path  string
}

// namesIn returns the names of f's documents in ix, in their order.
func (f folder) namesIn(ix *index.Index) []entryName {
	docs := ix.In(f.number)
	names := make([]entryName, len(docs))
	for i, doc := range docs {
		names[i] = f.nameOf(doc)
	}
	return names
}

func (f folder) nameOf(doc *index.Doc) entryName {
	file := f.fileIn(knowledgeDir, doc.Name)
	return entryName{
		id:    f.label + cmp.Or(doc.ID, note.Stem(doc.Name)),
		file:  f.shown(file),
		name:  doc.Name,
		shelf: f.number,
		path:  file,
	}
}

// nameOfNote gives the right path only for a note of a Store's own folder.
func nameOfNote(n note.Note) entryName {
	return entryName{id: n.ID, file: n.File, name: n.Name, path: n.File}
}

func namesOfNotes(notes []note.Note) []entryName {
	names := make([]entryName, len(notes))
	for i, n := range notes {
		names[i] = nameOfNote(n)
	}
	return names
}

// A fit says how well a reference matches an entryName. A greater one is better.
type fit int

const (
	noFit fit = iota
	fitsPart
	fitsFileInAnyCase
	fitsBase
	fitsFile
	fitsID
)

// A reference is what a caller typed to name an entry.
type reference struct {
	text  string
	lower string // text in lower case, worked out once for all the names
}

func newReference(text string) reference {
	return reference{text: text, lower: strings.ToLower(text)}
}

// fitTo says how well r matches name. An empty reference fits nothing.
func (r reference) fitTo(name entryName) fit {
	if r.text == "" {
		return noFit
	}
	base := path.Base(name.name)
	switch r.text {
	case name.id:
		return fitsID
	case name.file, name.name, note.Stem(name.name):
		return fitsFile
	case base, note.Stem(base):
		return fitsBase
	}
	stem := strings.ToLower(note.Stem(name.name))
	partOfStem := strings.TrimSuffix(r.lower, ".md")
	if partOfStem == stem || strings.HasSuffix(stem, "/"+partOfStem) {
		return fitsFileInAnyCase
	}
	if partOfStem != "" && strings.Contains(stem, partOfStem) {
		return fitsPart
	}
	if strings.Contains(strings.ToLower(name.id), r.lower) {
		return fitsPart
	}
	return noFit
}

// bestFits returns the positions of the names that r fits best, and how well.
func (r reference) bestFits(names []entryName) ([]int, fit) {
	var positions []int
	best := noFit
	for i, name := range names {
		current := r.fitTo(name)
		if current > best {
			best = current
			positions = []int{i}
		} else if current == best && current != noFit {
			positions = append(positions, i)
		}
	}
	return positions, best
}

// pick returns the one name that r fits best.
func (r reference) pick(names []entryName) (entryName, error) {
	positions, _ := r.bestFits(names)
	var fitting []entryName
	for _, i := range positions {
		fitting = append(fitting, names[i])
	}
	return onlyOne(r, fitting)
}

// onlyOne returns the name that r has found, unless it has found none or several.
func onlyOne(r reference, found []entryName) (entryName, error) {
	if len(found) == 0 {
		return entryName{}, notFound(r.text)
	}
	if len(found) > 1 {
		ambiguous := &AmbiguousError{Ref: r.text}
		for _, name := range found {
			ambiguous.Files = append(ambiguous.Files, name.file)
		}
		return entryName{}, ambiguous
	}
	return found[0], nil
}

// findSuccessor returns the position in names of the entry that superseded e,
// and reports whether there is exactly one.
func findSuccessor(names []entryName, e boucle.Entry) (int, bool) {
	positions, _ := newReference(e.SupersededBy).bestFits(names)
	// The older programs stored whatever was typed, which may fit e itself.
	positions = slices.DeleteFunc(positions, func(i int) bool { return names[i].file == e.File })
	if len(positions) != 1 {
		return 0, false
	}
	return positions[0], true
}
