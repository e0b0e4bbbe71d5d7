package index_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/broca/internal/index"
	"github.com/boucle-go/boucle/broca/internal/note"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
)

func TestAnEntryThatTheQueryNamesComesFirst(t *testing.T) {
	notes := newNotes(slices.Repeat([]string{"list the files, list files"}, 300)...)
	for i := range notes {
		notes[i].Title = "Files: list files"
	}
	notes[0].Title = "List the files"
	notes[0].Content = "ls"
	notes[0].Confidence = 0.1
	for _, query := range []string{"List the files", "list  the FILES?", "lsit the flies"} {
		testenv.Equal(t, query, order(search(notes, boucle.Query{Text: query}).Top(2)), "0 299")
	}
	filtered := search(notes, boucle.Query{Text: "List the files", Since: notes[1].Created})
	testenv.Equal(t, "with a filter", order(filtered.Top(1)), "299")
}

func TestFeedbackLeavesTheBestThreeInPlace(t *testing.T) {
	notes := newNotes(slices.Concat(
		[]string{"cat whiskers", "cat whiskers", "cat whiskers", "cat", "cat", "cat"},
		slices.Repeat([]string{"cat"}, 10),
	)...)
	for i := range notes {
		notes[i].Confidence = 0.9
	}
	for i, confidence := range []float64{0.95, 0.94, 0.89, 1, 0.99, 0.98} {
		notes[i].Confidence = confidence
	}
	s := search(notes, boucle.Query{Text: "cat"})
	testenv.Equal(t, "before", order(s.Top(6)), "3 4 5 0 1 15")
	s.Refine(func(doc int) string { return notes[doc].Content })
	testenv.Equal(t, "after", order(s.Top(6)), "3 4 5 0 1 2")
}

// sections returns a note's text with a heading before each of texts.
func sections(texts ...string) string {
	var b strings.Builder
	for _, text := range texts {
		b.WriteString("# Part\n" + text + "\n\n")
	}
	return b.String()
}

func TestALongNoteIsRankedByItsBestPassageToo(t *testing.T) {
	// Both hold the same words, and in the first the query's stand together.
	notes := newNotes(sections("ant bee", "cat dog"), sections("ant cat", "bee dog"), "owl")
	checkRanking(t, notes, "ant bee", "0 1")
}

func TestBestPassages(t *testing.T) {
	notes := newNotes(sections("owl", "ant", "owl", "ant bee", "bee bee"), "ant", "ant", "ant")
	notes[0].Title = "Zebra"
	best := func(query string) string {
		return fmt.Sprint(search(notes, boucle.Query{Text: query}).BestPassages(0, 3))
	}
	testenv.Equal(t, "without the weak one", best("ant bee"), "[4 3]")
	testenv.Equal(t, "after a typo", best("owll"), "[0 2]")
	testenv.Equal(t, "if only the title matches", best("zebra"), "[0]")
}

func TestFocusIsTheSentenceThatMatchesBest(t *testing.T) {
	const text = "An ant. The ants met a bee! A bee.\n天気。東京です"
	for query, want := range map[string]string{"ant bee": "The ants", "東京": "東京です", "owl": "An ant"} {
		focus := search(newNotes(text), boucle.Query{Text: query}).Focus(text)
		testenv.Equal(t, query, strings.HasPrefix(text[focus:], want), true)
	}
}

func TestASittingAboutTheQueryRaisesItsEntries(t *testing.T) {
	notes := newNotes("ant", "x", "x", "x", "bee", "ant", "x", "x", "x", "x")
	for i := range notes {
		notes[i].Created = start.AddDate(0, 0, i/5).Add(time.Duration(i) * time.Minute)
	}
	checkRanking(t, notes, "ant bee", "4 0 5")
}

func TestADateInTheQueryFavoursEntriesFromThen(t *testing.T) {
	notes := newNotes("boiler", "owl", "boiler", "boiler", "fox")
	notes[0].Created = time.Date(2020, time.May, 10, 12, 0, 0, 0, time.UTC)
	notes[1].Created = notes[0].Created.AddDate(0, 0, 1)
	notes[2].Created = notes[0].Created.AddDate(0, 2, 0)
	notes[3].Created = time.Now().AddDate(0, 0, -1)
	notes[4].Created = time.Now().AddDate(0, 0, 30)
	checkRanking(t, notes[:3], "boiler", "2 0")
	checkRanking(t, notes[:3], "boiler in May", "0 2")
	checkRanking(t, notes[:3], "boiler may fail", "2 0")
	checkRanking(t, notes, "what did I do yesterday?", "3")
}

// withSimilarities searches, as if each note's text had that similarity to the query.
func withSimilarities(notes []note.Note, q boucle.Query, byText map[string]float32) []index.Result {
	byKey := map[index.Key]float32{}
	for _, n := range notes {
		for key, text := range index.TextsToEmbed(n) {
			if similarity, ok := byText[text]; ok {
				byKey[key] = similarity
			}
		}
	}
	s := search(notes, q)
	s.AddMeaning(func(key index.Key) (float32, bool) {
		similarity, ok := byKey[key]
		return similarity, ok
	})
	return s.Top(10)
}

func TestMeaning(t *testing.T) {
	notes := newNotes("cat a", "cat b", "kitten", "tax", "rent", "cat c")
	notes[2].Type = "decision"
	similarities := map[string]float32{"cat a": 0.7, "cat b": 0.1, "kitten": 0.8, "tax": 0, "rent": 0.1}
	cat := boucle.Query{Text: "cat"}

	// The note without a vector lies between the two that have the same words.
	testenv.Equal(t, "ranking", order(withSimilarities(notes, cat, similarities)), "0 5 1 2")
	testenv.Equal(t, "with no word in common",
		order(withSimilarities(notes, boucle.Query{Text: "feline"}, similarities)), "2 0")
	testenv.Equal(t, "with a filter",
		order(withSimilarities(notes, boucle.Query{Text: "feline", Type: "fact"}, similarities)), "0")
	testenv.Equal(t, "with nothing to tell them apart",
		order(withSimilarities(notes, cat, map[string]float32{"tax": 0.5, "rent": 0.5})), "5 1 0")
}
