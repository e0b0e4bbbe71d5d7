package brocatest

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/boucle-go/boucle"
)

// A checker calls a store and collects what it gets wrong. No failure stops
// the checks, so that one run shows them all. Its methods may be called from
// several goroutines.
type checker struct {
	store boucle.MemoryStore

	mu       sync.Mutex
	ids      []string // all that Remember has returned
	failures []error
}

func (c *checker) fail(format string, args ...any) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.failures = append(c.failures, fmt.Errorf(format, args...))
}

// err returns every failure so far, or nil.
func (c *checker) err() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	return errors.Join(c.failures...)
}

// remember stores e, checks that it got an id of its own, and returns that.
func (c *checker) remember(ctx context.Context, e boucle.Entry) string {
	stored, err := c.store.Remember(ctx, e)
	if err != nil {
		c.fail("Remember: %w", err)
		return stored.ID
	}
	isNew := c.addID(stored.ID)
	if stored.ID == "" || !isNew {
		c.fail("Remember returned the ID %q, which is empty or taken", stored.ID)
	}
	return stored.ID
}

// addID records id, and reports whether it is new.
func (c *checker) addID(id string) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if slices.Contains(c.ids, id) {
		return false
	}
	c.ids = append(c.ids, id)
	return true
}

func (c *checker) journal(ctx context.Context, text string) {
	if err := c.store.Journal(ctx, text); err != nil {
		c.fail("Journal: %w", err)
	}
}

// expect checks that q finds the entries with these ids and no others, in order
// of score, and returns the hits. A failure names the query as what.
func (c *checker) expect(ctx context.Context, what string, q boucle.Query, ids ...string) []boucle.Hit {
	hits, err := c.store.Recall(ctx, q)
	if err != nil {
		c.fail("Recall of %s: %w", what, err)
		return nil
	}
	var got []string
	for i, hit := range hits {
		got = append(got, hit.ID)
		if i > 0 && hit.Score > hits[i-1].Score {
			c.fail("Recall of %s: the hits are not in order of score", what)
		}
	}
	if !slices.Equal(sorted(got), sorted(ids)) {
		c.fail("Recall of %s: got %q, want %q", what, got, ids)
	}
	return hits
}

func sorted(ids []string) []string { return slices.Sorted(slices.Values(ids)) }
