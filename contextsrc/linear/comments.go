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
	// readOverlap is how far each reading reaches into the last. It allows for
	// slow writes at Linear, and for this machine's clock.
	readOverlap = 10 * time.Minute
)

// A Comment is one that waits for an answer, or a part of its thread.
type Comment struct {
	// ID is a UUID in lower case.
	ID string `json:"id"`
	// Issue is an identifier such as BOU-55, and IssueTitle is that issue's title.
	Issue      string `json:"issue,omitempty"`
	IssueTitle string `json:"issue_title,omitempty"`
	// Author is a name, or "you" for the agent.
	Author string `json:"author"`
	// Operator says that the author is one of [Source.Operators].
	Operator bool `json:"operator"`
	// Created is when it was written.
	Created time.Time `json:"created"`
	// Body is Markdown.
	Body string `json:"body"`
	// Thread holds the top-level comment and up to four replies that came before.
	Thread []Comment `json:"thread,omitempty"`
}

// Comments returns the unanswered comments, oldest first, on the issues that
// are assigned or delegated to the agent or that it created. Those of other
// apps and of integrations are left out, unless the app is an operator. Of it, only Dir,
// State and DryRun are used, and problems are added.
func (s Source) Comments(ctx context.Context, it *boucle.Iteration) ([]Comment, error) {
	_, comments, err := s.read(ctx, it)
	return comments, err
}

// read returns the agent's issues and unanswered comments, and moves the mark
// on. Beside an error, it returns what it had read by then.
func (s Source) read(ctx context.Context, it *boucle.Iteration) ([]linearapi.Issue, []Comment, error) {
	now := time.Now().UTC()
	m, err := s.loadMark(it, now)
	if err != nil {
		return nil, nil, err
	}
	issues, err := s.client().Issues(ctx)
	if err != nil {
		return nil, nil, err
	}
	var issueIDs []string
	for _, issue := range issues {
		issueIDs = append(issueIDs, issue.ID)
	}

	answered, err := s.answeredIDs(it)
	if err != nil {
		return issues, nil, err
	}
	candidates, err := s.fetchCandidates(ctx, m, issueIDs, answered)
	if err != nil {
		return issues, nil, err
	}
	comments, err := s.withThreads(ctx, s.unanswered(candidates, answered, m.Start))
	if err != nil {
		return issues, nil, err
	}
	if it.DryRun {
		return issues, comments, nil
	}
	return issues, comments, advanceMark(it.State, m, now, issueIDs, comments)
}

// answeredIDs reads the replied file. If that fails, no comments may be shown,
// since the model would answer them all again.
func (s Source) answeredIDs(it *boucle.Iteration) (map[string]bool, error) {
	file := cmp.Or(s.RepliedFile, linearapi.DefaultRepliedFile)
	replied, err := linearapi.ReadReplied(paths.In(it.Dir, file))
	if err != nil {
		return nil, &boucle.Failure{NeedsPerson: true, Err: fmt.Errorf("no comments are shown, since %w", err)}
	}
	if len(replied.Malformed) > 0 {
		it.AddProblem(boucle.Problem{
			Source: s.Name(),
			Text: fmt.Sprintf("%s has %d items that are not comment ids, such as %s: fix or remove them",
				file, len(replied.Malformed), replied.Malformed[0]),
		})
	}
	return replied.IDs, nil
}

// fetchCandidates asks Linear for every comment that may be unanswered. One may
// be in the result twice.
func (s Source) fetchCandidates(
	ctx context.Context,
	m mark,
	issueIDs []string,
	answered map[string]bool,
) ([]linearapi.Comment, error) {
	changed, err := s.client().CommentsSince(ctx, m.LastRead.Add(-readOverlap))
	if err != nil {
		return nil, err
	}

	// An issue may have been discussed before it was handed to the agent.
	wasAgents := func(id string) bool { return slices.Contains(m.Issues, id) }
	newIssueIDs := slices.DeleteFunc(slices.Clone(issueIDs), wasAgents)
	onNewIssues, err := s.client().CommentsOn(ctx, newIssueIDs, m.Start)
	if err != nil {
		return nil, err
	}
	candidates := slices.Concat(changed, onNewIssues)

	// A comment stays on offer until it is answered, however old it gets.
	fetched := map[string]bool{}
	for _, c := range candidates {
		fetched[strings.ToLower(c.ID)] = true
	}
	notNeeded := func(id string) bool { return fetched[id] || answered[id] }
	olderIDs := slices.DeleteFunc(slices.Clone(m.Unanswered), notNeeded)
	older, err := s.client().CommentsByID(ctx, olderIDs)
	if err != nil {
		return nil, err
	}
	return append(candidates, older...), nil
}

// unanswered returns the candidates that wait for the agent, once each and oldest first.
func (s Source) unanswered(
	candidates []linearapi.Comment, answered map[string]bool, start time.Time,
) []linearapi.Comment {
	start = start.Truncate(time.Millisecond) // Linear's times are no finer
	slices.SortStableFunc(candidates, byCreation)
	var comments []linearapi.Comment
	added := map[string]bool{}
	for _, c := range candidates {
		id := strings.ToLower(c.ID)
		if added[id] || answered[id] || !s.callsForAnswer(c) {
			continue
		}
		if c.Issue.Identifier == "" || c.CreatedAt.Before(start) {
			continue
		}
		added[id] = true
		comments = append(comments, c)
	}
	return comments
}

func byCreation(a, b linearapi.Comment) int { return a.CreatedAt.Compare(b.CreatedAt) }

// callsForAnswer reports whether a person or an operator wrote c. An answer to another
// bot would draw one from that, and so on for ever.
func (s Source) callsForAnswer(c linearapi.Comment) bool {
	switch {
	case writtenByAgent(c) || c.IsArtificialAgentSessionRoot:
		return false
	case c.User.App:
		return s.isOperator(c.User)
	}
	return c.User.ID != "" || c.ExternalUser.ID != ""
}

// writtenByAgent goes by the comment's id too, since a personal key writes as its owner.
func writtenByAgent(c linearapi.Comment) bool {
	return actionid.Ours(c.ID) || (c.User.IsMe && c.User.App)
}

// convert returns the text and the author of c.
func (s Source) convert(c linearapi.Comment) Comment {
	comment := Comment{ID: strings.ToLower(c.ID), Created: c.CreatedAt, Body: c.Body}
	if writtenByAgent(c) && c.User.IsMe {
		comment.Author = "you"
		return comment
	}
	comment.Author = cmp.Or(c.User.Name, c.ExternalUser.Name, "an integration")
	comment.Operator = s.isOperator(c.User)
	return comment
}

func (s Source) isOperator(user linearapi.User) bool {
	return slices.ContainsFunc(s.Operators, func(name string) bool { return identifies(name, user) })
}

// identifies reports whether name is the user's id, e-mail address or display
// name. Anyone can take any full name, but those three are unique.
func identifies(name string, user linearapi.User) bool {
	name = strings.TrimPrefix(strings.TrimSpace(name), "@")
	if name == "" {
		return false
	}
	if strings.EqualFold(name, user.ID) || strings.EqualFold(name, user.Email) {
		return true
	}
	// A display name that looks like an operator's address proves nothing.
	return !strings.Contains(name, "@") && strings.EqualFold(name, user.DisplayName)
}
