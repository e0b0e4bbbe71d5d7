package tasks

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/boucle-go/boucle/internal/github"
)

// watchAll looks at what has become of each branch that has been pushed.
func (t *turn) watchAll(ctx context.Context) {
	for _, e := range t.ledger.live() {
		repo := t.repoNamed(e.Repo)
		if repo == nil || e.Work.Pushed == "" {
			continue
		}
		t.it.ReportStep("looking at the branches in " + repo.Name)
		c, err := t.cloneOf(ctx, *repo)
		if err == nil {
			err = t.watch(ctx, c, e)
		}
		t.watched[e.ID] = err == nil || errors.Is(err, errStranded)
		if !t.watched[e.ID] {
			report(t.it, fmt.Errorf("%s was not brought up to date: %w", repo.Name, err))
		}
	}
}

// watch ends a task that has been merged or turned down, and sends one back that has come into conflict.
func (t *turn) watch(ctx context.Context, c *clone, e *entry) error {
	baseName, base, err := c.baseOf(ctx, e)
	if err != nil {
		return err
	}
	pushed, err := c.fetch(ctx, e.Branch)
	if err != nil {
		return err
	}
	pull, err := c.pullRequestOf(ctx, e, baseName)
	if err != nil {
		return err
	}
	if pull != nil && github.IsMerged(pull) {
		return t.endMerged(e, baseName)
	}
	closure := ""
	switch {
	case pull != nil && !github.IsOpen(pull):
		closure = "its pull request was closed without a merge"
	case pushed == "":
		closure = "its branch was deleted, and " + baseName + " does not hold its changes"
	case !e.wasOffered() || pushed == e.Work.Pushed && base == e.Work.BaseSeen:
		return nil
	}
	return t.compareWithBase(ctx, c, e, sighting{baseName: baseName, base: base, pushed: pushed, closure: closure})
}

// A sighting is how the remote has a task's branch and its base.
type sighting struct {
	baseName, base string
	// pushed is "" if the branch has gone.
	pushed string
	// closure says why the task is dropped unless it has been merged, or is "".
	closure string
}

func (t *turn) compareWithBase(ctx context.Context, c *clone, e *entry, s sighting) error {
	tip := cmp.Or(s.pushed, e.Work.Pushed)
	// A clone that was made after the branch had gone has its commits only if they were merged as they are.
	if isHere, err := c.git.Has(ctx, tip); err != nil {
		return err
	} else if !isHere {
		return t.endClosed(e, "its branch was deleted")
	}
	p, err := c.compare(ctx, tip, s.base)
	if err != nil {
		return err
	}
	if isDiscarded, err := p.hasDiscarded(ctx, e.Work.Pushed); err != nil {
		return err
	} else if isDiscarded {
		return t.endClosed(e, "its work was taken off its branch, and "+s.baseName+" does not hold it")
	}
	isMerged, err := p.isMerged(ctx, e.Work.BaseSeen)
	switch {
	case err != nil:
		return err
	case isMerged:
		return t.endMerged(e, s.baseName)
	case s.closure != "":
		return t.endClosed(e, s.closure)
	}
	if err := t.noteBase(ctx, e, s.baseName, p); err != nil {
		return err
	}
	conflicts, err := p.conflicts(ctx)
	if err != nil {
		return err
	}
	return t.change(e.ID, func(_ *ledger, e *entry) {
		e.Work.Pushed = tip
		e.Work.BaseSeen = s.base
		if e.State == Review && len(conflicts) > 0 {
			e.sendBack(s.baseName + " has changed while your work was in review.")
		}
	})
}

// pullRequestOf returns the pull request that a task was given, or nil.
func (c *clone) pullRequestOf(ctx context.Context, e *entry, base string) (*github.PullRequest, error) {
	if e.URL == "" && e.Claim == nil || c.Credential == nil {
		return nil, nil
	}
	recent, err := c.remote(c.git, e.Branch).PullRequests(ctx, e.Branch, base)
	if err != nil && !c.hasNoPullRequests(err) {
		return nil, err
	}
	// A run may have been killed before it could note the one that it had opened, for the commit that it had pushed.
	if len(recent) == 0 || e.URL == "" && recent[0].GetHead().GetSHA() != e.Work.Pushed {
		return nil, nil
	}
	return recent[0], nil // a person may have closed the first, and opened another
}

// endMerged leaves a notice only if something may be missing, since the person has just made the merge.
func (t *turn) endMerged(e *entry, base string) error {
	t.it.Logger.Info("the task " + e.ID + " is done")
	doubt := ""
	if task, isListed := t.tasks[e.ID]; isListed && task.hash() != e.Hash {
		doubt = "It has been edited, and the agent has not read that."
	} else if e.State != Review && e.Claim == nil {
		doubt = "The agent was still at work on it."
	}
	body := fmt.Sprintf("The task %s (%s) is done, since it was merged into %s. %s If anything is missing, run %s.",
		e.ID, e.Title, base, doubt, t.retryCommand(e))
	return t.change(e.ID, func(l *ledger, e *entry) {
		e.end(Done, "it was merged into "+base)
		if doubt != "" {
			l.notify("task "+e.ID+" was merged, and may be unfinished", body)
		}
	})
}

func (t *turn) endClosed(e *entry, reason string) error {
	body := fmt.Sprintf("The task %s (%s) is dropped, since %s. If it was merged after all, run %s. To have it done "+
		"again, run %s.", e.ID, e.Title, reason, t.command("close", e.ID, "MarkDone"), t.retryCommand(e))
	return t.change(e.ID, func(l *ledger, e *entry) {
		e.end(Dropped, reason)
		l.notify("task "+e.ID+" is dropped", body)
	})
}
