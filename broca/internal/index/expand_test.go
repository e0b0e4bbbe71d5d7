package index_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/broca/internal/index"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
)

func TestWeightsOfTheRoutes(t *testing.T) {
	notes := newNotes("postgresql", "max_word", "owl")
	notes[2].Tags = []string{"of the"}
	whole := bm25(1, 1, 3)
	checkScore(t, "a word", resultFor(t, notes, "postgresql", 0).Score, whole)
	checkScore(t, "a repeated word", resultFor(t, notes, "postgresql PostgreSQL", 0).Score, whole)
	checkScore(t, "a typo", resultFor(t, notes, "postgersql", 0).Score, 0.8*whole)
	checkScore(t, "a prefix", resultFor(t, notes, "post", 0).Score, 0.5*whole)
	checkScore(t, "a prefix and the word", resultFor(t, notes, "post postgresql", 0).Score, whole)
	checkScore(t, "the word and a prefix", resultFor(t, notes, "postgresql post", 0).Score, whole)
	checkScore(t, "an identifier", resultFor(t, notes, "max_word", 1).Score, 2.4*whole)
	checkScore(t, "a tag of two words", resultFor(t, notes, "of the?", 2).Score, 2*whole+bm25(3, 1, 3))
}

func TestStopWordsCountOnlyAloneOrAsAcronyms(t *testing.T) {
	notes := newNotes("it", "cat")
	checkRanking(t, notes, "it cat", "1")
	checkRanking(t, notes, "it", "0")
	checkRanking(t, notes, "IT cat", "1 0")
	checkRanking(t, notes, "IT CAT", "1")
	checkRanking(t, newNotes("I", "cat"), "I cat", "1")
}

func TestTypos(t *testing.T) {
	for _, c := range []struct {
		name, text, query string
		found             bool
	}{
		{"one edit in a short word", "zebra", "zebro", true},
		{"two edits in a short word", "zebra", "zibro", false},
		{"a swap in a short word", "zebra", "zerba", true},
		{"two edits in a long word", "walrus", "wolruk", true},
		{"three edits in a long word", "walrus", "wolnuk", false},
		{"a swap and an edit", "walrus", "awlruk", true},
		{"a typo that misleads the stemmer", "string", "stringed", true},
		{"a word of two letters", "fox", "fx", false},
		{"a number", "8080", "8081", false},
		{"a term with a digit", "sha1", "shaq", false},
	} {
		results := search(newNotes(c.text), boucle.Query{Text: c.query}).Top(1)
		testenv.Equal(t, c.name, len(results) == 1, c.found)
	}
}

func TestATypoStandsForTheNearestAndCommonestTerms(t *testing.T) {
	checkRanking(t, newNotes("cat", "bat"), "cat", "0")
	checkRanking(t, newNotes("walrus", "wolnus"), "walruz", "0")
	checkRanking(t, newNotes("bat", "cat", "hat", "rat", "rat"), "zat", "4 3 1 0")
}

func TestPrefixes(t *testing.T) {
	notes := newNotes("postgresql", "post", "pos", "post2000")
	checkRanking(t, notes, "postg", "1 0")
	checkRanking(t, notes, "postgr", "1 0")
	checkRanking(t, notes, "posthumous", "1")
	checkRanking(t, notes, "pos", "2")
}

func TestOnlyAWordThatTheIndexLacksIsGuessedAt(t *testing.T) {
	checkRanking(t, newNotes("port", "portals portable", "port"), "port", "2 0")
}

func TestTheGuessesAtAWordCountAsOneTerm(t *testing.T) {
	notes := newNotes("portals portable", "portals portals", "owl")
	checkScore(t, "two terms", resultFor(t, notes, "port", 0).Score, 0.5*bm25(2, 2, 3))
}

func TestAQueryIsCorrectedToTheSpellingsOfTheStore(t *testing.T) {
	notes := newNotes("The staging boundaries", "stagnant")
	const query = "Is stagign within boundries, Xq?"
	testenv.Equal(t, "corrected", search(notes, boucle.Query{Text: query}).Corrected(query),
		"Is staging within boundaries, Xq?")
	checkRanking(t, notes, "stagign", "0")
}

func TestAPrefixStandsForItsEightShortestTerms(t *testing.T) {
	var texts []string
	for length := 10; length > 0; length-- {
		texts = append(texts, "postal"+strings.Repeat("b", length)+"z")
	}
	checkRanking(t, newNotes(texts...), "post", "9 8 7 6 5 4 3 2")
}

func TestALongQueryKeepsItsRarestWords(t *testing.T) {
	var rare []string
	for i := range 48 {
		rare = append(rare, fmt.Sprint("w", i))
	}
	notes := newNotes(strings.Join(rare, " "), "common", "common")
	checkRanking(t, notes, "common "+strings.Join(rare, " "), "0")
	checkRanking(t, notes, "common unknown "+strings.Join(rare[1:], " "), "0 2 1")
}

func TestMatchesAreSpeltAsTheNoteHasThem(t *testing.T) {
	notes := newNotes("Zebras use Postgresql", "owl")
	notes[0].Title = "Running"
	notes[0].Tags = []string{"Ops"}
	routes := map[index.How]string{index.Exact: "is", index.Tag: "tags", index.Fuzzy: "nears", index.Prefix: "starts"}

	var got []string
	for _, m := range search(notes, boucle.Query{Text: "runs zebro post owl #ops"}).Matches(notes[0]) {
		got = append(got, m.Word+" "+routes[m.How]+" "+m.Term)
	}

	const want = "#ops tags Ops, runs is Running, ops is Ops, zebro nears Zebras, post starts Postgresql"
	testenv.Equal(t, "matches", strings.Join(got, ", "), want)
}
