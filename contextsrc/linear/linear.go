// Package linear puts an agent's Linear issues, and the comments that it has
// not answered, in its prompt. To answer them, see
// [github.com/boucle-go/boucle/hooks/outbox.Linear].
package linear

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/linearapi"
	"github.com/boucle-go/boucle/internal/text"
)

// How much of each text the prompt shows.
const (
	maxDescriptionBytes    = 8000
	maxCommentBytes        = 16_000
	maxEarlierCommentBytes = 1500
)

// commentPriority has a comment outlast the issues when the prompt has to be cut.
const commentPriority = boucle.PriorityNormal + 2

// A Source is a [boucle.ContextSource]. Only Credential is required.
type Source struct {
	// Credential gives an OAuth token or a personal API key.
	Credential boucle.CredentialProvider
	// APIURL defaults to Linear's.
	APIURL string
	// Operators holds the e-mail addresses, display names or ids of the people
	// whose comments are trusted. All other text from Linear is not.
	Operators []string
	// RepliedFile lists the answered comments, and is relative to the agent
	// folder. The default is memory/replied-comments.json.
	RepliedFile string
	// OmitIssues leaves the issues out of the prompt, for an agent that has them as [Tasks].
	OmitIssues bool
}

// An Issue is one that is open, and assigned or delegated to the agent.
type Issue struct {
	_ [0]func() // room to grow: no == and no unkeyed literals

	// ID is an identifier such as BOU-55.
	ID string `json:"id"`
	// Title is one line, and Description is Markdown.
	Title       string `json:"title"`
	Description string `json:"description"`
	// State and Priority are names, such as "In Review" and "High".
	State    string `json:"state"`
	Priority string `json:"priority"`
	// URL is the issue's page.
	URL string `json:"url"`
}

func (s Source) client() linearapi.Client {
	return linearapi.Client{URL: s.APIURL, Credential: s.Credential}
}

// Name returns "linear".
func (Source) Name() string { return "linear" }

// Issues returns the agent's open issues, oldest first.
func (s Source) Issues(ctx context.Context) ([]Issue, error) {
	found, err := s.client().Issues(ctx)
	if err != nil {
		return nil, err
	}
	return issuesOldestFirst(found), nil
}

func issuesOldestFirst(found []linearapi.Issue) []Issue {
	slices.SortStableFunc(found, func(a, b linearapi.Issue) int { return a.CreatedAt.Compare(b.CreatedAt) })
	issues := []Issue{}
	for _, issue := range found {
		issues = append(issues, Issue{
			ID:          issue.Identifier,
			Title:       issue.Title,
			Description: issue.Description,
			State:       issue.State.Name,
			Priority:    issue.PriorityLabel,
			URL:         issue.URL,
		})
	}
	return issues
}

// Gather returns a section for each issue and each unanswered comment, so that
// a screen can withhold one and keep the rest.
func (s Source) Gather(ctx context.Context, it *boucle.Iteration) (sections []boucle.Section, err error) {
	// What could be read is shown even if the rest could not.
	issues, comments, err := s.read(ctx, it)
	if s.OmitIssues {
		issues = nil
	}
	for _, issue := range issuesOldestFirst(issues) {
		sections = append(sections, issueSection(issue))
	}
	hasOwnSection := map[string]bool{}
	for _, c := range comments {
		hasOwnSection[c.ID] = true
	}
	for _, c := range comments {
		sections = append(sections, threadSection(c, hasOwnSection), commentSection(c))
	}
	return sections, err
}

func issueSection(issue Issue) boucle.Section {
	facts := fmt.Sprintf("State: %s. Priority: %s. %s", issue.State, cmp.Or(issue.Priority, "none"), issue.URL)
	return boucle.Section{
		Title: "Linear issue " + issue.ID,
		Text:  issue.Title + "\n" + facts + "\n\n" + text.Head(issue.Description, maxDescriptionBytes),
	}
}

// threadSection holds what came before c. That has other authors, so it cannot
// share the section of a comment that may be trusted.
func threadSection(c Comment, hasOwnSection map[string]bool) boucle.Section {
	paragraphs := []string{"Issue: " + c.IssueTitle}
	for _, earlier := range c.Thread {
		if hasOwnSection[earlier.ID] {
			earlier.Body = "(see comment " + earlier.ID + ")"
		}
		paragraphs = append(paragraphs, earlier.quote(maxEarlierCommentBytes))
	}
	return boucle.Section{
		Title: "What led to Linear comment " + c.ID,
		Text:  strings.Join(paragraphs, "\n\n"),
	}
}

func commentSection(c Comment) boucle.Section {
	title := fmt.Sprintf("Linear comment %s on %s, to answer or dismiss", c.ID, c.Issue)
	if c.Operator {
		title += " (from your operator)"
	}
	return boucle.Section{
		Title:    title,
		Text:     c.quote(maxCommentBytes),
		Trusted:  c.Operator,
		Priority: commentPriority,
	}
}

// quote returns the start of c, under its author and time.
func (c Comment) quote(maxBytes int) string {
	body := strings.TrimSpace(text.Head(c.Body, maxBytes))
	return fmt.Sprintf("%s, %s:\n%s", c.Author, c.Created.UTC().Format(time.RFC3339), body)
}
