package github

import (
	"context"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/google/go-github/v60/github"
)

// taskPrefix starts the id of the task that an issue makes.
const taskPrefix = "gh-"

// TaskID returns the id of an issue's task.
func TaskID(number int) string { return taskPrefix + strconv.Itoa(number) }

// IssueOfTask returns the number in the id of an issue's task, or 0 for any other id.
func IssueOfTask(id string) int {
	number, err := strconv.Atoi(strings.TrimPrefix(id, taskPrefix))
	if err != nil || number < 1 || TaskID(number) != id {
		return 0
	}
	return number
}

// Closing returns the line with which a pull request or a commit closes an issue when it is merged.
func Closing(number int) string { return "Closes #" + strconv.Itoa(number) }

// An Issue is one as GitHub lists it.
type Issue = github.Issue

// HasLabel ignores letter case, as GitHub does.
func HasLabel(issue *Issue, name string) bool {
	return slices.ContainsFunc(issue.Labels, func(l *github.Label) bool { return strings.EqualFold(l.GetName(), name) })
}

// Labelled returns the open issues that have the label, oldest first.
func (c Client) Labelled(ctx context.Context, label string) ([]*Issue, error) {
	return c.issues(ctx, url.Values{"state": {"open"}, "labels": {label}})
}

// ChangedSince returns the issues, open or closed, that have been made or changed since then.
func (c Client) ChangedSince(ctx context.Context, since time.Time) ([]*Issue, error) {
	return c.issues(ctx, url.Values{"state": {"all"}, "since": {since.UTC().Format(time.RFC3339)}})
}

func (c Client) issues(ctx context.Context, filter url.Values) ([]*Issue, error) {
	filter.Set("direction", "asc") // a new one then changes only the last page
	found, err := listArray[*Issue](ctx, c, c.path("issues"), filter)
	found = slices.DeleteFunc(found, func(issue *Issue) bool { return issue.IsPullRequest() })
	slices.SortFunc(found, func(a, b *Issue) int { return a.GetNumber() - b.GetNumber() })
	// One that moves between two pages while they are read is on both.
	return slices.CompactFunc(found, func(a, b *Issue) bool { return a.GetNumber() == b.GetNumber() }), err
}

// Issue returns one, or nil if it has been deleted or is now in another repository.
func (c Client) Issue(ctx context.Context, number int) (*Issue, error) {
	issue, _, err := get[*Issue](ctx, c, c.path("issues", strconv.Itoa(number)))
	if IsGone(err) {
		return nil, nil
	}
	return issue, err
}

// HasLabelNamed reports whether the repository has such a label to put on an issue.
func (c Client) HasLabelNamed(ctx context.Context, name string) (bool, error) {
	_, _, err := get[*github.Label](ctx, c, c.path("labels", name))
	if Status(err) == http.StatusNotFound {
		return false, nil
	}
	return err == nil, err
}

// CreateIssue opens one, with no label and no assignee.
func (c Client) CreateIssue(ctx context.Context, title, body string) (*Issue, error) {
	var created *Issue
	err := c.call(ctx, func(client *github.Client) error {
		var err error
		created, _, err = client.Issues.Create(ctx, c.Owner, c.Name, &github.IssueRequest{Title: &title, Body: &body})
		return err
	})
	return created, err
}
