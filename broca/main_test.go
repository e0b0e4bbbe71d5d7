package broca_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/broca"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
)

// TestMain runs the tests, or one of the writers that writerProcess starts.
func TestMain(m *testing.M) {
	dir := os.Getenv(writerDirVariable)
	if dir == "" {
		os.Exit(testenv.Main(m))
	}
	if err := runWriter(dir, os.Args[1]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// open returns a store that holds the entries given as name, content, name, content…
func open(t *testing.T, files ...string) *broca.Store {
	t.Helper()
	s := openDir(t, testenv.Dir(t))
	testenv.Write(t, s.Dir()+"/knowledge", files...)
	return s
}

// openDir returns a new Store on dir, which knows only what is in the files.
func openDir(t *testing.T, dir string) *broca.Store {
	t.Helper()
	s, err := broca.Open(dir)
	testenv.Must(t, err)
	t.Cleanup(func() { s.Close() })
	return s
}

func remember(t *testing.T, s *broca.Store, entries ...boucle.Entry) {
	t.Helper()
	for _, e := range entries {
		_, err := s.Remember(t.Context(), e)
		testenv.Must(t, err)
	}
}

// recall returns the ids of the hits for q, the best first.
func recall(t *testing.T, s *broca.Store, q boucle.Query) []string {
	t.Helper()
	hits, err := s.Recall(t.Context(), q)
	testenv.Must(t, err)
	var ids []string
	for _, hit := range hits {
		ids = append(ids, hit.ID)
	}
	return ids
}

// wantHits checks the hits for a query, given as ids between spaces.
func wantHits(t *testing.T, s *broca.Store, query, want string) {
	t.Helper()
	ids := recall(t, s, boucle.Query{Text: query})
	testenv.Equal(t, "hits for "+query, strings.Join(ids, " "), want)
}

func get(t *testing.T, s *broca.Store, ref string) boucle.Entry {
	t.Helper()
	e, err := s.Get(t.Context(), ref)
	testenv.Must(t, err)
	return e
}

type counts struct{ entries, journal, relations int }

// wantCounts checks how much s holds, and that nothing is wrong with it.
func wantCounts(t *testing.T, s *broca.Store, want counts) {
	t.Helper()
	stats, err := s.Stats(t.Context())
	testenv.Must(t, err)
	got := counts{entries: stats.Entries, journal: stats.Journal, relations: stats.Relations}
	testenv.Equal(t, "entries, journal items and relations", got, want)
	wantValid(t, s)
}

func wantValid(t *testing.T, s *broca.Store) {
	t.Helper()
	problems, err := s.Validate(t.Context())
	testenv.Must(t, err)
	if len(problems) > 0 {
		t.Errorf("the store has the problems %v", problems)
	}
}
