package tasks

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/git"
	"github.com/boucle-go/boucle/internal/gitremote"
	"github.com/boucle-go/boucle/internal/layout"
)

// removeEndedCheckouts removes each checkout that no task needs any more. It goes by the folders
// that are there, since another machine may have ended the task.
func (t *turn) removeEndedCheckouts(ctx context.Context) error {
	var errs []error
	for _, repo := range t.Repos {
		dir, err := t.repoDir(t.it, repo)
		if err != nil {
			return err
		}
		folders, _ := os.ReadDir(filepath.Join(dir, checkoutsFolder)) // there is none before the first task
		unopened := &clone{dir: dir}
		for _, folder := range folders {
			branch := gitremote.WorkBranchFolder + folder.Name()
			_, keptErr := os.Stat(filepath.Join(unopened.notesDir(branch), layout.KeptFile))
			if folder.IsDir() && keptErr != nil && !t.needsBranch(branch) {
				errs = append(errs, t.retire(ctx, repo, branch))
			}
		}
	}
	return errors.Join(errs...)
}

// needsBranch reports whether a task has a branch, or would take it over when it begins.
func (t *turn) needsBranch(branch string) bool {
	for _, e := range t.ledger.Tasks {
		if !e.State.HasEnded() && cmp.Or(e.Branch, usualBranch(t.it.Agent, e.ID)) == branch {
			return true
		}
	}
	return false
}

// retire removes a checkout and its branch, unless they hold work that is on no remote.
func (t *turn) retire(ctx context.Context, repo Repo, branch string) error {
	c, err := t.cloneOf(ctx, repo)
	if err != nil {
		return err
	}
	if c.hasCheckout(branch) {
		co, err := c.reopen(ctx, branch)
		if err != nil {
			return err
		}
		isPushed, err := co.isAllPushed(ctx)
		if err != nil {
			return err
		}
		if !isPushed {
			return t.keep(co)
		}
		// The checkout stops counting as one before its branch goes.
		if err := co.removeNote(layout.ReadyFile); err != nil {
			return err
		}
		input := fmt.Sprintf("delete %s%s\ndelete %s%[2]s\n", git.Branches, branch, originRefs)
		if _, err := c.git.Feed(ctx, input, "update-ref", "--stdin"); err != nil {
			return err
		}
		delete(c.tracked, branch)
	}
	return c.removeCheckout(branch)
}

func (co *checkout) isAllPushed(ctx context.Context) (bool, error) {
	uncommitted, err := co.uncommitted(ctx)
	if err != nil || len(uncommitted) > 0 {
		return false, err
	}
	input := git.Range(co.repo.Head, []string{co.note(layout.SyncedFile)})
	unpushed, err := co.repo.Feed(ctx, input, "rev-list", "-1", "--stdin", "--not", "--remotes=origin")
	return unpushed == "", err
}

// keep tells a person of a checkout that stays, and marks it so that they are told once.
func (t *turn) keep(co *checkout) error {
	body := fmt.Sprintf("The task of the branch %s has ended, and its checkout holds work that was never pushed. "+
		"It stays in %s. Delete that folder when you have no use for it.", co.branch, co.repo.Dir)
	if err := t.update(func(l *ledger) { l.notify("unpushed work is kept for "+co.branch, body) }); err != nil {
		return err
	}
	return co.writeNote(layout.KeptFile, "yes")
}

// DiscardCheckouts removes every checkout on this machine, with all of its work that has not been
// pushed. Each task then goes on from its pushed branch. It is for a machine that takes an agent
// over from another, and has to be called between runs.
func (q *Queue) DiscardCheckouts(ctx context.Context, it *boucle.Iteration) error {
	t := q.newTurn(it)
	for _, repo := range q.Repos {
		c, err := t.cloneOf(ctx, repo)
		if err != nil {
			return err
		}
		for _, dir := range []string{filepath.Join(c.gitDir(), "worktrees"), filepath.Join(c.dir, checkoutsFolder)} {
			if err := git.RemoveScratch(dir); err != nil {
				return err
			}
		}
		deletions, err := c.git.Run(ctx, "for-each-ref", "--format=delete %(refname)", git.Branches)
		if err != nil {
			return err
		}
		if _, err := c.git.Feed(ctx, deletions, "update-ref", "--stdin"); err != nil {
			return err
		}
	}
	return nil
}
