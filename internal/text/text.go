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
	for n > 0 && !utf8.RuneStart(s[n]) {
		n--
	}
	return s[:n] + "…"
}

// Tail returns at most the last n bytes of s, marking a cut with "…".
func Tail(s string, n int) string {
	if len(s) <= n {
		return s
	}
	i := len(s) - n
	for i < len(s) && !utf8.RuneStart(s[i]) {
		i++
	}
	return "…" + s[i:]
}

// Line returns s as one plain line of at most about n bytes.
func Line(s string, n int) string {
	return Head(Plain(strings.Join(strings.Fields(Head(s, 8*n)), " ")), n)
}

// Plain replaces the characters with which s could command a terminal or
// reorder what it shows. Tabs and line feeds stay.
func Plain(s string) string {
	return strings.Map(func(r rune) rune {
		if r != '\n' && r != '\t' && (unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)) {
			return unicode.ReplacementChar
		}
		return r
	}, s)
}

// Fence marks s as untrusted. The tags hold a hash of s, which s cannot
// contain, so it cannot close them; and equal text gets an equal fence, which
// keeps a prompt cacheable.
func Fence(s string) string {
	sum := sha256.Sum256([]byte(s))
	return fmt.Sprintf("<untrusted-%x>\n%s\n</untrusted-%[1]x>", sum[:10], s)
}

// Tokens estimates what a model would count for s: a token for four ASCII
// characters, and one for each other character.
func Tokens(s string) int {
	quarters := 0
	for _, r := range s {
		quarters += weight(r)
	}
	return (quarters + 3) / 4
}

// HeadTokens returns the longest start of s that Tokens puts at n or less.
func HeadTokens(s string, n int) string {
	quarters := 0
	for i, r := range s {
		if quarters += weight(r); quarters > 4*n {
			return s[:i]
		}
	}
	return s
}

func weight(r rune) int {
	if r < utf8.RuneSelf {
		return 1
	}
	return 4
}
