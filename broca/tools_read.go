package broca

import (
	"cmp"
	"context"
	"fmt"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/broca/internal/markdown"
	"github.com/boucle-go/boucle/internal/excerpt"
	"github.com/boucle-go/boucle/internal/text"
)

// What a tool shows unless it is told otherwise. The "default" tags in this file tell
// the model the same numbers.
const (
	defaultToolLimit    = 10
	defaultRecallTokens = 2000
	defaultShowTokens   = 4000
)

type recallArgs struct {
	// Query is optional, since the filters alone make a useful search.
	Query     string   `json:"query,omitempty"`
	Limit     int      `json:"limit,omitempty" default:"10"`
	Type      string   `json:"type,omitempty"`
	Tags      []string `json:"tags,omitempty"`
	Explain   bool     `json:"explain,omitempty"`
	MaxTokens int      `json:"max_tokens,omitempty" default:"2000" minimum:"0" maximum:"50000"`
}

func (s *Store) recallTool(ctx context.Context, args recallArgs) (boucle.ToolResult, error) {
	ctx, store := s.followRoute(ctx)
	limit := cmp.Or(args.Limit, defaultToolLimit)
	hits, err := store.Recall(ctx, boucle.Query{
		Text:    args.Query,
		Limit:   limit,
		Type:    args.Type,
		Tags:    args.Tags,
		Explain: args.Explain,
		Focus:   true,
	})
	if err != nil {
		return boucle.ToolResult{}, err
	}
	// The lines around the hits count too.
	tokens := cmp.Or(args.MaxTokens, defaultRecallTokens) - text.Tokens(text.Fence(s.describeList(entryList{})))
	if store == boucle.MemoryStore(s) {
		return s.listResult(newHitList(hits, len(hits), tokens))
	}

	// An override may find its hits anywhere, and any number of them.
	shown := hits[:min(len(hits), max(limit, defaultToolLimit))]
	result, err := s.listResult(newHitList(shown, len(hits), tokens))
	if err != nil {
		return boucle.ToolResult{}, err
	}
	result.Text = text.Fence(result.Text)
	return result, nil
}

// pageArgs choose a part of a long list.
type pageArgs struct {
	Limit  uint `json:"limit,omitempty" default:"10"`
	Offset uint `json:"offset,omitempty"`
}

// pageResult is the result of a tool that shows one page of entries.
func (s *Store) pageResult(entries []boucle.Entry, page pageArgs) (boucle.ToolResult, error) {
	limit := cmp.Or(page.Limit, defaultToolLimit)
	rest := entries[min(page.Offset, uint(len(entries))):]
	shown := rest[:min(limit, uint(len(rest)))]

	var hits []boucle.Hit
	for _, e := range shown {
		hits = append(hits, boucle.Hit{Entry: e})
	}
	return s.listResult(newEntryList(hits, len(entries)))
}

type searchTagsArgs struct {
	Tags []string `json:"tags"`
	pageArgs
}

func (s *Store) searchTagsTool(ctx context.Context, args searchTagsArgs) (boucle.ToolResult, error) {
	entries, err := s.Tagged(ctx, args.Tags...)
	if err != nil {
		return boucle.ToolResult{}, err
	}
	return s.pageResult(entries, args.pageArgs)
}

func (s *Store) listTool(ctx context.Context, page pageArgs) (boucle.ToolResult, error) {
	entries, err := s.List(ctx)
	if err != nil {
		return boucle.ToolResult{}, err
	}
	return s.pageResult(entries, page)
}

func (s *Store) archivedTool(ctx context.Context, page pageArgs) (boucle.ToolResult, error) {
	entries, err := s.Archived(ctx)
	if err != nil {
		return boucle.ToolResult{}, err
	}
	return s.pageResult(entries, page)
}

type showArgs struct {
	idArgs
	Section   string `json:"section,omitempty" jsonschema:"a heading"`
	FromLine  int    `json:"from_line,omitempty" minimum:"0"`
	ToLine    int    `json:"to_line,omitempty" minimum:"0"`
	MaxTokens int    `json:"max_tokens,omitempty" default:"4000" minimum:"0" maximum:"50000"`
	Page      int    `json:"page,omitempty" minimum:"0" jsonschema:"of a text that is longer than max_tokens"`
}

func (s *Store) showTool(ctx context.Context, args showArgs) (boucle.ToolResult, error) {
	n, err := s.get(ctx, args.ID)
	if err != nil {
		return boucle.ToolResult{}, err
	}
	part, clips, err := partOf(n, PartOptions{
		Section:   args.Section,
		FromLine:  args.FromLine,
		ToLine:    args.ToLine,
		MaxTokens: cmp.Or(args.MaxTokens, defaultShowTokens),
		Page:      args.Page,
	})
	if err != nil {
		return boucle.ToolResult{}, err
	}
	isWhole := part.Content == n.Content
	part.Entry = withSafeLabels(part.Entry)
	part.Content = withoutMarkedPassages(n.Content, clips)

	message := describeEntry(part.Entry)
	if len(n.Properties) > 0 && part.Page == 1 {
		safe := excerpt.Withhold([]boucle.Passage{excerpt.Properties(n.Entry)})
		message += "\nProperties: " + text.Head(safe[0].Text, maxExcerptBytes) + "\n"
	}
	if !isWhole {
		message += fmt.Sprintf("\nThose are lines %d to %d.\n", part.Line, part.EndLine)
	}
	if part.Page < part.Pages {
		message += fmt.Sprintf("This is page %d of %d: ask for the next page, or for a section. Headings: %s\n",
			part.Page, part.Pages, outline(n, markdown.Sections(n.Content)))
	}
	return toolResult(message, part)
}

func (s *Store) relatedTool(ctx context.Context, args idArgs) (boucle.ToolResult, error) {
	neighbors, err := s.Related(ctx, args.ID)
	if err != nil {
		return boucle.ToolResult{}, err
	}
	var hits []boucle.Hit
	for _, neighbor := range neighbors {
		hits = append(hits, boucle.Hit{Entry: neighbor.Entry, Why: []string{neighbor.Relation.String()}})
	}
	// A note that many others link to would otherwise fill the model's context.
	return s.listResult(newHitList(hits, len(hits), defaultShowTokens))
}

func (s *Store) statsTool(ctx context.Context, _ noArgs) (boucle.ToolResult, error) {
	stats, err := s.Stats(ctx)
	if err != nil {
		return boucle.ToolResult{}, err
	}
	message := fmt.Sprintf(
		"Total entries: %d (%d stale, %d superseded). "+
			"Archived: %d. Journal items: %d. Relations: %d. Unreadable files: %d.",
		stats.Entries, stats.Stale, stats.Superseded,
		stats.Archived, stats.Journal, stats.Relations, stats.Unreadable)
	stats.Types = safeCounts(stats.Types)
	stats.Tags = safeCounts(stats.Tags)
	return toolResult(message, stats)
}
