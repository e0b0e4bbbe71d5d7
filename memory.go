package boucle

import (
	"context"
	"fmt"
	"strings"
	"time"
)

// An Entry is one thing remembered. To store one, only Content is required.
type Entry struct {
	// ID identifies the entry in its store, which chooses one if it is empty.
	ID string `json:"id"`
	// File is where the entry is kept, if the store keeps files.
	File string `json:"file"`
	// Title is a short summary.
	Title string `json:"title"`
	// Content is the entry's text.
	Content string `json:"content"`
	// Type is a free word, such as "fact" or "decision".
	Type string `json:"type"`
	// Tags are free words too.
	Tags []string `json:"tags"`
	// Confidence runs from 0 to 1. When storing, zero means the store's default.
	Confidence float64 `json:"confidence"`
	// Created defaults to the time of storing.
	Created time.Time `json:"created"`
}

// A Query asks a [MemoryStore] for entries.
type Query struct {
	// Text is what to look for, in ordinary words.
	Text string
	// Limit is the most hits to return. Zero means the store's default.
	Limit int
}

// A Hit is an entry that matched a [Query].
type Hit struct {
	Entry
	// Score orders the hits of one query, highest first.
	Score float64 `json:"score"`
}

// MemoryTools returns the tools through which a model uses store: its own if
// it is a [ToolProvider], else broca_remember, broca_recall and broca_journal.
func MemoryTools(store MemoryStore) []Tool {
	if p, ok := store.(ToolProvider); ok {
		return p.Tools()
	}
	type rememberArgs struct {
		Title   string   `json:"title"`
		Content string   `json:"content"`
		Tags    []string `json:"tags"`
	}
	type recallArgs struct {
		Query string `json:"query"`
		Limit int    `json:"limit"`
	}
	type journalArgs struct {
		Content string `json:"content"`
	}
	return []Tool{
		NewTool("broca_remember", "Store something worth knowing in later iterations.",
			`{"type":"object","required":["content"],"properties":{"title":{"type":"string"},"content":{"type":"string"},"tags":{"type":"array","items":{"type":"string"}}}}`,
			func(ctx context.Context, a rememberArgs) (ToolResult, error) {
				e, err := store.Remember(ctx, Entry{Title: a.Title, Content: a.Content, Tags: a.Tags})
				if err != nil {
					return ToolResult{}, err
				}
				return ToolResult{Text: "Stored memory with ID: " + e.ID}, nil
			}),
		NewTool("broca_recall", "Search what was stored in earlier iterations.",
			`{"type":"object","required":["query"],"properties":{"query":{"type":"string"},"limit":{"type":"integer"}}}`,
			func(ctx context.Context, a recallArgs) (ToolResult, error) {
				hits, err := store.Recall(ctx, Query{Text: a.Query, Limit: a.Limit})
				if err != nil {
					return ToolResult{}, err
				}
				var b strings.Builder
				fmt.Fprintf(&b, "Found %d.\n", len(hits))
				for _, h := range hits {
					fmt.Fprintf(&b, "\n## %s (%s)\n%s\n", h.Title, h.ID, h.Content)
				}
				return ToolResult{Text: b.String()}, nil
			}),
		NewTool("broca_journal", "Add a dated note to the journal.",
			`{"type":"object","required":["content"],"properties":{"content":{"type":"string"}}}`,
			func(ctx context.Context, a journalArgs) (ToolResult, error) {
				if err := store.Journal(ctx, a.Content); err != nil {
					return ToolResult{}, err
				}
				return ToolResult{Text: "Added to the journal."}, nil
			}),
	}
}
