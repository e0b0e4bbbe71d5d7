// Package terms turns text into the terms that are indexed and searched for.
//
// Text is first cut into chunks, such as "dogs", "push-repos.py" or "parentId".
// Each word in a chunk is a term, and so is the whole chunk if it is a name.
package terms

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/blevesearch/snowballstem"
	"github.com/blevesearch/snowballstem/english"
	"golang.org/x/text/unicode/norm"
)

const (
	// maxTermBytes bounds a term, so that a pasted blob does not swell the index.
	maxTermBytes = 80
	// maxContractionBytes is the length of the endings in "Ada's" and "we'll", which are not terms.
	maxContractionBytes = 2
	// maxCachedFields and maxCachedBytes bound the memory that an Analyzer takes.
	maxCachedFields = 50_000
	maxCachedBytes  = 24
)

// A Kind says how much a term tells.
type Kind uint8

// The kinds of term.
const (
	// Word is an ordinary word, a part of an identifier or a pair of CJK characters.
	Word Kind = iota
	// Stop is a function word, such as "the".
	Stop
	// Extra overlaps other terms: a whole identifier, or one CJK character.
	Extra
)

// A Term is one searchable piece of text.
type Term struct {
	// Stem is what is indexed.
	Stem string
	// Text is what was written, and Folded the same after [Fold].
	Text, Folded string
	// Kind says how much the term tells.
	Kind Kind
}

// An Analyzer cuts text into terms. The zero value is ready for use.
//
// It caches the terms of the text that it has met, which only makes it faster,
// and so serves one goroutine at a time.
type Analyzer struct {
	terms   map[string][]Term // by the text between two spaces
	stemmer *snowballstem.Env
}

// Each calls f with every term of s, in order.
func (a *Analyzer) Each(s string, f func(Term)) {
	for field := range strings.FieldsSeq(s) {
		if len(field) > maxCachedBytes {
			a.emitChunks(field, f)
			continue
		}
		for _, t := range a.termsOf(field) {
			f(t)
		}
	}
}

// termsOf returns the terms of a short text without spaces.
func (a *Analyzer) termsOf(field string) []Term {
	if found, ok := a.terms[field]; ok {
		return found
	}
	if a.terms == nil || len(a.terms) > maxCachedFields {
		a.terms = map[string][]Term{}
	}
	field = strings.Clone(field) // or the cache would keep the whole text alive
	var found []Term
	a.emitChunks(field, func(t Term) { found = append(found, t) })
	a.terms[field] = found
	return found
}

func (a *Analyzer) emitChunks(s string, f func(Term)) {
	separatesChunks := func(r rune) bool { return !isWordRune(r) && !isJoiner(r) }
	for chunk := range strings.FieldsFuncSeq(norm.NFKC.String(s), separatesChunks) {
		chunk = trimChunk(chunk)
		words := a.emitWords(chunk, f)
		if !isName(chunk, words) {
			continue
		}
		whole := Fold(chunk)
		if len(whole) <= maxTermBytes {
			f(Term{Stem: a.Stem(whole), Text: chunk, Folded: whole, Kind: Extra})
		}
	}
}

// trimChunk drops the punctuation around a chunk, but not the ending of "C++" or "C#".
func trimChunk(chunk string) string {
	chunk = strings.TrimFunc(chunk, func(r rune) bool { return !isWordRune(r) && r != '+' && r != '#' })
	return strings.TrimLeft(chunk, "+#")
}

// isName reports whether a chunk of that many words means more than its words
// do. "push-repos.py", "parentId" and "C++" are names, and "well-known" is prose.
func isName(chunk string, words int) bool {
	isCompound := words > 1 || (words == 1 && strings.ContainsAny(chunk, "+#"))
	if !isCompound || strings.ContainsFunc(chunk, isSpaceless) {
		return false
	}
	looksLikeCode := strings.ContainsAny(chunk, "._/+#0123456789")
	return looksLikeCode || !strings.ContainsAny(chunk, "-'’")
}

// emitWords calls f with the terms inside a chunk. It returns the number of
// words, in which the characters of scripts without spaces do not count.
func (a *Analyzer) emitWords(chunk string, f func(Term)) int {
	const noWord = -1
	words := 0
	start := noWord // where the current word starts
	endWord := func(end int) {
		if start == noWord {
			return
		}
		a.emitWord(chunk[start:end], endsWithApostrophe(chunk[:start]), f)
		words++
		start = noWord
	}

	previous := ' '
	for i, r := range chunk {
		switch {
		case isSpaceless(r):
			endWord(i)
			emitSpaceless(previous, r, f)
		case !isWordRune(r):
			endWord(i)
		case start == noWord:
			start = i
		case unicode.IsUpper(r) && capitalStartsWord(previous, chunk[i+utf8.RuneLen(r):]):
			endWord(i)
			start = i
		}
		previous = r
	}
	endWord(len(chunk))
	return words
}

// capitalStartsWord reports whether a capital letter between previous and rest
// starts a word of an identifier. The "I" of "parentId" and the "S" of
// "HTTPServer" do, and the "L" of "URLs" does not.
func capitalStartsWord(previous rune, rest string) bool {
	if unicode.IsLower(previous) {
		return true
	}
	twoLowerFollow := len(rest) > 1 && unicode.IsLower(rune(rest[0])) && unicode.IsLower(rune(rest[1]))
	return unicode.IsUpper(previous) && twoLowerFollow
}

func endsWithApostrophe(s string) bool {
	return strings.HasSuffix(s, "'") || strings.HasSuffix(s, "’")
}

// emitSpaceless calls f with a character of a script that has no spaces, and
// with the pair that it ends. Pairs stand in for the words of such a script.
func emitSpaceless(previous, r rune, f func(Term)) {
	single := string(r)
	f(Term{Stem: single, Text: single, Folded: single, Kind: Extra})
	if isSpaceless(previous) {
		pair := string(previous) + single
		f(Term{Stem: pair, Text: pair, Folded: pair, Kind: Word})
	}
}

// emitWord calls f with the term for one word, if it has one.
func (a *Analyzer) emitWord(text string, afterApostrophe bool, f func(Term)) {
	word := Fold(text)
	if word == "" || len(word) > maxTermBytes {
		return
	}
	if afterApostrophe && len(word) <= maxContractionBytes {
		return
	}
	if stopWords[word] {
		f(Term{Stem: word, Text: text, Folded: word, Kind: Stop})
		return
	}
	f(Term{Stem: a.Stem(word), Text: text, Folded: word, Kind: Word})
}

// Stem returns the English stem of a folded word.
func (a *Analyzer) Stem(word string) string {
	if a.stemmer == nil {
		a.stemmer = snowballstem.NewEnv("")
	}
	if regular, ok := irregularForms[word]; ok {
		word = regular
	}
	a.stemmer.SetCurrent(word)
	english.Stem(a.stemmer)
	return a.stemmer.Current()
}
