package loop

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/git"
	"github.com/boucle-go/boucle/internal/layout"
)

// A treeResult is what became of the work in one tree.
type treeResult struct {
	tree *tree
	// change is nil if nothing was committed.
	change *boucle.Change
	err    error
}

// commitWork deals with the work of this run's model call, and records the result.
func (r *run) commitWork(ctx context.Context) {
	ctx, endSpan := r.startSpan(ctx, SpanCommit, "")
	var errs []error
	for _, result := range r.settleCall(ctx, r.planForWork()) {
		if result.err != nil {
			errs = append(errs, result.err)
			r.failOnce(ctx, boucle.ReasonCommit, result.err)
		}
		if result.change != nil {
			r.it.Update(func(rec *boucle.Record) {
				rec.Changes = append(rec.Changes, *result.change)
				rec.Commit = cmp.Or(rec.Commit, result.change.Commit)
			})
		}
	}
	endSpan(errors.Join(errs...))
	// Hooks and checks may take minutes, and the record of a run that is killed in them names its commits too.
	if len(r.it.Snapshot().Changes) > 0 {
		r.checkpoint(boucle.Usage{})
	}
}

// settleCall compares the work trees with r.call, and commits the agent's work in
// each, whatever happens in the others. Every step can be taken again after a
// crash, since the note of the call is deleted last.
func (r *run) settleCall(ctx context.Context, plan commitPlan) []treeResult {
	var trees []*tree
	for _, t := range r.trees {
		t.before = r.call.Trees[t.Name]
		if t.before != nil && t.repo != nil {
			trees = append(trees, t)
		}
	}
	for _, t := range trees {
		r.rescueOverwritten(ctx, t, t.before, true)
	}
	r.checkWatched(ctx)
	for _, c := range r.claims {
		r.reviewCheckout(ctx, c, treesIn(c, trees), plan)
	}
	var results []treeResult
	for _, t := range trees {
		change, err := r.commitTree(ctx, t, plan)
		results = append(results, treeResult{tree: t, change: change, err: err})
	}

	for _, t := range r.trees {
		t.before = nil
	}
	r.call = nil
	if err := r.saveLeftovers(); err != nil {
		r.callStaysOpen = true
		r.fail(ctx, boucle.ReasonState, err)
	}
	// With the note goes the only way to find these problems again, should the run be killed.
	if slices.ContainsFunc(r.it.Snapshot().Problems, func(p boucle.Problem) bool { return p.NeedsPerson }) {
		r.checkpoint(boucle.Usage{})
	}
	if r.callStaysOpen {
		return results // the next run then reviews the call again
	}
	if err := r.local.Delete(layout.CallKey); err != nil {
		r.tellOperator("state", err)
	}
	return results
}

func treesIn(c *claim, trees []*tree) []*tree {
	var inside []*tree
	for _, t := range trees {
		if t.claim == c {
			inside = append(inside, t)
		}
	}
	return inside
}

// commitTree commits the agent's work in t. It returns all that was committed
// there since the call began, by the model too, or nil if that is nothing.
func (r *run) commitTree(ctx context.Context, t *tree, plan commitPlan) (*boucle.Change, error) {
	if err := checkSameRepository(t); err != nil {
		return nil, err
	}
	status, work, err := r.findWork(ctx, t)
	if err != nil {
		return nil, err
	}
	if err := t.usable(); err != nil {
		return nil, err
	}
	later := r.writtenAfterDeath(t, work)
	made, err := r.commit(ctx, t, status, without(work, later), plan)
	if err != nil {
		return nil, err
	}
	if err := r.commitLaterEdits(ctx, t, later); err != nil {
		return nil, err
	}

	change := &boucle.Change{
		Tree:   t.Name,
		Base:   t.before.Refs.Head,
		Commit: cmp.Or(made.id, status.Head),
		Paths:  made.paths,
	}
	othersCommitted := status.Head != change.Base && change.Commit != ""
	if othersCommitted {
		changed, err := t.repo.Changed(ctx, change.Base, change.Commit)
		if err != nil {
			return nil, err
		}
		change.Paths = r.workPaths(t, changed)
	}
	if len(change.Paths) == 0 {
		return nil, nil
	}
	r.warnOfFlood(t, change.Paths)
	return change, nil
}

// commitLaterEdits gives what was written after a run's death a commit of its own, so that
// undoing that run does not take a person's files with it.
func (r *run) commitLaterEdits(ctx context.Context, t *tree, paths []string) error {
	if len(paths) == 0 {
		return nil
	}
	status, err := t.repo.Status(ctx)
	if err != nil {
		return err
	}
	plan := commitPlan{
		subject: "Keep the edits made after an interrupted iteration",
		record:  boucle.Record{ID: r.it.ID},
	}
	_, err = r.commit(ctx, t, status, paths, plan)
	return err
}

// findWork returns the agent's uncommitted work in t. Until it is committed, it
// counts among the leftovers.
func (r *run) findWork(ctx context.Context, t *tree) (git.Status, []string, error) {
	status, err := t.repo.Status(ctx)
	if err != nil {
		return git.Status{}, nil, err
	}
	r.rescueStaged(ctx, t, status)
	work, mixed := r.sortChanges(t, r.changedPaths(t, status))
	r.noteLeftovers(t, work, mixed)
	r.reportMixed(t, mixed)
	return status, work, nil
}

// checkSameRepository fails if a work tree that was part of a larger repository
// has become one itself. Git would then commit to that, without a word.
func checkSameRepository(t *tree) error {
	inner := filepath.Join(t.Dir, ".git")
	if _, err := os.Lstat(inner); t.repo.Prefix == "" || errors.Is(err, os.ErrNotExist) {
		return nil
	}
	return &boucle.Failure{
		NeedsPerson: true,
		Err: fmt.Errorf("%s became a repository of its own during the iteration, so nothing was committed to %s: "+
			"remove %s, unless the agent is to work in the new one", t.Dir, t.repo.Top, inner),
	}
}
