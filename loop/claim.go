package loop

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/git"
	"github.com/boucle-go/boucle/internal/layout"
	"github.com/boucle-go/boucle/internal/pace"
	"github.com/boucle-go/boucle/internal/proc"
	"github.com/boucle-go/boucle/internal/text"
	"github.com/boucle-go/boucle/lock"
)

// headStart is how long an agent lets another go first, if that one had to give
// up its last turn. Without it, two agents on one schedule could always finish
// their race in the same order.
const headStart = 3 * time.Second

// A claim is a git checkout in which this run works, pulls or pushes. Several
// work trees and pushers may share one.
//
// The run holds the checkout's lock from before its first hook until after its
// last, so one agent at a time works there. The lock is the kernel's, and ends
// with the process.
type claim struct {
	// repo is at the top of the checkout.
	repo *git.Repo
	// pushesTo lists the remote branches that its pushers were told to send to.
	pushesTo []string
	// lock is nil until it has been taken.
	lock *lock.Lock
	// branchErr is set while the agent's branch is not checked out, or waits for a
	// person. Nothing is then committed, pulled or pushed there.
	branchErr error
}

// claimFor returns the claim on the checkout that repo is in, which may be new.
func (r *run) claimFor(repo *git.Repo) *claim {
	for _, c := range r.claims {
		if c.repo.GitDir == repo.GitDir {
			return c
		}
	}
	c := &claim{repo: repo.AtTop()}
	r.claims = append(r.claims, c)
	return c
}

// openCheckouts opens the work trees and the pushers' folders that are not open yet.
func (r *run) openCheckouts(ctx context.Context) {
	for _, workTree := range r.it.WorkTrees {
		if r.treeNamed(workTree.Name) == nil {
			r.trees = append(r.trees, r.openTree(ctx, workTree))
		}
	}
	if r.pusherClaims == nil {
		r.pusherClaims = make([]*claim, len(r.cfg.Pushers))
		for i, pusher := range r.cfg.Pushers {
			r.pusherClaims[i] = r.claimForPusher(ctx, pusher)
		}
	}
}

// claimCheckouts opens and locks the checkouts that this run does not have yet. It
// skips the iteration if another agent has one.
func (r *run) claimCheckouts(ctx context.Context) error {
	r.repairCheckouts(ctx)
	r.openCheckouts(ctx)
	if err := r.lockCheckouts(ctx); err != nil {
		return err
	}

	// Excluding the loop's files keeps them out of the model's own commits too.
	if repo := r.agentTree().repo; repo != nil {
		if err := repo.Exclude(r.ownFiles()...); err != nil {
			r.addProblem("git", err)
		}
	}
	return nil
}

// lockCheckouts takes the locks that this run does not have yet.
func (r *run) lockCheckouts(ctx context.Context) error {
	// Agents that lock in one order cannot each wait for the other.
	slices.SortFunc(r.claims, func(a, b *claim) int { return strings.Compare(a.repo.GitDir, b.repo.GitDir) })
	for _, c := range r.claims {
		if c.lock != nil {
			continue
		}
		if err := r.lockCheckout(ctx, c); err != nil {
			return err
		}
	}
	return nil
}

// claimForPusher returns the claim on what a pusher sends, or nil if it does not
// say. A folder that cannot be opened is left to the pusher to report.
func (r *run) claimForPusher(ctx context.Context, pusher boucle.Pusher) *claim {
	dir, branch, says := checkoutOf(pusher)
	if !says {
		return nil
	}
	var c *claim
	if i := slices.IndexFunc(r.trees, func(t *tree) bool { return t.Dir == dir }); i >= 0 {
		c = r.trees[i].claim
	} else if repo, err := r.openRepo(ctx, dir); err == nil {
		c = r.claimFor(repo)
	}
	if c != nil {
		c.pushesTo = append(c.pushesTo, branch)
	}
	return c
}

// checkoutOf asks a [boucle.CheckoutPusher] what it sends, and reports whether it said.
func checkoutOf(pusher boucle.Pusher) (dir, branch string, says bool) {
	checkoutPusher, ok := pusher.(boucle.CheckoutPusher)
	if !ok {
		return "", "", false
	}
	err := callPart(func() error {
		dir, branch = checkoutPusher.Checkout()
		return nil
	})
	return dir, branch, err == nil
}

func (c *claim) file(name string) string { return filepath.Join(c.repo.GitDir, name) }

// lockCheckout takes a checkout's lock. The files that it keeps beside the lock
// only inform, so their errors are ignored.
func (r *run) lockCheckout(ctx context.Context, c *claim) error {
	waitCtx, cancel := context.WithTimeout(ctx, r.cfg.CheckoutWait)
	defer cancel()
	r.giveHeadStart(waitCtx, c)

	held, err := lock.Try(c.repo.GitDir)
	if errors.Is(err, lock.ErrHeld) {
		held, err = lock.Wait(waitCtx, c.repo.GitDir)
	}
	if errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil {
		return r.giveUpTurn(c)
	}
	if err != nil {
		return err
	}
	c.lock = held

	// A holder that is still named was killed, and its model may be writing on.
	if id, _ := c.holder(); id != "" {
		proc.Sweep(id)
	}
	_ = os.WriteFile(c.file(layout.HolderFile), []byte(r.it.ID+"\n"+r.cfg.Name), 0o644)
	return nil
}

// holder returns the iteration that has the checkout, and the name of its agent.
func (c *claim) holder() (id, agent string) {
	data, _ := os.ReadFile(c.file(layout.HolderFile)) // usually there is none
	id, agent, _ = strings.Cut(string(data), "\n")
	return id, agent
}

func (r *run) giveHeadStart(ctx context.Context, c *claim) {
	waiting, err := os.ReadFile(c.file(layout.WaitingFile))
	if err != nil {
		return
	}
	_ = os.Remove(c.file(layout.WaitingFile))
	if string(waiting) == r.cfg.Dir {
		return
	}
	pace.Sleep(ctx, headStart)
}

// giveUpTurn returns the skip for a checkout that another agent has. It is a
// problem too, so that a person is told if it goes on for a day.
func (r *run) giveUpTurn(c *claim) error {
	const maxName = 100
	_ = os.WriteFile(c.file(layout.WaitingFile), []byte(r.cfg.Dir), 0o644)
	_, agent := c.holder()
	detail := fmt.Sprintf("another agent (%s) is working in %s", text.Line(agent, maxName), c.repo.Top)
	r.it.AddProblem(boucle.Problem{
		Source:      "checkout",
		ForOperator: true,
		Text:        detail + ": if that keeps this one from running, give each a clone of its own",
	})
	return &boucle.SkipError{Reason: boucle.ReasonBusy, Detail: detail}
}

// releaseCheckouts gives up the locks.
func (r *run) releaseCheckouts() {
	for _, c := range r.claims {
		if c.lock != nil {
			_ = os.Remove(c.file(layout.HolderFile))
			c.lock.Release()
		}
	}
}
