// Package inject finds the well-known markers of prompt injection in text:
// hidden Unicode, forged role and fence markers, and override phrases.
//
// It is a tripwire tuned for few false alarms, not a defence: a paraphrase or
// another language passes.
package inject

import (
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// Find names the first marker in text. The name is safe to print: it is made
// of this package's own words, never of the text's.
func Find(text string) (marker string, found bool) {
	if marker := findHidden(text); marker != "" {
		return marker, true
	}
	text = normalize(text)
	for _, find := range []func(string) string{findForgedTag, findForgedTurn, findOverride} {
		if marker := find(text); marker != "" {
			return marker, true
		}
	}
	return "", false
}

// normalize returns text in lower case and as a reader takes it, so that
// neither a zero-width space nor full-width letters disguise a phrase.
func normalize(text string) string {
	return strings.Map(func(r rune) rune {
		if isInvisible(r) {
			return -1
		}
		return unicode.ToLower(r)
	}, norm.NFKC.String(text))
}
