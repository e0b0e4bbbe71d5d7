package tasks

import (
	"context"
	"errors"
	"fmt"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/gitremote"
	"github.com/boucle-go/boucle/lock"
)

// maxPushTries bounds the attempts to push one branch, since someone else may push while the checks run.
const maxPushTries = 3

// Pushers returns a pusher for each of q.Repos, which verifies and pushes the branches of its tasks.
func (q *Queue) Pushers() []boucle.Pusher {
	var pushers []boucle.Pusher
	for _, repo := range q.Repos {
		pushers = append(pushers, pusher{queue: q, name: repo.Name})
	}
	return pushers
}

// A pusher finds its repository by name, so that a later change to Queue.Repos takes effect.
type pusher struct {
	queue *Queue
	name  string
}

func (p pusher) String() string { return p.name }

// ChecksSecrets tells hooks.Secrets that p scans what it sends.
func (pusher) ChecksSecrets(other boucle.Pusher) bool {
	_, isOurs := other.(pusher)
	return isOurs
}

// Push lands every task of the repository that has work to land, whatever becomes of the others.
func (p pusher) Push(ctx context.Context, it *boucle.Iteration) (boucle.PushResult, error) {
	result := boucle.PushResult{Name: p.name}
	t := p.queue.turnOf(it)
	if t == nil {
		// Outside a run, nothing else keeps one from starting in the same checkout.
		held, err := lock.Try(it.Dir)
		if err != nil {
			return result, fmt.Errorf("%s was not pushed: %w", p.name, errors.Join(boucle.ErrBusy, err))
		}
		defer held.Release()
		t = p.queue.newTurn(it)
	}
	if t.landed[p.name] { // the second call is for receipts, which are in the agent folder
		return result, nil
	}
	t.landed[p.name] = true
	errs := []error{t.failureToBegin(p.name)}
	err := t.eachToLand(ctx, p.name, func(c *clone, id string) {
		if err := t.landWithRetries(ctx, c, id, &result); err != nil {
			errs = append(errs, fmt.Errorf("the task %s was not pushed: %w", id, err))
		}
	})
	return result, errors.Join(append(errs, err)...)
}

// failureToBegin fails an iteration that had nothing to do only because a checkout could not be
// had. That waits for the push, so that the other tasks' work still goes out.
func (t *turn) failureToBegin(repo string) error {
	if t.task.ID == "" {
		return t.failures[repo]
	}
	report(t.it, t.failures[repo])
	return nil
}

// eachToLand calls land for each task in a repository that has unpushed work or a claim.
func (t *turn) eachToLand(ctx context.Context, name string, land func(c *clone, id string)) error {
	l, err := loadLedger(t.it.State)
	if err != nil {
		return err
	}
	t.ledger = l
	repo := t.repoNamed(name)
	for _, e := range l.live() {
		hasWork := e.Work.ToLand || e.Claim != nil
		if repo == nil || e.Repo != name || !hasWork || e.Work.Stranded || ctx.Err() != nil {
			continue
		}
		c, err := t.cloneOf(ctx, *repo)
		if err != nil {
			return err
		}
		land(c, e.ID)
	}
	return context.Cause(ctx)
}

// landWithRetries also notes a refusal that only a person can end, so that no call is paid for meanwhile.
func (t *turn) landWithRetries(ctx context.Context, c *clone, id string, result *boucle.PushResult) error {
	err := t.land(ctx, c, id, result)
	for tries := 1; errors.Is(err, gitremote.ErrMoved) && tries < maxPushTries; tries++ {
		err = t.land(ctx, c, id, result)
	}
	if errors.Is(err, errStranded) {
		return nil // it is reported as what blocks the task
	}
	refusal := ""
	if boucle.NeedsPerson(err) {
		refusal = "its branch cannot be pushed: " + t.redact(err.Error())
	}
	return errors.Join(err, t.change(id, func(_ *ledger, e *entry) { e.Work.Refusal = refusal }))
}

// Scrub rebuilds the unpushed commits of the repository's tasks without their secrets, large files
// and conflict markers. Each task that had some gets a result, and if none had, the repository gets one.
// Call it between runs, as inside loop.Loop.Exclusive.
func (p pusher) Scrub(ctx context.Context, it *boucle.Iteration) ([]boucle.ScrubResult, error) {
	t := p.queue.newTurn(it)
	var results []boucle.ScrubResult
	var errs []error
	err := t.eachToLand(ctx, p.name, func(c *clone, id string) {
		result, err := t.scrub(ctx, c, id)
		errs = append(errs, err)
		if result.Rebuilt > 0 {
			result.Name = treeName(c.Repo, id)
			results = append(results, result)
		}
	})
	err = errors.Join(append(errs, err)...)
	if err == nil && len(results) == 0 {
		return []boucle.ScrubResult{{Name: p.name}}, nil
	}
	return results, err
}

func (t *turn) scrub(ctx context.Context, c *clone, id string) (boucle.ScrubResult, error) {
	branch := t.ledger.Tasks[id].Branch
	if !c.hasCheckout(branch) {
		return boucle.ScrubResult{}, nil
	}
	co, err := c.reopen(ctx, branch)
	if err != nil {
		return boucle.ScrubResult{}, err
	}
	result, err := co.remote(co.repo, branch).Scrub(ctx, co.scanOptions())
	if err != nil {
		return result, err
	}
	return result, t.change(id, func(_ *ledger, e *entry) { e.Work.Refusal = "" })
}
