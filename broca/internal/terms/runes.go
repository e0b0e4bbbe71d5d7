package terms

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// isWordRune reports whether r can be part of a word.
func isWordRune(r rune) bool {
	if unicode.IsLetter(r) || unicode.IsDigit(r) {
		return true
	}
	return !isASCII(r) && unicode.IsMark(r) && !unicode.Is(unicode.Variation_Selector, r)
}

// isJoiner reports whether r can join words into a chunk.
func isJoiner(r rune) bool {
	return strings.ContainsRune("-_./+#'’", r)
}

// spacelessScripts do not mark where their words end.
var spacelessScripts = []*unicode.RangeTable{
	unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul,
	unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar,
}

// isSpaceless reports whether r is written in one of spacelessScripts.
func isSpaceless(r rune) bool {
	const (
		firstSpaceless = 0xE00 // where Thai starts; it spares most text the tables
		longVowelMark  = 'ー'   // Japanese, although Unicode gives it no script
	)
	return r >= firstSpaceless && (r == longVowelMark || unicode.In(r, spacelessScripts...))
}

func isASCII(r rune) bool {
	return r < utf8.RuneSelf
}

// plainLetters replaces the letters that Unicode does not split into a plain letter and an accent.
var plainLetters = strings.NewReplacer(
	"ß", "ss",
	"æ", "ae",
	"œ", "oe",
	"ø", "o",
	"ł", "l",
	"đ", "d",
	"ı", "i",
	"ς", "σ",
)

// Fold returns s in lower case and without accents.
func Fold(s string) string {
	s = strings.ToLower(s)
	if !strings.ContainsFunc(s, func(r rune) bool { return !isASCII(r) }) {
		return s
	}
	decomposed := norm.NFD.String(plainLetters.Replace(s))
	return norm.NFC.String(strings.Map(dropAccent, decomposed))
}

// dropAccent is a mapping for strings.Map. It drops only the block of combining
// diacritical marks, since other scripts' marks are letters in their own right.
func dropAccent(r rune) rune {
	const (
		firstAccent = 0x300
		lastAccent  = 0x36F
	)
	if r >= firstAccent && r <= lastAccent {
		return -1
	}
	return r
}
