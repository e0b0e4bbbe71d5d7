package gitpush

import (
	"cmp"
	"context"
	"fmt"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/git"
	"github.com/boucle-go/boucle/internal/github"
	"github.com/boucle-go/boucle/internal/gitremote"
)

// workBranch is the remote branch that the pull requests come from.
func (s *session) workBranch() string {
	return gitremote.WorkBranch(cmp.Or(s.it.Agent, s.name()))
}

// planPullRequest completes a plan whose target is the work branch.
func (s *session) planPullRequest(ctx context.Context, v survey, p *plan) error {
	ours, err := s.shedMerged(ctx, v, p.tip)
	if err != nil {
		return err
	}
	p.rebuilt = ours != p.tip
	p.tip = ours
	// A reviewer may have added to the work branch.
	theirs, err := s.shedMerged(ctx, v, s.workToKeep(v))
	if err != nil {
		return err
	}
	if err := s.mergeInto(ctx, p, theirs, s.workBranch()); err != nil {
		return err
	}
	if err := s.mergeInto(ctx, p, p.baseTip, s.Branch); err != nil {
		return err
	}

	differs, err := s.filesDiffer(ctx, p.baseTip, p.tip)
	if err != nil {
		return err
	}
	p.hasWork = differs || p.openPR != nil
	lastWasRejected := p.openPR == nil && len(v.pulls) > 0 && !github.IsMerged(v.pulls[0])
	if p.hasWork && lastWasRejected {
		return s.planAfterRejection(ctx, p, v.pulls[0])
	}
	return nil
}

// confirmPullRequest fails if a plan has been overtaken during the checks in a way
// that the lease on the work branch does not show: its pull request was closed, or
// the base lost commits.
func (s *session) confirmPullRequest(ctx context.Context, p plan) error {
	v, err := s.survey(ctx)
	if err != nil {
		return err
	}
	if v.openPull().GetNumber() != p.openPR.GetNumber() {
		return fmt.Errorf("%w: a pull request was opened or closed during the checks", gitremote.ErrMoved)
	}
	intact, err := s.repo.Contains(ctx, v.base, p.baseTip)
	if err != nil {
		return err
	}
	if !intact {
		return fmt.Errorf("%w: %s lost commits during the checks", gitremote.ErrMoved, s.Branch)
	}
	return nil
}

// filesDiffer reports whether two commits differ in any file.
func (s *session) filesDiffer(ctx context.Context, from, to string) (bool, error) {
	_, err := s.atTop().Run(ctx, "diff-tree", "--quiet", from, to)
	if git.ExitCode(err) == 1 {
		return true, nil
	}
	return false, err
}

// planAfterRejection keeps what a person has turned down from being offered
// again until there is more.
func (s *session) planAfterRejection(ctx context.Context, p *plan, rejected *github.PullRequest) error {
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
