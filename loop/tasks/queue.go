package tasks

import (
	"context"
	"errors"
	"sync"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/hooks/inbox"
	"github.com/boucle-go/boucle/internal/parts"
)

// The defaults of a [Queue].
const (
	DefaultMaxIterations = 10
	DefaultMaxUSD        = 10.0
	DefaultMaxInReview   = 5
)

// partName is the queue's name as a source, and in its problems.
const partName = "tasks"

// A Queue gives each iteration one task: one that has feedback, then one that was begun, and
// then the next open one by priority and id. With no task to work on, no goal and no message,
// it skips the model.
//
// List a pointer to it as a [boucle.Hook], after the inbox and the guards, and as a
// [boucle.ContextSource]. List its [Queue.Pushers] too. Only Inbox is required.
//
// Its other methods use only the Dir, State, Agent, Wording and secrets of the iteration that they
// are given, so outside a run, fill those in by hand. They may be called during a run.
type Queue struct {
	// Inbox carries the questions about tasks, and a person's answers. It has to be one of the loop's parts.
	Inbox *inbox.Inbox
	// Sources are where tasks come from, beside the folder tasks/.
	Sources []Source
	// Repos are the repositories in which each task gets a branch.
	Repos []Repo
	// Dir holds the clones and checkouts. The default is a folder in $XDG_DATA_HOME/boucle.
	Dir string

	// MaxIterations and MaxUSD say how much one task may use before a person is asked whether
	// it is to go on. The defaults are [DefaultMaxIterations] and [DefaultMaxUSD].
	MaxIterations int
	MaxUSD        float64
	// MaxInReview is how many tasks may wait for review. While that many do, no other
	// is begun in a Repo. The default is [DefaultMaxInReview].
	MaxInReview int

	// Reviewer, if set, reads each finished task and its diff before a person is told.
	// Its findings go back to the model, at most twice.
	Reviewer boucle.LLMRunner
	// MaxReviewUSD bounds one call of Reviewer. Zero means no limit.
	MaxReviewUSD float64

	// HasOtherWork, if set, reports whether the model has to be called although there is no task, goal
	// or message. It is asked at [boucle.StagePostContext], and so can look at the prompt's sections.
	HasOtherWork func(it *boucle.Iteration) bool

	// mu guards turns, which has the turn of each iteration in progress: a run, and any previews.
	mu    sync.Mutex
	turns map[*boucle.Iteration]*turn
}

var (
	_ boucle.Hook          = (*Queue)(nil)
	_ boucle.ContextSource = (*Queue)(nil)
	_ boucle.Checker       = (*Queue)(nil)
	_ boucle.TimeLimiter   = (*Queue)(nil)
	_ inbox.Lister         = (*Queue)(nil)
)

// Name returns "tasks".
func (*Queue) Name() string { return partName }

// Handle implements [boucle.Hook].
func (q *Queue) Handle(ctx context.Context, stage boucle.Stage, it *boucle.Iteration) error {
	if q.Inbox == nil {
		return errors.New("tasks: Queue.Inbox is required")
	}
	if stage == boucle.StageStart {
		return q.startTurn(ctx, it)
	}
	if stage == boucle.StageDone {
		q.dropTurn(it)
		return q.finishIteration(it)
	}
	t := q.turnOf(it)
	if t == nil {
		return nil
	}
	switch stage {
	case boucle.StagePreRun:
		return t.choose(ctx)
	case boucle.StagePostContext:
		return t.beforeCall()
	case boucle.StagePostLLM:
		report(it, t.afterCall())
	case boucle.StageAct:
		report(it, t.act(ctx))
	}
	return nil
}

func (q *Queue) startTurn(ctx context.Context, it *boucle.Iteration) error {
	t := q.newTurn(it)
	if it.DryRun {
		if err := t.preview(ctx); err != nil {
			return err
		}
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.turns == nil {
		q.turns = map[*boucle.Iteration]*turn{}
	}
	q.turns[it] = t
	return nil
}

// turnOf returns nil for an iteration that the loop has not started.
func (q *Queue) turnOf(it *boucle.Iteration) *turn {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.turns[it]
}

func (q *Queue) dropTurn(it *boucle.Iteration) {
	q.mu.Lock()
	defer q.mu.Unlock()
	delete(q.turns, it)
}

// report makes a problem of err, unless that is nil.
func report(it *boucle.Iteration, err error) { parts.Report(it, partName, err) }

// needsPerson marks an error that waiting will not fix.
func needsPerson(err error) error { return &boucle.Failure{Err: err, NeedsPerson: true} }
