package loop

import (
	"context"
	"errors"
	"path"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/gitrepair"
	"github.com/boucle-go/boucle/internal/layout"
	"github.com/boucle-go/boucle/internal/statecheck"
)

// newRepairedRun is [Loop.newRun] for the holder of the lock. It first deals with
// the damaged files in the state folder.
func (l *Loop) newRepairedRun() *run {
	problems := statecheck.Repair(l.cfg.StateDir, l.cfg.Wording)
	r := l.newRun()
	for _, problem := range problems {
		r.it.AddProblem(problem)
		if statecheck.FailsCommit(problem) {
			r.stateDamage = errors.New(problem.Text)
		}
		if problem.Key == path.Join(layout.LocalDir, layout.LeftoversKey) {
			r.it.Unlanded = append(r.it.Unlanded, leftoversLost)
		}
	}
	return r
}

// repairCheckouts repairs the repositories of the work trees and the pushers, each
// folder once in a run. It comes before they are opened, since git would take one
// with a damaged HEAD for none, or for a repository further up.
func (r *run) repairCheckouts(ctx context.Context) {
	if r.damage == nil {
		r.damage = map[string]error{}
	}
	for _, workTree := range r.it.WorkTrees {
		_ = r.repairCheckout(ctx, workTree.Dir) // the tree reports it when it is needed
	}
	for _, pusher := range r.cfg.Pushers {
		if dir, _, says := checkoutOf(pusher); says {
			if err := r.repairCheckout(ctx, dir); err != nil {
				r.tellOperator("repair", err) // the pusher fails with git's words alone
			}
		}
	}
}

// repairCheckout repairs the repository that dir is in, and tells model and
// person. The first call for dir returns what only a person can fix.
func (r *run) repairCheckout(ctx context.Context, dir string) error {
	if _, done := r.damage[dir]; done {
		return nil
	}
	repairs, err := gitrepair.Repair(ctx, dir)
	for _, repair := range repairs {
		r.repaired = true
		r.it.AddProblem(boucle.Problem{Source: "repair", Key: repair, NeedsPerson: true, Text: repair})
	}
	if err != nil {
		err = &boucle.Failure{Reason: boucle.ReasonCommit, NeedsPerson: ctx.Err() == nil, Err: err}
	}
	r.damage[dir] = err
	return err
}

// stopIfDamaged fails the iteration if damage would keep its work from being committed.
func (r *run) stopIfDamaged(context.Context) error {
	if r.stateDamage != nil {
		return r.stateDamage
	}
	return r.damage[r.agentTree().Dir]
}
