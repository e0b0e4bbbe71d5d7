// Package inbox lets an agent and its operator talk.
//
// The model asks a question with the tool "ask", or in a new note in actions/, and goes
// on with other work. An alerter tells the person, and reminds them each day. The person
// answers with [Inbox.Answer], or gives a one-off instruction with [Inbox.Tell].
//
// What a person says is trusted in the prompt, so it is kept in the State, where the model
// cannot write. It is in every prompt until an iteration that received it has finished.
//
// With a [Chat], all this also works from a phone, and so do approvals. The package
// [github.com/boucle-go/boucle/hooks/inbox/telegram] has one.
package inbox

import (
	"context"
	"sync"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/layout"
	"github.com/boucle-go/boucle/internal/parts"
)

// partName is the inbox's name as a source, and in its problems.
const partName = "inbox"

// An Inbox is a [boucle.Hook], which offers the tool and keeps track of what the model has
// read, and a [boucle.ContextSource], which gives it the messages and its open questions.
// List a pointer to it as both, and as a hook before any that may skip the model. The zero
// value is ready to use.
//
// Its methods use only the Dir, State, Agent, ID, Wording and secrets of the iteration that
// they are given, so outside a run, fill those in by hand. They may be called during a run,
// also from another process.
type Inbox struct {
	// Chat, if set, is where questions are posted, and where a person may reply.
	// To have the alerts there too, give the alerter [Inbox.Channel].
	Chat Chat
	// Approvals, if set, has its waiting actions posted to Chat, to be approved there.
	Approvals Approvals
	// Commands are what a person can have done from Chat, beside answering and telling.
	Commands []Command

	// mu guards listener, which listens to Chat for as long as an iteration runs.
	mu       sync.Mutex
	listener *listener
}

var (
	_ boucle.Hook          = (*Inbox)(nil)
	_ boucle.ContextSource = (*Inbox)(nil)
	_ boucle.Checker       = (*Inbox)(nil)
	_ Lister               = (*Inbox)(nil)
)

// Name returns "inbox".
func (*Inbox) Name() string { return partName }

// Handle implements [boucle.Hook]. Trouble with the inbox fails no iteration.
func (b *Inbox) Handle(ctx context.Context, stage boucle.Stage, it *boucle.Iteration) error {
	if stage == boucle.StagePostContext {
		b.offerTool(it)
		report(it, exposeImitations(it))
	}
	if it.DryRun {
		return nil
	}
	switch stage {
	case boucle.StageStart:
		b.startListening(ctx, it)
		report(it, start(it))
	case boucle.StagePostLLM:
		report(it, update(it.State, func(l *ledger) error {
			l.markRead(it)
			l.reportUnread(it)
			return nil
		}))
	case boucle.StageDone:
		report(it, finish(it))
		b.stopListening(ctx, it)
	}
	return nil
}

// start wakes the iteration if a message waits. It also does what the last one would
// have done at its end, in case that was killed and never has its done hooks.
func start(it *boucle.Iteration) error {
	return update(it.State, func(l *ledger) error {
		if it.Previous != nil {
			l.dropRead(*it.Previous)
		}
		if l.Notes == nil {
			l.knowNotes(readNotes(it))
		}
		it.Woken = it.Woken || len(l.messagesFor(it)) > 0
		return nil
	})
}

// finish drops the messages that the iteration has dealt with, makes questions of its
// new notes, and has the alerter tell a person of every open question.
func finish(it *boucle.Iteration) error {
	rec := it.Snapshot()
	return update(it.State, func(l *ledger) error {
		l.markRead(it) // a hook that failed may have kept this one from the earlier stage
		l.dropRead(rec)
		if rec.Reason == boucle.ReasonStopped {
			l.takeQueuedRun() // it would push the work before the person could undo that
		}
		// Without a model call, the folder may be on a person's branch, whose notes are no news.
		if rec.Model != "" && l.Notes != nil {
			l.takeNotes(it, readNotes(it))
		}
		for _, question := range l.openQuestions(it) {
			it.Reminders = append(it.Reminders, question.reminder(it.Wording))
		}
		return nil
	})
}

// report makes a problem of err, unless that is nil.
func report(it *boucle.Iteration, err error) { parts.Report(it, partName, err) }

// SelfCheck implements [boucle.Checker]. It passes the call on to the chat.
func (b *Inbox) SelfCheck(ctx context.Context, scope boucle.Scope, it *boucle.Iteration) []boucle.Finding {
	if b.Chat == nil || scope != boucle.ScopeLogins || it.State == nil {
		return parts.Check(ctx, b.Chat, scope, it)
	}
	// The check may read the chat, which a listener would take for a second program's doing.
	area := parts.Name(b.Chat, "chat")
	findings := []boucle.Finding{boucle.Checked(area, nil, "not checked, since the agent is listening to it")}
	err := alone(ctx, it, layout.ChatReceiveLock, func() error {
		findings = parts.Check(ctx, b.Chat, scope, it)
		return nil
	})
	if err != nil {
		return []boucle.Finding{boucle.Checked(area, err, "")}
	}
	return findings
}
