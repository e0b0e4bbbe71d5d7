package tasks

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/contextsrc"
	"github.com/boucle-go/boucle/hooks/inbox"
)

// maxTries is how many tasks whose checkout fails are passed over in one run.
const maxTries = 3

// A turn is the queue's part in one iteration. The hooks and pushers change it, one at a time.
// Gather and the tools only read it, apart from added. Nothing in it is saved: what has to
// outlive a crash goes into the ledger, or into the checkout's .git folder, as it happens.
type turn struct {
	*board
	// task is the one that the iteration works on. Its ID is empty if there is none.
	task Task
	// place says where that task's work is done. It is nil for a task without a branch.
	place *place

	// clones has those that have been opened, by the repository's name.
	clones map[string]*clone
	// failures says, by the repository's name, why a task could not be begun there.
	failures map[string]error
	// landed has the repositories whose pusher has been called.
	landed map[string]bool

	// mu guards added, which counts the tasks that the model has added, and the notes' files.
	mu    sync.Mutex
	added int
}

func (q *Queue) newTurn(it *boucle.Iteration) *turn {
	return &turn{
		board:    q.newBoard(it),
		clones:   map[string]*clone{},
		failures: map[string]error{},
		landed:   map[string]bool{},
	}
}

// choose brings the tasks up to date, and gives the iteration one of them.
func (t *turn) choose(ctx context.Context) error {
	defer t.announce()
	if err := t.catchUp(ctx); err != nil {
		return err
	}
	t.reportFaults()
	if err := t.pickTask(ctx); err != nil {
		return err
	}
	isForNow := func(m inbox.Message) bool { return m.Task == "" || m.Task == t.task.ID }
	t.it.Woken = t.it.Woken || slices.ContainsFunc(t.messages, isForNow)
	if t.task.ID != "" {
		return nil
	}
	if err := t.noteFinishedBacklog(); err != nil {
		return err
	}
	if t.HasOtherWork != nil {
		return nil // the sources have to be gathered first
	}
	return t.skipIfIdle()
}

// catchUp takes in what has happened since the last run, in the sources, the remotes and the inbox.
func (t *turn) catchUp(ctx context.Context) error {
	report(t.it, t.list(ctx, t.allSources()))
	var err error
	t.ledger, err = loadLedger(t.it.State)
	if err != nil {
		return err
	}
	if err := t.archive(t.leaving()); err != nil {
		return err
	}
	t.watchAll(ctx)
	err = t.update(func(l *ledger) {
		l.Calling = "" // any earlier run has been recovered
		t.dropUnlisted(l)
		t.takeListed(l)
	})
	if err != nil {
		return err
	}
	report(t.it, t.askForFeedback(ctx))
	if err := t.tidyInbox(); err != nil {
		return err
	}
	report(t.it, t.removeEndedCheckouts(ctx))
	return nil
}

// reportFaults tells a person of each task that cannot go on without a fix.
func (t *turn) reportFaults() {
	for _, e := range t.ledger.live() {
		if o := t.obstacle(e); o.kind == fault && o.reason != e.Work.Refusal { // the pusher reports a refusal
			t.it.AddProblem(boucle.Problem{
				Source:      partName,
				Key:         e.ID,
				NeedsPerson: true,
				ForOperator: true,
				Text:        fmt.Sprintf("the task %s (%s) is blocked: %s", e.ID, e.Link, o.reason),
			})
		}
	}
}

// pickTask sets t.task to the first task that can be worked on, and whose checkout can be had.
func (t *turn) pickTask(ctx context.Context) error {
	tries := 0
	cannotBegin := map[string]bool{}
	for _, e := range t.inOrder() {
		if t.obstacle(e) != (obstacle{}) {
			continue
		}
		repo := t.repoOf(e)
		if repo == nil {
			t.take(e.ID)
			return nil
		}
		// What kept one task from being begun would keep the next too.
		if tries == maxTries || e.State == Open && cannotBegin[repo.Name] {
			continue
		}
		err := t.prepare(ctx, e, *repo)
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if err == nil {
			t.take(e.ID)
			break
		}
		if !errors.Is(err, errStranded) {
			tries++
			cannotBegin[repo.Name] = cannotBegin[repo.Name] || e.State == Open
			t.failures[repo.Name] = fmt.Errorf("the task %s has no checkout to work in: %w", e.ID, err)
		}
	}
	return nil
}

// take makes a task the iteration's.
func (t *turn) take(id string) {
	t.task = t.tasks[id]
	t.it.Update(func(rec *boucle.Record) { rec.Task = id })
	if t.place != nil {
		t.it.WorkTrees = append(t.it.WorkTrees, t.place.tree)
	}
}

// preview chooses a task as a run would, but changes nothing, and reaches no remote.
func (t *turn) preview(ctx context.Context) error {
	report(t.it, t.list(ctx, t.allSources()))
	if err := t.peek(); err != nil {
		return err
	}
	report(t.it, t.askForFeedback(ctx))
	for _, e := range t.inOrder() {
		if t.obstacle(e) != (obstacle{}) {
			continue
		}
		if repo := t.repoOf(e); repo != nil {
			t.place = t.previewPlace(ctx, e, *repo)
		}
		t.take(e.ID)
		break
	}
	return nil
}

// noteFinishedBacklog tells a person, once, that no task is left for the agent.
func (t *turn) noteFinishedBacklog() error {
	if !t.ledger.Busy || len(t.silent) > 0 {
		return nil
	}
	if counts := t.counts(); counts[Open]+counts[Working]+counts[Blocked] > 0 {
		return nil
	}
	body := "The backlog is finished: no task is left to work on."
	var inReview []string
	for _, e := range t.ledger.live() {
		if t.isCalledFor(e.ID) {
			return nil // it goes back to the model as soon as it can
		}
		inReview = append(inReview, e.ID)
	}
	if len(inReview) > 0 {
		body += " These wait for your review: " + strings.Join(inReview, ", ") + "."
	}
	body += " To add a task, use " + t.it.Wording.Command("tasks add", "tasks.Queue.Add") + "."
	return t.update(func(l *ledger) {
		l.Busy = false
		l.notify("the backlog is finished", body)
	})
}

// skipIfIdle skips the model, unless the agent has a goal or a message.
func (t *turn) skipIfIdle() error {
	hasGoals, err := contextsrc.Goals{}.Exist(t.it.Dir)
	if hasGoals || t.it.Woken {
		return nil
	}
	report(t.it, err) // a call could not show the model a goal that cannot be read
	counts := t.counts()
	detail := "there is no task to work on"
	if len(counts) > 0 {
		detail += fmt.Sprintf(": %d in review, %d blocked, %d waiting",
			counts[Review], counts[Blocked], counts[Open]+counts[Working])
	}
	return &boucle.SkipError{Reason: boucle.ReasonIdle, Detail: detail}
}

// announce hands the iteration the notices that wait.
func (t *turn) announce() {
	for _, notice := range t.ledger.Notices {
		t.it.Announce(notice)
	}
}
