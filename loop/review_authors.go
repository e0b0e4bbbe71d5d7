package loop

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/boucle-go/boucle/internal/checkout"
)

// readSideCommits sets v.sideCommits.
func (v *review) readSideCommits(ctx context.Context) error {
	refsMoved := v.now.ReflogSize != v.before.ReflogSize || !maps.Equal(v.now.Tips, v.before.Tips)
	sideTips := without(slices.Collect(maps.Values(v.before.Tips)), []string{v.before.Head})
	if !refsMoved || len(sideTips) == 0 {
		return nil
	}
	commits, err := checkout.UnpushedCommits(ctx, v.repo, strings.Join(sideTips, "\n"), v.before.Head)
	if err != nil {
		return err
	}
	v.sideCommits = slices.DeleteFunc(commits, v.isByModel)
	return nil
}

// checkNotBorrowed fails if a person's unpushed commits came over from another branch.
func (v *review) checkNotBorrowed(ctx context.Context, commits []checkout.Commit) error {
	if !slices.ContainsFunc(commits, v.isByPerson) {
		return nil
	}
	earlier := slices.Concat(slices.Collect(maps.Values(v.before.Tips)), v.before.Stashes, []string{v.before.Head})
	fresh, err := checkout.UnpushedCommits(ctx, v.repo, v.tip(), earlier...)
	if err != nil {
		return err
	}
	for _, commit := range commits {
		isFresh := slices.ContainsFunc(fresh, func(other checkout.Commit) bool { return other.ID == commit.ID })
		if !isFresh && v.isByPerson(commit) || v.isCopy(commit) {
			return fmt.Errorf("during the iteration, the agent's branch in %s took in a person's unpushed commit "+
				"%.12s from another branch. If that is not to be published, go back with %s",
				v.repo.Top, commit.ID, v.onBranch(fmt.Sprintf("reset --keep %.12s", v.before.Head)))
		}
	}
	return nil
}

// isByModel reports whether the model made a commit, and not from a person's.
func (v *review) isByModel(commit checkout.Commit) bool {
	return commit.Committer == v.cfg.CommitEmail && !v.isCopy(commit)
}

// isCopy reports whether the model made a commit from one on a person's branch.
func (v *review) isCopy(commit checkout.Commit) bool {
	return commit.Committer == v.cfg.CommitEmail && slices.ContainsFunc(v.sideCommits, commit.IsCopyOf)
}

func (v *review) isByPerson(commit checkout.Commit) bool { return !v.isByModel(commit) }
