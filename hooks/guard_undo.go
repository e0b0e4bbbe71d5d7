package hooks

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/git"
	"github.com/boucle-go/boucle/internal/layout"
	"github.com/boucle-go/boucle/internal/paths"
	"github.com/boucle-go/boucle/internal/text"
)

// The longest list of changed files in a problem's key, and in its text.
const (
	maxFilesInKey  = 200
	maxFilesInText = 500
)

// A search says where to look for changes.
type search int

const (
	workTreeOnly search = iota
	workTreeAndCommits
)

// undoChanges records and undoes what has changed since the baseline.
func (g Guard) undoChanges(ctx context.Context, it *boucle.Iteration, base baseline, where search) error {
	// A tree that cannot be restored must not leave the others as the model wrote them.
	var errs []error
	for _, tree := range base.Trees {
		errs = append(errs, g.undoInTree(ctx, it, base, tree, where))
	}
	return errors.Join(errs...)
}

func (g Guard) undoInTree(
	ctx context.Context, it *boucle.Iteration, base baseline, tree guardedTree, where search,
) error {
	onDisk, err := takeSnapshot(tree.Dir, tree.Patterns, g.saveBlob)
	if err != nil {
		return err
	}
	var committed snapshot
	if where == workTreeAndCommits {
		committed, err = tree.committedFiles(ctx, g.saveBlob)
		if err != nil {
			return err
		}
	}
	if len(committed) == 0 && len(tree.Files.diff(onDisk)) == 0 {
		return nil
	}

	// The tree shares its map of files with base, so the save keeps what was accepted.
	if err := tree.acceptPulls(ctx, it, base.Iteration, onDisk); err != nil {
		return err
	}
	g.acceptAllowed(tree, onDisk)
	if err := g.state().Save(layout.BaselineKey, base); err != nil {
		return err
	}

	// A change that only a commit has needs no file restored: the loop's next
	// commit takes it back. It is still recorded for review.
	changedOnDisk := tree.Files.diff(onDisk)
	attempted := maps.Clone(onDisk)
	for path, v := range committed {
		if !slices.Contains(changedOnDisk, path) {
			attempted[path] = v
		}
	}
	changed := tree.Files.diff(attempted)
	if len(changed) == 0 {
		return nil
	}
	if err := g.recordUndone(tree, base.Iteration, changed, attempted); err != nil {
		return err
	}
	lost, err := g.recopyFromGit(ctx, tree, changedOnDisk)
	if err != nil {
		return err
	}
	isLost := func(path string) bool { return slices.Contains(lost, path) }
	if undone := slices.DeleteFunc(changed, isLost); len(undone) > 0 {
		it.AddProblem(g.undoneProblem(it.Wording, tree.Name, undone))
	}

	// Pruning follows a failed restore too, or one that fails in every run would fill the disk.
	restoreErr := g.restore(tree.Dir, slices.DeleteFunc(changedOnDisk, isLost), tree.Files)
	return errors.Join(g.lostError(tree, lost), restoreErr, g.pruneBlobs(base))
}

func (g Guard) undoneProblem(wording boucle.Wording, treeName string, changed []string) boucle.Problem {
	files := text.Line(strings.Join(changed, ", "), maxFilesInText)
	show := wording.Command("guard show", g.methodName("Undone"))
	accept := wording.Command("guard accept", "its method Accept")
	return boucle.Problem{
		Source:      "guard",
		NeedsPerson: true,
		Key:         text.Line(strings.Join(changed, " "), maxFilesInKey),
		Text: fmt.Sprintf("a change to protected files in %s was undone: %s. "+
			"They may not change between the start of a run and its end or recovery. "+
			"A person can review it with %s and restore it with %s", treeName, files, show, accept),
	}
}

// methodName spells a method of g as Go code that a person can copy. Any other
// Guard would look in another folder, and find nothing to review.
func (g Guard) methodName(method string) string {
	return fmt.Sprintf("hooks.Guard{StateDir: %q}.%s", g.StateDir, method)
}

// committedFiles returns the protected files that commits have changed since the
// baseline, as HEAD has them. A commit need not match the work tree.
func (t guardedTree) committedFiles(ctx context.Context, save saveFunc) (snapshot, error) {
	head := git.Head(ctx, t.Dir)
	if head == t.Head || head == "" {
		return nil, nil
	}
	repo := &git.Repo{Dir: t.Dir}
	changed, err := repo.Changed(ctx, t.Head, head)
	if err != nil {
		return nil, err
	}
	files := snapshot{}
	for _, path := range changed {
		if !paths.Match(t.Patterns, path) {
			continue
		}
		unhide(ctx, repo, path)
		content, err := repo.Run(ctx, "cat-file", "blob", head+":./"+path)
		if err != nil { // the commits removed the file
			files[path] = version{}
			continue
		}
		mode := fs.FileMode(0o644)
		if old, ok := t.Files[path]; ok {
			mode = old.Mode
		}
		files[path] = newVersion([]byte(content), mode)
		if err := save(files[path], strings.NewReader(content)); err != nil {
			return nil, err
		}
	}
	return files, nil
}

// unhide clears the flags that would hide a restored file from the next commit.
// Git fails for a file that is not in the index, which has no flags.
func unhide(ctx context.Context, repo *git.Repo, path string) {
	_, _ = repo.Run(ctx, "update-index", "--no-assume-unchanged", "--", path)
	_, _ = repo.Run(ctx, "update-index", "--no-skip-worktree", "--", path)
}

// acceptPulls takes into t.Files the files that are just as a pull left them.
// Only the pulls of the iteration with the given id count.
func (t guardedTree) acceptPulls(ctx context.Context, it *boucle.Iteration, id string, onDisk snapshot) error {
	pulls, err := it.Pulls()
	if err != nil {
		return err
	}
	for _, pull := range pulls {
		if pull.Iteration == id {
			t.acceptPull(ctx, pull, onDisk)
		}
	}
	return nil
}

func (t guardedTree) acceptPull(ctx context.Context, pull boucle.Pull, onDisk snapshot) {
	repo := &git.Repo{Dir: t.Dir}
	pulled, err := repo.Changed(ctx, pull.From, pull.To)
	if err != nil {
		return // the pull may be another repository's
	}
	for _, path := range t.Files.diff(onDisk) {
		if !slices.Contains(pulled, path) {
			continue
		}
		content, err := repo.Run(ctx, "cat-file", "--filters", pull.To+":./"+path)
		removedByPull := err != nil
		current, exists := onDisk[path]
		switch {
		case removedByPull && !exists:
			delete(t.Files, path)
		case !removedByPull && newVersion([]byte(content), current.Mode) == current:
			t.Files[path] = current
		}
	}
}
