package broca_test

import (
	"fmt"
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
		boucle.Entry{ID: "replaced", Content: "a", Created: old.Add(-2 * time.Hour)}, boucle.Entry{ID: "weak", Content: "b", Confidence: 0.2, Created: old.Add(-time.Hour)},
		boucle.Entry{ID: "unused", Content: "c", Confidence: 0.5, Created: old}, boucle.Entry{ID: "used", Content: "heron", Confidence: 0.5, Created: old},
		boucle.Entry{ID: "stale", Content: "e", Created: old, TTLDays: 1})
	_, err := s.Supersede(t.Context(), "replaced", "stale")
	testenv.Must(t, err)
	wantHits(t, s, "heron", "used")
	file := testenv.Read(t, s.Dir(), "knowledge/weak.md")
	for _, apply := range []bool{false, true} {
		garbage, err := s.GC(t.Context(), broca.GCOptions{Apply: apply})
		testenv.Must(t, err)
		got := ""
		for _, g := range garbage {
			got += fmt.Sprint(g.ID, " ", g.Archived == apply, ";")
		}
		testenv.Equal(t, "garbage", got, "replaced true;weak true;unused true;")
	}
	wantHits(t, s, "b", "")
	_, err = s.Restore(t.Context(), "weak.md")
	testenv.Must(t, err)
	testenv.Equal(t, "restored file", testenv.Read(t, s.Dir(), "knowledge/weak.md"), file)

	testenv.Write(t, s.Dir(), "knowledge/unused.md", "A newer file.")
	_, err = s.Restore(t.Context(), "unused")
	testenv.Fails(t, err, "already an entry")
	_, err = s.Forget(t.Context(), "unused")
	testenv.Must(t, err)
	archived, _ := s.Archived(t.Context())
	testenv.Equal(t, "archived", len(archived), 3)
}

func TestConsolidate(t *testing.T) {
	for _, pair := range [][2]string{
		{"Water the ferns for 10 minutes daily", "Water the ferns for 20 minutes daily"},
		{"Water the ferns for ten minutes daily", "Water the ferns for twenty minutes daily"},
		{"Keep the freezer at -5 degrees", "Keep the freezer at 5 degrees"},
		{"Deploy the service on Fridays", "Don’t deploy the service on Fridays"},
		{"Restart the worker, not the server", "Restart the server, not the worker"},
	} {
		s := open(t)
		remember(t, s, boucle.Entry{Title: "Rule", Content: pair[0]}, boucle.Entry{Title: "Rule", Content: pair[1]})
		if groups, err := s.Consolidate(t.Context(), broca.ConsolidateOptions{Threshold: 0.1}); len(groups) > 0 || err != nil {
			t.Errorf("%q: %v, %v", pair, groups, err)
		}
	}
	s := open(t)
	remember(t, s, boucle.Entry{ID: "a", Title: "Clean the filter", Content: "Rinse the drip filter weekly.", Tags: []string{"x"}},
		boucle.Entry{ID: "b", Title: "Clean the filter mesh", Content: "Rinse the drip filter mesh weekly.", Tags: []string{"y"}, Confidence: 0.9},
		boucle.Entry{ID: "c", Content: "Something else."})
	groups, err := s.Consolidate(t.Context(), broca.ConsolidateOptions{})
	testenv.Must(t, err)
	testenv.Equal(t, "a dry run", fmt.Sprint(len(groups), get(t, s, "a").SupersededBy), "1")
	groups, err = s.Consolidate(t.Context(), broca.ConsolidateOptions{Apply: true})
	testenv.Must(t, err)
	m := groups[0].Merged
	testenv.Contains(t, m.Content, "filter mesh weekly.", "filter weekly.")
	testenv.Equal(t, "merged", fmt.Sprintln(m.Tags, m.Confidence, get(t, s, "a").SupersededBy == m.ID), "[y x] 0.9 true\n")
	groups, _ = s.Consolidate(t.Context(), broca.ConsolidateOptions{Apply: true})
	testenv.Equal(t, "groups the second time", len(groups), 0)
}
