// Package brocatest checks that a [boucle.MemoryStore] keeps the contract.
//
// [TestStore] needs only the store. [TestStoreStrict] checks more, the journal
// above all, and has to be told how to look behind the interface.
package brocatest

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/boucle-go/boucle"
)

// concurrentWriters is how many goroutines write to the store at once.
const concurrentWriters = 16

// TestStore writes to store, which must be empty, and returns every way in
// which it breaks the contract, or nil. In a test:
//
//	if err := brocatest.TestStore(t.Context(), myStore); err != nil {
//		t.Fatal(err)
//	}
//
// It cannot see whether the journal keeps anything: [TestStoreStrict] can.
func TestStore(ctx context.Context, store boucle.MemoryStore) error {
	c := &checker{store: store}
	c.checkBasics(ctx)
	return c.err()
}

// checkBasics is the whole of TestStore. A store that has passed it must go on
// passing, so new checks belong in TestStoreStrict.
func (c *checker) checkBasics(ctx context.Context) {
	c.expect(ctx, "an empty store", boucle.Query{Text: "anything"})

	march := time.Date(2026, 3, 3, 22, 0, 0, 0, time.UTC)
	april := march.AddDate(0, 1, 0)
	full := boucle.Entry{
		Title:      "Deploy window",
		Content:    "Staging is rebuilt at night.\n\nSo: \"deploy\" before 6 — café.",
		Type:       "technical",
		Tags:       []string{"deploy", "staging"},
		Confidence: 0.9,
		Created:    march,
	}
	staging := c.remember(ctx, full)
	production := c.remember(ctx, boucle.Entry{
		Title:   "Deploy window",
		Content: "Production takes a deploy on weekdays.",
		Type:    "decision",
		Tags:    []string{"deploy"},
		Created: april,
	})
	kettle := c.remember(ctx, boucle.Entry{Content: "The kettle is upstairs."})

	for _, hit := range c.expect(ctx, "a word of one entry", boucle.Query{Text: "staging", Limit: 10}, staging) {
		if !sameBasics(hit.Entry, full) {
			c.fail("stored %+v, but recalled %+v", full, hit.Entry)
		}
	}
	c.expect(ctx, "an entry with only content", boucle.Query{Text: "kettle"}, kettle)
	c.expect(ctx, "two entries with one title", boucle.Query{Text: "deploy", Limit: 10}, staging, production)
	c.expect(ctx, "the best match, with a limit of 1",
		boucle.Query{Text: "deploy production weekdays", Limit: 1}, production)
	c.expect(ctx, "a type", boucle.Query{Text: "deploy", Type: "Decision"}, production)
	c.expect(ctx, "two tags", boucle.Query{Text: "deploy", Tags: []string{"DEPLOY", "staging"}}, staging)
	c.expect(ctx, "Since", boucle.Query{Text: "deploy", Since: april}, production)
	c.expect(ctx, "Before", boucle.Query{Text: "deploy", Before: april}, staging)
	c.expect(ctx, "a word of no entry", boucle.Query{Text: "xylophone"})

	c.checkTakenID(ctx, staging)
	c.checkConcurrentWrites(ctx)
}

// sameBasics reports whether two entries agree in the fields that TestStore sets.
func sameBasics(a, b boucle.Entry) bool {
	return a.Title == b.Title &&
		a.Content == b.Content &&
		a.Type == b.Type &&
		slices.Equal(a.Tags, b.Tags) &&
		a.Confidence == b.Confidence &&
		a.Created.Equal(b.Created)
}

// checkTakenID offers an entry under an id that is taken. The store may refuse
// it, or choose another id.
func (c *checker) checkTakenID(ctx context.Context, id string) {
	stored, err := c.store.Remember(ctx, boucle.Entry{ID: id, Content: "An impostor."})
	if err != nil {
		return
	}
	if stored.ID == id {
		c.fail("Remember replaced the entry %q", id)
	}
}

func (c *checker) checkConcurrentWrites(ctx context.Context) {
	ids := make([]string, concurrentWriters)
	var writers sync.WaitGroup
	for i := range ids {
		writers.Go(func() {
			ids[i] = c.remember(ctx, boucle.Entry{Title: "Same", Content: fmt.Sprint("Heron number ", i)})
			c.journal(ctx, fmt.Sprint("Note ", i))
		})
	}
	writers.Wait()
	c.expect(ctx, "entries written at once", boucle.Query{Text: "heron", Limit: 100}, ids...)
}
