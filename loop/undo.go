package loop

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/checkout"
	"github.com/boucle-go/boucle/internal/commitmsg"
	"github.com/boucle-go/boucle/internal/git"
	"github.com/boucle-go/boucle/internal/layout"
	"github.com/boucle-go/boucle/internal/merge"
	"github.com/boucle-go/boucle/internal/text"
)

// ErrConflict is wrapped by the error of [Loop.Undo] if later work is in the way.
var ErrConflict = errors.New("later changes are in the way")

// UndoOptions adjust [Loop.Undo].
type UndoOptions struct {
	_ [0]func() // room to grow: no == and no unkeyed literals

	// Why goes into the message of each new commit.
	Why string
	// Keep, if set, reports whether a file is to stay as it is. It is given the name of
	// the work tree, and the path in that.
	Keep func(tree, path string) bool
	// WorkTrees are those that a hook had added to the iteration, such as a task's checkout.
	WorkTrees []boucle.WorkTree
	// Ready, if set, is called once it is known what will be reverted, and before
	// any branch moves. Its error prevents the undo.
	Ready func([]Revert) error
}

// A Revert is a new commit that undoes an iteration's work in one work tree.
type Revert struct {
	_ [0]func() // room to grow: no == and no unkeyed literals

	// Tree is the work tree's name.
	Tree string `json:"tree"`
	// Commit is the new commit.
	Commit string `json:"commit"`
	// Paths are the files that it changes, relative to the work tree.
	Paths []string `json:"paths"`
}

// Undo reverts what an iteration committed, with one new commit in each work tree where
// any of that is left. The next run pushes those. It leaves alone the commits that others
// made during the iteration, and everything that is uncommitted.
//
// If any file has been changed since in a way that conflicts, or has uncommitted changes, no
// work tree is touched, and the error wraps [ErrConflict]. If Undo is killed between two work
// trees, calling it again does the rest. It needs the agent at rest, as [Loop.Exclusive] does.
func (l *Loop) Undo(ctx context.Context, rec boucle.Record, opts UndoOptions) ([]Revert, error) {
	var reverts []Revert
	err := l.atRest(ctx, func(r *run) error {
		u := &undo{run: r, record: rec, opts: opts, tips: map[*claim]string{}}
		defer os.RemoveAll(u.tempDir())
		if err := u.prepare(ctx); err != nil {
			return err
		}
		if opts.Ready != nil {
			if err := opts.Ready(u.reverts); err != nil {
				return err
			}
		}
		var err error
		reverts, err = u.apply(ctx)
		return err
	})
	return reverts, err
}

// An undo first makes the commits for all work trees, on no branch, and only then
// moves the branches. It keeps nothing on disk but git's objects.
type undo struct {
	*run
	record boucle.Record
	opts   UndoOptions

	reverts []Revert
	// tips has the newest of the reverts in each checkout, since two work trees may share one.
	tips map[*claim]string
}

func (u *undo) tempDir() string { return filepath.Join(u.local.Dir(), layout.UndoDir) }

// prepare makes the commits. It looks at every work tree, so that its error names all conflicts.
func (u *undo) prepare(ctx context.Context) error {
	u.it.WorkTrees = append(u.it.WorkTrees, u.opts.WorkTrees...)
	if err := u.claimCheckouts(ctx); err != nil {
		return err
	}
	if err := u.checkBranches(ctx); err != nil {
		return err
	}
	var errs []error
	for _, change := range u.record.Changes {
		if err := u.prepareTree(ctx, change); err != nil {
			errs = append(errs, fmt.Errorf("in %s, %w", change.Tree, err))
		}
	}
	if err := errors.Join(errs...); err != nil {
		return fmt.Errorf("nothing was undone: %w", err)
	}
	return nil
}

func (u *undo) prepareTree(ctx context.Context, change boucle.Change) error {
	t := u.treeNamed(change.Tree)
	if t == nil {
		return errors.New("where the agent no longer works, you have to revert its commits with git")
	}
	if err := t.usable(); err != nil {
		return err
	}
	if t.repo == nil || t.repo.Head == "" {
		return fmt.Errorf("%s has no commits any more", t.Dir)
	}
	commits, err := u.agentsCommits(ctx, t, change)
	if err != nil {
		return err
	}
	tip := cmp.Or(u.tips[t.claim], t.repo.Head)
	reverted, err := u.revertAll(ctx, t, tip, commits)
	if err != nil {
		return err
	}
	paths, err := t.repo.Changed(ctx, tip, reverted)
	if err != nil || len(paths) == 0 {
		return err
	}
	if err := checkUntouched(ctx, t, paths); err != nil {
		return err
	}
	commit, err := t.repo.Feed(ctx, u.message(commits), "commit-tree", "-p", tip, reverted)
	if err != nil {
		return err
	}
	u.tips[t.claim] = strings.TrimSpace(commit)
	u.reverts = append(u.reverts, Revert{Tree: t.Name, Commit: u.tips[t.claim], Paths: paths})
	return nil
}

// An ownCommit is one that the loop or the model made. Its parent is "" if it has none.
type ownCommit struct{ id, parent string }

// agentsCommits returns the commits of change that are the agent's, newest first.
func (u *undo) agentsCommits(ctx context.Context, t *tree, change boucle.Change) ([]ownCommit, error) {
	has, err := t.repo.Has(ctx, change.Commit)
	if err != nil {
		return nil, err
	}
	if !has {
		return nil, fmt.Errorf("the commit %.12s is gone, as after a new clone: revert the work with git",
			change.Commit)
	}
	out, err := t.repo.Feed(ctx, git.Range(change.Commit, []string{change.Base}),
		"log", "--stdin", "--topo-order", "--no-merges", "--no-show-signature", "--format=%H %P %ce")
	if err != nil {
		return nil, err
	}
	var commits []ownCommit
	for line := range strings.Lines(out) {
		const fieldCount = 3
		fields := strings.SplitN(strings.TrimSuffix(line, "\n"), " ", fieldCount)
		if len(fields) == fieldCount && fields[2] == u.cfg.CommitEmail {
			commits = append(commits, ownCommit{id: fields[0], parent: fields[1]})
		}
	}
	return commits, nil
}

// revertAll returns the git tree of tip without the changes of commits.
func (u *undo) revertAll(ctx context.Context, t *tree, tip string, commits []ownCommit) (string, error) {
	merger := merge.Merger{Repo: t.repo, TempDir: u.tempDir()}
	merger.Withhold = func(_ context.Context, _, _, taken map[string]merge.Change) ([]string, error) {
		var kept []string
		for file := range taken {
			if u.keeps(t, file) {
				kept = append(kept, file)
			}
		}
		return kept, nil
	}

	current := tip
	var conflicts []string
	for _, commit := range commits {
		moved, err := movedSince(ctx, merger, commit, current)
		if err != nil {
			return "", err
		}
		before, err := treeBefore(ctx, t.repo, commit)
		if err != nil {
			return "", err
		}
		reverted, leftOut, err := merger.Combine(ctx, commit.id, current, before, merge.WinFiles)
		if err != nil {
			return "", err
		}
		current = reverted
		conflicts = slices.Concat(conflicts, leftOut, moved)
	}
	conflicts = slices.DeleteFunc(conflicts, func(file string) bool { return u.keeps(t, file) })
	if len(conflicts) > 0 {
		slices.Sort(conflicts)
		return "", fmt.Errorf("%w: %s", ErrConflict, listPaths(pathsInTree(t, slices.Compact(conflicts))))
	}
	return current, nil
}

// keeps reports whether a file, given from the top of the checkout, is to stay as it is.
func (u *undo) keeps(t *tree, file string) bool {
	path, isInside := strings.CutPrefix(file, t.repo.Prefix)
	return !isInside || u.opts.Keep != nil && u.opts.Keep(t.Name, path)
}

// treeBefore returns what commit was made from, which for a first commit is the empty tree.
func treeBefore(ctx context.Context, repo *git.Repo, commit ownCommit) (string, error) {
	if commit.parent != "" {
		return commit.parent, nil
	}
	return repo.Line(ctx, "mktree")
}

// movedSince returns the files that commit added, and that have another name in current.
// The merge would take them for deleted, and so leave the work in place without a word.
func movedSince(ctx context.Context, merger merge.Merger, commit ownCommit, current string) ([]string, error) {
	made, err := merger.ChangesIn(ctx, []string{commit.id})
	if err != nil {
		return nil, err
	}
	renames, err := merger.Repo.AtTop().Names(ctx,
		"diff-tree", "-r", "-z", "--find-renames", "--diff-filter=R", "--name-status", commit.id, current)
	if err != nil {
		return nil, err
	}
	const fieldsEach = 3 // a status, the old name and the new
	var moved []string
	for rename := range slices.Chunk(renames, fieldsEach) {
		oldName, newName := rename[1], rename[2]
		wasAdded := len(made[oldName]) > 0 && !made[oldName][0].Before.Exists()
		isMovedBack := len(made[newName]) > 0
		if wasAdded && !isMovedBack {
			moved = append(moved, oldName)
		}
	}
	return moved, nil
}

// checkUntouched fails if moving the branch would overwrite something uncommitted at paths.
func checkUntouched(ctx context.Context, t *tree, paths []string) error {
	status, err := t.repo.StatusWithIgnored(ctx)
	if err != nil {
		return err
	}
	uncommitted := slices.Concat(status.Paths, status.Nested)
	var inTheWay []string
	for _, path := range paths {
		isIgnored := checkout.IsWithinAny(path, status.Ignored) && checkout.Look(filepath.Join(t.Dir, path)).Exists()
		isAround := func(other string) bool {
			return checkout.IsWithinAny(other, []string{path}) || checkout.IsWithinAny(path, []string{other})
		}
		if isIgnored || slices.ContainsFunc(uncommitted, isAround) {
			inTheWay = append(inTheWay, path)
		}
	}
	if len(inTheWay) > 0 {
		return fmt.Errorf("%w, and are not committed: %s", ErrConflict, listPaths(inTheWay))
	}
	return nil
}

// message returns the message of the commit that reverts commits.
func (u *undo) message(commits []ownCommit) string {
	paragraphs := []string{"Undo iteration " + u.record.ID}
	if why := strings.TrimSpace(text.Plain(u.opts.Why)); why != "" {
		paragraphs = append(paragraphs, why)
	}
	var lines []string
	for _, commit := range commits {
		lines = append(lines, "This reverts commit "+commit.id+".")
	}
	paragraphs = append(paragraphs, strings.Join(lines, "\n"))
	trailer := commitmsg.Trailer{Key: commitmsg.UndoKey, Value: u.record.ID}
	return commitmsg.Message(strings.Join(paragraphs, "\n\n"), trailer)
}

// apply moves each branch to its revert, and returns those that it has come to.
func (u *undo) apply(ctx context.Context) ([]Revert, error) {
	// Once begun, it is seen through: half a move would look like a person's edits.
	ctx = context.WithoutCancel(ctx)
	for i, revert := range u.reverts {
		repo := u.treeNamed(revert.Tree).repo
		_, err := repo.Run(ctx, "merge", "-q", "--ff-only", "--no-autostash", "--no-overwrite-ignore", revert.Commit)
		if err != nil {
			return u.reverts[:i], fmt.Errorf("the work in %s was not reverted (%w): "+
				"fix that, and undo the iteration again",
				revert.Tree, err)
		}
	}
	return u.reverts, nil
}
