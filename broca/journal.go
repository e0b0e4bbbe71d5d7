package broca

import (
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
	if err := checkSize(len(data)); err != nil {
		return JournalItem{}, err
	}
	if err := checkMarkers(item.Text); err != nil {
		return JournalItem{}, err
	}

	err := s.change(ctx, func(f folder) error {
		item.File = f.freeJournalFile(item.Time)
		return f.write(item.File, data)
	})
	if err != nil {
		return JournalItem{}, err
	}
	s.recordJournalItem(ctx, item)
	return item, nil
}

// freeJournalFile returns an unused name for the item written at that time.
func (f folder) freeJournalFile(at time.Time) string {
	for {
		file := f.fileIn(journalDir, at.Format(note.JournalStamp)+"-"+randomSuffix()+".md")
		if !f.has(file) {
			return file
		}
	}
}

// JournalItems returns the whole journal, oldest first.
func (s *Store) JournalItems(ctx context.Context) ([]JournalItem, error) {
	items := []JournalItem{}
	err := s.view(ctx, func(f folder) error {
		notes, err := s.readNotes(ctx, f, journalDir)
		if err != nil {
			return err
		}
		for _, n := range notes {
			items = append(items, splitJournalFile(n)...)
		}
		return nil
	})
	slices.SortStableFunc(items, func(a, b JournalItem) int { return a.Time.Compare(b.Time) })
	return items, err
}

// splitJournalFile returns the items in one file. The Rust program kept a whole
// day in a file, each item under a heading "## HH:MM". Any other file is one item.
func splitJournalFile(n note.Note) []JournalItem {
	var items []JournalItem
	item := JournalItem{File: n.File, Time: n.Created, Iteration: n.Iteration}
	var text strings.Builder
	endItem := func() {
		item.Text = note.Trim(text.String())
		text.Reset()
		if item.Text != "" {
			items = append(items, item)
		}
	}

	// A file that AddJournal wrote has this type, and any heading in it is text.
	isOneItem := n.Type == "journal"
	for line := range strings.Lines(n.Content) {
		sinceMidnight, isHeading := parseTimeHeading(line)
		if isOneItem || !isHeading {
			text.WriteString(line)
			continue
		}
		endItem()
		item = JournalItem{File: n.File, Time: note.Day(n.Created).Add(sinceMidnight)}
	}
	endItem()
	return items
}

// parseTimeHeading reads a line "## HH:MM" as the time since midnight.
func parseTimeHeading(line string) (time.Duration, bool) {
	clock, err := time.Parse("## 15:04", strings.TrimSpace(line))
	if err != nil {
		return 0, false
	}
	return clock.Sub(note.Day(clock)), true
}
