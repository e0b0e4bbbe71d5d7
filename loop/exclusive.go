package loop

import (
	"context"
	"errors"
	"fmt"

	"github.com/boucle-go/boucle"
)

// Exclusive calls work while the agent does not run, and no other agent works in
// its checkouts. Use it for a person's command that changes what a run relies on.
// If there is such a run, the error wraps [boucle.ErrBusy]. So it does while the
// work of a killed model call waits for the next run, which would blame that call
// for whatever work changes.
func (l *Loop) Exclusive(ctx context.Context, work func() error) error {
	return l.atRest(ctx, func(r *run) error {
		before := r.uncommittedPaths(ctx)
		workErr := work()
		// What work has taken out of a commit is still to be published, and is no person's draft.
		for name, paths := range r.uncommittedPaths(ctx) {
			if earlier, known := before[name]; known {
				r.addLeftovers(r.treeNamed(name), without(paths, earlier))
			}
		}
		return errors.Join(workErr, r.saveLeftovers())
	})
}

// uncommittedPaths returns what is uncommitted in each work tree that git can read, by its name.
func (r *run) uncommittedPaths(ctx context.Context) map[string][]string {
	paths := map[string][]string{}
	for _, t := range r.trees {
		if t.repo == nil {
			continue
		}
		if status, err := t.repo.Status(ctx); err == nil {
			paths[t.Name] = r.changedPaths(t, status)
		}
	}
	return paths
}

// atRest is [Loop.exclusive], and refuses while the work of a killed call has not been committed.
func (l *Loop) atRest(ctx context.Context, work func(*run) error) error {
	return l.exclusive(ctx, func(r *run) error {
		if l.savedCall() != nil {
			return rewordedError{
				text:  "the last run was killed, and its work has not been committed yet: try again after the next run",
				cause: boucle.ErrBusy,
			}
		}
		return work(r)
	})
}

// exclusive gives work a run that has claimed its checkouts, and is never recorded.
func (l *Loop) exclusive(ctx context.Context, work func(*run) error) error {
	unlock, err := l.lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()

	r := l.newRun()
	defer r.releaseCheckouts()
	err = r.claimCheckouts(ctx)
	if skip, ok := errors.AsType[*boucle.SkipError](err); ok {
		return fmt.Errorf("%w: %s", boucle.ErrBusy, skip.Detail)
	}
	if err != nil {
		return err
	}
	return work(r)
}
