package tasks

import (
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/github"
	"github.com/boucle-go/boucle/internal/secret"
	"github.com/boucle-go/boucle/internal/text"
)

// withheldMark starts the note that contextsrc.Screen puts in place of a text.
const withheldMark = "[withheld: "

// beforeCall offers the tools, and notes that the task is being worked on.
func (t *turn) beforeCall() error {
	t.offerTools()
	if t.it.DryRun {
		t.dropTurn(t.it) // a preview has no later stage
		return nil
	}
	if t.task.ID == "" && t.HasOtherWork != nil && !t.HasOtherWork(t.it) {
		if err := t.skipIfIdle(); err != nil {
			return err
		}
	}
	if t.isWithheld() {
		return t.skipWithheld()
	}
	if err := t.copyTaskFiles(); err != nil {
		return err
	}
	return t.update(func(l *ledger) {
		l.Calling = t.it.ID
		e := l.Tasks[t.task.ID]
		if e == nil || e.State.HasEnded() {
			return
		}
		l.Busy = l.Busy || e.State == Open
		e.State = Working
		e.Running = t.it.ID
		e.Claim = nil
		e.Work.ToLand = t.place != nil
	})
}

func (t *turn) isWithheld() bool {
	return !t.task.Trusted && slices.ContainsFunc(t.it.Sections, func(section boucle.Section) bool {
		return section.Title == taskTitle(t.task.ID) && strings.HasPrefix(section.Text, withheldMark)
	})
}

func (t *turn) skipWithheld() error {
	err := t.change(t.task.ID, func(_ *ledger, e *entry) { e.Withheld = time.Now().UTC() })
	if err != nil {
		return err
	}
	return &boucle.SkipError{Reason: "withheld", Detail: "the text of the task " + t.task.ID + " was withheld"}
}

// afterCall counts the call, and has the commits take their message from task_done.
func (t *turn) afterCall() error {
	rec := t.it.Snapshot()
	read := t.ledger.Tasks[t.task.ID]
	err := t.update(func(l *ledger) {
		e := l.Tasks[t.task.ID]
		if e == nil {
			return
		}
		e.count(rec, t.it.ModelErr)
		if t.it.ModelErr == nil && read != nil {
			e.LastWords = text.Head(rec.Answer, maxLastWords)
			e.Feedback = slices.DeleteFunc(e.Feedback, func(s string) bool { return slices.Contains(read.Feedback, s) })
			e.keepInstructions(t.messages)
		}
		if e.Claim != nil {
			t.it.CommitMessage = e.Claim.Title + "\n\n" + e.Claim.Summary
		}
	})
	if t.place != nil && t.place.repo.Credential != nil {
		github.DefuseCommitMessage(t.it)
	}
	return errors.Join(err, t.restoreTaskFiles(t.it), t.takeEditDuringCall())
}

// takeEditDuringCall keeps a task from being finished with a text that the model has not read.
func (t *turn) takeEditDuringCall() error {
	if t.sourceOf[t.task.ID] != FileSource {
		return nil
	}
	now := readTask(t.it.Dir, t.task.Link)
	if now.Err != nil || now.hash() == t.task.hash() {
		return nil
	}
	return t.change(t.task.ID, func(l *ledger, e *entry) { takeEdit(l, e, now) })
}

// finishIteration does what is left to do for an iteration that is on record, which may be
// one that was killed.
func (q *Queue) finishIteration(it *boucle.Iteration) error {
	restoreErr := q.restoreTaskFiles(it)
	rec := it.Snapshot()
	wasAnnounced := func(notice boucle.Announcement) bool {
		subject := secret.Redact(notice.Subject, it.Secrets())
		return slices.ContainsFunc(rec.Announcements, func(a boucle.Announcement) bool {
			return a.Subject == notice.Subject || a.Subject == subject
		})
	}
	// A person who stops an iteration does not want its work offered to them as finished. And
	// the work of a model that has left its branch is somewhere else.
	voidsClaim := rec.Reason == boucle.ReasonStopped || rec.Reason == boucle.ReasonBranch
	_, err := updateLedger(it.State, func(l *ledger) error {
		l.Notices = slices.DeleteFunc(l.Notices, wasAnnounced)
		for _, e := range l.Tasks {
			e.count(rec, it.ModelErr)
			if voidsClaim && e.Claim != nil && e.Claim.Iteration == rec.ID {
				e.Claim = nil
			}
		}
		return nil
	})
	return errors.Join(restoreErr, err)
}
