package text

import "unicode/utf8"

// quartersPerToken sets the unit of the estimate: an ASCII character is a quarter of a token.
const quartersPerToken = 4

// Tokens estimates what a model would count for s: a token for four ASCII
// characters, and one for each other character.
func Tokens(s string) int {
	quarters := 0
	for _, r := range s {
		quarters += quartersOf(r)
	}
	return (quarters + quartersPerToken - 1) / quartersPerToken // rounded up
}

// HeadTokens returns the longest start of s that Tokens puts at n or less.
func HeadTokens(s string, n int) string {
	quarters := 0
	for i, r := range s {
		quarters += quartersOf(r)
		if quarters > n*quartersPerToken {
			return s[:i]
		}
	}
	return s
}

// TailTokens returns the longest end of s that Tokens puts at n or less.
func TailTokens(s string, n int) string {
	quarters := 0
	for start := len(s); start > 0; {
		r, size := utf8.DecodeLastRuneInString(s[:start])
		quarters += quartersOf(r)
		if quarters > n*quartersPerToken {
			return s[start:]
		}
		start -= size
	}
	return s
}

func quartersOf(r rune) int {
	if r < utf8.RuneSelf {
		return 1
	}
	return quartersPerToken
}
