package loop

import (
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/boucle-go/boucle/internal/checkout"
)

// readSideCommits sets v.sideCommits.
func (v *review) readSideCommits(ctx context.Context) error {
	tips := slices.Concat(slices.Collect(maps.Values(v.before.Tips)), v.before.FormerTips)
	sideTips := without(tips, []string{v.before.Head})
	if len(sideTips) == 0 {
		return nil
	}
	commits, err := checkout.UnpushedCommits(ctx, v.repo, strings.Join(sideTips, "\n"), v.before.Head)
	if err != nil {
		return err
	}
	// What a person's commit is built on is part of their branch, whoever made it.
	// It may be what they have since removed from the remote.
	builtOn := map[string]bool{}
	for _, commit := range commits {
		if commit.Committer == v.cfg.CommitEmail && !builtOn[commit.ID] {
			continue
		}
		v.sideCommits = append(v.sideCommits, commit)
		for _, parent := range commit.Parents {
			builtOn[parent] = true
		}
	}
	return nil
}

// readLaterCommits adds to v.sideCommits those that a person made during the call,
// and that are not on the agent's branch.
func (v *review) readLaterCommits(ctx context.Context) error {
	var made []string
	for _, move := range checkout.MovesSince(v.repo, v.before, v.now) {
		if move.IsCommit && move.By != v.cfg.CommitEmail {
			made = append(made, move.To)
		}
	}
	if len(made) == 0 {
		return nil
	}
	commits, err := checkout.UnpushedCommits(ctx, v.repo, strings.Join(made, "\n"), v.before.Head, v.tip())
	if err != nil {
		return err
	}
	v.sideCommits = append(v.sideCommits, slices.DeleteFunc(commits, v.isByModel)...)
	return nil
}

// maxCommitsPerFile is how many of the newest commits to a file are looked for in it.
const maxCommitsPerFile = 5

// findSideWork looks for people's commits whose changes have come into the files
// without them, as by git merge --squash.
func (v *review) findSideWork(ctx context.Context) error {
	v.disownApplied(ctx, v.sideCommits)
	return nil
}

// disownApplied disowns the files that now hold what a person's commits added to them.
func (v *review) disownApplied(ctx context.Context, commits []checkout.Commit) {
	tried := map[string]int{}
	for _, commit := range commits {
		paths := slices.DeleteFunc(slices.Clone(commit.Paths), func(path string) bool {
			tried[path]++
			return tried[path] > maxCommitsPerFile || v.isByModel(commit)
		})
		v.disown(v.appliedPaths(ctx, commit.ID, paths))
	}
}

// appliedPaths returns those paths of a commit or a stash entry whose changes have
// come into the files during the call.
func (v *review) appliedPaths(ctx context.Context, commit string, paths []string) []string {
	start := v.call.Started.Add(-heartbeat) // a file's time is taken from a coarser clock than the run's
	head := v.before.Head
	if v.now.Branch != v.before.Branch {
		head = v.now.Head // what is committed on that branch is to be expected in the files
	}
	return slices.DeleteFunc(slices.Clone(paths), func(path string) bool {
		file := filepath.Join(v.repo.Top, path)
		isNew := checkout.Look(file).Exists() && checkout.ChangedAt(file).After(start)
		return !isNew || !checkout.IsApplied(ctx, v.repo, path, commit, head)
	})
}

// disown notes that files are not the agent's work. The paths are relative to the top.
func (v *review) disown(paths []string) {
	for _, t := range v.inside {
		t.before.NotAgents = append(t.before.NotAgents, pathsInTree(t, paths)...)
	}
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
				v.repo.Top, commit.ID, v.goBack("reset --keep"))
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
