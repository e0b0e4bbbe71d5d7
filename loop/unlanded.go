package loop

import (
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"github.com/boucle-go/boucle/internal/checkout"
	"github.com/boucle-go/boucle/internal/git"
)

// findUnlanded asks git which of the leftovers still hold, and lists in the
// iteration all the work that the remotes lack.
func (r *run) findUnlanded(ctx context.Context) {
	for _, push := range r.it.Snapshot().Pushes {
		if push.Error != "" {
			r.it.Unlanded = append(r.it.Unlanded, push.Name+" was not pushed")
		}
	}
	for _, t := range r.trees {
		if paths := r.stillUncommitted(ctx, t); len(paths) > 0 {
			r.it.Unlanded = append(r.it.Unlanded, t.Name+" has uncommitted work in "+listPaths(paths))
		}
	}
	r.leftovers.Aside = slices.DeleteFunc(r.leftovers.Aside, func(a aside) bool {
		t := r.treeNamed(a.Tree)
		if t == nil || t.repo == nil {
			return t == nil
		}
		// Work that git cannot account for has not landed.
		if landed, err := a.hasLanded(ctx, t.claim); err == nil && landed {
			return true
		}
		r.it.Unlanded = append(r.it.Unlanded, a.describe(t.repo))
		return false
	})
	if err := r.saveLeftovers(); err != nil {
		r.tellOperator("state", err)
	}
}

// stillUncommitted returns the leftover files of t, and drops those that have
// been committed, discarded or ignored since.
func (r *run) stillUncommitted(ctx context.Context, t *tree) []string {
	files := r.leftovers.Files[t.Name]
	noted := slices.Sorted(maps.Keys(files))
	if len(noted) == 0 || t.repo == nil || t.usable() != nil {
		return noted
	}
	status, err := t.repo.Status(ctx)
	if err != nil {
		return noted // what git cannot account for has not landed
	}
	var uncommitted []string
	for _, path := range r.changedPaths(t, status) {
		key := r.leftoverHolding(t, path)
		if key == path || files[key].contained(filepath.Join(t.Dir, path)) {
			uncommitted = append(uncommitted, key)
		}
	}
	for _, path := range without(noted, uncommitted) {
		if !files[path].Mode.IsDir() || !checkout.IsBareLink(ctx, t.repo, path) {
			delete(files, path)
		}
	}
	return slices.Sorted(maps.Keys(files))
}

func (a aside) hasLanded(ctx context.Context, c *claim) (bool, error) {
	repo := c.repo
	kept, err := repo.Resolve(ctx, a.Ref)
	if err != nil {
		return false, err
	}
	if kept == "" {
		return true, nil
	}
	if c.branchErr != nil {
		return false, nil // HEAD says nothing of the agent's branch
	}
	merged, err := repo.Contains(ctx, "HEAD", kept)
	if err != nil || merged {
		return merged, err
	}
	changed, err := repo.Changed(ctx, a.Since, "HEAD")
	if err != nil {
		return false, err
	}
	return len(without(a.Paths, changed)) == 0, nil
}

// describe says where the work is, and what a person can do about it.
func (a aside) describe(repo *git.Repo) string {
	return fmt.Sprintf("the work in %s is not on the agent's branch: bring it there, or give it up with %s",
		a.Ref, giveUpCommand(repo, a.Ref))
}
