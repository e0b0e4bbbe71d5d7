package note

import (
	"strings"
	"unicode"
)

// whitespace is what is trimmed from lines.
const whitespace = " \t\r\n"

// Trim drops the blank lines around s, but not the first line's indentation.
func Trim(s string) string {
	textStart := len(s) - len(strings.TrimLeft(s, whitespace))
	lineStart := strings.LastIndexByte(s[:textStart], '\n') + 1
	return trimEnd(s[lineStart:])
}

// Line returns s as one line that YAML can hold without escapes.
func Line(s string) string {
	s = strings.ToValidUTF8(s, "\ufffd")
	return strings.Join(strings.FieldsFunc(s, becomesSpace), " ")
}

// becomesSpace reports whether r is a space, or something that YAML would have to escape.
func becomesSpace(r rune) bool {
	return r == ' ' || unicode.IsControl(r) || strings.ContainsRune("\u2028\u2029\ufeff\ufffe\uffff", r)
}

// Words returns items as single lines, without blanks and repeats. It never returns nil.
func Words(items []string) []string {
	words := []string{}
	seen := map[string]bool{}
	for _, item := range items {
		word := strings.TrimSpace(Line(item))
		if word == "" || seen[word] {
			continue
		}
		seen[word] = true
		words = append(words, word)
	}
	return words
}

// trimEnd drops a line's end, and the spaces before it.
func trimEnd(line string) string {
	return strings.TrimRight(line, whitespace)
}

// indentOf returns the spaces and tabs that line starts with.
func indentOf(line string) string {
	return line[:len(line)-len(strings.TrimLeft(line, " \t"))]
}

// isComment reports whether line holds only a YAML comment.
func isComment(line string) bool {
	return strings.HasPrefix(strings.TrimSpace(line), "#")
}
