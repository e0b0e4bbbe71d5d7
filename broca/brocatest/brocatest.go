// Package brocatest checks that a [boucle.MemoryStore] keeps the contract.
package brocatest

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/boucle-go/boucle"
)

// TestStore writes to store, which must be empty, and returns every way in
// which it breaks the contract, or nil. In a test:
//
//	if err := brocatest.TestStore(t.Context(), myStore); err != nil {
//		t.Fatal(err)
//	}
func TestStore(ctx context.Context, store boucle.MemoryStore) error {
	c := &checker{store: store}
	c.expect(ctx, "an empty store", boucle.Query{Text: "anything"})
	march := time.Date(2026, 3, 3, 22, 0, 0, 0, time.UTC)
	want := boucle.Entry{Title: "Deploy window", Content: "Staging is rebuilt at night.\n\nSo: \"deploy\" before 6 — café.", Type: "technical", Tags: []string{"deploy", "staging"}, Confidence: 0.9, Created: march}
	window := c.remember(ctx, want)
	twin := c.remember(ctx, boucle.Entry{Title: "Deploy window", Content: "Production takes a deploy on weekdays.", Type: "decision", Tags: []string{"deploy"}, Created: march.AddDate(0, 1, 0)})
	bare := c.remember(ctx, boucle.Entry{Content: "The kettle is upstairs."})

	for _, h := range c.expect(ctx, "a word of one entry", boucle.Query{Text: "staging", Limit: 10}, window) {
		if h.Title != want.Title || h.Content != want.Content || h.Type != want.Type || !slices.Equal(h.Tags, want.Tags) || h.Confidence != want.Confidence || !h.Created.Equal(march) {
			c.fail("stored %+v, but recalled %+v", want, h.Entry)
		}
	}
	c.expect(ctx, "an entry with only content", boucle.Query{Text: "kettle"}, bare)
	c.expect(ctx, "two entries with one title", boucle.Query{Text: "deploy", Limit: 10}, window, twin)
	c.expect(ctx, "the best match, with a limit of 1", boucle.Query{Text: "deploy production weekdays", Limit: 1}, twin)
	c.expect(ctx, "a type", boucle.Query{Text: "deploy", Type: "Decision"}, twin)
	c.expect(ctx, "two tags", boucle.Query{Text: "deploy", Tags: []string{"DEPLOY", "staging"}}, window)
	c.expect(ctx, "Since", boucle.Query{Text: "deploy", Since: march.AddDate(0, 1, 0)}, twin)
	c.expect(ctx, "Before", boucle.Query{Text: "deploy", Before: march.AddDate(0, 1, 0)}, window)
	c.expect(ctx, "a word of no entry", boucle.Query{Text: "xylophone"})
	if e, err := store.Remember(ctx, boucle.Entry{ID: window, Content: "An impostor."}); err == nil && e.ID == window {
		c.fail("Remember replaced the entry %q", window)
	}

	ids := make([]string, 16)
	var wg sync.WaitGroup
	for i := range ids {
		wg.Go(func() {
			ids[i] = c.remember(ctx, boucle.Entry{Title: "Same", Content: fmt.Sprint("Heron number ", i)})
			if err := store.Journal(ctx, fmt.Sprint("Note ", i)); err != nil {
				c.fail("Journal: %w", err)
			}
		})
	}
	wg.Wait()
	c.expect(ctx, "entries written at once", boucle.Query{Text: "heron", Limit: 100}, ids...)
	return errors.Join(c.errs...)
}

type checker struct {
	store boucle.MemoryStore
	mu    sync.Mutex
	ids   []string
	errs  []error
}

func (c *checker) fail(format string, args ...any) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.errs = append(c.errs, fmt.Errorf(format, args...))
}

func (c *checker) remember(ctx context.Context, e boucle.Entry) string {
	stored, err := c.store.Remember(ctx, e)
	c.mu.Lock()
	taken := slices.Contains(c.ids, stored.ID)
	c.ids = append(c.ids, stored.ID)
	c.mu.Unlock()
	if err != nil {
		c.fail("Remember: %w", err)
	} else if stored.ID == "" || taken {
		c.fail("Remember returned the ID %q, which is empty or taken", stored.ID)
	}
	return stored.ID
}

func (c *checker) expect(ctx context.Context, what string, q boucle.Query, ids ...string) []boucle.Hit {
	hits, err := c.store.Recall(ctx, q)
	var got []string
	for i, h := range hits {
		if got = append(got, h.ID); i > 0 && h.Score > hits[i-1].Score {
			c.fail("Recall of %s: the hits are not in order of score", what)
		}
	}
	if err != nil {
		c.fail("Recall of %s: %w", what, err)
	} else if !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(ids))) {
		c.fail("Recall of %s: got %q, want %q", what, got, ids)
	}
	return hits
}
