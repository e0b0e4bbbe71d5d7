// Package terms turns text into the terms that are indexed and searched for.
package terms

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/blevesearch/snowballstem"
	"github.com/blevesearch/snowballstem/english"
	"golang.org/x/text/unicode/norm"
)

// maxWord bounds a term, so that a pasted blob does not swell the index.
const maxWord = 80

// A Kind says how much a term tells.
type Kind uint8

// The kinds of term.
const (
	// Word is an ordinary word, a part of an identifier or a pair of CJK characters.
	Word Kind = iota
	// Stop is a function word.
	Stop
	// Extra overlaps other terms: a whole identifier, or one CJK character.
	Extra
)

// A Term is one searchable piece of text.
type Term struct {
	// Stem is what is indexed, and Text what was written.
	Stem, Text string
	Kind       Kind
}

// An Analyzer remembers the stems that it has met. It serves one goroutine.
type Analyzer struct {
	stems map[string]string
	env   *snowballstem.Env
}

// Each calls f with every term of s, in order.
func (a *Analyzer) Each(s string, f func(Term)) {
	for chunk := range strings.FieldsFuncSeq(norm.NFKC.String(s), func(r rune) bool { return !inWord(r) && !joins(r) }) {
		chunk = strings.TrimFunc(chunk, func(r rune) bool { return !inWord(r) && r != '+' && r != '#' })
		chunk = strings.TrimLeft(chunk, "+#")
		if n := a.pieces(chunk, f); n > 1 || n == 1 && strings.ContainsAny(chunk, "+#") {
			// "well-known" is prose, and "push-repos.py", "parentId" and "C++" are names.
			if whole := Fold(chunk); len(whole) <= maxWord && !strings.ContainsFunc(chunk, spaceless) && (strings.ContainsAny(chunk, "._/+#0123456789") || !strings.ContainsAny(chunk, "-'’")) {
				f(Term{a.stem(whole), chunk, Extra})
			}
		}
	}
}

// pieces passes on the words in a chunk, and counts them.
func (a *Analyzer) pieces(chunk string, f func(Term)) (n int) {
	start, last := -1, ' '
	end := func(i int) {
		if start >= 0 {
			a.word(chunk[start:i], start > 0 && (chunk[start-1] == '\'' || strings.HasSuffix(chunk[:start], "’")), f)
			start, n = -1, n+1
		}
	}
	for i, r := range chunk {
		switch {
		case spaceless(r):
			end(i)
			f(Term{string(r), string(r), Extra})
			if pair := string(last) + string(r); spaceless(last) {
				f(Term{pair, pair, Word})
			}
		case !inWord(r):
			end(i)
		case start < 0 || unicode.IsUpper(r) && (unicode.IsLower(last) || unicode.IsUpper(last) && startsWord(chunk[i+utf8.RuneLen(r):])):
			end(i)
			start = i
		}
		last = r
	}
	end(len(chunk))
	return n
}

// startsWord tells the "S" of "HTTPServer" from the "L" of "URLs".
func startsWord(rest string) bool {
	return len(rest) > 1 && unicode.IsLower(rune(rest[0])) && unicode.IsLower(rune(rest[1]))
}

func (a *Analyzer) word(text string, afterApostrophe bool, f func(Term)) {
	word := Fold(text)
	switch {
	case word == "" || len(word) > maxWord || afterApostrophe && len(word) <= 2:
	case stopWords[word]:
		f(Term{word, text, Stop})
	default:
		f(Term{a.stem(word), text, Word})
	}
}

func (a *Analyzer) stem(word string) string {
	stem, ok := a.stems[word]
	if ok {
		return stem
	}
	if a.env == nil || len(a.stems) > 200_000 {
		a.stems, a.env = map[string]string{}, snowballstem.NewEnv("")
	}
	word = strings.Clone(word) // or it would keep its whole text alive
	if stem, ok = irregular[word]; !ok {
		stem = word
	}
	a.env.SetCurrent(stem)
	english.Stem(a.env)
	a.stems[word] = a.env.Current()
	return a.env.Current()
}

func inWord(r rune) bool {
	return unicode.IsLetter(r) || unicode.IsDigit(r) || r >= utf8.RuneSelf && unicode.IsMark(r) && !unicode.Is(unicode.Variation_Selector, r)
}

func joins(r rune) bool { return strings.ContainsRune("-_./+#'’", r) }

// spaceless reports whether r's script does not mark where its words end.
func spaceless(r rune) bool {
	return r >= 0xE00 && (r == 'ー' || unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar))
}

var ligatures = strings.NewReplacer("ß", "ss", "æ", "ae", "œ", "oe", "ø", "o", "ł", "l", "đ", "d", "ı", "i", "ς", "σ")

// Fold returns s in lower case and without accents.
func Fold(s string) string {
	if s = strings.ToLower(s); !strings.ContainsFunc(s, func(r rune) bool { return r >= utf8.RuneSelf }) {
		return s
	}
	return norm.NFC.String(strings.Map(func(r rune) rune {
		if r >= 0x300 && r <= 0x36F { // other scripts' marks are letters in their own right
			return -1
		}
		return r
	}, norm.NFD.String(ligatures.Replace(s))))
}
