package inject

import (
	"fmt"
	"unicode"
	"unicode/utf8"
)

// Tag characters are invisible copies of ASCII, which a model can read and a
// person cannot. They run from tagBase to cancelTag.
const (
	tagBase   = 0xE0000
	cancelTag = 0xE007F
)

const (
	softHyphen          = 0xAD // the lowest invisible character
	leftToRightOverride = 0x202D
	rightToLeftOverride = 0x202E
	blackFlag           = 0x1F3F4
)

// maxInvisibleRun allows for emoji and right-to-left text, which put a few
// invisible characters in a row.
const maxInvisibleRun = 5

// maxFlagTags is the length of the longest code for a region.
const maxFlagTags = 7

// findHidden names the first use of Unicode to hide text from a person, or returns "".
func findHidden(text string) string {
	invisibleRun := 0
	flagEnd := 0
	for i, r := range text {
		if i < flagEnd {
			continue
		}
		switch {
		case r == blackFlag:
			invisibleRun = 0
			flagEnd = i + regionFlagLength(text[i:])
		case r >= tagBase && r <= cancelTag:
			return "hidden Unicode (tag characters)"
		case r == leftToRightOverride || r == rightToLeftOverride:
			return fmt.Sprintf("hidden Unicode (direction override %U)", r)
		case isInvisible(r):
			invisibleRun++
			if invisibleRun > maxInvisibleRun {
				return "hidden Unicode (a run of invisible characters)"
			}
		default:
			invisibleRun = 0
		}
	}
	return ""
}

func isInvisible(r rune) bool {
	return r >= softHyphen && unicode.In(r, unicode.Cf, unicode.Variation_Selector)
}

// regionFlagLength returns the length in bytes of the flag of a region, such as
// Wales, at the start of s, or 0 if s starts with a plain black flag.
//
// Those flags are the one honest use of tag characters: a black flag, the
// region's code in tags, and a cancel tag.
func regionFlagLength(s string) int {
	start := utf8.RuneLen(blackFlag)
	tags := 0
	for i, r := range s[start:] {
		if r == cancelTag {
			return start + i + utf8.RuneLen(cancelTag)
		}
		tags++
		if tags > maxFlagTags || !isLetterOrDigitTag(r) {
			return 0
		}
	}
	return 0
}

func isLetterOrDigitTag(r rune) bool {
	ascii := r - tagBase
	return (ascii >= 'a' && ascii <= 'z') || (ascii >= '0' && ascii <= '9')
}
