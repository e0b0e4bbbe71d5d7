package brocatest_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/broca"
	"github.com/boucle-go/boucle/broca/brocatest"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
)

func open(t *testing.T) *broca.Store {
	t.Helper()
	s, err := broca.Open(t.TempDir())
	testenv.Must(t, err)
	t.Cleanup(func() { s.Close() })
	return s
}

// readJournal reads the journal of a Store, or of a type that embeds one.
func readJournal(ctx context.Context, store boucle.MemoryStore) ([]string, error) {
	type journalReader interface {
		JournalItems(context.Context) ([]broca.JournalItem, error)
	}
	items, err := store.(journalReader).JournalItems(ctx)
	if err != nil {
		return nil, err
	}
	var notes []string
	for _, item := range items {
		notes = append(notes, item.Text)
	}
	return notes, nil
}

// unfiltered ignores all of a query but its text.
type unfiltered struct{ *broca.Store }

func (s unfiltered) Recall(ctx context.Context, q boucle.Query) ([]boucle.Hit, error) {
	return s.Store.Recall(ctx, boucle.Query{Text: q.Text})
}

func TestCatchesAFaultyStore(t *testing.T) {
	err := brocatest.TestStore(t.Context(), unfiltered{open(t)})
	testenv.Fails(t, err, "limit of 1", "a type", "two tags", "Since", "Before")
}

func TestStrictIncludesTheBasics(t *testing.T) {
	opts := brocatest.StrictOptions{ReadJournal: readJournal}
	testenv.Fails(t, brocatest.TestStoreStrict(t.Context(), unfiltered{open(t)}, opts), "two tags")
}

func TestStrictNeedsReadJournal(t *testing.T) {
	err := brocatest.TestStoreStrict(t.Context(), open(t), brocatest.StrictOptions{})
	testenv.Fails(t, err, "StrictOptions.ReadJournal is nil")
}

// noJournal discards every note.
type noJournal struct{ *broca.Store }

func (noJournal) Journal(context.Context, string) error { return nil }

// doubleJournal writes every note twice.
type doubleJournal struct{ *broca.Store }

func (s doubleJournal) Journal(ctx context.Context, text string) error {
	return s.Store.Journal(ctx, text+"\n"+text)
}

// firstLineJournal keeps only the first line of a note.
type firstLineJournal struct{ *broca.Store }

func (s firstLineJournal) Journal(ctx context.Context, text string) error {
	firstLine, _, _ := strings.Cut(text, "\n")
	return s.Store.Journal(ctx, firstLine)
}

// backwardJournal has its newest note first.
type backwardJournal struct{ *broca.Store }

func (s backwardJournal) JournalItems(ctx context.Context) ([]broca.JournalItem, error) {
	items, err := s.Store.JournalItems(ctx)
	slices.Reverse(items)
	return items, err
}

// altering changes each entry before it is stored.
type altering struct {
	*broca.Store
	alter func(*boucle.Entry)
}

func (s altering) Remember(ctx context.Context, e boucle.Entry) (boucle.Entry, error) {
	s.alter(&e)
	return s.Store.Remember(ctx, e)
}

// overwriting reports that an id is taken, but only after it has replaced the text.
type overwriting struct{ *broca.Store }

func (s overwriting) Remember(ctx context.Context, e boucle.Entry) (boucle.Entry, error) {
	stored, err := s.Store.Remember(ctx, e)
	if !errors.Is(err, broca.ErrExists) {
		return stored, err
	}
	if _, err := s.Update(ctx, e.ID, func(old *boucle.Entry) { old.Content = e.Content }); err != nil {
		return boucle.Entry{}, err
	}
	return boucle.Entry{}, broca.ErrExists
}

// neverStale marks no hit as stale.
type neverStale struct{ *broca.Store }

func (s neverStale) Recall(ctx context.Context, q boucle.Query) ([]boucle.Hit, error) {
	hits, err := s.Store.Recall(ctx, q)
	for i := range hits {
		hits[i].Stale = false
	}
	return hits, err
}

// queryParser takes the text of a query for a query language.
type queryParser struct{ *broca.Store }

func (s queryParser) Recall(ctx context.Context, q boucle.Query) ([]boucle.Hit, error) {
	if strings.Count(q.Text, `"`)%2 == 1 {
		return nil, errors.New("unterminated string")
	}
	return s.Store.Recall(ctx, q)
}

// silentOnCancel does nothing once its context is cancelled, and reports success.
type silentOnCancel struct{ *broca.Store }

func (s silentOnCancel) Remember(ctx context.Context, e boucle.Entry) (boucle.Entry, error) {
	if ctx.Err() != nil {
		return boucle.Entry{ID: "never-written"}, nil
	}
	return s.Store.Remember(ctx, e)
}

func (s silentOnCancel) Recall(ctx context.Context, q boucle.Query) ([]boucle.Hit, error) {
	if ctx.Err() != nil {
		return nil, nil
	}
	return s.Store.Recall(ctx, q)
}

func (s silentOnCancel) Journal(ctx context.Context, text string) error {
	if ctx.Err() != nil {
		return nil
	}
	return s.Store.Journal(ctx, text)
}

func TestOnlyStrictCatches(t *testing.T) {
	type wrapper = func(*broca.Store) boucle.MemoryStore
	alter := func(alter func(*boucle.Entry)) wrapper {
		return func(s *broca.Store) boucle.MemoryStore { return altering{Store: s, alter: alter} }
	}
	cases := []struct {
		name string
		wrap wrapper
		want []string
	}{
		{
			name: "a journal that discards everything",
			wrap: func(s *broca.Store) boucle.MemoryStore { return noJournal{s} },
			want: []string{"the journal lacks 23 notes"},
		},
		{
			name: "a journal that repeats",
			wrap: func(s *broca.Store) boucle.MemoryStore { return doubleJournal{s} },
			want: []string{"the journal repeats"},
		},
		{
			name: "a journal that keeps one line",
			wrap: func(s *broca.Store) boucle.MemoryStore { return firstLineJournal{s} },
			want: []string{"the journal lacks", "The last line"},
		},
		{
			name: "a journal out of order",
			wrap: func(s *broca.Store) boucle.MemoryStore { return backwardJournal{s} },
			want: []string{"in the order in which they were written"},
		},
		{
			name: "dropped fields",
			wrap: alter(func(e *boucle.Entry) {
				e.ID = ""
				e.Iteration = ""
				e.TTLDays = 0
				e.ValidUntil = time.Time{}
			}),
			want: []string{"the free ID", "Iteration is", "TTLDays is", "ValidUntil is"},
		},
		{
			name: "no default date",
			wrap: alter(func(e *boucle.Entry) {
				if e.Created.IsZero() {
					e.Created = time.Unix(0, 0)
				}
			}),
			want: []string{"not the time of storing"},
		},
		{
			name: "long entries cut short",
			wrap: alter(func(e *boucle.Entry) { e.Content = e.Content[:min(len(e.Content), 65535)] }),
			want: []string{"a long entry: the content differs"},
		},
		{
			name: "an overwritten entry",
			wrap: func(s *broca.Store) boucle.MemoryStore { return overwriting{s} },
			want: []string{"an entry with an ID"},
		},
		{
			name: "no stale marks",
			wrap: func(s *broca.Store) boucle.MemoryStore { return neverStale{s} },
			want: []string{"as stale"},
		},
		{
			name: "a query language",
			wrap: func(s *broca.Store) boucle.MemoryStore { return queryParser{s} },
			want: []string{"punctuation: unterminated string"},
		},
		{
			name: "false success when cancelled",
			wrap: func(s *broca.Store) boucle.MemoryStore { return silentOnCancel{s} },
			want: []string{"neither hits nor an error", "an entry with a cancelled context", "A note with a cancelled"},
		},
	}
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			testenv.Must(t, brocatest.TestStore(t.Context(), c.wrap(open(t))))
			opts := brocatest.StrictOptions{ReadJournal: readJournal}
			testenv.Fails(t, brocatest.TestStoreStrict(t.Context(), c.wrap(open(t)), opts), c.want...)
		})
	}
}

func TestStrictCatchesAStoreThatForgetsOnReopen(t *testing.T) {
	err := brocatest.TestStoreStrict(t.Context(), open(t), brocatest.StrictOptions{
		ReadJournal: readJournal,
		Reopen:      func(context.Context) (boucle.MemoryStore, error) { return open(t), nil },
	})
	testenv.Fails(t, err, "a long entry after Reopen", "the journal after Reopen lacks")
}

// uncancellable ignores the end of a context, as the contract allows.
type uncancellable struct{ *broca.Store }

func (s uncancellable) Remember(ctx context.Context, e boucle.Entry) (boucle.Entry, error) {
	return s.Store.Remember(context.WithoutCancel(ctx), e)
}

func (s uncancellable) Recall(ctx context.Context, q boucle.Query) ([]boucle.Hit, error) {
	return s.Store.Recall(context.WithoutCancel(ctx), q)
}

func (s uncancellable) Journal(ctx context.Context, text string) error {
	return s.Store.Journal(context.WithoutCancel(ctx), text)
}

func TestStrictAllowsWhatTheContractAllows(t *testing.T) {
	asOneText := func(ctx context.Context, store boucle.MemoryStore) ([]string, error) {
		notes, err := readJournal(ctx, store)
		return []string{"# Journal\n- " + strings.Join(notes, "\n- ")}, err
	}
	opts := brocatest.StrictOptions{ReadJournal: asOneText}
	testenv.Must(t, brocatest.TestStoreStrict(t.Context(), uncancellable{open(t)}, opts))
}
