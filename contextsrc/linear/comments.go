package linear

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/actionid"
	"github.com/boucle-go/boucle/internal/linearapi"
	"github.com/boucle-go/boucle/internal/paths"
)

const (
	markKey = "linear.mark"
	// overlap allows for slow writes at Linear, and for this machine's clock.
	overlap = 10 * time.Minute
)

// A Comment is one that waits for an answer, or a part of its thread.
type Comment struct {
	// ID is a UUID in lower case.
	ID string `json:"id"`
	// Issue is an identifier such as BOU-55.
	Issue      string `json:"issue,omitempty"`
	IssueTitle string `json:"issue_title,omitempty"`
	// Author is a name, or "you" for the agent.
	Author string `json:"author"`
	// Operator says that the author is one of [Source.Operators].
	Operator bool      `json:"operator"`
	Created  time.Time `json:"created"`
	Body     string    `json:"body"`
	// Thread holds the top-level comment and up to four replies that came before.
	Thread []Comment `json:"thread,omitempty"`
}

// A mark is how far the comments have been read.
type mark struct {
	// Start is when the agent began to listen.
	Start time.Time `json:"start"`
	Read  time.Time `json:"read"`
	// Open holds those that were on offer then.
	Open []string `json:"open"`
	// Issues holds the ids of those that were the agent's then.
	Issues []string `json:"issues"`
}

// ReachBack offers the unanswered comments written since then. Otherwise, the
// first run starts from its own time.
func (Source) ReachBack(state *boucle.State, since time.Time) error {
	var m mark
	return state.Update(markKey, &m, func() error {
		if m.Read = since.UTC(); m.Start.IsZero() || since.Before(m.Start) {
			m.Start = m.Read
		}
		return nil
	})
}

// Comments returns the unanswered comments, oldest first, on the issues that
// are assigned or delegated to the agent or that it created. Of it, only Dir,
// State and DryRun are used, and problems are added.
func (s Source) Comments(ctx context.Context, it *boucle.Iteration) ([]Comment, error) {
	_, comments, err := s.read(ctx, it)
	return comments, err
}

// read returns the issues even if the comments cannot be had.
func (s Source) read(ctx context.Context, it *boucle.Iteration) ([]linearapi.Issue, []Comment, error) {
	var m mark
	now := time.Now().UTC()
	err := it.State.Load(markKey, &m)
	if err == nil && m.Start.IsZero() {
		// Saved at once, so that an outage on the first day loses nothing.
		if m.Start, m.Read = now, now; !it.DryRun {
			err = s.ReachBack(it.State, now)
		}
	}
	if err != nil {
		return nil, nil, err
	}
	issues, err := s.client().Issues(ctx)
	if err != nil {
		return nil, nil, err
	}
	var ids []string
	for _, i := range issues {
		ids = append(ids, i.ID)
	}
	comments, err := s.unanswered(ctx, it, m, now, ids)
	return issues, comments, err
}

func (s Source) unanswered(ctx context.Context, it *boucle.Iteration, m mark, now time.Time, issues []string) ([]Comment, error) {
	file := cmp.Or(s.RepliedFile, linearapi.DefaultRepliedFile)
	replied, err := linearapi.ReadReplied(paths.In(it.Dir, file))
	if err != nil {
		return nil, &boucle.Failure{NeedsPerson: true, Err: fmt.Errorf("no comments are shown, since %w", err)}
	}
	if len(replied.Malformed) > 0 {
		it.AddProblem(boucle.Problem{Source: "linear", Text: fmt.Sprintf("%s has %d items that are not comment ids, such as %s: mend or remove them", file, len(replied.Malformed), replied.Malformed[0])})
	}

	found, err := s.client().CommentsSince(ctx, m.Read.Add(-overlap))
	if err != nil {
		return nil, err
	}
	// An issue may have been discussed before it was handed to the agent.
	earlier, err := s.client().CommentsOn(ctx, slices.DeleteFunc(slices.Clone(issues), func(id string) bool { return slices.Contains(m.Issues, id) }), m.Start)
	if err != nil {
		return nil, err
	}
	found = append(found, earlier...)
	seen := map[string]bool{}
	for _, c := range found {
		seen[strings.ToLower(c.ID)] = true
	}
	older, err := s.client().CommentsByID(ctx, slices.DeleteFunc(slices.Clone(m.Open), func(id string) bool { return seen[id] || replied.IDs[id] }))
	if err != nil {
		return nil, err
	}
	comments, open := []Comment{}, []string{}
	for _, c := range slices.SortedStableFunc(slices.Values(append(found, older...)), byTime) {
		id := strings.ToLower(c.ID)
		if !own(c) && !replied.IDs[id] && c.Issue.Identifier != "" && !c.CreatedAt.Before(m.Start.Truncate(time.Millisecond)) && !slices.Contains(open, id) {
			comments, open = append(comments, s.withThread(c)), append(open, id)
		}
	}
	if it.DryRun {
		return comments, nil
	}
	var saved mark
	return comments, it.State.Update(markKey, &saved, func() error {
		if saved.Read.Equal(m.Read) { // else a person has just reached back
			saved.Read = now
		}
		saved.Open, saved.Issues = open, issues
		return nil
	})
}

func byTime(a, b linearapi.Comment) int { return a.CreatedAt.Compare(b.CreatedAt) }

// own goes by the id too, since a personal key writes as its owner.
func own(c linearapi.Comment) bool { return actionid.Ours(c.ID) || c.User.IsMe && c.User.App }

func (s Source) convert(c linearapi.Comment) Comment {
	out := Comment{ID: strings.ToLower(c.ID), Author: cmp.Or(c.User.Name, "an integration"), Created: c.CreatedAt, Body: c.Body}
	if own(c) && c.User.IsMe {
		out.Author = "you"
		return out
	}
	// Anyone can take any full name, but these three are unique.
	out.Operator = slices.ContainsFunc(s.Operators, func(op string) bool {
		op = strings.TrimPrefix(strings.TrimSpace(op), "@")
		return op != "" && (strings.EqualFold(op, c.User.ID) || strings.EqualFold(op, c.User.Email) || !strings.Contains(op, "@") && strings.EqualFold(op, c.User.DisplayName))
	})
	return out
}

func (s Source) withThread(c linearapi.Comment) Comment {
	out := s.convert(c)
	out.Issue, out.IssueTitle = c.Issue.Identifier, c.Issue.Title
	if c.Parent == nil {
		return out
	}
	replies := slices.DeleteFunc(slices.SortedFunc(slices.Values(c.Parent.Children.Nodes), byTime), func(r linearapi.Comment) bool { return byTime(r, c) >= 0 })
	for _, earlier := range append([]linearapi.Comment{*c.Parent}, replies[max(0, len(replies)-4):]...) {
		out.Thread = append(out.Thread, s.convert(earlier))
	}
	return out
}
