package gitremote

import (
	"context"
	"strings"

	"github.com/boucle-go/boucle/internal/github"
)

// PullRequests returns the latest from the branch head into base, newest first.
func (r Remote) PullRequests(ctx context.Context, head, base string) ([]*github.PullRequest, error) {
	client, err := r.API()
	if err != nil {
		return nil, err
	}
	return client.PullRequests(ctx, head, base)
}

// API returns a client for the remote's pull requests.
func (r Remote) API() (github.Client, error) { return github.NewClient(r.URL, r.APIURL, r.Credential) }

// WorkBranchFolder starts the name of every branch that an agent makes for review.
const WorkBranchFolder = "boucle/"

// WorkBranch returns the branch from which an agent keeps one pull request open.
func WorkBranch(agent string) string { return WorkBranchFolder + RefName(agent) }

// RefName makes name fit to be one part of a ref.
func RefName(name string) string {
	const forbidden = `~^:?*[\./@` + "\x7f"
	return strings.Map(func(r rune) rune {
		if r <= ' ' || strings.ContainsRune(forbidden, r) {
			return '-'
		}
		return r
	}, name)
}
