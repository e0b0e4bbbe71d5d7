package broca_test

import (
	"path/filepath"
	"testing"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/broca/internal/relevance"
	"github.com/boucle-go/boucle/internal/inject"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
)

func TestRecallQuality(t *testing.T) {
	measure := func(pattern string) (clean, typos relevance.Score) {
		sets, err := filepath.Glob(filepath.Join(testenv.Data(t, "recall"), pattern))
		testenv.Must(t, err)
		for _, set := range sets {
			docs, err := relevance.Read[relevance.Doc](filepath.Join(set, "corpus.jsonl"))
			testenv.Must(t, err)
			for _, d := range docs {
				if marker, found := inject.Find(d.Title + "\n" + d.Text); found {
					t.Errorf("%s would be refused for %s", d.ID, marker)
				}
			}
			s := open(t)
			testenv.Must(t, relevance.Write(s.Dir(), docs))
			for file, score := range map[string]*relevance.Score{"queries.jsonl": &clean, "queries-typo.jsonl": &typos} {
				queries, err := relevance.Read[relevance.Query](filepath.Join(set, file))
				testenv.Must(t, err)
				for _, q := range queries {
					score.Add(q, recall(t, s, boucle.Query{Text: q.Text, Limit: 10}))
				}
			}
		}
		return clean, typos
	}
	atLeast := func(what string, got, want float64) {
		if t.Logf("%s = %.3f", what, got); !(got >= want) {
			t.Errorf("want %s of at least %v", what, want)
		}
	}
	clean, typos := measure("locomo/*")
	atLeast("LoCoMo recall@10", clean.Recall(), 0.76)
	atLeast("LoCoMo recall@10 with typos", typos.Recall(), 0.75)
	clean, typos = measure("cranfield")
	atLeast("Cranfield nDCG@10", clean.NDCG(), 0.41)
	atLeast("Cranfield nDCG@10 with typos", typos.NDCG(), 0.39)
}
