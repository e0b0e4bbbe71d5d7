package boucle

import (
	"context"
	"fmt"
	"strings"

	"github.com/boucle-go/boucle/internal/text"
)

// A ToolProvider is a [MemoryStore] that brings its own tools.
type ToolProvider interface {
	Tools() []Tool
}

// A ToolRouter is a [ToolProvider] that another store may embed. Go promotes
// the inner store's Tools, and those know nothing of the methods that the outer
// store overrides, so [MemoryTools] tells the inner store of the outer one.
type ToolRouter interface {
	ToolProvider
	// RouteTools returns tools, changed so that those which are the router's
	// own call the Remember, Recall and Journal of outer.
	RouteTools(tools []Tool, outer MemoryStore) []Tool
}

// MemoryTools returns the tools through which a model uses store: its own if
// it is a [ToolProvider], else broca_remember, broca_recall and broca_journal.
// That broca_recall fences what it finds as untrusted, and shows at most 50
// entries in 32 KiB.
func MemoryTools(store MemoryStore) []Tool {
	switch provider := store.(type) {
	case ToolRouter:
		return provider.RouteTools(provider.Tools(), store)
	case ToolProvider:
		return provider.Tools()
	}
	return []Tool{
		rememberTool(store).WithEffect(ToolAdds),
		recallTool(store).WithEffect(ToolReads),
		journalTool(store).WithEffect(ToolAdds),
	}
}

// The bounds on what broca_recall shows a model.
const (
	maxShownHits   = 50
	maxRecallBytes = 32 << 10
	maxLabelBytes  = 200 // of an entry's title or id
)

func rememberTool(store MemoryStore) Tool {
	type arguments struct {
		Title   string   `json:"title"`
		Content string   `json:"content"`
		Tags    []string `json:"tags"`
	}
	const schema = `{"type":"object","required":["content"],"properties":{` +
		`"title":{"type":"string"},` +
		`"content":{"type":"string"},` +
		`"tags":{"type":"array","items":{"type":"string"}}}}`
	remember := func(ctx context.Context, args arguments) (ToolResult, error) {
		stored, err := store.Remember(ctx, Entry{Title: args.Title, Content: args.Content, Tags: args.Tags})
		if err != nil {
			return ToolResult{}, err
		}
		return ToolResult{Text: "Stored memory with ID: " + text.Line(stored.ID, maxLabelBytes)}, nil
	}
	return NewTool("broca_remember", "Store something worth knowing in later iterations.", schema, remember)
}

func recallTool(store MemoryStore) Tool {
	type arguments struct {
		Query string `json:"query"`
		Limit int    `json:"limit"`
	}
	const schema = `{"type":"object","required":["query"],"properties":{` +
		`"query":{"type":"string"},` +
		`"limit":{"type":"integer"}}}`
	recall := func(ctx context.Context, args arguments) (ToolResult, error) {
		hits, err := store.Recall(ctx, Query{Text: args.Query, Limit: args.Limit})
		if err != nil {
			return ToolResult{}, err
		}
		return ToolResult{Text: describeHits(hits)}, nil
	}
	return NewTool("broca_recall", "Search what was stored in earlier iterations.", schema, recall)
}

// describeHits words hits for a model. They are fenced, since a model may have
// stored what it read outside, and they share the room equally.
func describeHits(hits []Hit) string {
	if len(hits) == 0 {
		return "Found 0.\n"
	}
	shown := hits[:min(len(hits), maxShownHits)]
	share := maxRecallBytes / len(shown)
	var entries []string
	cut := 0
	for _, hit := range shown {
		heading := fmt.Sprintf("## %s (%s)\n", text.Line(hit.Title, maxLabelBytes), text.Line(hit.ID, maxLabelBytes))
		body := hit.Content
		if len(heading)+len(body) > share {
			cut++
			body = fromBestPassage(hit)
		}
		entries = append(entries, heading+text.Head(body, share-len(heading)))
	}

	var b strings.Builder
	fmt.Fprintf(&b, "Found %d.\n", len(hits))
	if len(shown) < len(hits) {
		fmt.Fprintf(&b, "Only the first %d are shown.\n", len(shown))
	}
	if cut > 0 {
		fmt.Fprintf(&b, "%d of them are cut short: a lower limit shows more of each.\n", cut)
	}
	fmt.Fprintf(&b, "\n%s\n", text.Fence(strings.Join(entries, "\n\n")))
	return b.String()
}

// fromBestPassage returns hit's content from where it matches best, if the store has said where.
func fromBestPassage(hit Hit) string {
	if len(hit.Passages) == 0 {
		return hit.Content
	}
	if start := strings.Index(hit.Content, hit.Passages[0].Text); start > 0 {
		return "…" + hit.Content[start:]
	}
	return hit.Content
}

func journalTool(store MemoryStore) Tool {
	type arguments struct {
		Content string `json:"content"`
	}
	const schema = `{"type":"object","required":["content"],"properties":{"content":{"type":"string"}}}`
	journal := func(ctx context.Context, args arguments) (ToolResult, error) {
		if err := store.Journal(ctx, args.Content); err != nil {
			return ToolResult{}, err
		}
		return ToolResult{Text: "Added to the journal."}, nil
	}
	return NewTool("broca_journal", "Add a dated note to the journal.", schema, journal)
}
