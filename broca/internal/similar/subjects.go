package similar

import (
	"maps"
	"path"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/boucle-go/boucle/broca/internal/note"
	"github.com/boucle-go/boucle/broca/internal/terms"
)

// notesPerRareWord says when a word is rare: when at most one note in so many holds it.
const notesPerRareWord = 20

// lightWords can come and go, or stand for one another, and leave a fact the same.
const lightWords = `always usually normally generally typically really actually simply still already now currently
	every per via like well quite rather please note remember important make sure ensure need want prefer use run get go
	keep let thing way take give put happen consolidate earlier entry`

// A vocabulary has a note's stems, and says of each whether it is written like a name.
type vocabulary map[string]bool

// subjects tells notes that are about different things from those that put one thing in other words.
type subjects struct {
	analyzer terms.Analyzer
	light    vocabulary
	notes    []note.Note
	texts    []vocabulary // for each note, of its title, content and labels
	tags     []vocabulary
	wordings map[int]wording // of the notes that have come so far as to need one
	holders  map[string]int
}

func newSubjects(notes []note.Note) *subjects {
	s := &subjects{notes: notes, wordings: map[int]wording{}, holders: map[string]int{}}
	s.light = vocabularyOf(&s.analyzer, lightWords)
	for _, n := range notes {
		words := vocabularyOf(&s.analyzer, textOf(n))
		for stem := range s.light {
			if !words[stem] {
				delete(words, stem)
			}
		}
		for stem := range vocabularyOf(&s.analyzer, labelsOf(n)) {
			words[stem] = true
		}
		tags := vocabularyOf(&s.analyzer, strings.Join(n.Tags, "\n"))
		for stem := range words {
			s.holders[stem]++
			delete(tags, stem)
		}
		for stem := range tags {
			s.holders[stem]++
		}
		s.texts = append(s.texts, words)
		s.tags = append(s.tags, tags)
	}
	return s
}

// textOf leaves out a title that was cut from the content, since it may end in half a word.
func textOf(n note.Note) string {
	if strings.HasPrefix(note.Line(n.Content), strings.TrimSuffix(n.Title, "…")) {
		return n.Content
	}
	return n.Content + "\n" + n.Title
}

// labelsOf returns what says whose note n is: its folders, its properties, and a file
// name that a person chose. All their words count as names.
func labelsOf(n note.Note) string {
	folder, file := path.Split(n.Name)
	labels := slices.AppendSeq([]string{folder}, maps.Values(n.Properties))
	if !note.IsGenerated(file) && !n.NamesItself() {
		labels = append(labels, note.Stem(file))
	}
	return strings.ReplaceAll(strings.Join(labels, "\n"), "/", " ")
}

// vocabularyOf takes for a name an identifier, and a word that has a capital where no sentence starts.
func vocabularyOf(a *terms.Analyzer, text string) vocabulary {
	words := vocabulary{}
	for line := range strings.Lines(text) {
		for sentence := range strings.SplitSeq(line, ". ") {
			isFirst := true
			a.Each(sentence, func(t terms.Term) {
				hasCapital := strings.ContainsFunc(t.Text, unicode.IsUpper)
				isIdentifier := t.Kind == terms.Extra && utf8.RuneCountInString(t.Text) > 1
				isName := isIdentifier || (hasCapital && !isFirst && t.Text != "I")
				if isName || t.Kind != terms.Stop {
					words[t.Stem] = words[t.Stem] || isName
				}
				isFirst = false
			})
		}
	}
	return words
}

// agree reports whether two notes, by their positions, are about the same thing. One
// may add common words to the other. Neither may have a name or a rare word of its own,
// nor a word in the place of one of the other's.
func (s *subjects) agree(a, b int) bool {
	addedByA, tellingInA := s.compare(a, b)
	addedByB, tellingInB := s.compare(b, a)
	if tellingInA || tellingInB || addedByA && addedByB {
		return false
	}
	isAdded := func(stem string) bool {
		_, inA := s.texts[a][stem]
		_, inB := s.texts[b][stem]
		return inA != inB
	}
	return !s.wordingAt(a).contradicts(s.wordingAt(b), isAdded)
}

func (s *subjects) wordingAt(i int) wording {
	if s.wordings[i] == nil {
		s.wordings[i] = wordingOf(&s.analyzer, textOf(s.notes[i]), s.light)
	}
	return s.wordings[i]
}

// compare reports whether one note's text has a word that the other lacks, and whether
// it has such a word, or tag, that is a name or rare.
func (s *subjects) compare(one, other int) (adds, isTelling bool) {
	lacks := func(stem string) bool {
		_, inText := s.texts[other][stem]
		_, inTags := s.tags[other][stem]
		return !inText && !inTags
	}
	isRare := func(stem string) bool { return s.holders[stem]*notesPerRareWord <= len(s.texts) }
	for stem, isName := range s.texts[one] {
		if lacks(stem) {
			adds = true
			isTelling = isTelling || isName || isRare(stem)
		}
	}
	for stem := range s.tags[one] {
		isTelling = isTelling || lacks(stem) && isRare(stem) && len(s.tags[other]) > 0
	}
	return adds, isTelling
}
