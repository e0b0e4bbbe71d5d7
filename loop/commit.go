package loop

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/git"
	"github.com/boucle-go/boucle/internal/layout"
	"github.com/boucle-go/boucle/internal/text"
)

// A tree is a work tree and its repository, which is nil if it has none.
type tree struct {
	boucle.WorkTree
	repo *git.Repo
}

// openTree returns nil and no error for a folder outside any repository.
func (r *run) openTree(ctx context.Context, wt boucle.WorkTree) (*tree, error) {
	repo, err := git.Open(ctx, wt.Dir)
	if errors.Is(err, git.ErrNoRepo) {
		r.problem("git", fmt.Errorf("%s is not in a git repository, so nothing there is committed: run git init in it", wt.Dir))
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	repo.Env = git.Identity(r.cfg.CommitName, r.cfg.CommitEmail)
	if wt.Name == boucle.AgentTree {
		// This keeps them out of the model's own commits too.
		if err := repo.Exclude(r.ownFiles()...); err != nil {
			r.problem("git", err)
		}
	}
	return &tree{wt, repo}, repo.Settled()
}

// openTrees notes where each work tree stands before the model. Trouble in
// the agent folder saves the model call; trouble elsewhere leaves that tree out.
func (r *run) openTrees(ctx context.Context) error {
	if err := r.seal(ctx); err != nil {
		return err
	}
	r.trees = []*tree{}
	for _, wt := range r.it.WorkTrees {
		t, err := r.openTree(ctx, wt)
		switch {
		case err == nil:
			r.trees = append(r.trees, cmp.Or(t, &tree{WorkTree: wt}))
		case wt.Name == boucle.AgentTree:
			return because(boucle.ReasonCommit, err)
		default:
			r.fail(ctx, boucle.ReasonCommit, err)
		}
	}
	return nil
}

// ownFiles lists what the loop writes in the agent folder.
func (r *run) ownFiles() []string {
	own := layout.AgentFolderFiles()
	for _, dir := range []string{r.cfg.LogDir, r.cfg.StateDir} {
		if rel, err := filepath.Rel(r.cfg.Dir, dir); err == nil && filepath.IsLocal(rel) && rel != "." {
			own = append(own, rel)
		}
	}
	return own
}

// ours drops the paths that are the loop's own, or a nested work tree's.
func (r *run) ours(t *tree, paths []string) []string {
	var foreign []string
	for _, own := range r.ownFiles() {
		foreign = append(foreign, filepath.Join(r.cfg.Dir, own))
	}
	for _, other := range r.it.WorkTrees {
		if strings.HasPrefix(other.Dir, t.Dir+"/") {
			foreign = append(foreign, other.Dir)
		}
	}
	return slices.DeleteFunc(slices.Clone(paths), func(p string) bool {
		p = filepath.Join(t.Dir, p) + "/"
		return slices.ContainsFunc(foreign, func(f string) bool { return strings.HasPrefix(p, f+"/") })
	})
}

// commitWork commits each work tree, whatever happens in the others.
func (r *run) commitWork(ctx context.Context) {
	first, _, _ := strings.Cut(strings.TrimSpace(r.it.Answer), "\n")
	subject := "Loop iteration: " + cmp.Or(text.Line(strings.TrimLeft(first, "# "), 60), r.it.ID)
	for _, t := range r.trees {
		if t.repo == nil {
			continue
		}
		change, err := r.commit(ctx, t, subject, r.it.Snapshot(), nil)
		if err != nil {
			r.fail(ctx, boucle.ReasonCommit, err)
		} else if change != nil {
			r.it.Changes = append(r.it.Changes, *change)
			r.it.Commit = cmp.Or(r.it.Commit, change.Commit)
		}
	}
}

// commit commits what has changed in t, or that part of it which is in only.
// It returns all that was committed since t was opened, or nil.
func (r *run) commit(ctx context.Context, t *tree, subject string, rec boucle.Record, only []string) (*boucle.Change, error) {
	if err := t.repo.Settled(); err != nil {
		return nil, err
	}
	status, err := t.repo.Status(ctx)
	if err != nil {
		return nil, err
	}
	paths := slices.DeleteFunc(r.ours(t, status.Paths), func(p string) bool { return only != nil && !slices.Contains(only, p) })
	if len(paths) > 0 {
		r.it.Pending = &boucle.PendingCommit{Tree: t.WorkTree, Paths: paths}
		err := r.stage(boucle.StagePreCommit)(ctx)
		paths, r.it.Pending = r.it.Pending.Paths, nil
		if err != nil {
			return nil, err
		}
	}

	head := ""
	if len(paths) > 0 {
		if head, err = t.repo.Commit(ctx, status, paths, message(subject, rec)); err != nil {
			return nil, err
		}
	}
	if head = cmp.Or(head, status.Head); head == t.repo.Head {
		return nil, nil
	}
	if status.Head != t.repo.Head && head != "" { // the model made commits of its own
		if paths, err = t.repo.Changed(ctx, t.repo.Head, head); err != nil {
			return nil, err
		}
		if paths = r.ours(t, paths); len(paths) == 0 {
			return nil, nil
		}
	}
	return &boucle.Change{Tree: t.Name, Commit: head, Paths: paths}, nil
}

func message(subject string, rec boucle.Record) string {
	outcome := string(rec.Outcome)
	if rec.Reason != "" {
		outcome += " (" + text.Line(string(rec.Reason), 40) + ")"
	}
	cost := fmt.Sprintf("%.4f", rec.CostUSD)
	if rec.Unpriced && rec.CostUSD == 0 {
		cost = "unknown"
	} else if rec.Unpriced {
		cost += " or more"
	}
	return fmt.Sprintf("%s\n\nBoucle-Iteration: %s\nBoucle-Outcome: %s\nBoucle-Cost-USD: %s\n", subject, rec.ID, outcome, cost)
}
