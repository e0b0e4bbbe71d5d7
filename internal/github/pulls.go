package github

import (
	"context"
	"slices"
	"strings"

	"github.com/google/go-github/v60/github"
)

// recentPullRequests is how many of a branch's pull requests are looked at.
const recentPullRequests = 5

// A PullRequest is one as GitHub lists it.
type PullRequest = github.PullRequest

// IsOpen reports whether a pull request is neither merged nor closed.
func IsOpen(pr *PullRequest) bool { return pr.GetState() == "open" }

// IsMerged reports whether a pull request has been merged, in any way.
func IsMerged(pr *PullRequest) bool { return pr.MergedAt != nil }

// An Offer is a pull request that is to be made, from the branch Head into Base.
type Offer struct{ Head, Base, Title, Body string }

// PullRequests returns the latest from the repository's branch head into base, newest first. Base may be empty.
func (c Client) PullRequests(ctx context.Context, head, base string) ([]*PullRequest, error) {
	recent, wasRedirected, err := c.pullRequestsOf(ctx, c.Owner, head, base)
	if err != nil || !wasRedirected {
		return recent, err
	}
	// A branch is named by its owner, who is another after a transfer.
	about, err := c.About(ctx)
	if err != nil || strings.EqualFold(about.Owner, c.Owner) {
		return recent, err
	}
	recent, _, err = c.pullRequestsOf(ctx, about.Owner, head, base)
	return recent, err
}

func (c Client) pullRequestsOf(
	ctx context.Context, owner, head, base string,
) (recent []*PullRequest, wasRedirected bool, err error) {
	err = c.call(ctx, func(client *github.Client) error {
		found, resp, err := client.PullRequests.List(ctx, c.Owner, c.Name, &github.PullRequestListOptions{
			State:       "all",
			Head:        owner + ":" + head,
			Base:        base,
			ListOptions: github.ListOptions{PerPage: recentPullRequests},
		})
		if err != nil {
			return err
		}
		recent = found
		wasRedirected = resp.Request.Response != nil
		return nil
	})
	// GitHub ignores a filter that it cannot read, and then lists everybody's.
	recent = slices.DeleteFunc(recent, func(pr *PullRequest) bool { return pr.GetHead().GetRef() != head })
	return recent, wasRedirected, err
}

// OpenPullRequest opens one, or returns the one that is open already.
func (c Client) OpenPullRequest(ctx context.Context, offer Offer) (*PullRequest, error) {
	var created *PullRequest
	createErr := c.call(ctx, func(client *github.Client) error {
		var err error
		created, _, err = client.PullRequests.Create(ctx, c.Owner, c.Name, &github.NewPullRequest{
			Title: new(offer.Title),
			Head:  new(offer.Head),
			Base:  new(offer.Base),
			Body:  new(offer.Body),
		})
		return err
	})
	if createErr == nil {
		return created, nil
	}
	// The pull request may exist already, or the reply may have been lost.
	recent, err := c.PullRequests(ctx, offer.Head, offer.Base)
	if err != nil || len(recent) == 0 || !IsOpen(recent[0]) {
		return nil, createErr
	}
	return recent[0], nil
}

// EditPullRequest gives a pull request the offer's title and body, unless it has those.
func (c Client) EditPullRequest(ctx context.Context, pr *PullRequest, offer Offer) error {
	if pr.GetTitle() == offer.Title && pr.GetBody() == offer.Body {
		return nil
	}
	return c.call(ctx, func(client *github.Client) error {
		edit := &PullRequest{Title: new(offer.Title), Body: new(offer.Body)}
		_, _, err := client.PullRequests.Edit(ctx, c.Owner, c.Name, pr.GetNumber(), edit)
		return err
	})
}
