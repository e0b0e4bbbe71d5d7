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
}

// An Issue is one that is open, and assigned or delegated to the agent.
type Issue struct {
	_ [0]func() // room to grow: no == and no unkeyed literals

	// ID is an identifier such as BOU-55.
	ID          string `json:"id"`
	Title       string `json:"title"`
	Description string `json:"description"`
	State       string `json:"state"`
	Priority    string `json:"priority"`
	URL         string `json:"url"`
}

func (s Source) client() linearapi.Client {
	return linearapi.Client{URL: s.APIURL, Credential: s.Credential}
}

// Name returns "linear".
func (Source) Name() string { return "linear" }

// Issues returns the agent's open issues, oldest first.
func (s Source) Issues(ctx context.Context) ([]Issue, error) {
	found, err := s.client().Issues(ctx)
	return oldestFirst(found), err
}

func oldestFirst(found []linearapi.Issue) []Issue {
	slices.SortStableFunc(found, func(a, b linearapi.Issue) int { return a.CreatedAt.Compare(b.CreatedAt) })
	issues := []Issue{}
	for _, i := range found {
		issues = append(issues, Issue{ID: i.Identifier, Title: i.Title, Description: i.Description, State: i.State.Name, Priority: i.PriorityLabel, URL: i.URL})
	}
	return issues
}

// Gather returns a section for each issue and each unanswered comment, so that
// a screen can withhold one and keep the rest.
func (s Source) Gather(ctx context.Context, it *boucle.Iteration) (sections []boucle.Section, err error) {
	issues, comments, err := s.read(ctx, it)
	for _, i := range oldestFirst(issues) {
		sections = append(sections, boucle.Section{
			Title: "Linear issue " + i.ID,
			Text:  fmt.Sprintf("%s\nState: %s. Priority: %s. %s\n\n%s", i.Title, i.State, cmp.Or(i.Priority, "none"), i.URL, text.Head(i.Description, 8000)),
		})
	}
	shown := map[string]bool{}
	for _, c := range comments {
		shown[c.ID] = true
	}
	for _, c := range comments {
		// What came before is a section of its own: it has other authors.
		thread := "Issue: " + c.IssueTitle
		for _, earlier := range c.Thread {
			if shown[earlier.ID] {
				earlier.Body = "(see comment " + earlier.ID + ")"
			}
			thread += "\n\n" + earlier.quote(1500)
		}
		title := fmt.Sprintf("Linear comment %s on %s, to answer or dismiss", c.ID, c.Issue)
		if c.Operator {
			title += " (from your operator)"
		}
		sections = append(sections,
			boucle.Section{Title: "What led to Linear comment " + c.ID, Text: thread},
			boucle.Section{Title: title, Text: c.quote(16_000), Trusted: c.Operator, Priority: boucle.PriorityNormal + 2})
	}
	return sections, err
}

func (c Comment) quote(limit int) string {
	return fmt.Sprintf("%s, %s:\n%s", c.Author, c.Created.UTC().Format(time.RFC3339), strings.TrimSpace(text.Head(c.Body, limit)))
}
