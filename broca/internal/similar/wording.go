package similar

import (
	"slices"
	"strings"
	"unicode"

	"github.com/boucle-go/boucle/broca/internal/terms"
)

// articles may stand for one another, as lightWords may.
var articles = []string{"a", "an", "the"}

// checkboxes makes symbols of the boxes in a list of tasks, so that they are compared.
var checkboxes = strings.NewReplacer("[ ]", "☐", "[x]", "☑", "[X]", "☑")

// A slot is the place between two words. The start and the end of a line are "".
type slot struct{ before, after string }

// A wording has the words and symbols that a text puts in each slot.
type wording map[slot][]string

// wordingOf leaves out the light words, and keeps small ones such as "to" and "from".
func wordingOf(a *terms.Analyzer, text string, light vocabulary) wording {
	w := wording{}
	for line := range strings.Lines(checkboxes.Replace(text)) {
		words := []string{""}
		for field := range strings.FieldsSeq(line) {
			for _, r := range field {
				if unicode.IsSymbol(r) && r != '`' {
					words = append(words, string(r))
				}
			}
			a.Each(field, func(t terms.Term) {
				_, isLight := light[t.Stem]
				if t.Kind != terms.Extra && !isLight && !slices.Contains(articles, t.Folded) {
					words = append(words, t.Stem)
				}
			})
		}
		words = append(words, "")
		for i := 1; i < len(words)-1; i++ {
			place := slot{before: words[i-1], after: words[i+1]}
			if !slices.Contains(w[place], words[i]) {
				w[place] = append(w[place], words[i])
			}
		}
	}
	return w
}

// contradicts reports whether each of two texts fills some slot as the other does not. That
// tells "Ada owes Bo" from "Bo owes Ada", and "to the bank" from "from the bank". A word that
// is added does not count, since it only moves the others along.
func (w wording) contradicts(other wording, isAdded func(word string) bool) bool {
	hasOwn := func(words, others []string) bool {
		isOwn := func(word string) bool { return !slices.Contains(others, word) && !isAdded(word) }
		return slices.ContainsFunc(words, isOwn)
	}
	for place, words := range w {
		if hasOwn(words, other[place]) && hasOwn(other[place], words) {
			return true
		}
	}
	return false
}
