package index_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/broca/internal/index"
	"github.com/boucle-go/boucle/broca/internal/note"
	"github.com/boucle-go/boucle/broca/internal/terms"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
)

var start = time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC)

// newNotes returns a note for each text. Their names end in their positions, and
// they were written a day apart, so that none is another's neighbour.
func newNotes(texts ...string) []note.Note {
	var notes []note.Note
	for i, text := range texts {
		notes = append(notes, note.Note{Name: fmt.Sprintf("20200101-000000-%d.md", i), Entry: boucle.Entry{
			ID:         fmt.Sprintf("20200101-000000-%d", i),
			Type:       "fact",
			Content:    text,
			Confidence: 1,
			Created:    start.AddDate(0, 0, i),
		}})
	}
	return notes
}

func analyze(notes []note.Note) []index.Analyzed {
	var analyzer terms.Analyzer
	var docs []index.Analyzed
	for _, n := range notes {
		docs = append(docs, index.Analyze(&analyzer, n, 1))
	}
	return docs
}

func build(notes []note.Note) *index.Index {
	return new(index.Index).With(nil, analyze(notes))
}

// anyNotes draws notes that share words and times, so that postings and ties are common.
var anyNotes = rapid.Custom(func(t *rapid.T) []note.Note {
	anyWords := rapid.SliceOfN(rapid.SampledFrom(strings.Fields("ant bee cats dog the why? 東京 a_b zebra")), 0, 5)
	notes := newNotes(make([]string, rapid.IntRange(1, 12).Draw(t, "notes"))...)
	for i := range notes {
		n := &notes[i]
		n.Title = strings.Join(anyWords.Draw(t, "title"), " ")
		n.Content = strings.Join(anyWords.Draw(t, "content"), " ")
		if rapid.Bool().Draw(t, "has sections") {
			n.Content += "\n# More\n" + strings.Join(anyWords.Draw(t, "more"), " ")
		}
		n.Folder = rapid.IntRange(0, 1).Draw(t, "folder")
		n.Tags = anyWords.Draw(t, "tags")
		n.Confidence = rapid.Float64Range(0, 1).Draw(t, "confidence")
		n.Created = start.Add(time.Duration(rapid.IntRange(0, 60).Draw(t, "minute")) * time.Minute)
		n.TTLDays = rapid.IntRange(0, 2).Draw(t, "ttl")
		n.Undated = rapid.Bool().Draw(t, "undated")
	}
	return notes
})

func TestAnalyze(t *testing.T) {
	n := note.Note{Name: "a.md", Undated: true, Entry: boucle.Entry{
		ID:         "own-id",
		Title:      "The red fox",
		Content:    "Is parentId set?",
		Tags:       []string{"zoo"},
		Confidence: 0.5,
		Created:    start,
		TTLDays:    1,
	}}
	want := index.Doc{
		Name:       "a.md",
		ID:         "own-id",
		Stamp:      7,
		Created:    start.Unix(),
		Expires:    start.AddDate(0, 0, 2).Unix(),
		Confidence: 0.5,
		Title:      2,
		Body:       4,
		Asks:       true,
		Undated:    true,
	}
	got := *index.Analyze(&terms.Analyzer{}, n, 7).Doc
	testenv.Equal(t, "the text under its key", index.TextsToEmbed(n)[got.Key], "The red fox\nIs parentId set?")
	want.Key = got.Key
	testenv.Equal(t, "doc", got, want)
}

func TestAnalyzeLeavesOutWhatIsImplied(t *testing.T) {
	doc := analyze(newNotes("text"))[0]
	testenv.Equal(t, "an id that is the file's stem", doc.ID, "")
	testenv.Equal(t, "the expiry of a lasting entry", doc.Expires, 0)
}

func TestDocsAreInOrderOfTimeAndThenName(t *testing.T) {
	notes := newNotes("a", "b", "c")
	notes[0].Created = notes[2].Created
	slices.Reverse(notes)
	var names []string
	for _, doc := range build(notes).Docs {
		names = append(names, strings.TrimPrefix(doc.Name, "20200101-000000-"))
	}
	testenv.Equal(t, "order", strings.Join(names, " "), "1.md 0.md 2.md")
}

// answers spells what ix finds for queries that take every route.
func answers(ix *index.Index) string {
	var b strings.Builder
	for _, text := range []string{"", "ant", "cat dog", "zebar", "zebr", "東京", "a_b why", "more bee"} {
		s := ix.Search(&terms.Analyzer{}, boucle.Query{Text: text})
		s.Refine(func(int) string { return "ant zebra" })
		fmt.Fprintln(&b, text, s.Corrected(text), s.Top(100))
	}
	return b.String()
}

func TestAnUpdatedIndexAnswersAsAFreshOne(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		ix := &index.Index{}
		held := map[string]note.Note{}
		for range rapid.IntRange(1, 12).Draw(t, "changes") {
			added := anyNotes.Draw(t, "added")
			var gone []*index.Doc
			for _, doc := range ix.Docs {
				isReplaced := slices.ContainsFunc(added, func(n note.Note) bool { return n.Name == doc.Name })
				if isReplaced || rapid.Bool().Draw(t, "gone") {
					gone = append(gone, doc)
					delete(held, doc.Name)
				}
			}
			for _, n := range added {
				held[n.Name] = n
			}

			old, oldAnswers := ix, answers(ix)
			ix = ix.With(gone, analyze(added))
			if got, want := answers(ix), answers(build(slices.Collect(maps.Values(held)))); got != want {
				t.Fatalf("updated: %s\nfresh: %s", got, want)
			}
			if answers(old) != oldAnswers {
				t.Fatal("With changed the index that it was called on")
			}
			if rapid.Bool().Draw(t, "through the cache") {
				ix = decode(t, encode(t, ix))
			}
		}
	})
}
