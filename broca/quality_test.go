package broca_test

import (
	"math"
	"path/filepath"
	"testing"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/broca"
	"github.com/boucle-go/boucle/broca/internal/relevance"
	"github.com/boucle-go/boucle/internal/inject"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
)

// TestRecallQuality measures recall on two public sets with relevance labels:
// LoCoMo, which is long conversations, and Cranfield, which is abstracts of papers.
func TestRecallQuality(t *testing.T) {
	locomo := measureSets(t, "locomo/*")
	wantAtLeast(t, "LoCoMo recall@10", locomo.clean.Recall(), 0.76)
	wantAtLeast(t, "LoCoMo recall@10 with typos", locomo.typos.Recall(), 0.75)

	cranfield := measureSets(t, "cranfield")
	wantAtLeast(t, "Cranfield nDCG@10", cranfield.clean.NDCG(), 0.41)
	wantAtLeast(t, "Cranfield nDCG@10 with typos", cranfield.typos.NDCG(), 0.39)
}

// scores are for the queries as they were written, and for the same with typos.
type scores struct{ clean, typos relevance.Score }

// measureSets scores the sets whose folders match pattern, each in a store of its own.
func measureSets(t *testing.T, pattern string) scores {
	t.Helper()
	sets, err := filepath.Glob(filepath.Join(testenv.Data(t, "recall"), pattern))
	testenv.Must(t, err)
	var total scores
	for _, set := range sets {
		s := openCorpus(t, filepath.Join(set, "corpus.jsonl"))
		scoreQueries(t, s, filepath.Join(set, "queries.jsonl"), &total.clean)
		scoreQueries(t, s, filepath.Join(set, "queries-typo.jsonl"), &total.typos)
	}
	return total
}

// openCorpus returns a store of the documents in file. They are ordinary text,
// so it also checks that none is taken for a prompt injection.
func openCorpus(t *testing.T, file string) *broca.Store {
	t.Helper()
	docs, err := relevance.Read[relevance.Doc](file)
	testenv.Must(t, err)
	for _, doc := range docs {
		if marker, found := inject.Find(doc.Title + "\n" + doc.Text); found {
			t.Errorf("%s would be refused for %s", doc.ID, marker)
		}
	}
	s := open(t)
	testenv.Must(t, relevance.Write(s.Dir(), docs))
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
