package loop

import (
	"context"
	"errors"
	"fmt"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/git"
)

// stopIfNowhereToWork fails the iteration before the model is called, if none of
// the further work trees can be used, or none of the pushers' checkouts. One bad
// repository beside a good one stops nothing.
//
// It follows the pre-run hooks, which may clone a repository. A checkout in which a
// person is at work, on another branch or in a merge, is not bad: that will pass.
func (r *run) stopIfNowhereToWork(ctx context.Context) error {
	err := joinIfAll(r.workTreeErrors(ctx))
	if err == nil {
		err = joinIfAll(r.pusherErrors(ctx))
	}
	if err == nil {
		return nil
	}
	r.onlyCallRefused = true
	return &boucle.Failure{
		Reason:      boucle.ReasonCommit,
		NeedsPerson: true,
		Err:         fmt.Errorf("no model is called, since its work could not be kept: %w", err),
	}
}

// workTreeErrors returns for each further work tree why it cannot be used, or nil.
// A folder outside any repository can be: its files are just not committed.
func (r *run) workTreeErrors(ctx context.Context) []error {
	var errs []error
	for _, workTree := range r.it.WorkTrees {
		if workTree.Name == boucle.AgentTree {
			continue
		}
		if t := r.treeNamed(workTree.Name); t != nil && t.repo != nil && t.before != nil {
			errs = append(errs, t.repo.CheckWritable()) // the survey has read it
			continue
		}
		err := r.checkRepo(ctx, workTree.Dir)
		if errors.Is(err, git.ErrNoRepo) {
			err = nil
		}
		errs = append(errs, err)
	}
	return errs
}

// pusherErrors returns for each pusher why its checkout cannot be used, or nil.
func (r *run) pusherErrors(ctx context.Context) []error {
	errs := make([]error, len(r.cfg.Pushers))
	for i, pusher := range r.cfg.Pushers {
		if dir, _, says := checkoutOf(pusher); says && r.pusherClaims[i] == nil {
			errs[i] = r.checkRepo(ctx, dir)
		}
	}
	return errs
}

// checkRepo returns what keeps any commit from being made in dir.
func (r *run) checkRepo(ctx context.Context, dir string) error {
	repo, err := r.openRepo(ctx, dir)
	if err != nil {
		return err
	}
	if _, err := repo.Status(ctx); err != nil {
		return fmt.Errorf("git cannot read %s: %w", dir, err)
	}
	return repo.CheckWritable()
}

// joinIfAll joins errs, unless one of them is nil.
func joinIfAll(errs []error) error {
	for _, err := range errs {
		if err == nil {
			return nil
		}
	}
	return errors.Join(errs...)
}
