package broca_test

import (
	"context"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/broca"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
)

func TestMain(m *testing.M) {
	if dir := os.Getenv("WRITE_TO"); dir != "" {
		if err := writer(dir, os.Args[1]); err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
		return
	}
	os.Exit(testenv.Main(m))
}

// writer is a child process. It prints each id once all its writes are done.
func writer(dir, content string) error {
	ctx := context.Background()
	s, err := broca.Open(dir)
	for i := 0; i < 100 && err == nil; i++ {
		var e boucle.Entry
		if e, err = s.Remember(ctx, boucle.Entry{Title: "Same title", Content: fmt.Sprint(content, i, " end")}); err == nil {
			err = s.Journal(ctx, fmt.Sprint(content, i, " end"))
		}
		if err == nil {
			_, err = s.Relate(ctx, broca.Relation{From: e.ID, To: "hub"})
		}
		if err == nil {
			fmt.Println(e.ID)
		}
	}
	return err
}

// open returns a store that holds the entries given as name, content, name, content…
func open(t *testing.T, files ...string) *broca.Store {
	t.Helper()
	s, err := broca.Open(testenv.Dir(t))
	testenv.Must(t, err)
	testenv.Write(t, s.Dir()+"/knowledge", files...)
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

func recall(t *testing.T, s *broca.Store, q boucle.Query) (ids []string) {
	t.Helper()
	hits, err := s.Recall(t.Context(), q)
	testenv.Must(t, err)
	for _, h := range hits {
		ids = append(ids, h.ID)
	}
	return ids
}

// finds checks the hits for a query, given as ids between spaces.
func finds(t *testing.T, s *broca.Store, query, want string) {
	t.Helper()
	testenv.Equal(t, "hits for "+query, strings.Join(recall(t, s, boucle.Query{Text: query}), " "), want)
}

func get(t *testing.T, s *broca.Store, ref string) boucle.Entry {
	t.Helper()
	e, err := s.Get(t.Context(), ref)
	testenv.Must(t, err)
	return e
}
