package loop

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/git"
	"github.com/boucle-go/boucle/internal/layout"
)

// A tree is a work tree that has been opened.
type tree struct {
	boucle.WorkTree
	// repo remembers the head at the time of opening. It is nil for a folder
	// outside any repository.
	repo *git.Repo
}

// openTrees notes where each work tree stands before the model is called.
// Trouble in the agent folder saves that call. Trouble elsewhere fails the
// iteration too, but it goes on without that tree.
func (r *run) openTrees(ctx context.Context) error {
	for _, workTree := range r.it.WorkTrees {
		t, err := r.openTree(ctx, workTree)
		switch {
		case err == nil:
			r.trees = append(r.trees, t)
		case workTree.Name == boucle.AgentTree:
			return withReason(boucle.ReasonCommit, err)
		default:
			r.fail(ctx, boucle.ReasonCommit, err)
		}
	}
	return nil
}

// openTree opens a work tree, and checks that a commit could be made in it. A
// folder outside any repository is only a problem.
func (r *run) openTree(ctx context.Context, workTree boucle.WorkTree) (*tree, error) {
	repo, err := git.Open(ctx, workTree.Dir)
	if errors.Is(err, git.ErrNoRepo) {
		r.addProblem("git", fmt.Errorf(
			"%s is not in a git repository, so nothing there is committed: run git init in it", workTree.Dir))
		return &tree{WorkTree: workTree}, nil
	}
	if err != nil {
		return nil, err
	}
	repo.Env = git.Identity(r.cfg.CommitName, r.cfg.CommitEmail)
	if workTree.Name == boucle.AgentTree {
		// Excluding the loop's files keeps them out of the model's own commits too.
		if err := repo.Exclude(r.ownFiles()...); err != nil {
			r.addProblem("git", err)
		}
	}
	if err := repo.CheckIdle(); err != nil {
		return nil, err
	}
	return &tree{WorkTree: workTree, repo: repo}, nil
}

// ownFiles lists what Boucle writes for itself in the agent folder, relative to that.
func (l *Loop) ownFiles() []string {
	own := layout.AgentFolderFiles()
	for _, dir := range []string{l.cfg.LogDir, l.cfg.StateDir} {
		relative, err := filepath.Rel(l.cfg.Dir, dir)
		if err != nil {
			continue // there is no way to it from the agent folder
		}
		if filepath.IsLocal(relative) && relative != "." {
			own = append(own, relative)
		}
	}
	return own
}

// workPaths returns those of paths that are work in t. It leaves out Boucle's
// own files, and what belongs to another work tree inside t.
func (r *run) workPaths(t *tree, paths []string) []string {
	var excluded []string
	for _, own := range r.ownFiles() {
		excluded = append(excluded, filepath.Join(r.cfg.Dir, own))
	}
	for _, other := range r.it.WorkTrees {
		if strings.HasPrefix(other.Dir, t.Dir+"/") {
			excluded = append(excluded, other.Dir)
		}
	}
	return slices.DeleteFunc(slices.Clone(paths), func(path string) bool {
		return isWithinAny(filepath.Join(t.Dir, path), excluded)
	})
}

// isWithinAny reports whether path is one of roots, or lies below one.
func isWithinAny(path string, roots []string) bool {
	return slices.ContainsFunc(roots, func(root string) bool {
		return strings.HasPrefix(path+"/", root+"/")
	})
}
