package broca_test

import (
	"strings"
	"testing"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/broca"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
)

func TestGCAndRestore(t *testing.T) {
	s := open(t)
	old := time.Now().AddDate(-2, 0, 0)
	remember(t, s,
		boucle.Entry{ID: "replaced", Content: "a", Created: old.Add(-2 * time.Hour)},
		boucle.Entry{ID: "weak", Content: "b", Confidence: 0.2, Created: old.Add(-time.Hour)},
		boucle.Entry{ID: "unused", Content: "c", Confidence: 0.5, Created: old},
		boucle.Entry{ID: "used", Content: "heron", Confidence: 0.5, Created: old},
		boucle.Entry{ID: "stale", Content: "e", Created: old, TTLDays: 1})
	_, err := s.Supersede(t.Context(), "replaced", "stale")
	testenv.Must(t, err)
	wantHits(t, s, "heron", "used")
	weakFile := testenv.Read(t, s.Dir(), "knowledge/weak.md")

	for _, apply := range []bool{false, true} {
		garbage, err := s.GC(t.Context(), broca.GCOptions{Apply: apply})
		testenv.Must(t, err)
		var ids []string
		for _, g := range garbage {
			ids = append(ids, g.ID)
			testenv.Equal(t, g.ID+" is archived", g.Archived, apply)
		}
		testenv.Equal(t, "garbage", strings.Join(ids, " "), "replaced weak unused")
	}
	wantHits(t, s, "b", "")

	_, err = s.Restore(t.Context(), "weak.md")
	testenv.Must(t, err)
	testenv.Equal(t, "restored file", testenv.Read(t, s.Dir(), "knowledge/weak.md"), weakFile)

	// A move in either direction must not replace a file of the same name.
	testenv.Write(t, s.Dir(), "knowledge/unused.md", "A newer file.")
	_, err = s.Restore(t.Context(), "unused")
	testenv.Fails(t, err, "already an entry")
	_, err = s.Forget(t.Context(), "unused")
	testenv.Must(t, err)
	archived, err := s.Archived(t.Context())
	testenv.Must(t, err)
	testenv.Equal(t, "archived", len(archived), 3)
}

func consolidate(t *testing.T, s *broca.Store, opts broca.ConsolidateOptions) []broca.Group {
	t.Helper()
	groups, err := s.Consolidate(t.Context(), opts)
	testenv.Must(t, err)
	return groups
}

func TestConsolidateKeepsContradictionsApart(t *testing.T) {
	pairs := []struct{ first, second string }{
		{"Water the ferns for 10 minutes daily", "Water the ferns for 20 minutes daily"},
		{"Water the ferns for ten minutes daily", "Water the ferns for twenty minutes daily"},
		{"Keep the freezer at -5 degrees", "Keep the freezer at 5 degrees"},
		{"Deploy the service on Fridays", "Don’t deploy the service on Fridays"},
		{"Restart the worker, not the server", "Restart the server, not the worker"},
	}
	for _, pair := range pairs {
		s := open(t)
		remember(t, s,
			boucle.Entry{Title: "Rule", Content: pair.first},
			boucle.Entry{Title: "Rule", Content: pair.second})
		if groups := consolidate(t, s, broca.ConsolidateOptions{Threshold: 0.1}); len(groups) > 0 {
			t.Errorf("%q and %q were grouped", pair.first, pair.second)
		}
	}
}

func TestConsolidate(t *testing.T) {
	s := open(t)
	remember(t, s,
		boucle.Entry{
			ID:      "a",
			Title:   "Clean the filter",
			Content: "Rinse the drip filter weekly.",
			Tags:    []string{"x"},
		},
		boucle.Entry{
			ID:         "b",
			Title:      "Clean the filter mesh",
			Content:    "Rinse the drip filter mesh weekly.",
			Tags:       []string{"y"},
			Confidence: 0.9,
		},
		boucle.Entry{ID: "c", Content: "Something else."})

	testenv.Equal(t, "groups in a dry run", len(consolidate(t, s, broca.ConsolidateOptions{})), 1)
	testenv.Equal(t, "successor after a dry run", get(t, s, "a").SupersededBy, "")

	merged := consolidate(t, s, broca.ConsolidateOptions{Apply: true})[0].Merged
	testenv.Contains(t, merged.Content, "filter mesh weekly.", "filter weekly.")
	testenv.Equal(t, "tags", strings.Join(merged.Tags, " "), "y x")
	testenv.Equal(t, "confidence", merged.Confidence, 0.9)
	testenv.Equal(t, "successor", get(t, s, "a").SupersededBy, merged.ID)

	testenv.Equal(t, "groups the second time", len(consolidate(t, s, broca.ConsolidateOptions{Apply: true})), 0)
}
