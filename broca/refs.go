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
	file string // relative to the store's folder
}

func namesInIndex(ix *index.Index) []entryName {
	names := make([]entryName, len(ix.Docs))
	for i, doc := range ix.Docs {
		names[i] = entryName{id: cmp.Or(doc.ID, note.Stem(doc.Name)), file: knowledgeDir + "/" + doc.Name}
	}
	return names
}

func namesOfNotes(notes []note.Note) []entryName {
	names := make([]entryName, len(notes))
	for i, n := range notes {
		names[i] = entryName{id: n.ID, file: n.File}
	}
	return names
}

// A fit says how well a reference matches an entryName. A greater one is better.
type fit int

const (
	noFit fit = iota
	fitsPart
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
	file := withoutTopDir(name.file)
	switch r.text {
	case name.id:
		return fitsID
	case name.file, file, note.Stem(file), path.Base(file):
		return fitsFile
	}
	partOfStem := strings.TrimSuffix(r.lower, ".md")
	if partOfStem != "" && strings.Contains(strings.ToLower(note.Stem(file)), partOfStem) {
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

// pickFile returns the file of the one name that r fits best.
func (r reference) pickFile(names []entryName) (string, error) {
	positions, _ := r.bestFits(names)
	if len(positions) == 0 {
		return "", notFound(r.text)
	}
	if len(positions) > 1 {
		ambiguous := &AmbiguousError{Ref: r.text}
		for _, i := range positions {
			ambiguous.Files = append(ambiguous.Files, names[i].file)
		}
		return "", ambiguous
	}
	return names[positions[0]].file, nil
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
