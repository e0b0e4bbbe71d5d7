// Package xtext measures text as X does. The rules are those of X's own
// library, twitter-text.
package xtext

import (
	"errors"
	"fmt"
	"strings"
	"unicode"

	"github.com/rivo/uniseg"
	"golang.org/x/text/unicode/norm"
)

// Limit is the longest that a post may be.
const Limit = 280

// What the parts of a post count for.
const (
	narrowWeight = 1
	wideWeight   = 2
	emojiWeight  = 2  // however many characters the emoji is made of
	urlWeight    = 23 // however long the URL is
)

// Check returns the weighted length of s, and why X would refuse it. The length
// is valid beside an error too.
func Check(s string) (int, error) {
	length := Length(s)
	switch {
	case strings.TrimSpace(s) == "":
		return length, errors.New("the text is empty")
	case strings.ContainsAny(s, "\ufeff\ufffe\uffff"):
		return length, errors.New("the text holds U+FEFF, U+FFFE or U+FFFF, which X refuses: take that out")
	case length > Limit:
		return length, fmt.Errorf("its weighted length on X is %d, over the limit of %d "+
			"(a URL counts %d, and so does a name like HOT.md): shorten it, or make a thread",
			length, Limit, urlWeight)
	}
	return length, nil
}

// Length returns the weighted length of s.
func Length(s string) int {
	s = norm.NFC.String(s)
	length := 0
	counted := 0 // how many bytes of s the length covers
	for _, url := range findURLs(s) {
		length += plainLength(s[counted:url.start]) + urlWeight
		counted = url.end
	}
	return length + plainLength(s[counted:])
}

// plainLength returns the weighted length of text that holds no URL.
func plainLength(s string) int {
	length := 0
	graphemes := uniseg.NewGraphemes(s)
	for graphemes.Next() {
		runes := graphemes.Runes()
		if isEmojiSequence(runes) {
			length += emojiWeight
			continue
		}
		for _, r := range runes {
			length += runeWeight(r)
		}
	}
	return length
}

// isEmojiSequence reports whether a grapheme is an emoji of several characters.
func isEmojiSequence(grapheme []rune) bool {
	const (
		emojiStyle = "\ufe0f"
		keycap     = "\u20e3"
	)
	if len(grapheme) < 2 {
		return false
	}
	return unicode.Is(unicode.So, grapheme[0]) || strings.ContainsAny(string(grapheme), emojiStyle+keycap)
}

func runeWeight(r rune) int {
	switch {
	case r <= 0x10FF, // the scripts from Latin to Georgian
		r >= 0x2000 && r <= 0x200D, // spaces and joiners
		r >= 0x2010 && r <= 0x201F, // dashes and quotation marks
		r >= 0x2032 && r <= 0x2037: // primes
		return narrowWeight
	}
	return wideWeight
}
