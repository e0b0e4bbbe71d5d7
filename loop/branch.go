package loop

import (
	"context"
	"fmt"

	"github.com/boucle-go/boucle/internal/checkout"
)

// checkBranches finds out in which checkouts the agent's branch is checked out.
func (r *run) checkBranches(ctx context.Context) error {
	for _, c := range r.claims {
		c.branchErr = r.checkBranch(ctx, c)
	}
	return nil
}

func (r *run) checkBranch(ctx context.Context, c *claim) error {
	branch, err := checkout.CurrentBranch(ctx, c.repo, c.pushesTo, r.cfg.Wording)
	if err != nil {
		return err
	}
	if err := checkout.NoteBranch(c.repo, branch); err != nil {
		r.addProblem("git", err) // the branch is right for this run, and the next tries again
	}
	return nil
}

// wrongBranchFor returns why the pusher at an index of Config.Pushers may not be
// called, or nil. One that does not say what it sends might send any work tree.
func (r *run) wrongBranchFor(index int) error {
	if index < len(r.pusherClaims) && r.pusherClaims[index] != nil {
		return r.pusherClaims[index].branchErr
	}
	if _, _, says := checkoutOf(r.cfg.Pushers[index]); says {
		return nil
	}
	for _, t := range r.trees {
		if t.claim != nil && t.claim.branchErr != nil {
			return t.claim.branchErr
		}
	}
	return nil
}

// UseBranch makes branch the agent's, in each of its checkouts that has it checked
// out, and returns their folders. The agent's branch is otherwise the one that it
// first worked on, or the one that its pusher was told to send to.
func (l *Loop) UseBranch(ctx context.Context, branch string) ([]string, error) {
	var folders []string
	err := l.exclusive(ctx, func(r *run) error {
		for _, c := range r.claims {
			current, err := c.repo.Branch(ctx)
			if err != nil {
				return err
			}
			if current != branch || branch == "" {
				continue
			}
			if err := checkout.NoteBranch(c.repo, branch); err != nil {
				return err
			}
			folders = append(folders, c.repo.Top)
		}
		return nil
	})
	if err == nil && len(folders) == 0 {
		return nil, fmt.Errorf("none of the agent's repositories is on the branch %q: switch to it first", branch)
	}
	return folders, err
}
