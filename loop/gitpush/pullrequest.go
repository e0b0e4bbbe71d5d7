package gitpush

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	gh "github.com/google/go-github/v60/github"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/auth"
	"github.com/boucle-go/boucle/internal/commitmsg"
	"github.com/boucle-go/boucle/internal/git"
	"github.com/boucle-go/boucle/internal/github"
	"github.com/boucle-go/boucle/internal/text"
)

const (
	// recentPullRequests is how many of the work branch's pull requests are looked at.
	recentPullRequests = 5
	// maxTitle bounds a pull request's title.
	maxTitle = 200

	pullRequestBody = "Opened by a Boucle agent. Its later work is added here until this is merged or closed."
)

// workBranch is the remote branch that the pull requests come from.
func (s *session) workBranch() string { return "boucle/" + refName(cmp.Or(s.it.Agent, s.name())) }

func isOpen(pr *gh.PullRequest) bool   { return pr.GetState() == "open" }
func isMerged(pr *gh.PullRequest) bool { return pr.MergedAt != nil }

// planPullRequest completes a plan whose target is the work branch.
func (s *session) planPullRequest(ctx context.Context, p *plan) error {
	recent, err := s.listPullRequests(ctx)
	if err != nil {
		return err
	}
	if i := slices.IndexFunc(recent, isOpen); i >= 0 {
		p.openPR = recent[i]
	}
	for _, pr := range s.newlyMerged(ctx, p.tip, recent) {
		if err := s.takeInMerged(ctx, p, pr); err != nil {
			return err
		}
	}
	// A reviewer may have added to the work branch.
	if err := s.mergeInto(ctx, p, p.targetTip); err != nil {
		return err
	}
	if err := s.mergeInto(ctx, p, p.baseTip); err != nil {
		return err
	}

	differs, err := s.filesDiffer(ctx, p.baseTip, p.tip)
	if err != nil {
		return err
	}
	p.hasWork = differs || p.openPR != nil
	lastWasRejected := p.openPR == nil && len(recent) > 0 && !isMerged(recent[0])
	if p.hasWork && lastWasRejected {
		return s.planAfterRejection(ctx, p, recent[0])
	}
	return nil
}

// newlyMerged returns, oldest first, the merged pull requests since the last one
// that tip holds. Recent has the newest first.
func (s *session) newlyMerged(ctx context.Context, tip string, recent []*gh.PullRequest) []*gh.PullRequest {
	var merged []*gh.PullRequest
	for _, pr := range recent {
		if !isMerged(pr) {
			continue
		}
		// Git fails for a commit that has not been fetched, which tip cannot hold.
		takenIn, _ := s.repo.Contains(ctx, tip, pr.GetMergeCommitSHA())
		if takenIn {
			break
		}
		merged = append(merged, pr)
	}
	slices.Reverse(merged)
	return merged
}

// takeInMerged joins to the plan's tip a pull request that was squashed or rebased.
// Git cannot tell that its result holds the original commits, and would find later
// work in conflict with it, so a commit with both as parents says so.
func (s *session) takeInMerged(ctx context.Context, p *plan, pr *gh.PullRequest) error {
	result := pr.GetMergeCommitSHA()
	original := pr.GetHead().GetSHA()
	// A result that is newer than the base, and perhaps not fetched, is taken in next time.
	onBase, _ := s.repo.Contains(ctx, p.baseTip, result)
	if !onBase {
		return nil
	}
	if err := s.fetchCommit(ctx, original, fmt.Sprintf("refs/pull/%d/head", pr.GetNumber())); err != nil {
		return err
	}
	wasPlainMerge, err := s.repo.Contains(ctx, result, original)
	if err != nil {
		return err
	}
	if wasPlainMerge {
		return nil
	}
	message := fmt.Sprintf("Take in pull request #%d as it was merged", pr.GetNumber())
	bridge, err := s.repo.Line(ctx, "commit-tree", "-p", original, "-p", result, "-m", message, result+"^{tree}")
	if err != nil {
		return err
	}
	return s.mergeInto(ctx, p, bridge)
}

// filesDiffer reports whether two commits differ in any file.
func (s *session) filesDiffer(ctx context.Context, from, to string) (bool, error) {
	_, err := s.repo.Run(ctx, "diff-tree", "--quiet", from, to)
	if git.ExitCode(err) == 1 {
		return true, nil
	}
	return false, err
}

// planAfterRejection keeps what a person has turned down from being offered
// again until there is more.
func (s *session) planAfterRejection(ctx context.Context, p *plan, rejected *gh.PullRequest) error {
	s.it.AddProblem(boucle.Problem{
		Source: "push",
		Text: rejected.GetHTMLURL() + " was closed without being merged. Its changes are still in the work tree: " +
			"revert those that are unwanted, or the next pull request offers them again",
	})
	newCommit, err := s.repo.Line(ctx, "rev-list", "-1", "--no-merges", "--ignore-missing",
		p.tip, "--not", p.baseTip, rejected.GetHead().GetSHA())
	if err != nil {
		return err
	}
	p.hasWork = newCommit != ""
	return nil
}

// openPullRequest opens one from the work branch, and returns its address.
func (s *session) openPullRequest(ctx context.Context, tip string) (string, error) {
	subject, err := s.repo.Line(ctx, "log", "-1", "--no-merges", "--format=%s", tip)
	if err != nil {
		return "", err
	}
	title := text.Line(cmp.Or(commitmsg.Summary(subject), s.workBranch()), maxTitle)
	created, createErr := s.createPullRequest(ctx, title)
	if createErr == nil {
		return created.GetHTMLURL(), nil
	}
	// The pull request may exist already, or the reply may have been lost.
	recent, err := s.listPullRequests(ctx)
	if err != nil || len(recent) == 0 || !isOpen(recent[0]) {
		return "", createErr
	}
	return recent[0].GetHTMLURL(), nil
}

func (s *session) createPullRequest(ctx context.Context, title string) (*gh.PullRequest, error) {
	var created *gh.PullRequest
	err := s.callAPI(ctx, func(client *gh.Client, repo github.Repo) error {
		var err error
		created, _, err = client.PullRequests.Create(ctx, repo.Owner, repo.Name, &gh.NewPullRequest{
			Title: new(title),
			Head:  new(s.workBranch()),
			Base:  new(s.Branch),
			Body:  new(pullRequestBody),
		})
		return err
	})
	return created, err
}

// listPullRequests returns the latest from the work branch, newest first.
func (s *session) listPullRequests(ctx context.Context) ([]*gh.PullRequest, error) {
	var recent []*gh.PullRequest
	err := s.callAPI(ctx, func(client *gh.Client, repo github.Repo) error {
		var err error
		recent, _, err = client.PullRequests.List(ctx, repo.Owner, repo.Name, &gh.PullRequestListOptions{
			State:       "all",
			Head:        repo.Owner + ":" + s.workBranch(),
			Base:        s.Branch,
			ListOptions: gh.ListOptions{PerPage: recentPullRequests},
		})
		return err
	})
	return recent, err
}

// callAPI gives call a client that has the token, and again if GitHub refuses
// a token that can be renewed.
func (s *session) callAPI(ctx context.Context, call func(*gh.Client, github.Repo) error) error {
	repo, err := github.Parse(s.URL, s.APIURL)
	if err != nil {
		return err
	}
	return auth.Use(ctx, s.Credential, func(token boucle.Credential) error {
		client, err := repo.Client(nil)
		if err != nil {
			return err
		}
		err = call(client.WithAuthToken(token.Secret()), repo)
		return github.Explain(err)
	})
}
