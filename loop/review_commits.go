package loop

import (
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/boucle-go/boucle/internal/checkout"
)

// checkNewCommits looks at the commits that came onto the agent's branch during
// the call. It returns an error if they may hold a person's unfinished work, and
// cannot be taken back.
func (v *review) checkNewCommits(ctx context.Context) error {
	if v.tip() == v.before.Head || v.tip() == "" {
		return nil
	}
	commits, err := checkout.UnpushedCommits(ctx, v.repo, v.tip(), v.before.Head)
	if err != nil {
		return err
	}
	if err := v.checkNotBorrowed(ctx, commits); err != nil {
		return err
	}

	theirs := v.othersPathsIn(commits)
	if len(theirs) == 0 {
		v.tellOfLinks(commits)
		return nil
	}
	canTakeBack, err := v.canTakeBack(ctx, commits)
	if err != nil {
		return err
	}
	if canTakeBack {
		return v.takeBack(ctx, commits, theirs)
	}
	return fmt.Errorf("a commit made in %s during the iteration holds changes that a person had left uncommitted: %s. "+
		"If they are not to be published, take the commit back with `%s reset %.12s`",
		v.repo.Top, listPaths(theirs), gitCommand(v.repo), v.before.Head)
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
		if !isFresh && v.isByPerson(commit) {
			return fmt.Errorf("during the iteration, the agent's branch in %s took in a person's unpushed commit %.12s "+
				"from another branch. If that is not to be published, go back with `%s reset --keep %.12s`",
				v.repo.Top, commit.ID, gitCommand(v.repo), v.before.Head)
		}
	}
	return nil
}

func (v *review) isByPerson(commit checkout.Commit) bool {
	return commit.Committer != v.cfg.CommitEmail
}

// othersPathsIn returns the files of commits that a person had left uncommitted.
func (v *review) othersPathsIn(commits []checkout.Commit) []string {
	var theirs []string
	for _, commit := range commits {
		for _, path := range commit.Paths {
			if v.wasLeftByPerson(path, commit) {
				theirs = append(theirs, path)
			}
		}
	}
	slices.Sort(theirs)
	return slices.Compact(theirs)
}

// wasLeftByPerson reports whether a file of commit had a person's uncommitted changes.
func (v *review) wasLeftByPerson(path string, commit checkout.Commit) bool {
	if t, _ := v.treeOf(path); t != nil {
		return !v.isAgents(path)
	}
	// Outside the work trees nothing was noted, and a person's own commits are
	// expected. A file that the model committed without changing it is not its work.
	return !v.isByPerson(commit) && checkout.ChangedAt(filepath.Join(v.repo.Top, path)).Before(v.call.Started)
}

// isAgents reports whether a change to a file is the agent's work. The path is
// relative to the top.
func (v *review) isAgents(path string) bool {
	t, inTree := v.treeOf(path)
	if t == nil {
		return false
	}
	_, wasUncommitted := t.before.Others[inTree]
	wasTheirs := wasUncommitted && t.isShared()
	return !wasTheirs && !checkout.IsWithinAny(inTree, t.before.Hidden)
}

// treeOf returns the innermost work tree that holds a path, and the path relative
// to that. It returns nil for a path outside them all.
func (v *review) treeOf(path string) (*tree, string) {
	var innermost *tree
	for _, t := range v.inside {
		holds := strings.HasPrefix(path, t.repo.Prefix)
		if holds && (innermost == nil || len(t.repo.Prefix) > len(innermost.repo.Prefix)) {
			innermost = t
		}
	}
	if innermost == nil {
		return nil, ""
	}
	return innermost, strings.TrimPrefix(path, innermost.repo.Prefix)
}

// pathsInTree returns those of paths that are in t, relative to it and not to the top.
func pathsInTree(t *tree, paths []string) []string {
	var inside []string
	for _, path := range paths {
		if inTree, ok := strings.CutPrefix(path, t.repo.Prefix); ok {
			inside = append(inside, inTree)
		}
	}
	return inside
}

// canTakeBack reports whether the model's commits are all that has happened to the branch.
func (v *review) canTakeBack(ctx context.Context, commits []checkout.Commit) (bool, error) {
	if v.before.Head == "" || v.inside[0].usable() != nil || slices.ContainsFunc(commits, v.isByPerson) {
		return false, nil
	}
	// The three dots also count the commits that were dropped.
	count, err := v.repo.Line(ctx, "rev-list", "--count", v.before.Head+"..."+v.tip())
	return count == strconv.Itoa(len(commits)), err
}

// takeBack undoes the model's commits and changes no file, so that the loop's own
// commit can hold the model's work alone.
func (v *review) takeBack(ctx context.Context, commits []checkout.Commit, theirs []string) error {
	ref, err := v.repo.Keep(ctx, "commits", v.tip())
	if err != nil {
		return err
	}
	// The index goes first: after a crash, the commits are then found again.
	if err := v.repo.Unstage(ctx, v.before.Head, pathsOfCommits(commits)); err != nil {
		return err
	}
	if _, err := v.repo.Run(ctx, "reset", "-q", "--soft", v.before.Head); err != nil {
		return err
	}
	v.tell(v.repo.Top+" taken back",
		"the model committed changes that a person had left uncommitted in %s: %s. Its commits were taken back, and "+
			"are kept in %s. No file was changed. The agent must leave committing to the loop, or add only its own files",
		v.repo.Top, listPaths(theirs), ref)
	return nil
}

// tellOfLinks tells of nested repositories that the model committed as a bare link.
func (v *review) tellOfLinks(commits []checkout.Commit) {
	for _, commit := range commits {
		if len(commit.NewLinks) > 0 && !slices.Contains(commit.Paths, ".gitmodules") {
			v.tell(commit.ID, "commit %.12s in %s holds only a link to the repository in %s, and none of its files. "+
				"To have them committed, take the link out with git rm --cached, and remove that folder's .git",
				commit.ID, v.repo.Top, listPaths(commit.NewLinks))
		}
	}
}
