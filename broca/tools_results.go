package broca

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/excerpt"
	"github.com/boucle-go/boucle/internal/text"
)

// The bounds that keep one entry from crowding out the others in a list.
const (
	maxExcerptBytes = 2000
	maxTitleShown   = 300
	maxTagsShown    = 300
)

// An entryList is the data of a tool that returns several entries.
type entryList struct {
	Entries []boucle.Hit `json:"entries"`
	// Total also counts the entries that were left out.
	Total int `json:"total"`
}

// newEntryList returns hits as a model may see them, each with the start of its text.
func newEntryList(hits []boucle.Hit, total int) entryList {
	shown := make([]boucle.Hit, len(hits))
	for i, hit := range hits {
		hit.Entry = forModel(hit.Entry)
		shown[i] = hit
	}
	return entryList{Entries: shown, Total: total}
}

// newHitList returns as many hits as fit into tokens, each with its passages for its Content.
// It leaves hits as they are, since they may belong to a type that embeds the Store.
func newHitList(hits []boucle.Hit, total, tokens int) entryList {
	var safe []boucle.Hit
	for _, hit := range hits {
		// A type that embeds the Store may have rewritten the text, to hide a part of it.
		isOutdated := func(p boucle.Passage) bool {
			return !strings.Contains(hit.Content, p.Text) && p.Text != excerpt.Properties(hit.Entry).Text
		}
		if len(hit.Passages) == 0 || slices.ContainsFunc(hit.Passages, isOutdated) {
			hit.Passages = []boucle.Passage{{Text: headForModel(hit.Content)}}
		} else {
			hit.Passages = excerpt.Withhold(hit.Passages)
		}
		hit.Entry = withSafeLabels(hit.Entry)
		hit.Why = safeLabels(hit.Why, maxExcerptBytes)
		safe = append(safe, hit)
	}

	frame := func(hit boucle.Hit) int {
		hit.Content = ""
		return text.Tokens(describeHit(hit))
	}
	shown := append([]boucle.Hit{}, excerpt.Fit(safe, tokens, frame)...)
	for i, hit := range shown {
		shown[i].Content = excerpt.Text(hit)
		for j := range hit.Passages {
			shown[i].Passages[j].Text = "" // a client that shows the data would show it twice
		}
	}
	return entryList{Entries: shown, Total: total}
}

// listResult is the result of a tool that shows a list.
func (s *Store) listResult(list entryList) (boucle.ToolResult, error) {
	return toolResult(s.describeList(list), list)
}

// changeResult is the result of a tool that did something to one entry.
func changeResult(whatWasDone string, e boucle.Entry) (boucle.ToolResult, error) {
	message := whatWasDone + ": " + e.ID
	if e.File != "" { // a type that embeds the Store may keep an entry elsewhere
		message += "\nFile: " + e.File
	}
	return toolResult(message, forModel(e))
}

// describeList words a list for a model, and says if files are missing from it.
func (s *Store) describeList(list entryList) string {
	var b strings.Builder
	fmt.Fprintf(&b, "Found %d, showing %d.\n", list.Total, len(list.Entries))
	for _, hit := range list.Entries {
		b.WriteString(describeHit(hit))
	}
	if skipped := s.Skipped(); len(skipped) > 0 {
		fmt.Fprintf(&b, "\n%d files could not be read, such as %s\n", len(skipped), skipped[0])
	}
	return b.String()
}

func describeHit(hit boucle.Hit) string {
	description := "\n" + describeEntry(hit.Entry)
	if len(hit.Why) > 0 {
		description += "Why: " + strings.Join(hit.Why, "; ") + "\n"
	}
	return description
}

// describeEntry words one entry for a model.
func describeEntry(e boucle.Entry) string {
	facts := []string{
		"id: " + e.ID,
		"file: " + e.File,
		text.Head(e.Type, maxTagsShown),
		fmt.Sprint("confidence ", e.Confidence),
		e.Created.Format(time.DateOnly),
	}
	if len(e.Tags) > 0 {
		facts = append(facts, "tags: "+text.Head(strings.Join(e.Tags, ", "), maxTagsShown))
	}
	if e.Stale {
		facts = append(facts, "STALE")
	}
	if e.SupersededBy != "" {
		facts = append(facts, "SUPERSEDED by "+e.SupersededBy)
	}
	return fmt.Sprintf("## %s\n%s\n\n%s\n", text.Head(e.Title, maxTitleShown), strings.Join(facts, " · "), e.Content)
}
