package loop

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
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
	objection := v.checkCommits(ctx, commits)
	if objection == nil {
		return nil
	}
	ref, err := v.noteWorkIn(ctx, commits)
	if err != nil {
		return errors.Join(objection, err)
	}
	return fmt.Errorf("%w. The commits stay in %s, with any work of the agent's", objection, ref)
}

// noteWorkIn notes the model's work in commits that a person may take back, so that
// it is then neither lost nor taken for theirs. It returns the ref that keeps them.
func (v *review) noteWorkIn(ctx context.Context, commits []checkout.Commit) (string, error) {
	byModel := slices.DeleteFunc(slices.Clone(commits), v.isByPerson)
	theirs := v.othersPathsIn(commits)
	work := without(pathsOfCommits(byModel), theirs)
	for _, t := range v.inside {
		v.addLeftovers(t, pathsInTree(t, work))
		_, mixed := v.sortChanges(t, pathsInTree(t, theirs))
		v.addMixedLeftovers(t, mixed)
	}
	return v.setAside(ctx, "held", aside{Commit: v.tip(), Since: v.before.Head, Paths: work})
}

func (v *review) checkCommits(ctx context.Context, commits []checkout.Commit) error {
	if err := v.checkNotBorrowed(ctx, commits); err != nil {
		return err
	}
	theirs := v.othersPathsIn(commits)
	if len(theirs) == 0 {
		v.tellOfLinks(commits)
		return nil
	}
	// Taking commits back is safe only if they are all that has happened to the branch.
	if v.inside[0].usable() == nil && baseOf(commits) == v.before.Head {
		takenBack, err := v.takeBack(ctx, commits, theirs)
		if takenBack || err != nil {
			return err
		}
	}
	return fmt.Errorf("a commit made in %s during the iteration holds changes that a person had left uncommitted: %s. "+
		"If they are not to be published, take the commit back with %s",
		v.repo.Top, listPaths(theirs), v.goBack("reset"))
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
	// Outside the work trees, a person's own commits are expected.
	around := v.call.Watched[v.repo.Top]
	if around == nil || v.isByPerson(commit) {
		return false
	}
	_, wasUncommitted := around.Others[path]
	return wasUncommitted
}

// isAgents reports whether a change to a file is the agent's work. The path is
// relative to the top.
func (v *review) isAgents(path string) bool {
	t, inTree := v.treeOf(path)
	if t == nil || checkout.IsWithinAny(inTree, t.before.NotAgents) {
		return false
	}
	if !t.isShared() {
		return true
	}
	if _, wasUncommitted := t.before.Others[inTree]; wasUncommitted {
		return false
	}
	return !isCopyOfAny(filepath.Join(t.Dir, inTree), t.before.contentsOfOthers())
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

// baseOf returns the commit on which commits were made one after the other, or ""
// if they have none or include a merge. They are listed newest first.
func baseOf(commits []checkout.Commit) string {
	for _, commit := range commits {
		if len(commit.Parents) != 1 {
			return ""
		}
	}
	return commits[len(commits)-1].Parents[0]
}

// takeBack undoes the latest commits of HEAD and changes no file, so that the loop's
// own commit can hold the model's work alone. It reports whether it could, which
// takes a row of commits that are all the model's.
func (v *review) takeBack(ctx context.Context, commits []checkout.Commit, theirs []string) (bool, error) {
	base := baseOf(commits)
	if base == "" || slices.ContainsFunc(commits, v.isByPerson) {
		return false, nil
	}
	ref, err := v.repo.Keep(ctx, "commits", commits[0].ID)
	if err != nil {
		return false, err
	}
	v.kept = append(v.kept, commits[0].ID)
	// The index goes first: after a crash, the commits are then found again.
	if err := v.repo.Unstage(ctx, base, pathsOfCommits(commits)); err != nil {
		return false, err
	}
	if _, err := v.repo.Run(ctx, "reset", "-q", "--soft", base); err != nil {
		return false, err
	}
	v.tell(v.repo.Top+" taken back",
		"the model committed changes that a person had left uncommitted in %s: %s. Its commits were taken back, "+
			"and are kept in %s. No file was changed. "+
			"The agent must leave committing to the loop, or add only its own files",
		v.repo.Top, listPaths(theirs), ref)
	return true, nil
}

// tellOfLinks tells of nested repositories that the model committed as a bare link.
func (v *review) tellOfLinks(commits []checkout.Commit) {
	for _, commit := range commits {
		if len(commit.NewLinks) > 0 && !slices.Contains(commit.Paths, ".gitmodules") {
			for _, t := range v.inside {
				v.addLeftovers(t, pathsInTree(t, commit.NewLinks))
			}
			v.tell(commit.ID, "commit %.12s in %s holds only a link to the repository in %s, and none of its files. "+
				"To have them committed, take the link out with git rm --cached, and remove that folder's .git",
				commit.ID, v.repo.Top, listPaths(commit.NewLinks))
		}
	}
}
