package hooks

import (
	"strings"
	"unicode"

	"github.com/boucle-go/boucle/internal/textfile"
)

// The sizes, in bytes of text, that decide whether a file has been cut.
const (
	// A file under minCuttable is cut only by being emptied.
	minCuttable = 256
	// A state file with minSummary left counts as tidied, however long it was.
	minSummary = 200
)

// body returns a file's text without the frontmatter that an emptied entry keeps.
func body(content string) string {
	content = strings.ReplaceAll(textfile.Decode([]byte(content)), "\r\n", "\n")
	if rest, ok := strings.CutPrefix(content, "---\n"); ok {
		if _, after, closed := strings.Cut(rest+"\n", "\n---\n"); closed {
			return strings.TrimSpace(after)
		}
	}
	return strings.TrimSpace(content)
}

// isCut reports whether a file with that role has too little left, if its text
// had before bytes and has after.
func isCut(r role, before, after int) bool {
	switch {
	case before < minCuttable:
		return before > 0 && after == 0
	case r == theState:
		return after < minSummary && after*20 < before
	}
	return after*10 < before
}

// A pairCount says how often each pair of neighbouring words occurs. Comparing
// these finds text again that was moved, also if it was rewrapped or split up.
// Single words would be found in any long text on the same subject.
type pairCount map[[2]string]int

func countPairs(text string) pairCount {
	isGap := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	pairs := pairCount{}
	previous := ""
	for word := range strings.FieldsFuncSeq(strings.ToLower(text), isGap) {
		pairs[[2]string{previous, word}]++
		previous = word
	}
	return pairs
}

// addGain adds the pairs that after has and before had not.
func (c pairCount) addGain(before, after string) {
	old := countPairs(before)
	for pair, n := range countPairs(after) {
		c[pair] += max(0, n-old[pair])
	}
}

// holdsHalfOf reports whether c has at least half of the pairs in text.
func (c pairCount) holdsHalfOf(text string) bool {
	held, total := 0, 0
	for pair, n := range countPairs(text) {
		held += min(n, c[pair])
		total += n
	}
	return held*2 >= total
}
