// Package text shortens and quotes text that came from outside. It uses the
// standard library alone, since the root package imports it.
package text

import (
	"crypto/sha256"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Head returns at most the first n bytes of s, marking a cut with "…".
func Head(s string, n int) string {
	if len(s) <= n {
		return s
	}
	end := n
	for end > 0 && !utf8.RuneStart(s[end]) {
		end--
	}
	return s[:end] + "…"
}

// Tail returns at most the last n bytes of s, marking a cut with "…".
func Tail(s string, n int) string {
	if len(s) <= n {
		return s
	}
	start := len(s) - n
	for start < len(s) && !utf8.RuneStart(s[start]) {
		start++
	}
	return "…" + s[start:]
}

// Line returns s as one plain line of at most about n bytes.
func Line(s string, n int) string {
	// Only the start of a long text is read, with room for the spaces that will go.
	const readFactor = 8
	words := strings.Fields(Head(s, readFactor*n))
	line := Plain(strings.Join(words, " "))
	return Head(line, n)
}

// invisiblePlane is Unicode's plane of tags and selectors, in which a text can hide another.
const invisiblePlane = 14

// Plain replaces the characters with which s could command a terminal, reorder
// what it shows, or hide words from a person. Tabs and line feeds stay.
func Plain(s string) string {
	return strings.Map(func(r rune) rune {
		if r == '\n' || r == '\t' {
			return r
		}
		if unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) || r>>16 == invisiblePlane {
			return unicode.ReplacementChar
		}
		return r
	}, s)
}

// Fence marks s as untrusted. The tags hold a hash of s, which s cannot
// contain, so it cannot close them; and equal text gets an equal fence, which
// keeps a prompt cacheable.
func Fence(s string) string {
	const hashBytes = 10
	sum := sha256.Sum256([]byte(s))
	tag := fmt.Sprintf("untrusted-%x", sum[:hashBytes])
	return "<" + tag + ">\n" + s + "\n</" + tag + ">"
}
