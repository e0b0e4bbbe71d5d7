package loop

import (
	"context"
	"fmt"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/checkout"
	"github.com/boucle-go/boucle/internal/git"
)

// returnToBranch deals with a checkout that has left the agent's branch. The work
// done elsewhere never goes onto that branch by itself, since it may be built on
// a person's.
func (v *review) returnToBranch(ctx context.Context) error {
	// The model is not given a checkout in that state, so it cannot finish what it began.
	if err := v.repo.CheckIdle(); err != nil {
		v.claim.branchErr = &boucle.Failure{NeedsPerson: true, Err: err}
		return nil
	}
	if v.now.Branch == v.before.Branch {
		v.claim.branchErr = nil
		return nil
	}
	if checkout.SwitchedBy(ctx, v.repo) == v.cfg.CommitEmail {
		if err := v.switchBack(ctx); err != nil {
			v.addProblem("git", fmt.Errorf("%s could not be put back on the agent's branch: %w", v.repo.Top, err))
		}
		if err := v.readRefs(ctx); err != nil {
			return err
		}
	}
	if v.now.Branch != v.before.Branch {
		v.claim.branchErr = checkout.WrongBranch(ctx, v.repo, v.now.Branch, v.before.Branch, v.cfg.Wording)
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
	if err := v.commitStrayWork(ctx); err != nil {
		return err
	}
	commits, err := v.strayCommits(ctx, git.Head(ctx, v.repo.Top))
	if err != nil {
		return err
	}
	fate := "No work was done there"
	if len(commits) > 0 {
		fate, err = v.keepStray(ctx, commits)
		if err != nil {
			return err
		}
	}
	v.tell(v.call.Iteration+" "+v.repo.Top, "the model moved %s to %s, and has to stay on %s. %s",
		v.repo.Top, checkout.Describe(v.now.Branch), checkout.Describe(v.before.Branch), fate)

	args := []string{"switch", "-q", "--no-guess", v.before.Branch}
	switch {
	case v.before.Branch == "":
		args = []string{"switch", "-q", "--detach", v.before.Head}
	case v.tip() == "":
		args = []string{"switch", "-q", "--create", v.before.Branch, v.before.Head}
	}
	_, err = v.repo.Run(ctx, args...)
	return err
}

// commitStrayWork makes HEAD hold all of the model's work, and none of a person's.
// Their uncommitted files would otherwise leave the work tree with the switch.
func (v *review) commitStrayWork(ctx context.Context) error {
	commits, err := v.strayCommits(ctx, v.now.Head)
	if err != nil {
		return err
	}
	if theirs := v.othersPathsIn(commits); len(theirs) > 0 {
		if _, err := v.takeBack(ctx, commits, theirs); err != nil {
			return err
		}
	}
	for _, t := range v.inside {
		status, work, err := v.findWork(ctx, t)
		if err != nil {
			return err
		}
		if _, err := v.commit(ctx, t, status, work, v.plan); err != nil {
			return err
		}
	}
	return nil
}
