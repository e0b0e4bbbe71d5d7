package broca

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/boucle-go/boucle/broca/internal/note"
)

// A JournalItem is one dated note.
type JournalItem struct {
	_ [0]func() // room to grow: no == and no unkeyed literals

	// File is relative to the store's folder.
	File string `json:"file"`
	// Time is when it was written.
	Time time.Time `json:"time"`
	// Text is the note.
	Text string `json:"text"`
	// Iteration is the id of the iteration that wrote it, if one did.
	Iteration string `json:"iteration,omitempty"`
}

// Journal adds a dated note. Each has a file of its own, so that clones never
// conflict. Text with a prompt-injection marker is refused.
func (s *Store) Journal(ctx context.Context, text string) error {
	_, err := s.AddJournal(ctx, text)
	return err
}

// AddJournal is like [Store.Journal], and returns the item.
func (s *Store) AddJournal(ctx context.Context, text string) (JournalItem, error) {
	item := JournalItem{Time: time.Now().UTC(), Text: cleanText(text), Iteration: iterationID(ctx)}
	if err := checkText(item.Text); err != nil {
		return JournalItem{}, err
	}
	data := note.FormatJournal(item.Time, item.Iteration, item.Text)
	if err := cmp.Or(checkSize(len(data)), screen(item.Text)); err != nil {
		return JournalItem{}, err
	}
	err := s.change(ctx, func(d folder) error {
		for item.File == "" || d.has(item.File) {
			item.File = journalDir + "/" + item.Time.Format(note.JournalStamp) + "-" + unique() + ".md"
		}
		return d.write(item.File, data)
	})
	if err != nil {
		return JournalItem{}, err
	}
	s.recordJournalItem(ctx, item)
	return item, nil
}

// JournalItems returns the whole journal, oldest first.
func (s *Store) JournalItems(ctx context.Context) ([]JournalItem, error) {
	items := []JournalItem{}
	err := s.view(ctx, func(d folder) error {
		notes, err := s.readAll(ctx, d, journalDir)
		for _, n := range notes {
			items = append(items, journalItems(n)...)
		}
		return err
	})
	slices.SortStableFunc(items, func(a, b JournalItem) int { return a.Time.Compare(b.Time) })
	return items, err
}

// journalItems splits a file of the Rust program's, which holds a day's items
// under "## HH:MM". Any other file is one item.
func journalItems(n note.Note) []JournalItem {
	items := []JournalItem{{File: n.File, Time: n.Created, Iteration: n.Iteration}}
	var text strings.Builder
	for line := range strings.Lines(n.Content) {
		clock, err := time.Parse("## 15:04", strings.TrimSpace(line))
		if err != nil || n.Type == "journal" {
			text.WriteString(line)
			continue
		}
		items[len(items)-1].Text = note.Trim(text.String())
		text.Reset()
		at := note.Day(n.Created).Add(clock.Sub(note.Day(clock)))
		items = append(items, JournalItem{File: n.File, Time: at})
	}
	items[len(items)-1].Text = note.Trim(text.String())
	return slices.DeleteFunc(items, func(item JournalItem) bool { return item.Text == "" })
}
