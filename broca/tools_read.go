package broca

import (
	"cmp"
	"context"
	"fmt"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/text"
)

// defaultToolLimit is how many entries a tool shows unless it is given a
// limit. The "default" tags in this file tell the model the same number.
const defaultToolLimit = 10

type recallArgs struct {
	// Query is optional, since the filters alone make a useful search.
	Query   string   `json:"query,omitempty"`
	Limit   int      `json:"limit,omitempty" default:"10"`
	Type    string   `json:"type,omitempty"`
	Tags    []string `json:"tags,omitempty"`
	Explain bool     `json:"explain,omitempty"`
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
	})
	if err != nil {
		return boucle.ToolResult{}, err
	}
	if store == boucle.MemoryStore(s) {
		return s.listResult(hits, len(hits))
	}

	// An override may find its hits anywhere, and any number of them.
	shown := hits[:min(len(hits), max(limit, defaultToolLimit))]
	result, err := s.listResult(shown, len(hits))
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
	return s.listResult(hits, len(entries))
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

func (s *Store) showTool(ctx context.Context, args idArgs) (boucle.ToolResult, error) {
	e, err := s.Get(ctx, args.ID)
	if err != nil {
		return boucle.ToolResult{}, err
	}
	e = withholdIfMarked(e)
	return toolResult(describeEntry(e), e)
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
	return s.listResult(hits, len(hits))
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
	return toolResult(message, stats)
}
