package github

import (
	"context"
	"net/http"
	"strings"

	"github.com/google/go-github/v60/github"
)

// About describes a repository, as a token sees it.
type About struct {
	// Owner and Name are those of today, which differ from the client's after a rename or a transfer.
	Owner, Name   string
	DefaultBranch string
	IsPrivate     bool
	HasIssues     bool
	// Scopes are those of a classic or an OAuth token. They are nil for any other.
	Scopes []string
}

// About asks for the repository.
func (c Client) About(ctx context.Context) (About, error) {
	repo, header, err := get[*github.Repository](ctx, c.withoutCache(), c.path()) // the cache lacks the scopes
	if err != nil {
		return About{}, err
	}
	about := About{
		Owner:         repo.GetOwner().GetLogin(),
		Name:          repo.GetName(),
		DefaultBranch: repo.GetDefaultBranch(),
		IsPrivate:     repo.GetPrivate(),
		HasIssues:     repo.GetHasIssues(),
	}
	for _, scopes := range header.Values("X-OAuth-Scopes") {
		about.Scopes = strings.Split(strings.ReplaceAll(scopes, " ", ""), ",")
	}
	return about, nil
}

// Login returns the account that the token belongs to, or "" if that is a GitHub App.
func (c Client) Login(ctx context.Context) (string, error) {
	var user *github.User
	err := c.call(ctx, func(client *github.Client) error {
		var err error
		user, _, err = client.Users.Get(ctx, "")
		if Status(err) == http.StatusForbidden {
			return nil
		}
		return err
	})
	return user.GetLogin(), err
}
