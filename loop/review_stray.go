package loop

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/boucle-go/boucle/internal/checkout"
)

// maxListedCommits is how many commits a command in a message may name.
const maxListedCommits = 50

// keepWorkOnOtherBranches tells of commits that other branches gained during the
// call. A branch that is checked out is probably a person's, so there only the
// model's commits count.
func (v *review) keepWorkOnOtherBranches(ctx context.Context) error {
	for _, branch := range slices.Sorted(maps.Keys(v.now.Tips)) {
		tip := v.now.Tips[branch]
		if branch == v.before.Branch || tip == v.before.Tips[branch] {
			continue
		}
		commits, err := v.strayCommits(ctx, tip)
		if err != nil {
			return err
		}
		inUse := branch == v.now.Branch || slices.Contains(v.now.Elsewhere, branch)
		if inUse && !slices.ContainsFunc(commits, v.isByModel) {
			continue
		}
		if err := v.tellOfStray(ctx, checkout.Describe(branch), commits); err != nil {
			return err
		}
	}
	return nil
}

// keepWorkInDetachedTrees tells of the model's commits in other work trees that are on no branch.
func (v *review) keepWorkInDetachedTrees(ctx context.Context) error {
	for _, head := range without(v.now.Detached, v.before.Detached) {
		commits, err := v.strayCommits(ctx, head, slices.Collect(maps.Values(v.now.Tips))...)
		if err != nil {
			return err
		}
		if !slices.ContainsFunc(commits, v.isByModel) {
			continue
		}
		if err := v.tellOfStray(ctx, "no branch", commits); err != nil {
			return err
		}
	}
	return nil
}

// keepAbandoned keeps the commits of this call that only the reflog still has:
// those on a detached HEAD, and a person's that the model has dropped. The model
// may amend or drop the commits that it has just made.
func (v *review) keepAbandoned(ctx context.Context) error {
	moves := checkout.MovesSince(v.repo, v.before, v.now)
	if v.now.Branch == "" && v.before.Branch != "" {
		moves = append(moves, checkout.Move{From: v.now.Head, IsSwitch: true})
	}
	// The latest goes first, since it may hold the earlier ones.
	for _, move := range slices.Backward(moves) {
		if move.From == v.before.Head || !move.IsSwitch && move.By != v.cfg.CommitEmail {
			continue
		}
		commits, err := v.strayCommits(ctx, move.From, slices.Collect(maps.Values(v.now.Tips))...)
		if err != nil {
			return err
		}
		if !move.IsSwitch && !slices.ContainsFunc(commits, v.isByPerson) {
			continue
		}
		if err := v.tellOfStray(ctx, "no branch", commits); err != nil {
			return err
		}
	}
	return nil
}

// strayCommits returns, newest first, the commits up to head that were made during
// the call and are neither on the agent's branch, nor kept, nor reached from except.
func (v *review) strayCommits(ctx context.Context, head string, except ...string) ([]checkout.Commit, error) {
	earlier := slices.Collect(maps.Values(v.before.Tips))
	known := slices.Concat(earlier, except, v.kept, []string{v.before.Head, v.tip()})
	return checkout.UnpushedCommits(ctx, v.repo, head, known...)
}

func (v *review) tellOfStray(ctx context.Context, place string, commits []checkout.Commit) error {
	if len(commits) == 0 {
		return nil
	}
	fate, err := v.keepStray(ctx, commits)
	if err != nil {
		return err
	}
	v.tell(commits[0].ID, "commits that were made during the iteration are on %s in %s. %s", place, v.repo.Top, fate)
	return nil
}

// keepStray sets aside the result of [review.strayCommits], which is not empty.
// It returns a sentence that says where the work is, and how to bring it over.
func (v *review) keepStray(ctx context.Context, commits []checkout.Commit) (string, error) {
	v.disownApplied(ctx, commits)
	head := commits[0].ID
	paths := pathsOfCommits(commits)
	// On a person's branch, only the model's commits are wanted.
	if slices.ContainsFunc(commits, v.isByModel) {
		commits = slices.DeleteFunc(slices.Clone(commits), v.isByPerson)
	}
	theirs := v.othersPathsIn(commits)
	ref, err := v.setAside(ctx, "work", aside{
		Commit:      head,
		Since:       v.tip(),
		Paths:       without(pathsOfCommits(commits), theirs),
		MayBeOthers: v.isByPerson(commits[0]),
	})
	if err != nil {
		return "", err
	}
	v.kept = append(v.kept, head)

	fate := fmt.Sprintf("The work (%s) is not on the agent's branch. It is kept in %s", listPaths(paths), ref)
	if len(theirs) > 0 {
		return fmt.Sprintf("%s, together with changes that a person had left uncommitted in %s",
			fate, listPaths(theirs)), nil
	}
	var picks []string
	for _, commit := range slices.Backward(commits) {
		if len(commit.Parents) < 2 && len(commit.Paths) > 0 {
			picks = append(picks, fmt.Sprintf("%.12s", commit.ID))
		}
	}
	if len(picks) == 0 || len(picks) > maxListedCommits {
		return fate, nil
	}
	pick := v.onBranch("cherry-pick " + strings.Join(picks, " "))
	if v.isByModel(commits[0]) {
		return fmt.Sprintf("%s: bring it over with %s", fate, pick), nil
	}
	return fmt.Sprintf("%s. If it is the agent's, bring it over with %s. If it is a person's, let it be with %s",
		fate, pick, giveUpCommand(v.repo, ref)), nil
}
