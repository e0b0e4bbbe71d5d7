package loop

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/boucle-go/boucle/internal/checkout"
	"github.com/boucle-go/boucle/internal/git"
)

// returnToBranch deals with a checkout that has left the agent's branch. The work
// done elsewhere never goes onto that branch by itself, since it may be built on
// a person's.
func (v *review) returnToBranch(ctx context.Context) error {
	if v.now.Branch == v.before.Branch {
		v.claim.branchErr = nil
		return nil
	}
	if err := v.repo.CheckIdle(); err != nil {
		v.claim.branchErr = err
		return nil
	}
	strayBranch := v.now.Branch
	if checkout.SwitchedBy(ctx, v.repo) == v.cfg.CommitEmail {
		if err := v.switchBack(ctx); err != nil {
			v.addProblem("git", fmt.Errorf("%s could not be put back on the agent's branch: %w", v.repo.Top, err))
		}
		if err := v.readRefs(ctx); err != nil {
			return err
		}
	}
	if v.now.Branch == v.before.Branch {
		return nil
	}

	v.claim.branchErr = checkout.WrongBranch(ctx, v.repo, v.now.Branch, v.before.Branch, v.cfg.Wording)
	if v.now.Branch != "" {
		return nil // that branch keeps its commits
	}
	kept, err := v.keepStrayCommits(ctx, v.now.Head)
	if err != nil {
		return err
	}
	if kept != "" {
		v.tell(kept, "commits were made on %s in %s. %s", checkout.Describe(strayBranch), v.repo.Top, kept)
	}
	return nil
}

// switchBack commits the model's work where it stands, keeps it under a ref, and
// checks out the agent's branch again.
func (v *review) switchBack(ctx context.Context) error {
	// With HEAD detached, the commit goes onto no one's branch.
	if _, err := v.repo.Run(ctx, "switch", "-q", "--detach"); err != nil {
		return err
	}
	v.claim.branchErr = nil
	for _, t := range v.inside {
		status, work, err := v.findWork(ctx, t)
		if err != nil {
			return err
		}
		if _, err := v.commit(ctx, t, status, work, v.plan); err != nil {
			return err
		}
	}
	kept, err := v.keepStrayCommits(ctx, git.Head(ctx, v.repo.Top))
	if err != nil {
		return err
	}

	args := []string{"switch", "-q", "--no-guess", v.before.Branch}
	switch {
	case v.before.Branch == "":
		args = []string{"switch", "-q", "--detach", v.before.Head}
	case v.tip() == "":
		args = []string{"switch", "-q", "--create", v.before.Branch, v.before.Head}
	}
	if _, err := v.repo.Run(ctx, args...); err != nil {
		return err
	}
	if kept == "" {
		kept = "No work was done there"
	}
	v.tell(v.call.Iteration, "the model moved %s to %s, and the loop has put it back on %s, where the agent must stay. %s",
		v.repo.Top, checkout.Describe(v.now.Branch), checkout.Describe(v.before.Branch), kept)
	return nil
}

// keepStrayCommits sets aside the commits up to head that no branch had before the
// call. It returns a sentence that says where they are, or "" if there are none.
func (v *review) keepStrayCommits(ctx context.Context, head string) (string, error) {
	known := slices.Concat(slices.Collect(maps.Values(v.before.Tips)), []string{v.before.Head, v.tip()})
	commits, err := checkout.UnpushedCommits(ctx, v.repo, head, known...)
	if err != nil || len(commits) == 0 {
		return "", err
	}
	paths := pathsOfCommits(commits)
	ours := slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return !v.isAgents(path) })
	ref, err := v.setAside(ctx, v.inside[0], "work", head, v.tip(), ours)
	if err != nil {
		return "", err
	}
	oldest := commits[len(commits)-1].ID
	return fmt.Sprintf("The work done there (%s) is not on the agent's branch. It is kept in %s: "+
		"bring it over with `%s cherry-pick %.12s^..%[2]s`", listPaths(paths), ref, gitCommand(v.repo), oldest), nil
}
