package index_test

import (
	"fmt"
	"reflect"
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

// newNotes returns a note for each text. Their ids are their positions, and
// they were written a day apart, so that none is another's neighbour.
func newNotes(texts ...string) []note.Note {
	var notes []note.Note
	for i, text := range texts {
		notes = append(notes, note.Note{Entry: boucle.Entry{
			ID:         fmt.Sprint(i),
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
		docs = append(docs, index.Analyze(&analyzer, n, n.ID+".md", 1))
	}
	return docs
}

func build(notes []note.Note) *index.Index {
	return new(index.Index).With(nil, analyze(notes))
}

// anyNotes draws notes that share words and times, so that postings and ties are common.
var anyNotes = rapid.Custom(func(t *rapid.T) []note.Note {
	anyWords := rapid.SliceOfN(rapid.SampledFrom(strings.Fields("ant bee cat dog the why? 東京 a_b zebra")), 0, 5)
	notes := newNotes(make([]string, rapid.IntRange(1, 12).Draw(t, "notes"))...)
	for i := range notes {
		n := &notes[i]
		n.Title = strings.Join(anyWords.Draw(t, "title"), " ")
		n.Content = strings.Join(anyWords.Draw(t, "content"), " ")
		n.Tags = anyWords.Draw(t, "tags")
		n.Confidence = rapid.Float64Range(0, 1).Draw(t, "confidence")
		n.Created = start.Add(time.Duration(rapid.IntRange(0, 60).Draw(t, "minute")) * time.Minute)
		n.TTLDays = rapid.IntRange(0, 2).Draw(t, "ttl")
		n.Undated = rapid.Bool().Draw(t, "undated")
	}
	return notes
})

func TestAnalyze(t *testing.T) {
	n := note.Note{Undated: true, Entry: boucle.Entry{
		ID:         "own-id",
		Title:      "The red fox",
		Content:    "Is parentId set?",
		Tags:       []string{"zoo"},
		Confidence: 0.5,
		Created:    start,
		TTLDays:    1,
	}}
	want := index.Doc{
		Name:       "sub/a.md",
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
	testenv.Equal(t, "doc", index.Analyze(&terms.Analyzer{}, n, "sub/a.md", 7).Doc, want)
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
		names = append(names, doc.Name)
	}
	testenv.Equal(t, "order", strings.Join(names, " "), "1.md 0.md 2.md")
}

func TestAnUpdatedIndexEqualsAFreshOne(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		notes := anyNotes.Draw(t, "notes")
		split := rapid.IntRange(0, len(notes)-1).Draw(t, "split")
		old := notes[:split]
		added := notes[split:]

		gone := map[string]bool{}
		remaining := slices.Clone(added)
		for _, n := range old {
			if rapid.Bool().Draw(t, "gone") {
				gone[n.ID+".md"] = true
			} else {
				remaining = append(remaining, n)
			}
		}

		before := build(old)
		after := before.With(func(doc int) bool { return gone[before.Docs[doc].Name] }, analyze(added))
		if want := build(remaining); !reflect.DeepEqual(after, want) {
			t.Fatalf("updated: %+v\nfresh: %+v", after, want)
		}
		if !reflect.DeepEqual(before, build(old)) {
			t.Fatal("With changed the index that it was called on")
		}
	})
}
