package gitremote

import (
	"context"

	gh "github.com/google/go-github/v60/github"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/auth"
	"github.com/boucle-go/boucle/internal/github"
)

// recentPullRequests is how many of a branch's pull requests are looked at.
const recentPullRequests = 5

// IsOpen reports whether a pull request is neither merged nor closed.
func IsOpen(pr *gh.PullRequest) bool { return pr.GetState() == "open" }

// IsMerged reports whether a pull request has been merged, in any way.
func IsMerged(pr *gh.PullRequest) bool { return pr.MergedAt != nil }

// An Offer is a pull request that is to be made, from the branch Head into Base.
type Offer struct{ Head, Base, Title, Body string }

// PullRequests returns the latest from the branch head into base, newest first.
func (r Remote) PullRequests(ctx context.Context, head, base string) ([]*gh.PullRequest, error) {
	var recent []*gh.PullRequest
	err := r.callAPI(ctx, func(client *gh.Client, repo github.Repo) error {
		var err error
		recent, _, err = client.PullRequests.List(ctx, repo.Owner, repo.Name, &gh.PullRequestListOptions{
			State:       "all",
			Head:        repo.Owner + ":" + head,
			Base:        base,
			ListOptions: gh.ListOptions{PerPage: recentPullRequests},
		})
		return err
	})
	return recent, err
}

// OpenPullRequest opens one, or returns the one that is open already.
func (r Remote) OpenPullRequest(ctx context.Context, offer Offer) (*gh.PullRequest, error) {
	var created *gh.PullRequest
	createErr := r.callAPI(ctx, func(client *gh.Client, repo github.Repo) error {
		var err error
		created, _, err = client.PullRequests.Create(ctx, repo.Owner, repo.Name, &gh.NewPullRequest{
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
	recent, err := r.PullRequests(ctx, offer.Head, offer.Base)
	if err != nil || len(recent) == 0 || !IsOpen(recent[0]) {
		return nil, createErr
	}
	return recent[0], nil
}

// EditPullRequest gives a pull request the offer's title and body.
func (r Remote) EditPullRequest(ctx context.Context, number int, offer Offer) error {
	return r.callAPI(ctx, func(client *gh.Client, repo github.Repo) error {
		edit := &gh.PullRequest{Title: new(offer.Title), Body: new(offer.Body)}
		_, _, err := client.PullRequests.Edit(ctx, repo.Owner, repo.Name, number, edit)
		return err
	})
}

// callAPI gives call a client that has the token, and again if GitHub refuses
// a token that can be renewed.
func (r Remote) callAPI(ctx context.Context, call func(*gh.Client, github.Repo) error) error {
	repo, err := github.Parse(r.URL, r.APIURL)
	if err != nil {
		return err
	}
	return auth.Use(ctx, r.Credential, func(token boucle.Credential) error {
		client, err := repo.Client(nil)
		if err != nil {
			return err
		}
		err = call(client.WithAuthToken(token.Secret()), repo)
		return github.Explain(err)
	})
}
