package hooks

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"log/slog"
	"os"
	"path"
	"slices"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/git"
	"github.com/boucle-go/boucle/internal/layout"
)

// A baseline is what was protected when a run started, or for a work tree that
// came later, when the guard first saw it. It exists until that run has been
// checked for the last time.
type baseline struct {
	// Iteration is the id of that run, or "" if there is no baseline.
	Iteration string        `json:"iteration"`
	Trees     []guardedTree `json:"trees"`
}

// A guardedTree is one work tree's part of a baseline.
type guardedTree struct {
	Name     string   `json:"name"`
	Dir      string   `json:"dir"`
	Head     string   `json:"head"`
	Patterns []string `json:"patterns"`
	Files    snapshot `json:"files"`
}

func (b baseline) has(tree boucle.WorkTree) bool {
	return slices.ContainsFunc(b.Trees, func(t guardedTree) bool { return t.Name == tree.Name && t.Dir == tree.Dir })
}

func (g Guard) loadBaseline() (baseline, error) {
	var base baseline
	err := g.state().Load(layout.BaselineKey, &base)
	return base, err
}

// takeBaseline starts the run's baseline. A work tree whose folder is not there
// yet waits, since a hook may be about to clone it.
func (g Guard) takeBaseline(ctx context.Context, it *boucle.Iteration) error {
	present := slices.DeleteFunc(slices.Clone(it.WorkTrees), func(tree boucle.WorkTree) bool {
		_, err := os.Stat(tree.Dir)
		return errors.Is(err, fs.ErrNotExist)
	})
	return g.addTrees(ctx, it, baseline{Iteration: it.ID}, present)
}

// addLateTrees adds to the run's baseline the work trees that it lacks.
func (g Guard) addLateTrees(ctx context.Context, it *boucle.Iteration) error {
	if it.DryRun {
		return nil
	}
	base, err := g.loadBaseline()
	if err != nil {
		return err
	}
	late := slices.DeleteFunc(slices.Clone(it.WorkTrees), base.has)
	if base.Iteration != it.ID || len(late) == 0 {
		return nil
	}
	return g.addTrees(ctx, it, base, late)
}

// addTrees notes and copies the protected files of the trees, and saves base with them.
func (g Guard) addTrees(ctx context.Context, it *boucle.Iteration, base baseline, trees []boucle.WorkTree) error {
	addedBlobs := false
	save := func(v version, content io.Reader) error {
		if g.hasBlob(v) {
			return nil
		}
		if _, err := os.Lstat(g.blobPath(v)); err == nil {
			cmp.Or(it.Logger, slog.Default()).Warn(g.blobPath(v) + " was damaged, and is copied again")
		}
		addedBlobs = true
		return g.writeBlob(v, content)
	}
	for _, tree := range trees {
		patterns := g.patternsFor(tree.Name)
		files, err := takeSnapshot(tree.Dir, patterns, save)
		if err != nil {
			return err
		}
		base.Trees = append(base.Trees, guardedTree{
			Name:     tree.Name,
			Dir:      tree.Dir,
			Head:     git.Head(ctx, tree.Dir),
			Patterns: patterns,
			Files:    files,
		})
	}
	if err := g.state().Save(layout.BaselineKey, base); err != nil {
		return err
	}
	// Most runs add nothing, and are spared the search for what is no longer needed.
	if !addedBlobs {
		return nil
	}
	return g.pruneBlobs(base)
}

func (g Guard) patternsFor(treeName string) []string {
	if own, ok := g.ProtectedByTree[treeName]; ok {
		return own
	}
	if own, ok := g.ProtectedByTree[path.Dir(treeName)]; ok {
		return own
	}
	return g.Protected
}
