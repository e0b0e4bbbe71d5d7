package brocatest

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/boucle-go/boucle"
)

// StrictOptions tell [TestStoreStrict] how to do what [boucle.MemoryStore] has
// no method for.
type StrictOptions struct {
	_ [0]func() // room to grow: no == and no unkeyed literals

	// ReadJournal returns the journal of store, oldest note first. The texts may
	// hold dates or headings besides the notes, and a journal that is one file
	// may be returned as one text. It is required.
	ReadJournal func(ctx context.Context, store boucle.MemoryStore) ([]string, error)
	// Reopen returns a new store on the same data, as after a restart. It is
	// called once, and may close the first store, which is not used again.
	// Leave it nil for a store that is not meant to outlive its process.
	Reopen func(ctx context.Context) (boucle.MemoryStore, error)
}

// TestStoreStrict is [TestStore], and also checks that:
//
//   - the journal keeps every note, once and in order;
//   - an entry keeps an ID that it was given, its iteration and its freshness,
//     and is dated if it had no date;
//   - a long entry is kept whole, or refused;
//   - an entry that is no longer fresh is marked as stale, or not recalled;
//   - a taken ID never costs the earlier entry its text;
//   - punctuation in a query is no error;
//   - a call whose context is cancelled either fails or does its work;
//   - entries and notes are still there after [StrictOptions.Reopen].
//
// The store must be empty. Later releases may add checks.
func TestStoreStrict(ctx context.Context, store boucle.MemoryStore, opts StrictOptions) error {
	if opts.ReadJournal == nil {
		return errors.New("StrictOptions.ReadJournal is nil: give a function that reads the journal back")
	}
	c := &strictChecker{checker: checker{store: store}, opts: opts}
	c.checkBasics(ctx)
	c.checkFields(ctx)
	c.checkDefaultDate(ctx)
	c.checkLongEntry(ctx)
	c.checkStale(ctx)
	c.checkPunctuation(ctx)
	c.checkCancelled(ctx)
	c.writeNotes(ctx)
	c.checkKept(ctx, "")
	if opts.Reopen != nil {
		c.checkReopened(ctx)
	}
	return c.err()
}

// A strictChecker is a checker that also lists what the store has acknowledged,
// so that checkKept can look for all of it before and after a reopen. Only the
// goroutine of TestStoreStrict changes the lists.
type strictChecker struct {
	checker
	opts StrictOptions

	entries         []expectedEntry
	notes           []string // written one after another, in this order
	concurrentNotes []string // written at once, so in any order
}

// An expectedEntry is an entry that Recall has to find.
type expectedEntry struct {
	what  string       // names the entry in a failure
	word  string       // is in no other entry
	entry boucle.Entry // as it was given to Remember, with the ID that it got
}

// expectLater has checkKept look for e by a word of its content.
func (c *strictChecker) expectLater(what, word string, e boucle.Entry) {
	c.entries = append(c.entries, expectedEntry{what: what, word: word, entry: e})
}

// checkFields stores an entry with the fields that TestStore leaves unset.
func (c *strictChecker) checkFields(ctx context.Context) {
	e := boucle.Entry{
		ID:         "given-id",
		Content:    "The lighthouse is painted in spring.",
		Iteration:  "20260303-220000",
		TTLDays:    30,
		ValidUntil: time.Date(time.Now().Year()+2, 1, 1, 0, 0, 0, 0, time.UTC),
	}
	id := c.remember(ctx, e)
	if id != e.ID {
		c.fail("Remember was given the free ID %q, and returned %q", e.ID, id)
	}
	e.ID = id
	c.expectLater("an entry with an ID, an iteration and a lifetime", "lighthouse", e)

	// checkKept notices if this overwrites the entry, whatever Remember answers.
	c.checkTakenID(ctx, id)
}

func (c *strictChecker) checkDefaultDate(ctx context.Context) {
	// The slack allows for a database's own clock, and for rounding.
	const slack = 10 * time.Minute
	id := c.remember(ctx, boucle.Entry{Content: "The walrus has no date."})
	for _, hit := range c.expect(ctx, "an entry with no date", boucle.Query{Text: "walrus"}, id) {
		if time.Since(hit.Created).Abs() > slack {
			c.fail("an entry with no date has the date %v, not the time of storing", hit.Created)
		}
	}
}

func (c *strictChecker) checkLongEntry(ctx context.Context) {
	const lines = 3500 // enough to pass 64 KiB, where many buffers and columns end
	e := boucle.Entry{Content: "The saxophone.\n" + strings.Repeat("One more line of text.\n", lines) + "End."}
	stored, err := c.store.Remember(ctx, e)
	if err != nil {
		return // a store may have a limit, if it says so
	}
	e.ID = stored.ID
	c.expectLater("a long entry", "saxophone", e)
}

func (c *strictChecker) checkStale(ctx context.Context) {
	lastYear := time.Now().UTC().AddDate(-1, 0, 0)
	c.remember(ctx, boucle.Entry{Content: "The yoghurt is past its TTLDays.", Created: lastYear, TTLDays: 1})
	c.remember(ctx, boucle.Entry{Content: "The yoghurt is past its ValidUntil.", ValidUntil: lastYear})
	hits, err := c.store.Recall(ctx, boucle.Query{Text: "yoghurt", Limit: 10})
	if err != nil {
		c.fail("Recall of stale entries: %w", err)
		return
	}
	for _, hit := range hits {
		if !hit.Stale {
			c.fail("Recall did not mark %q as stale", hit.Content)
		}
	}
}

// checkPunctuation asks what the query language of a database would choke on.
func (c *strictChecker) checkPunctuation(ctx context.Context) {
	const question = `what's the "kettle (or C++: 100% *) for? AND`
	if _, err := c.store.Recall(ctx, boucle.Query{Text: question}); err != nil {
		c.fail("Recall of a query with punctuation: %w", err)
	}
}

// checkCancelled calls each method with a cancelled context. The contract lets
// a store ignore that, but never report success for work that it did not do.
func (c *strictChecker) checkCancelled(ctx context.Context) {
	cancelled, cancel := context.WithCancel(ctx)
	cancel()

	e := boucle.Entry{Content: "The marmalade came late."}
	if stored, err := c.store.Remember(cancelled, e); err == nil {
		e.ID = stored.ID
		c.expectLater("an entry with a cancelled context", "marmalade", e)
	}
	const note = "A note with a cancelled context."
	if err := c.store.Journal(cancelled, note); err == nil {
		c.notes = append(c.notes, note)
	}
	if hits, err := c.store.Recall(cancelled, boucle.Query{Text: "kettle"}); err == nil && len(hits) == 0 {
		c.fail("Recall with a cancelled context returned neither hits nor an error")
	}
}

// writeNotes fills the journal. No note is a part of another, so that each can
// be counted in a journal that is one text.
func (c *strictChecker) writeNotes(ctx context.Context) {
	for _, note := range []string{"Woke early.", `Said "café" — twice.`, "Made toast.", "Locked up."} {
		c.journal(ctx, note)
		c.notes = append(c.notes, note)
	}
	lines := []string{"The first line of a note.", "The last line of a note."}
	c.journal(ctx, strings.Join(lines, "\n\n"))
	c.notes = append(c.notes, lines...)

	var writers sync.WaitGroup
	for i := range concurrentWriters {
		note := fmt.Sprintf("Writer %d was here.", i)
		c.concurrentNotes = append(c.concurrentNotes, note)
		writers.Go(func() { c.journal(ctx, note) })
	}
	writers.Wait()
}

func (c *strictChecker) checkReopened(ctx context.Context) {
	reopened, err := c.opts.Reopen(ctx)
	if err != nil {
		c.fail("Reopen: %w", err)
		return
	}
	c.store = reopened
	// A store that numbers its entries in memory would give out a taken id here.
	c.remember(ctx, boucle.Entry{Content: "The first entry of the second run."})
	c.checkKept(ctx, " after Reopen")
}

// checkKept looks for all that the store has acknowledged. Its failures say when.
func (c *strictChecker) checkKept(ctx context.Context, when string) {
	for _, want := range c.entries {
		c.checkEntry(ctx, want, when)
	}
	texts, err := c.opts.ReadJournal(ctx, c.store)
	if err != nil {
		c.fail("ReadJournal%s: %w", when, err)
		return
	}
	c.checkJournal(strings.Join(texts, "\n"), when)
}

func (c *strictChecker) checkEntry(ctx context.Context, want expectedEntry, when string) {
	what := want.what + when
	for _, hit := range c.expect(ctx, what, boucle.Query{Text: want.word}, want.entry.ID) {
		if hit.Content != want.entry.Content {
			c.fail("Recall of %s: the content differs, and has %d bytes for the %d that were stored",
				what, len(hit.Content), len(want.entry.Content))
		}
		// A store may fill in an iteration from the context.
		if want.entry.Iteration != "" && hit.Iteration != want.entry.Iteration {
			c.fail("Recall of %s: Iteration is %q, want %q", what, hit.Iteration, want.entry.Iteration)
		}
		if hit.TTLDays != want.entry.TTLDays {
			c.fail("Recall of %s: TTLDays is %d, want %d", what, hit.TTLDays, want.entry.TTLDays)
		}
		if day(hit.ValidUntil) != day(want.entry.ValidUntil) {
			c.fail("Recall of %s: ValidUntil is %s, want %s", what, day(hit.ValidUntil), day(want.entry.ValidUntil))
		}
		if hit.Stale {
			c.fail("Recall of %s: it is fresh, but marked as stale", what)
		}
	}
}

func day(t time.Time) string { return t.UTC().Format(time.DateOnly) }

func (c *strictChecker) checkJournal(journal, when string) {
	var lost, repeated []string
	for _, note := range slices.Concat(c.notes, c.concurrentNotes) {
		count := strings.Count(journal, note)
		if count == 0 {
			lost = append(lost, note)
		}
		if count > 1 {
			repeated = append(repeated, note)
		}
	}
	if len(repeated) > 0 {
		c.fail("the journal%s repeats %d notes, such as %q", when, len(repeated), repeated[0])
	}
	if len(lost) > 0 {
		c.fail("the journal%s lacks %d notes, such as %q", when, len(lost), lost[0])
		return
	}
	byPosition := func(a, b string) int { return strings.Index(journal, a) - strings.Index(journal, b) }
	if !slices.IsSortedFunc(c.notes, byPosition) {
		c.fail("the journal%s does not have its notes in the order in which they were written", when)
	}
}
