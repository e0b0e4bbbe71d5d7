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

// rescueOverwritten keeps the earlier content of each of a person's uncommitted
// files that has been overwritten or removed since they were noted.
func (r *run) rescueOverwritten(ctx context.Context, t *tree, note *treeNote, alert bool) {
	var forGit, private []git.Copy
	var gone []string
	for _, path := range slices.Sorted(maps.Keys(note.Others)) {
		old := note.Others[path]
		if !old.Exists() || old.IsAt(filepath.Join(t.Dir, path)) {
			continue
		}
		content, sound := r.copies().Content(old)
		_, now := checkout.Read(filepath.Join(t.Dir, path))
		saved := git.Copy{Path: path, Source: r.copies().Path(old), Mode: old.Mode}
		switch {
		case !sound:
			gone = append(gone, path)
		case bytes.Contains(now, content) && !checkout.IsAsIn(ctx, t.repo, t.repo.Prefix+path, note.Refs.Head):
			continue // it was only added to, and not put back as it was committed
		case secret.FindIn(path, textfile.Decode(content), r.it.Secrets(), false) != "":
			private = append(private, saved)
		default:
			forGit = append(forGit, saved)
		}
	}

	report := func(paths []string, fate string) { r.reportOverwritten(t, paths, fate, alert) }
	if len(forGit) > 0 {
		if ref, err := r.keepInGit(ctx, t, note.Refs.Head, forGit); err == nil {
			report(pathsOf(forGit), keptIn(t, ref))
		} else {
			r.addProblem("git", err)
			private = append(private, forGit...)
		}
	}
	if len(private) > 0 {
		if dir, err := r.keepInState(t, private); err == nil {
			report(pathsOf(private), "They are kept out of git, in "+dir)
		} else {
			report(pathsOf(private), "They could not be kept: "+err.Error())
		}
	}
	if len(gone) > 0 {
		report(gone, "There is no copy, since they were too large, too many or unreadable")
	}
}

// rescueStaged keeps the versions that only the index had, if it has them no more.
func (r *run) rescueStaged(ctx context.Context, t *tree, status git.Status) {
	lost := t.before.Staged
	t.before.Staged = nil // the work may be looked for twice
	maps.DeleteFunc(lost, func(path string, entry git.Entry) bool { return status.PartlyStaged[path] == entry })
	if len(lost) == 0 {
		return
	}
	paths := slices.Sorted(maps.Keys(lost))
	ref, err := r.keepEntries(ctx, t, t.before.Refs.Head, lost)
	if err != nil {
		r.reportOverwritten(t, paths, "What was staged could not be kept: "+err.Error(), true)
		return
	}
	r.reportOverwritten(t, paths, "That goes for what was staged. "+keptIn(t, ref), true)
}

func keptIn(t *tree, ref string) string {
	return fmt.Sprintf("They are kept: see them with `%s show %s`", gitCommand(t.repo), ref)
}

func (r *run) reportOverwritten(t *tree, paths []string, fate string, alert bool) {
	r.it.AddProblem(boucle.Problem{
		Source:      "overwritten",
		Key:         t.Name + " " + listPaths(paths),
		NeedsPerson: alert,
		Text: fmt.Sprintf(
			"a person's uncommitted changes in %s were overwritten or removed during the iteration: %s. %s",
			t.Name, listPaths(paths), fate),
	})
}

// keepInGit commits the copies beside the branch, and returns the ref.
func (r *run) keepInGit(ctx context.Context, t *tree, head string, copies []git.Copy) (string, error) {
	entries, err := t.repo.StoreCopies(ctx, copies)
	if err != nil {
		return "", err
	}
	return r.keepEntries(ctx, t, head, entries)
}

func (r *run) keepEntries(ctx context.Context, t *tree, head string, entries map[string]git.Entry) (string, error) {
	message := "Keep uncommitted changes from before iteration " + r.call.Iteration
	commit, err := t.repo.CommitEntries(ctx, head, entries, message)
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
