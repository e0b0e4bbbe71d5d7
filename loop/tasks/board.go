package tasks

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/hooks/inbox"
	"github.com/boucle-go/boucle/internal/panics"
	"github.com/boucle-go/boucle/internal/proc"
	"github.com/boucle-go/boucle/internal/text"
)

// sourceTimeout bounds each call of a [Source].
const sourceTimeout = 2 * time.Minute

// A board is one look at the tasks: what the sources list, what the ledger says of them, and
// what the inbox holds for them. It lasts for one run or one command. Its ledger is the copy that
// was last loaded or saved, and is changed only through [board.update].
type board struct {
	*Queue
	it *boucle.Iteration
	// tasks and sourceOf have each task that is listed, and the name of its source, by its id.
	tasks    map[string]Task
	sourceOf map[string]string
	// silent holds the names of the sources that have not been asked, or have failed.
	silent map[string]bool
	// watched says, by id, whether the look at a task's branch on the remote has worked, if one was tried.
	watched map[string]bool
	// hasFeedback holds the ids of the tasks for which a [Follower] has something that the model has yet to read.
	hasFeedback map[string]bool

	ledger    *ledger
	questions []inbox.Question
	messages  []inbox.Message
	// ended returns the tasks that have left the ledger. Most runs have no need to read them.
	ended func() ([]record, error)
}

func (q *Queue) newBoard(it *boucle.Iteration) *board {
	b := &board{Queue: q, it: it, ledger: &ledger{}, silent: map[string]bool{}, watched: map[string]bool{}}
	for _, source := range q.allSources() {
		b.silent[source.Name()] = true
	}
	b.forgetEnded()
	return b
}

func (b *board) forgetEnded() {
	b.ended = sync.OnceValues(func() ([]record, error) { return loadEnded(b.it.State) })
}

func (q *Queue) allSources() []Source { return append([]Source{files{}}, q.Sources...) }

// list asks sources for their tasks. One that fails stops no other.
func (b *board) list(ctx context.Context, sources []Source) error {
	b.tasks = map[string]Task{}
	b.sourceOf = map[string]string{}
	var errs []error
	for _, source := range sources {
		var tasks []Task
		err := callSource(ctx, func(ctx context.Context) error {
			var err error
			tasks, err = source.Tasks(ctx, b.it)
			return err
		})
		if err != nil {
			errs = append(errs, fmt.Errorf("the tasks from %s could not be read: %w", source.Name(), err))
		} else {
			delete(b.silent, source.Name())
		}
		for _, task := range tasks {
			errs = append(errs, b.addListed(source.Name(), task))
		}
	}
	return errors.Join(errs...)
}

func callSource(ctx context.Context, call func(context.Context) error) error {
	ctx, cancel := proc.WithTimeout(ctx, sourceTimeout)
	defer cancel()
	return panics.Catch(func() error { return call(ctx) })
}

func (b *board) addListed(source string, task Task) error {
	if strings.TrimSpace(task.ID) == "" {
		return fmt.Errorf("a task from %s has no id, and is left out: %s", source, text.Line(task.Title, maxTitle))
	}
	if first, isTaken := b.tasks[task.ID]; isTaken {
		return needsPerson(fmt.Errorf("%s and %s both have the id %s, so the second is left out: rename one",
			first.Link, task.Link, task.ID))
	}
	task.Title = text.Line(task.Title, maxTitle)
	b.tasks[task.ID] = task
	b.sourceOf[task.ID] = source
	return nil
}

// peek loads the ledger and the inbox, and brings the copy up to date without saving it.
func (b *board) peek() error {
	l, err := loadLedger(b.it.State)
	if err != nil {
		return err
	}
	b.ledger = l
	b.dropUnlisted(l)
	for _, e := range b.leaving() {
		if _, isListed := b.tasks[e.ID]; isListed {
			delete(l.Tasks, e.ID)
		}
	}
	b.takeListed(l)
	return b.readInbox()
}

// update saves a change to the ledger.
func (b *board) update(change func(*ledger)) error {
	l, err := updateLedger(b.it.State, func(l *ledger) error {
		change(l)
		return nil
	})
	if err != nil {
		return &boucle.Failure{Reason: boucle.ReasonState, Err: err}
	}
	b.ledger = l
	return nil
}

// change saves a change to one task, unless a person has ended that in the meantime.
func (b *board) change(id string, change func(*ledger, *entry)) error {
	return b.update(func(l *ledger) {
		if e := l.Tasks[id]; e != nil && !e.State.HasEnded() {
			change(l, e)
		}
	})
}

func (b *board) sendBack(id, feedback string) error {
	return b.change(id, func(_ *ledger, e *entry) { e.sendBack(feedback) })
}

// isLive reports whether a task is in the ledger, and has not ended.
func (b *board) isLive(id string) bool {
	e := b.ledger.Tasks[id]
	return e != nil && !e.State.HasEnded()
}

// isGone reports whether a task's source has answered, and did not list it.
func (b *board) isGone(e *entry) bool { return !b.silent[e.Source] && b.sourceOf[e.ID] != e.Source }

// leaving returns the ended tasks that are due to leave the ledger: those that are no
// longer listed, and those that a new task has taken the place of.
func (b *board) leaving() []record {
	var leaving []record
	for _, id := range slices.Sorted(maps.Keys(b.ledger.Tasks)) {
		e := b.ledger.Tasks[id]
		if !e.State.HasEnded() || b.silent[e.Source] {
			continue
		}
		task, isListed := b.tasks[id]
		isReplaced := isListed && (b.isGone(e) || e.isAskedForAnew(task))
		if isReplaced || !isListed && e.Reported == e.State {
			leaving = append(leaving, e.record)
		}
	}
	return leaving
}

// archive moves tasks from the ledger to the list of those that have ended.
func (b *board) archive(leaving []record) error {
	if len(leaving) == 0 {
		return nil
	}
	if err := saveEnded(b.it.State, leaving); err != nil {
		return err
	}
	b.forgetEnded()
	return b.update(func(l *ledger) {
		for _, r := range leaving {
			delete(l.Tasks, r.ID)
		}
	})
}

// takeListed gives each new task an entry, and deals with those that have been edited.
func (b *board) takeListed(l *ledger) {
	for id, task := range b.tasks {
		e := l.Tasks[id]
		switch {
		case b.silent[b.sourceOf[id]]: // it is only as the source last knew it
		case e == nil:
			l.Tasks[id] = b.entryFor(task)
		case e.Source != b.sourceOf[id]:
		case e.State.HasEnded() && e.Source == FileSource:
			e.Reported = "" // the move of its file was lost, as with a worker that died before its push
		case !e.State.HasEnded() && task.Err == nil:
			takeEdit(l, e, task)
		}
		if e := l.Tasks[id]; e != nil && e.Source != FileSource && e.Source == b.sourceOf[id] {
			e.noteFault(task.Err)
		}
	}
}

// entryFor returns the entry of a task that the ledger lacks. It is no new task if only the move
// of its file to tasks/done/ has been undone, as by a reset.
func (b *board) entryFor(task Task) *entry {
	fresh := newEntry(b.sourceOf[task.ID], task)
	if fresh.Source != FileSource {
		return fresh
	}
	ended, _ := b.ended() // the check of the state reports a list that cannot be read
	for _, r := range slices.Backward(ended) {
		if r.ID != task.ID {
			continue
		}
		if r.Hash == fresh.Hash && r.Link == task.Link && !b.hasDoneFile(task.ID) {
			return &entry{record: r}
		}
		break
	}
	return fresh
}

func newEntry(source string, task Task) *entry {
	status := Status{ID: task.ID, Title: task.Title, Link: task.Link, Source: source, State: Open}
	return &entry{record: record{Status: status, Hash: task.hash()}, Closing: task.Closing, Request: task.Request}
}

func takeEdit(l *ledger, e *entry, task Task) {
	wasEdited := e.Hash != task.hash() && e.State != Open
	e.Title = task.Title
	e.Link = task.Link
	e.Hash = task.hash()
	e.Closing = task.Closing
	e.Request = task.Request
	if !wasEdited {
		return
	}
	e.sendBack("The task has been edited since you began it. Read it again, and make your work fit it.")
	l.notify("task "+e.ID+" was edited",
		fmt.Sprintf("The task %s was edited after the agent had begun it, so the agent goes over it again.", e.ID))
}

// dropUnlisted ends the tasks that a person has taken away.
func (b *board) dropUnlisted(l *ledger) {
	for _, e := range l.live() {
		if !b.isGone(e) || !b.isAbsenceFinal(l, e) {
			continue
		}
		if e.Source == FileSource && b.wasMovedToDone(e) {
			e.end(Done, "its file was moved to "+doneDir+"/")
		} else if e.Source == FileSource {
			e.end(Dropped, "its file was deleted or renamed")
		} else {
			e.end(Dropped, e.Source+" no longer lists it for the agent")
		}
		if e.State == Dropped { // if it comes back, it is a new task
			e.Hash = ""
			e.Request = ""
		}
		body := fmt.Sprintf("The task %s (%s) is %s, since %s.", e.ID, e.Title, e.State, e.Reason)
		if e.Work.Pushed != "" {
			body += " Its branch " + e.Branch + " stays on the remote."
		}
		l.notify(fmt.Sprintf("task %s is %s", e.ID, e.State), body)
	}
}

// isAbsenceFinal reports whether it can be known why a task is no longer listed. A file that goes
// during a call is put back. A tracker may close a task at its merge, which only the remote shows.
func (b *board) isAbsenceFinal(l *ledger, e *entry) bool {
	if e.Source == FileSource {
		return l.Calling == ""
	}
	return e.Work.Pushed == "" || b.watched[e.ID]
}

// wasMovedToDone tells this task's file from that of an earlier one with the same id.
func (b *board) wasMovedToDone(e *entry) bool {
	filed := readTask(b.it.Dir, doneFile(e.Link))
	return filed.Err == nil && filed.hash() == e.Hash
}
