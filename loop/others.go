package loop

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/atomicfile"
	"github.com/boucle-go/boucle/internal/checkout"
	"github.com/boucle-go/boucle/internal/git"
	"github.com/boucle-go/boucle/internal/layout"
	"github.com/boucle-go/boucle/internal/secret"
	"github.com/boucle-go/boucle/internal/textfile"
)

// sortChanges says whose the uncommitted paths in t are. Work is the agent's.
// Mixed are those that changed during the run, and may hold a person's unfinished
// work too. The rest are a person's alone.
func (r *run) sortChanges(t *tree, changed []string) (work, mixed []string) {
	if !t.isShared() {
		return changed, nil
	}
	theirContents := map[string]bool{}
	for _, file := range t.before.Others {
		theirContents[file.Hash] = true
	}
	for _, path := range changed {
		file := filepath.Join(t.Dir, path)
		theirs, wasTheirs := t.before.Others[path]
		switch {
		case wasTheirs && theirs.IsAt(file):
			continue
		case wasTheirs, r.mayBeOthers(t, path), isCopyOfAny(file, theirContents):
			mixed = append(mixed, path)
		default:
			work = append(work, path)
		}
	}
	return work, mixed
}

// mayBeOthers reports whether a path that was not uncommitted before the call
// may still be a person's.
func (r *run) mayBeOthers(t *tree, path string) bool {
	if checkout.IsWithinAny(path, t.before.Hidden) {
		return true
	}
	if r.call.lastAlive.IsZero() {
		return false
	}
	death := r.call.lastAlive.Add(2 * heartbeat)
	return checkout.ChangedAt(filepath.Join(t.Dir, path)).After(death)
}

// isCopyOfAny reports whether a file has one of the contents, which are given by hash.
func isCopyOfAny(path string, contents map[string]bool) bool {
	if len(contents) == 0 {
		return false
	}
	file, content := checkout.Read(path)
	return len(bytes.TrimSpace(content)) > checkout.TooShortToTell && contents[file.Hash]
}

func (r *run) reportMixed(t *tree, mixed []string) {
	if len(mixed) == 0 {
		return
	}
	r.it.AddProblem(boucle.Problem{
		Source:      "uncommitted",
		Key:         t.Name,
		NeedsPerson: true,
		Text: fmt.Sprintf("these files in %s may hold a person's unfinished work as well as the agent's, "+
			"so they were not committed: %s. A person has to commit or discard the changes, in %s",
			t.Name, listPaths(mixed), t.Dir),
	})
}

// rescueOverwritten keeps the earlier content of each of a person's uncommitted
// files that has been overwritten or removed since the call began.
func (r *run) rescueOverwritten(ctx context.Context, t *tree) {
	var forGit, private []git.Copy
	var gone []string
	for _, path := range slices.Sorted(maps.Keys(t.before.Others)) {
		old := t.before.Others[path]
		if !old.Exists() || old.IsAt(filepath.Join(t.Dir, path)) {
			continue
		}
		content, sound := r.copies().Content(old)
		_, now := checkout.Read(filepath.Join(t.Dir, path))
		saved := git.Copy{Path: path, Source: r.copies().Path(old), Mode: old.Mode}
		switch {
		case !sound:
			gone = append(gone, path)
		case bytes.Contains(now, content):
			continue // it was only added to
		case secret.FindIn(path, textfile.Decode(content), r.it.Secrets(), false) != "":
			private = append(private, saved)
		default:
			forGit = append(forGit, saved)
		}
	}

	if len(forGit) > 0 {
		if ref, err := r.keepInGit(ctx, t, forGit); err == nil {
			r.reportOverwritten(t, pathsOf(forGit), fmt.Sprintf(
				"They are kept: see them with `%s show %s`", gitCommand(t.repo), ref))
		} else {
			r.addProblem("git", err)
			private = append(private, forGit...)
		}
	}
	if len(private) > 0 {
		if dir, err := r.keepInState(t, private); err == nil {
			r.reportOverwritten(t, pathsOf(private), "They are kept out of git, in "+dir)
		} else {
			r.reportOverwritten(t, pathsOf(private), "They could not be kept: "+err.Error())
		}
	}
	if len(gone) > 0 {
		r.reportOverwritten(t, gone, "There is no copy, since they were too large, too many or unreadable")
	}
}

func (r *run) reportOverwritten(t *tree, paths []string, fate string) {
	r.it.AddProblem(boucle.Problem{
		Source:      "overwritten",
		Key:         t.Name + " " + listPaths(paths),
		NeedsPerson: true,
		Text: fmt.Sprintf(
			"a person's uncommitted changes in %s were overwritten or removed during the iteration: %s. %s",
			t.Name, listPaths(paths), fate),
	})
}

// keepInGit commits the copies beside the branch, and returns the ref.
func (r *run) keepInGit(ctx context.Context, t *tree, copies []git.Copy) (string, error) {
	message := "Keep uncommitted changes from before iteration " + r.call.Iteration
	commit, err := t.repo.CommitCopies(ctx, t.before.Refs.Head, copies, message)
	if err != nil {
		return "", err
	}
	return t.repo.Keep(ctx, "uncommitted", commit)
}

// keepInState puts the copies in a folder of their own, and returns that.
func (r *run) keepInState(t *tree, copies []git.Copy) (string, error) {
	dir := filepath.Join(r.local.Dir(), layout.RescuedDir, r.call.Iteration, filepath.Base(t.Dir))
	for _, c := range copies {
		content, err := os.ReadFile(c.Source)
		if err != nil {
			return "", err
		}
		target := filepath.Join(dir, c.Path)
		if err := os.MkdirAll(filepath.Dir(target), 0o700); err != nil {
			return "", err
		}
		if err := atomicfile.WriteFile(target, content, atomicfile.Options{Mode: 0o600}); err != nil {
			return "", err
		}
	}
	return dir, nil
}

func pathsOf(copies []git.Copy) []string {
	var paths []string
	for _, c := range copies {
		paths = append(paths, c.Path)
	}
	return paths
}
