package tasks

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"strings"
	"time"

	"github.com/boucle-go/boucle"
)

// goOnAlone answers a task's open questions when a person lets it go on without a word.
const goOnAlone = "Go on. If you have asked something, decide that yourself."

// decide finds the task that a person's decision is about, and sees that the ledger has it if it is open.
func (q *Queue) decide(ctx context.Context, it *boucle.Iteration, ref string) (*board, Status, error) {
	b, listErr := q.look(ctx, it, q.allSources())
	if b == nil {
		return nil, Status{}, listErr
	}
	status, err := b.find(ref)
	if err != nil {
		return nil, Status{}, errors.Join(err, listErr)
	}
	b.ledger, err = loadLedger(it.State)
	if err != nil {
		return nil, Status{}, err
	}
	if err := b.archive(b.leaving()); err != nil {
		return nil, Status{}, err
	}
	err = b.update(func(l *ledger) {
		b.dropUnlisted(l)
		b.takeListed(l)
	})
	return b, status, err
}

// MarkDone makes a task done without a merge, as when a person has done it themselves. The tasks
// that come after it can then begin. It also corrects a task that was dropped. Ref is as for [Queue.Show].
func (q *Queue) MarkDone(ctx context.Context, it *boucle.Iteration, ref string) (Status, error) {
	return q.end(ctx, it, ref, Done, "a person closed it")
}

// Drop ends a task without its work. Its branch and any pull request stay on the remote, and
// so does its checkout if that holds unpushed work. Ref is as for [Queue.Show].
func (q *Queue) Drop(ctx context.Context, it *boucle.Iteration, ref string) (Status, error) {
	return q.end(ctx, it, ref, Dropped, "a person dropped it")
}

func (q *Queue) end(ctx context.Context, it *boucle.Iteration, ref string, state State, reason string) (Status, error) {
	b, status, err := q.decide(ctx, it, ref)
	if err != nil {
		return Status{}, err
	}
	if status.State == Done || status.State == state {
		return Status{}, fmt.Errorf("the task %s is %s already", status.ID, status.State)
	}
	if b.ledger.Tasks[status.ID] == nil {
		status.State = state
		status.Reason = reason
		return status, saveEnded(it.State, []record{{Status: status}})
	}
	err = b.update(func(l *ledger) {
		if e := l.Tasks[status.ID]; e != nil {
			e.end(state, reason)
			status = e.Status
		}
	})
	if err != nil {
		return Status{}, err
	}
	// The next run commits the move of a file, and tells any other source.
	if status.Source == FileSource {
		if err := b.tellSource(ctx, &entry{record: record{Status: status}}); err != nil {
			return status, err
		}
	}
	return status, b.tidyInbox()
}

// Retry gives a task to the model again, with its limits renewed and its checks forgotten. Words,
// if there are any, are a person's instruction for it, and answer its open questions. A task in
// review needs some. One that has ended starts anew, on a new branch. Ref is as for [Queue.Show].
func (q *Queue) Retry(ctx context.Context, it *boucle.Iteration, ref, words string) (Status, error) {
	b, status, err := q.decide(ctx, it, ref)
	if err != nil {
		return Status{}, err
	}
	words = strings.TrimSpace(words)
	if status.State == Review && words == "" {
		return Status{}, fmt.Errorf("the task %s is in review: say what is to be changed", status.ID)
	}
	if status.State.HasEnded() {
		err = b.reopen(status)
	} else {
		err = b.change(status.ID, func(_ *ledger, e *entry) { e.renew() })
	}
	if err != nil {
		return Status{}, err
	}
	if err := b.tellTask(status.ID, words); err != nil {
		return Status{}, err
	}
	details, err := q.Show(ctx, it, status.ID)
	return details.Status, err
}

// renew forgets all that stops a task, as far as a person's word can.
func (e *entry) renew() {
	e.grantMore("")
	e.Withheld = time.Time{}
	e.Work.Checks = nil
	e.Work.Refusal = ""
	if !e.Work.Stranded {
		return
	}
	e.sendBack("You start over on a new branch, since the base of " + e.Branch + " has been rewritten.")
	e.Work = work{Former: append(e.Work.Former, e.Branch)}
	e.Branch = ""
	e.URL = ""
	e.OfferedAs = ""
}

// reopen makes a new task of one that has ended.
func (b *board) reopen(status Status) error {
	_, isListed := b.tasks[status.ID]
	if !isListed && status.Source != FileSource {
		return fmt.Errorf("%s no longer lists the task %s: open it again there", status.Source, status.ID)
	}
	if !isListed {
		filed := doneFile(status.Link)
		err := inFolder(b.it, func(f folder) error { return f.Rename(filed, path.Join(tasksDir, path.Base(filed))) })
		if err != nil {
			return fmt.Errorf("the task's file cannot be brought back, so add it anew: %w", err)
		}
	}
	// With no hash, the task that has ended cannot be taken for this one.
	return b.archive([]record{{Status: status}})
}

// tellTask answers a task's open questions with words or, if it has none, tells it them.
func (b *board) tellTask(id, words string) error {
	hasAnswered := false
	for _, question := range b.questions {
		if question.Task != id {
			continue
		}
		if _, err := b.Inbox.Answer(b.it, question.ID, cmp.Or(words, goOnAlone)); err != nil {
			return err
		}
		hasAnswered = true
	}
	if hasAnswered || words == "" {
		return nil
	}
	_, err := b.Inbox.TellForTask(b.it, id, words, "")
	return err
}

// WorkTrees returns the checkout of a task that has not ended, if it has one on this machine. An undo
// of its iterations needs that: see loop.UndoOptions. It first clears away what a killed run has
// left there, so call it between runs, as inside loop.Loop.Exclusive.
func (q *Queue) WorkTrees(ctx context.Context, it *boucle.Iteration, id string) ([]boucle.WorkTree, error) {
	l, err := loadLedger(it.State)
	if err != nil {
		return nil, err
	}
	e := l.Tasks[id]
	if e == nil || e.State.HasEnded() || q.checkoutDir(it, e.Status) == "" {
		return nil, nil
	}
	c, err := q.newTurn(it).cloneOf(ctx, *q.repoNamed(e.Repo))
	if err != nil {
		return nil, err
	}
	co, err := c.reopen(ctx, e.Branch)
	if err != nil {
		return nil, err
	}
	return []boucle.WorkTree{treeOf(c.Repo, id, co.repo.Dir)}, nil
}

// NoteUndo tells the queue that some of a task's work is being reverted. The task is
// then no longer finished, and the next run pushes the revert.
func (q *Queue) NoteUndo(it *boucle.Iteration, id string) error {
	return q.newBoard(it).change(id, func(_ *ledger, e *entry) {
		e.State = Working
		e.Claim = nil
		e.Work.ToLand = e.Branch != ""
	})
}
