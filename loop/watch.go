package loop

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/checkout"
)

// The loop watches two kinds of place in which it commits nothing, since a model can
// still reach them: a work tree that is closed, and the rest of a checkout of which
// only a folder is a work tree. A person is likely to be at work in both, so a change
// there is only named. It raises an alert only if the model has reset their files.

// closeTree tells the model that it may not edit t in this iteration.
func (r *run) closeTree(t *tree) {
	for i := range r.it.WorkTrees {
		if r.it.WorkTrees[i].Name == t.Name {
			r.it.WorkTrees[i].Closed = true
		}
	}
}

// surroundings returns the rest of c's checkout as a tree of its own. It returns nil
// unless the work trees there are all in folders below its top.
func (r *run) surroundings(c *claim) *tree {
	inside := treesIn(c, r.trees)
	isWhole := func(t *tree) bool { return t.repo.Prefix == "" }
	if len(inside) == 0 || slices.ContainsFunc(inside, isWhole) {
		return nil
	}
	return &tree{WorkTree: boucle.WorkTree{Name: c.repo.Top, Dir: c.repo.Top}, repo: c.repo, claim: c}
}

// noteWatched notes and copies what is uncommitted in the places that are watched.
func (r *run) noteWatched(ctx context.Context) {
	places := slices.DeleteFunc(slices.Clone(r.trees), func(t *tree) bool {
		return t.repo == nil || slices.Contains(r.offered, t)
	})
	for _, c := range r.claims {
		if around := r.surroundings(c); around != nil {
			places = append(places, around)
		}
	}
	r.call.Watched = map[string]*treeNote{}
	for _, t := range places {
		if err := r.notePlace(ctx, t); err != nil {
			r.addProblem("git", fmt.Errorf("the uncommitted files in %s could not be copied: %w", t.Dir, err))
		}
	}
}

func (r *run) notePlace(ctx context.Context, t *tree) error {
	status, err := t.repo.Status(ctx)
	if err != nil {
		return err
	}
	others, err := r.copies().Take(t.Dir, r.changedPaths(t, status))
	if err != nil {
		return err
	}
	refs := checkout.Refs{Head: status.Head, ReflogSize: checkout.ReflogSize(t.repo)}
	r.call.Watched[t.Dir] = &treeNote{Refs: refs, Others: others}
	return nil
}

// checkWatched compares the watched places with their notes. It comes before the
// review, whose own use of git would look like the model's.
func (r *run) checkWatched(ctx context.Context) {
	for _, t := range r.trees {
		if note := r.call.Watched[t.Dir]; note != nil && t.repo != nil {
			r.checkClosedTree(ctx, t, note)
		}
	}
	for _, c := range r.claims {
		if around := r.surroundings(c); around != nil && r.call.Watched[around.Dir] != nil {
			r.checkSurroundings(ctx, around, r.call.Watched[around.Dir])
		}
	}
}

// checkClosedTree keeps what was overwritten in t. What has changed there may be the
// agent's work, so it keeps actions waiting.
func (r *run) checkClosedTree(ctx context.Context, t *tree, note *treeNote) {
	r.rescueOverwritten(ctx, t, note, r.modelResetFiles(t, note))
	r.addMixedLeftovers(t, r.nameStrayChanges(ctx, t, note))
}

// checkSurroundings keeps what was overwritten in t only if the model has done
// something to the whole checkout. Otherwise each edit of a person's would get a ref.
func (r *run) checkSurroundings(ctx context.Context, t *tree, note *treeNote) {
	if r.modelResetFiles(t, note) {
		r.rescueOverwritten(ctx, t, note, true)
	}
	r.nameStrayChanges(ctx, t, note)
}

// modelResetFiles reports whether the model has reset, stashed or switched in t's checkout.
func (r *run) modelResetFiles(t *tree, note *treeNote) bool {
	moves := checkout.MovesSince(t.repo, note.Refs, checkout.Refs{ReflogSize: checkout.ReflogSize(t.repo)})
	return slices.ContainsFunc(moves, func(move checkout.Move) bool {
		return move.By == r.cfg.CommitEmail && !move.IsCommit
	})
}

// nameStrayChanges names and returns the uncommitted files of t that are not as noted.
func (r *run) nameStrayChanges(ctx context.Context, t *tree, note *treeNote) []string {
	status, err := t.repo.Status(ctx)
	if err != nil {
		r.addProblem("git", err)
		return nil
	}
	changed := slices.DeleteFunc(r.changedPaths(t, status), func(path string) bool {
		old, wasUncommitted := note.Others[path]
		return wasUncommitted && old.IsAt(filepath.Join(t.Dir, path))
	})
	if len(changed) > 0 {
		r.it.AddProblem(boucle.Problem{
			Source: "outside",
			Text: fmt.Sprintf("files that the agent was not given changed in %s during the iteration, "+
				"and were not committed: %s. If they are its work, a person has to commit them",
				t.Dir, listPaths(changed)),
		})
	}
	return changed
}
