package broca

import (
	"fmt"
	"strings"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/broca/internal/note"
	"github.com/boucle-go/boucle/internal/inject"
	"github.com/boucle-go/boucle/internal/text"
)

// maxExcerptBytes keeps one long entry from crowding out the others in a list.
const maxExcerptBytes = 2000

// An entryList is the data of a tool that returns several entries.
type entryList struct {
	Entries []boucle.Hit `json:"entries"`
	// Total also counts the entries that were left out.
	Total int `json:"total"`
}

// newEntryList returns hits as a model may see them. It leaves hits as they
// are, since they may belong to a type that embeds the Store.
func newEntryList(hits []boucle.Hit, total int) entryList {
	shown := make([]boucle.Hit, len(hits))
	for i, hit := range hits {
		hit.Entry = withholdIfMarked(hit.Entry)
		hit.Content = text.Head(hit.Content, maxExcerptBytes)
		shown[i] = hit
	}
	return entryList{Entries: shown, Total: total}
}

// listResult is the result of a tool that found total entries, and shows hits.
func (s *Store) listResult(hits []boucle.Hit, total int) (boucle.ToolResult, error) {
	list := newEntryList(hits, total)
	return toolResult(s.describeList(list), list)
}

// changeResult is the result of a tool that did something to one entry.
func changeResult(whatWasDone string, e boucle.Entry) (boucle.ToolResult, error) {
	message := whatWasDone + ": " + e.ID
	if e.File != "" { // a type that embeds the Store may keep an entry elsewhere
		message += "\nFile: " + e.File
	}
	return toolResult(message, withholdIfMarked(e))
}

// withholdIfMarked returns e without its text, if that has a prompt-injection marker.
func withholdIfMarked(e boucle.Entry) boucle.Entry {
	texts := append([]string{e.Title, e.Content, e.Type}, e.Tags...)
	marker, found := inject.Find(strings.Join(texts, "\n"))
	if !found {
		return e
	}
	e.Title = "[withheld]"
	e.Content = "[withheld: it holds " + marker + "]"
	e.Type = note.DefaultType
	e.Tags = []string{}
	return e
}

// describeList words a list for a model, and says if files are missing from it.
func (s *Store) describeList(list entryList) string {
	var b strings.Builder
	fmt.Fprintf(&b, "Found %d, showing %d.\n", list.Total, len(list.Entries))
	for _, hit := range list.Entries {
		b.WriteString("\n" + describeEntry(hit.Entry))
		if len(hit.Why) > 0 {
			b.WriteString("Why: " + strings.Join(hit.Why, "; ") + "\n")
		}
	}
	if skipped := s.Skipped(); len(skipped) > 0 {
		fmt.Fprintf(&b, "\n%d files could not be read, such as %s\n", len(skipped), skipped[0])
	}
	return b.String()
}

// describeEntry words one entry for a model.
func describeEntry(e boucle.Entry) string {
	facts := []string{
		"id: " + e.ID,
		"file: " + e.File,
		e.Type,
		fmt.Sprint("confidence ", e.Confidence),
		e.Created.Format(time.DateOnly),
	}
	if len(e.Tags) > 0 {
		facts = append(facts, "tags: "+strings.Join(e.Tags, ", "))
	}
	if e.Stale {
		facts = append(facts, "STALE")
	}
	if e.SupersededBy != "" {
		facts = append(facts, "SUPERSEDED by "+e.SupersededBy)
	}
	return fmt.Sprintf("## %s\n%s\n\n%s\n", e.Title, strings.Join(facts, " · "), e.Content)
}
