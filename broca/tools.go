package broca

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/broca/internal/note"
	"github.com/boucle-go/boucle/internal/inject"
	"github.com/boucle-go/boucle/internal/text"
)

// Tools returns the broca_* tools, through which a model uses the store. Each
// result is both readable text and JSON. An entry with a prompt-injection
// marker is named in a result, and its text withheld.
func (s *Store) Tools() []boucle.Tool { return append(s.readTools(), s.writeTools()...) }

// tool makes a tool of a function that returns its result as text and as data.
// The properties are those of the schema, and required names some of them.
func tool[Args, Data any](name, description, required, properties string, call func(context.Context, Args) (string, Data, error)) boucle.Tool {
	names, _ := json.Marshal(strings.Fields(required)) // strings always marshal
	schema := fmt.Sprintf(`{"type":"object","required":%s,"properties":{%s}}`, names, properties)
	return boucle.NewTool("broca_"+name, description, schema, func(ctx context.Context, args Args) (boucle.ToolResult, error) {
		said, data, err := call(ctx, args)
		if err != nil {
			return boucle.ToolResult{}, err
		}
		raw, err := json.Marshal(data)
		return boucle.ToolResult{Text: said, Data: raw}, err
	})
}

const (
	stringArg = `{"type":"string"}`
	tagsArg   = `{"type":"array","items":{"type":"string"}}`
	refArg    = `{"type":"string","description":"an entry's id or file name, or a part of it"}`
	limitArg  = `{"type":"integer","default":10}`
	// excerpt keeps one long entry from crowding out the others in a list.
	excerpt = 2000
)

type entryList struct {
	Entries []boucle.Hit `json:"entries"`
	Total   int          `json:"total"`
}

func safe(e boucle.Entry) boucle.Entry {
	if marker, found := inject.Find(strings.Join(append([]string{e.Title, e.Content, e.Type}, e.Tags...), "\n")); found {
		e.Title, e.Content, e.Type, e.Tags = "[withheld]", "[withheld: it holds "+marker+"]", note.DefaultType, []string{}
	}
	return e
}

func describe(e boucle.Entry) string {
	facts := []string{"id: " + e.ID, "file: " + e.File, e.Type, fmt.Sprint("confidence ", e.Confidence), e.Created.Format(time.DateOnly)}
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

func (s *Store) listHits(hits []boucle.Hit, total int) (string, entryList) {
	var b strings.Builder
	fmt.Fprintf(&b, "Found %d, showing %d.\n", total, len(hits))
	for i, h := range hits {
		h.Entry = safe(h.Entry)
		h.Content = text.Head(h.Content, excerpt)
		hits[i] = h
		if b.WriteString("\n" + describe(h.Entry)); len(h.Why) > 0 {
			b.WriteString("Why: " + strings.Join(h.Why, "; ") + "\n")
		}
	}
	if skipped := s.Skipped(); len(skipped) > 0 {
		fmt.Fprintf(&b, "\n%d files could not be read, such as %s\n", len(skipped), skipped[0])
	}
	return b.String(), entryList{hits, total}
}

type page struct {
	Limit  uint `json:"limit"`
	Offset uint `json:"offset"`
}

func (s *Store) listPage(p page) func([]boucle.Entry, error) (string, entryList, error) {
	return func(entries []boucle.Entry, err error) (string, entryList, error) {
		hits := []boucle.Hit{}
		for _, e := range entries[min(p.Offset, uint(len(entries))):] {
			if uint(len(hits)) < cmp.Or(p.Limit, 10) {
				hits = append(hits, boucle.Hit{Entry: e})
			}
		}
		said, list := s.listHits(hits, len(entries))
		return said, list, err
	}
}

func (s *Store) readTools() []boucle.Tool {
	type recallArgs struct {
		Query   string   `json:"query"`
		Limit   int      `json:"limit"`
		Type    string   `json:"type"`
		Tags    []string `json:"tags"`
		Explain bool     `json:"explain"`
	}
	type tagArgs struct {
		page
		Tags []string `json:"tags"`
	}
	type idArgs struct {
		ID string `json:"id"`
	}
	const pageArgs = `"limit":` + limitArg + `,"offset":{"type":"integer"}`
	return []boucle.Tool{
		tool("recall", "Search memory in ordinary words. The best matches come first.", "query",
			`"query":`+stringArg+`,"limit":`+limitArg+`,"type":`+stringArg+`,"tags":`+tagsArg+`,"explain":{"type":"boolean"}`,
			func(ctx context.Context, a recallArgs) (string, entryList, error) {
				hits, err := s.Recall(ctx, boucle.Query{Text: a.Query, Limit: cmp.Or(a.Limit, 10), Type: a.Type, Tags: a.Tags, Explain: a.Explain})
				said, list := s.listHits(hits, len(hits))
				return said, list, err
			}),
		tool("search_tags", "List the memories that have any of the tags.", "tags", `"tags":`+tagsArg+","+pageArgs,
			func(ctx context.Context, a tagArgs) (string, entryList, error) {
				return s.listPage(a.page)(s.Tagged(ctx, a.Tags...))
			}),
		tool("list", "List memories, oldest first.", "", pageArgs,
			func(ctx context.Context, p page) (string, entryList, error) { return s.listPage(p)(s.List(ctx)) }),
		tool("archived", "List archived memories.", "", pageArgs,
			func(ctx context.Context, p page) (string, entryList, error) { return s.listPage(p)(s.Archived(ctx)) }),
		tool("show", "Read one memory in full.", "id", `"id":`+refArg,
			func(ctx context.Context, a idArgs) (string, boucle.Entry, error) {
				e, err := s.Get(ctx, a.ID)
				e = safe(e)
				return describe(e), e, err
			}),
		tool("related", "List the memories related to one.", "id", `"id":`+refArg,
			func(ctx context.Context, a idArgs) (string, entryList, error) {
				neighbors, err := s.Related(ctx, a.ID)
				hits := []boucle.Hit{}
				for _, n := range neighbors {
					hits = append(hits, boucle.Hit{Entry: n.Entry, Why: []string{n.Relation.String()}})
				}
				said, list := s.listHits(hits, len(hits))
				return said, list, err
			}),
		tool("stats", "Count what memory holds.", "", "",
			func(ctx context.Context, _ struct{}) (string, Stats, error) {
				st, err := s.Stats(ctx)
				return fmt.Sprintf("Total entries: %d (%d stale, %d superseded). Archived: %d. Journal items: %d. Relations: %d. Unreadable files: %d.",
					st.Entries, st.Stale, st.Superseded, st.Archived, st.Journal, st.Relations, st.Unreadable), st, err
			}),
	}
}
