package broca

import (
	"context"
	"fmt"
	"time"

	"github.com/boucle-go/boucle"
)

type rememberArgs struct {
	Content string   `json:"content"`
	Title   string   `json:"title,omitempty"`
	Type    string   `json:"type,omitempty" default:"fact"`
	Tags    []string `json:"tags,omitempty"`
	// Confidence is a pointer, to tell a 0 from none.
	Confidence *float64 `json:"confidence,omitempty" minimum:"0" maximum:"1"`
	TTLDays    int      `json:"ttl_days,omitempty" jsonschema:"days until it is stale"`
	ValidUntil string   `json:"valid_until,omitempty" jsonschema:"its last fresh day, as YYYY-MM-DD"`
}

// entry returns the entry that the arguments describe.
func (args rememberArgs) entry() (boucle.Entry, error) {
	e := boucle.Entry{
		Content: args.Content,
		Title:   args.Title,
		Type:    args.Type,
		Tags:    args.Tags,
		TTLDays: args.TTLDays,
	}
	if args.Confidence != nil {
		e.Confidence = *args.Confidence
	}
	if args.ValidUntil != "" {
		lastDay, err := ParseTime(args.ValidUntil)
		if err != nil {
			return boucle.Entry{}, fmt.Errorf("valid_until: %w", err)
		}
		e.ValidUntil = lastDay
	}
	return e, nil
}

func (s *Store) rememberTool(ctx context.Context, args rememberArgs) (boucle.ToolResult, error) {
	e, err := args.entry()
	if err != nil {
		return boucle.ToolResult{}, err
	}
	if args.Confidence != nil && *args.Confidence == 0 {
		ctx, e = withZeroConfidence(ctx, e)
	}
	ctx, store := s.followRoute(ctx)
	stored, err := store.Remember(ctx, e)
	if err != nil {
		return boucle.ToolResult{}, err
	}
	return changeResult("Stored memory with ID", stored)
}

type journalArgs struct {
	Content string `json:"content"`
}

func (s *Store) journalTool(ctx context.Context, args journalArgs) (boucle.ToolResult, error) {
	ctx, recorder := s.withJournalRecorder(ctx)
	ctx, store := s.followRoute(ctx)
	if err := store.Journal(ctx, args.Content); err != nil {
		return boucle.ToolResult{}, err
	}
	item, ok := recorder.itemFor(args.Content)
	if !ok {
		// A type that embeds the Store took the note, so its file is not known.
		item = JournalItem{Time: time.Now().UTC(), Text: args.Content, Iteration: iterationID(ctx)}
		return toolResult("Journal entry added.", item)
	}
	return toolResult("Journal entry added: "+item.File, item)
}

type updateConfidenceArgs struct {
	ID         string  `json:"id" jsonschema:"an entry's id or file name, or a part of it"`
	Confidence float64 `json:"confidence" minimum:"0" maximum:"1"`
}

func (s *Store) updateConfidenceTool(ctx context.Context, args updateConfidenceArgs) (boucle.ToolResult, error) {
	e, err := s.SetConfidence(ctx, args.ID, args.Confidence)
	if err != nil {
		return boucle.ToolResult{}, err
	}
	return changeResult("Updated", e)
}

type supersedeArgs struct {
	Old string `json:"old_id" jsonschema:"an entry's id or file name, or a part of it"`
	New string `json:"new_id" jsonschema:"an entry's id or file name, or a part of it"`
}

func (s *Store) supersedeTool(ctx context.Context, args supersedeArgs) (boucle.ToolResult, error) {
	e, err := s.Supersede(ctx, args.Old, args.New)
	if err != nil {
		return boucle.ToolResult{}, err
	}
	return changeResult("Superseded", e)
}

type relateArgs struct {
	From string `json:"from_id" jsonschema:"an entry's id or file name, or a part of it"`
	To   string `json:"to_id" jsonschema:"an entry's id or file name, or a part of it"`
	// Type is optional, since Relate has a default for it.
	Type string `json:"relation_type,omitempty" jsonschema:"such as related_to, caused_by, leads_to, similar_to, contradicts or elaborates_on"` //nolint:lll // a tag cannot be split
	Note string `json:"description,omitempty"`
}

func (s *Store) relateTool(ctx context.Context, args relateArgs) (boucle.ToolResult, error) {
	relation, err := s.Relate(ctx, Relation(args))
	if err != nil {
		return boucle.ToolResult{}, err
	}
	return toolResult("Related: "+relation.String(), relation)
}

func (s *Store) forgetTool(ctx context.Context, args idArgs) (boucle.ToolResult, error) {
	e, err := s.Forget(ctx, args.ID)
	if err != nil {
		return boucle.ToolResult{}, err
	}
	return changeResult("Archived", e)
}

type restoreArgs struct {
	Filename string `json:"filename" jsonschema:"an entry's id or file name, or a part of it"`
}

func (s *Store) restoreTool(ctx context.Context, args restoreArgs) (boucle.ToolResult, error) {
	e, err := s.Restore(ctx, args.Filename)
	if err != nil {
		return boucle.ToolResult{}, err
	}
	return changeResult("Restored", e)
}
