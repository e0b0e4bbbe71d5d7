package index_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/broca/internal/index"
	"github.com/boucle-go/boucle/broca/internal/note"
	"github.com/boucle-go/boucle/broca/internal/terms"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
)

func search(notes []note.Note, q boucle.Query) *index.Search {
	return build(notes).Search(&terms.Analyzer{}, q)
}

// order spells the documents of results, as in "2 0 1".
func order(results []index.Result) string {
	var docs []string
	for _, r := range results {
		docs = append(docs, fmt.Sprint(r.Doc))
	}
	return strings.Join(docs, " ")
}

func checkRanking(t *testing.T, notes []note.Note, query, want string) {
	t.Helper()
	results := search(notes, boucle.Query{Text: query}).Top(10)
	testenv.Equal(t, "the ranking for "+query, order(results), want)
}

func resultFor(t *testing.T, notes []note.Note, query string, doc int) index.Result {
	t.Helper()
	for _, r := range search(notes, boucle.Query{Text: query}).Top(len(notes)) {
		if r.Doc == doc {
			return r
		}
	}
	t.Fatalf("%q does not find document %d", query, doc)
	return index.Result{}
}

func checkScore(t *testing.T, what string, got, want float64) {
	t.Helper()
	if !(math.Abs(got-want) < 1e-5) {
		t.Errorf("the score of %s = %v, want %v", what, got, want)
	}
}

// bm25 is the textbook score of a term that matching of all the documents hold,
// for one of average length that holds it count times.
func bm25(count, matching, all float64) float64 {
	idf := math.Log(1 + (all-matching+0.5)/(matching+0.5))
	return idf * count * 2.5 / (count + 1.5)
}

// inOneSitting moves notes to a minute apart.
func inOneSitting(notes []note.Note) []note.Note {
	for i := range notes {
		notes[i].Created = start.Add(time.Duration(i) * time.Minute)
	}
	return notes
}

func TestAnEmptyIndexFindsNothing(t *testing.T) {
	for _, text := range []string{"", "cat"} {
		s := new(index.Index).Search(&terms.Analyzer{}, boucle.Query{Text: text})
		testenv.Equal(t, "results", len(s.Top(5)), 0)
	}
}

func TestScoresAreBM25(t *testing.T) {
	notes := newNotes("cat", "cat cat dog", "", "owl")
	notes[2].Title = "the cat"
	checkScore(t, "one mention", resultFor(t, notes, "cat", 0).Score, bm25(1, 3, 4))
	checkScore(t, "two terms", resultFor(t, notes, "cat dog", 1).Score, bm25(2, 3, 4)+bm25(1, 1, 4))
	checkScore(t, "a title", resultFor(t, notes, "cat", 2).Score, bm25(3, 3, 4))
	checkRanking(t, notes, "cat", "2 1 0")
}

func TestLongFieldsCountForLess(t *testing.T) {
	// The first body counts as 40 words and the second has 120, so the mean is 80.
	bodies := newNotes("cat", "cat"+strings.Repeat(" dog", 119))
	checkScore(t, "a long body", resultFor(t, bodies, "cat", 1).Score, bm25(1/(0.25+0.75*120/80), 2, 2))

	titles := newNotes("", "")
	titles[0].Title = "the cat"
	titles[1].Title = "cat dog owl"
	checkScore(t, "a long title", resultFor(t, titles, "cat", 1).Score, bm25(3/(0.25+0.75*3/2), 2, 2))
}

func TestCountsStopAtWhatAPostingHolds(t *testing.T) {
	notes := newNotes(strings.Repeat("cat ", 300))
	notes[0].Title = strings.Repeat("cat ", 20)
	checkScore(t, "many mentions", resultFor(t, notes, "cat", 0).Score, bm25(3*7+127, 1, 1))
}

func TestConfidenceAndExpiryWeighTheScore(t *testing.T) {
	notes := newNotes("cat", "cat", "cat", "cat", "cat")
	notes[0].Confidence = 0.5
	notes[1].Confidence = 0
	notes[2].TTLDays = 1
	notes[3].Stale = true
	notes[4].TTLDays = note.MaxTTL
	for doc, weight := range []float64{0.5, 0.01, 0.7, 0.7, 1} {
		checkScore(t, fmt.Sprint(doc), resultFor(t, notes, "cat", doc).Score, weight*bm25(1, 5, 5))
	}
}

func TestAQueryWithoutTextListsTheConfidentAndThenTheNewest(t *testing.T) {
	notes := newNotes("ant", "bee", "cat")
	notes[2].Confidence = 0.5
	checkRanking(t, notes, " ", "1 0 2")
}

func TestFilters(t *testing.T) {
	notes := newNotes("cat", "cat", "cat")
	notes[0].Tags = []string{"Pets/indoor", "home"}
	notes[1].Tags = []string{"pets"}
	notes[1].Type = "Decision"
	for _, c := range []struct {
		query boucle.Query
		want  string
	}{
		{boucle.Query{Tags: []string{" #PETS"}}, "1 0"},
		{boucle.Query{Tags: []string{"pets", "home"}}, "0"},
		{boucle.Query{Tags: []string{"pet"}}, ""},
		{boucle.Query{Tags: []string{"fact"}}, ""},
		{boucle.Query{Type: "decision"}, "1"},
		{boucle.Query{Type: "fact", Tags: []string{"pets"}}, "0"},
		{boucle.Query{Since: notes[1].Created}, "2 1"},
		{boucle.Query{Before: notes[1].Created}, "0"},
	} {
		c.query.Text = "cat"
		s := search(notes, c.query)
		testenv.Equal(t, fmt.Sprintf("%+v", c.query), order(s.Top(10)), c.want)
		testenv.Equal(t, "Allows", s.Allows(0), strings.Contains(c.want, "0"))
	}
}

func TestNeighboursLendAShareOfTheirCounts(t *testing.T) {
	for _, c := range []struct {
		name  string
		texts []string
		doc   int
		share float64
	}{
		{"an answer", []string{"cat?", "cat"}, 1, 0.5},
		{"the next entry", []string{"cat", "cat"}, 1, 0.2},
		{"the previous entry", []string{"cat", "cat?"}, 0, 0.15},
		{"two entries on", []string{"cat?", "dog", "cat"}, 2, 0.1},
		{"two entries back", []string{"cat", "dog", "cat"}, 0, 0.1},
		{"three entries on", []string{"cat", "dog", "dog", "cat"}, 3, 0},
		{"three entries back", []string{"cat", "dog", "dog", "cat"}, 0, 0},
	} {
		r := resultFor(t, inOneSitting(newNotes(c.texts...)), "cat", c.doc)
		all := float64(len(c.texts))
		sitting := 0.25 * bm25(2, 2, all)
		checkScore(t, c.name, r.Score, bm25(1+c.share, 2, all)+sitting)
		testenv.Equal(t, c.name+" borrowed", r.Borrowed, c.share > 0)
	}
}

func TestWhatMakesASitting(t *testing.T) {
	for _, c := range []struct {
		name    string
		gap     time.Duration
		undated []int
		want    bool
	}{
		{"half an hour apart", 30 * time.Minute, nil, true},
		{"a second more", 30*time.Minute + time.Second, nil, false},
		{"imported at one instant", 0, nil, false},
		{"the first undated", time.Minute, []int{0}, false},
		{"the second undated", time.Minute, []int{1}, false},
	} {
		notes := newNotes("cat", "cat")
		notes[1].Created = start.Add(c.gap)
		for _, doc := range c.undated {
			notes[doc].Undated = true
		}
		testenv.Equal(t, c.name, resultFor(t, notes, "cat", 1).Borrowed, c.want)
	}
}

func TestNothingIsLentAcrossABreak(t *testing.T) {
	notes := inOneSitting(newNotes("cat", "dog", "cat", "dog", "cat"))
	notes[0].Created = start.Add(-time.Hour)
	notes[4].Created = start.Add(time.Hour)
	testenv.Equal(t, "borrowed", resultFor(t, notes, "cat", 2).Borrowed, false)
}

func TestNeighboursBringNothingIn(t *testing.T) {
	checkRanking(t, inOneSitting(newNotes("dog", "cat?", "dog")), "cat", "1")
}

func TestTheShortlistKeepsTheBestOfManyMatches(t *testing.T) {
	texts := slices.Repeat([]string{"cat"}, 500)
	texts[3] = "cat cat cat"
	texts[250] = "cat cat"
	notes := newNotes(texts...)
	s := search(notes, boucle.Query{Text: "cat", Limit: 4})
	testenv.Equal(t, "the best", order(s.Top(4)), "3 250 499 498")

	s = search(notes, boucle.Query{Text: "cat", Limit: math.MaxInt})
	testenv.Equal(t, "results without a limit", len(s.Top(math.MaxInt)), len(notes))
}

func TestTheShortlistAllowsForNeighbours(t *testing.T) {
	// On their own, the two oldest would lose every tie and miss the shortlist.
	notes := newNotes(slices.Repeat([]string{"cat"}, 300)...)
	inOneSitting(notes[:2])
	s := search(notes, boucle.Query{Text: "cat", Limit: 2})
	testenv.Equal(t, "the best", order(s.Top(2)), "1 0")
}

func TestWhatNeighboursCountForInTheShortlist(t *testing.T) {
	for _, c := range []struct {
		name  string
		texts []string
		doc   int
		share float64
	}{
		{"the entry before", []string{"cat", "cat"}, 1, 1.0 / 2},
		{"two entries before", []string{"cat", "dog", "cat"}, 2, 1.0 / 4},
		{"the entry after", []string{"cat", "cat"}, 0, 1.0 / 4},
		{"two entries after", []string{"cat", "dog", "cat"}, 0, 1.0 / 6},
	} {
		// The document competes with more lone matches than the shortlist has room for.
		isShortlisted := func(confidence float64) bool {
			notes := newNotes(slices.Concat(c.texts, slices.Repeat([]string{"cat"}, 110))...)
			inOneSitting(notes[:len(c.texts)])
			notes[c.doc].Confidence = confidence
			results := search(notes, boucle.Query{Text: "cat"}).Top(len(notes))
			return slices.ContainsFunc(results, func(r index.Result) bool { return r.Doc == c.doc })
		}
		breakEven := 1 / (1 + c.share)
		testenv.Equal(t, c.name+" makes up for a little less confidence", isShortlisted(breakEven*1.01), true)
		testenv.Equal(t, c.name+" makes up for too little confidence", isShortlisted(breakEven*0.99), false)
	}
}

func TestRefineRaisesEntriesLikeTheBest(t *testing.T) {
	// The five best mention whiskers, as do a weak match and an entry that is no match.
	refined := func(others int, readable bool) []index.Result {
		texts := slices.Concat(
			[]string{"cat whiskers", "whiskers"},
			slices.Repeat([]string{"cat cat whiskers"}, 5),
			slices.Repeat([]string{"cat"}, others),
		)
		notes := newNotes(texts...)
		s := search(notes, boucle.Query{Text: "cat"})
		s.Refine(func(doc int) string {
			if !readable {
				return ""
			}
			return notes[doc].Content
		})
		return s.Top(len(notes))
	}
	testenv.Equal(t, "among eleven", order(refined(5, true)), "6 5 4 3 2 0 11 10 9 8 7")
	testenv.Equal(t, "among ten", order(refined(4, true)), "6 5 4 3 2 10 9 8 7 0")
	testenv.Equal(t, "with unreadable files", order(refined(5, false)), "6 5 4 3 2 11 10 9 8 7 0")

	// The heaviest word of the best entries counts for 0.4, and the rest in proportion.
	cat := bm25(1, 11, 12)
	whiskers := bm25(1, 7, 12)
	want := cat + 0.4*whiskers + 0.4*(2*cat/whiskers)*cat
	checkScore(t, "the weak match", refined(5, true)[5].Score, want)
}
