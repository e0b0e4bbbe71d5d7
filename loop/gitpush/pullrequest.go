package gitpush

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	gh "github.com/google/go-github/v60/github"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/credentials"
	"github.com/boucle-go/boucle/internal/git"
	"github.com/boucle-go/boucle/internal/github"
	"github.com/boucle-go/boucle/internal/text"
)

func (s *session) workBranch() string { return "boucle/" + refName(cmp.Or(s.it.Agent, s.name())) }

func (s *session) api(ctx context.Context, f func(*gh.Client, github.Repo) error) error {
	repo, err := github.Parse(s.URL, s.APIURL)
	if err != nil {
		return err
	}
	return credentials.Use(ctx, s.Credential, func(c boucle.Credential) error {
		client, err := repo.Client(nil)
		if err != nil {
			return err
		}
		return github.Explain(f(client.WithAuthToken(c.Secret()), repo))
	})
}

// pullRequests returns the latest from the work branch, newest first.
func (s *session) pullRequests(ctx context.Context) (list []*gh.PullRequest, err error) {
	err = s.api(ctx, func(c *gh.Client, repo github.Repo) (err error) {
		list, _, err = c.PullRequests.List(ctx, repo.Owner, repo.Name, &gh.PullRequestListOptions{
			State: "all", Head: repo.Owner + ":" + s.workBranch(), Base: s.Branch, ListOptions: gh.ListOptions{PerPage: 5},
		})
		return err
	})
	return list, err
}

func (s *session) planPullRequest(ctx context.Context, p *plan) error {
	list, err := s.pullRequests(ctx)
	if err != nil {
		return err
	}
	if i := slices.IndexFunc(list, func(pr *gh.PullRequest) bool { return pr.GetState() == "open" }); i >= 0 {
		p.open = list[i]
	}
	news := list
	if i := slices.IndexFunc(list, func(pr *gh.PullRequest) bool {
		if pr.MergedAt == nil {
			return false
		}
		taken, _ := s.repo.Holds(ctx, p.tip, pr.GetMergeCommitSHA()) // it may not have been fetched
		return taken
	}); i >= 0 {
		news = list[:i]
	}
	for _, pr := range slices.Backward(news) {
		if pr.MergedAt != nil {
			if p.tip, err = s.takeMerged(ctx, p.tip, p.base, pr); err != nil {
				return err
			}
		}
	}
	for _, theirs := range []string{p.target.commit, p.base} { // a reviewer may have added to the first
		if p.tip, err = s.merge(ctx, p.tip, theirs); err != nil {
			return err
		}
	}
	_, err = s.repo.Run(ctx, "diff-tree", "--quiet", p.base, p.tip)
	if p.wanted = git.ExitCode(err) == 1 || p.open != nil; git.ExitCode(err) == 1 {
		err = nil
	}
	if err != nil || !p.wanted || p.open != nil || len(list) == 0 || list[0].MergedAt != nil {
		return err
	}

	// What a person has turned down is not offered again until there is more.
	closed := list[0]
	fresh, err := s.repo.Line(ctx, "rev-list", "-1", "--no-merges", "--ignore-missing", p.tip, "--not", p.base, closed.GetHead().GetSHA())
	p.wanted = fresh != ""
	s.it.AddProblem(boucle.Problem{Source: "push", Text: closed.GetHTMLURL() +
		" was closed without being merged. Its changes are still in the work tree: revert those that are unwanted, or the next pull request offers them again"})
	return err
}

// takeMerged joins to tip a pull request that was squashed or rebased. Git
// cannot tell that its result holds the original commits, and would find later
// work in conflict with it, so a commit with both as parents says so.
func (s *session) takeMerged(ctx context.Context, tip, base string, pr *gh.PullRequest) (string, error) {
	result, original := pr.GetMergeCommitSHA(), pr.GetHead().GetSHA()
	if onBase, _ := s.repo.Holds(ctx, base, result); !onBase { // it is newer than base, and is taken next time
		return tip, nil
	}
	if err := s.obtain(ctx, original, fmt.Sprintf("refs/pull/%d/head", pr.GetNumber())); err != nil {
		return tip, err
	}
	if plain, err := s.repo.Holds(ctx, result, original); plain || err != nil {
		return tip, err
	}
	bridge, err := s.repo.Line(ctx, "commit-tree", "-p", original, "-p", result, "-m", fmt.Sprintf("Take in pull request #%d as it was merged", pr.GetNumber()), result+"^{tree}")
	if err != nil {
		return tip, err
	}
	return s.merge(ctx, tip, bridge)
}

func (s *session) openPullRequest(ctx context.Context, tip string) (address string, err error) {
	subject, err := s.repo.Line(ctx, "log", "-1", "--no-merges", "--format=%s", tip)
	if err != nil {
		return "", err
	}
	err = s.api(ctx, func(c *gh.Client, repo github.Repo) error {
		pr, _, err := c.PullRequests.Create(ctx, repo.Owner, repo.Name, &gh.NewPullRequest{
			Title: new(text.Line(cmp.Or(strings.TrimPrefix(subject, "Loop iteration: "), s.workBranch()), 200)), Head: new(s.workBranch()), Base: new(s.Branch),
			Body: new("Opened by a Boucle agent. Its later work is added here until this is merged or closed."),
		})
		address = pr.GetHTMLURL()
		return err
	})
	if err != nil { // it may exist already, or the reply was lost
		if list, _ := s.pullRequests(ctx); len(list) > 0 && list[0].GetState() == "open" {
			return list[0].GetHTMLURL(), nil
		}
	}
	return address, err
}
