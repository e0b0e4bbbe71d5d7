package broca

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/boucle-go/boucle"
)

// maxGarbageShown is how many of its entries broca_gc shows. It counts them all.
const maxGarbageShown = 50

// describeMode tells a model whether a tool has changed anything.
func describeMode(applied bool) string {
	if applied {
		return "Applied. "
	}
	return "Dry run. "
}

type gcArgs struct {
	Apply bool `json:"apply,omitempty" jsonschema:"without it, nothing changes"`
	// MaxAgeDays has a small type, so that it always fits in a time.Duration.
	MaxAgeDays uint16 `json:"max_age_days,omitempty" default:"365"`
}

func (s *Store) gcTool(ctx context.Context, args gcArgs) (boucle.ToolResult, error) {
	maxAge := time.Duration(args.MaxAgeDays) * 24 * time.Hour
	garbage, err := s.GC(ctx, GCOptions{Apply: args.Apply, MaxAge: maxAge})
	if err != nil {
		return boucle.ToolResult{}, err
	}
	var hits []boucle.Hit
	for _, g := range garbage[:min(len(garbage), maxGarbageShown)] {
		hits = append(hits, boucle.Hit{Entry: g.Entry, Why: []string{g.Reason}})
	}
	list := newEntryList(hits, len(garbage))
	return toolResult(describeMode(args.Apply)+s.describeList(list), list)
}

type consolidateArgs struct {
	Apply     bool    `json:"apply,omitempty" jsonschema:"without it, nothing changes"`
	Threshold float64 `json:"threshold,omitempty" default:"0.4"`
}

// A groupList is the data of broca_consolidate: the files of each group.
type groupList struct {
	Groups [][]string `json:"groups"`
}

func (s *Store) consolidateTool(ctx context.Context, args consolidateArgs) (boucle.ToolResult, error) {
	groups, err := s.Consolidate(ctx, ConsolidateOptions{Apply: args.Apply, Threshold: args.Threshold})
	if err != nil {
		return boucle.ToolResult{}, err
	}
	var message strings.Builder
	fmt.Fprintf(&message, "%s%d groups.", describeMode(args.Apply), len(groups))
	list := groupList{Groups: [][]string{}}
	for _, group := range groups {
		var files []string
		for _, e := range group.Entries {
			files = append(files, e.File)
		}
		fmt.Fprintf(&message, "\n%v", files)
		list.Groups = append(list.Groups, files)
	}
	return toolResult(message.String(), list)
}

// An entryCount is the data of broca_index.
type entryCount struct {
	Entries int `json:"entries"`
}

func (s *Store) indexTool(ctx context.Context, _ noArgs) (boucle.ToolResult, error) {
	count, err := s.WriteIndex(ctx)
	if err != nil {
		return boucle.ToolResult{}, err
	}
	return toolResult(fmt.Sprintf("Indexed %d entries in INDEX.md.", count), entryCount{Entries: count})
}
