package broca_test

import (
	"math"
	"path/filepath"
	"strings"
	"testing"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/broca"
	"github.com/boucle-go/boucle/broca/internal/relevance"
	"github.com/boucle-go/boucle/internal/inject"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
)

// A labelledSet is a public collection with relevance labels, and what recall has to reach on it.
type labelledSet struct {
	pattern string // matches its folders, each of which gets a store of its own
	measure func(relevance.Score) float64
	least   float64
}

// TestRecallQuality measures recall on long pages, a person's notes, abstracts of papers and conversations.
func TestRecallQuality(t *testing.T) {
	for _, set := range []labelledSet{
		{pattern: "aws", measure: relevance.Score.NDCG, least: 0.80},
		{pattern: "til", measure: relevance.Score.First, least: 0.99},
		{pattern: "cranfield", measure: relevance.Score.NDCG, least: 0.415},
		{pattern: "locomo/*", measure: relevance.Score.Recall, least: 0.78},
	} {
		set.check(t, nil)
	}
}

// TestRecallQualityWithARealModel leaves the other sets to the benchmark, since they take
// over a quarter of an hour to embed. It allows a little for another processor's arithmetic.
func TestRecallQualityWithARealModel(t *testing.T) {
	embedder := embedderAt(t, testenv.StartLlama(t))
	labelledSet{pattern: "cranfield", measure: relevance.Score.NDCG, least: 0.437}.check(t, embedder)
}

func (set labelledSet) check(t *testing.T, embedder broca.Embedder) {
	t.Helper()
	dirs, err := filepath.Glob(filepath.Join(testenv.Data(t, "recall"), set.pattern))
	testenv.Must(t, err)
	var clean, typos relevance.Score
	for _, dir := range dirs {
		s := openCorpus(t, filepath.Join(dir, "corpus.jsonl"), embedder)
		scoreQueries(t, s, filepath.Join(dir, "queries.jsonl"), &clean)
		scoreQueries(t, s, filepath.Join(dir, "queries-typo.jsonl"), &typos)
	}
	wantAtLeast(t, set.pattern, set.measure(clean), set.least)
	wantAtLeast(t, set.pattern+" with typos", set.measure(typos), 0.97*set.measure(clean))
}

// openCorpus returns a store of the documents in file. They are ordinary text,
// so it also checks that none is taken for a prompt injection.
func openCorpus(t *testing.T, file string, embedder broca.Embedder) *broca.Store {
	t.Helper()
	docs, err := relevance.Read[relevance.Doc](file)
	testenv.Must(t, err)
	for _, doc := range docs {
		quotesAMarker := strings.Contains(doc.Text, "<|endoftext|>") // a note on tokenizers does
		if marker, found := inject.Find(doc.Title + "\n" + doc.Text); found && !quotesAMarker {
			t.Errorf("%s would be refused for %s", doc.ID, marker)
		}
	}
	s := openWith(t, testenv.Dir(t), broca.Options{Embedder: embedder})
	testenv.Must(t, relevance.Write(s.Dir(), docs))
	if embedder != nil {
		embed(t, s)
	}
	return s
}

func scoreQueries(t *testing.T, s *broca.Store, file string, score *relevance.Score) {
	t.Helper()
	queries, err := relevance.Read[relevance.Query](file)
	testenv.Must(t, err)
	for _, q := range queries {
		score.Add(q, recall(t, s, boucle.Query{Text: q.Text, Limit: 10}))
	}
}

func wantAtLeast(t *testing.T, what string, got, want float64) {
	t.Helper()
	t.Logf("%s = %.3f", what, got)
	if math.IsNaN(got) || got < want { // the mean of no queries is NaN
		t.Errorf("want %s of at least %v", what, want)
	}
}
