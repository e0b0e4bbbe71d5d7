package github

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/hooks/outbox"
	api "github.com/boucle-go/boucle/internal/github"
	"github.com/boucle-go/boucle/internal/text"
)

// maxSummaryInAnswer bounds the model's summary in an answer that the loop writes.
const maxSummaryInAnswer = 1000

// overtaken is why a reply is withdrawn.
const overtaken = "Its comment has been edited, deleted, resolved or followed by another, " +
	"or the work has ended before its fix was pushed."

// settle notes that the work on all that the model has read is pushed, as commit.
func (c session) settle(sub subject, commit, summary string) error {
	_, err := c.update(func(l *ledger) {
		t := l.talkOf(sub)
		for key, p := range t.Remarks {
			// A task comes to review only when the model says so. Other work is not over while a question is open.
			if p.Stage != read || sub.task == ownWork && len(t.Asked) > 0 {
				continue
			}
			p.Stage = dealtWith
			if p.OwesAnswer || p.Kind == failedCheck && p.Head == commit {
				p.Answer = defaultAnswer(p.Head, commit, summary)
			}
			t.Remarks[key] = p
		}
	})
	return err
}

// defaultAnswer claims no more than the loop knows.
func defaultAnswer(before, after, summary string) string {
	answer := "The agent has read this, and has pushed " + after + "."
	switch after {
	case "":
		answer = "The agent has read this."
	case before:
		answer = "The agent has read this, and has changed nothing."
	}
	if summary == "" {
		return answer
	}
	return answer + " This is how it sums up its work:\n\n" + text.Head(summary, maxSummaryInAnswer)
}

// isEarly holds a reply back until the work on its comment is pushed.
func isEarly(it *boucle.Iteration, a outbox.Action) bool {
	l, err := loadLedger(it.State)
	if err != nil {
		return true
	}
	p, isKnown := l.progressWith(commentOf(a))
	return isKnown && p.OwesAnswer && p.Stage != dealtWith || l.isOvertaken(commentOf(a), a.Created)
}

// matchReplies sees to it that the outbox has a reply for each comment that has been dealt with,
// and none for one that has been overtaken.
func (c session) matchReplies() error {
	l, err := loadLedger(c.it.State)
	if err != nil {
		return err
	}
	due := l.dueAnswers()
	actions, err := c.Outbox.List(c.it)
	if err != nil {
		return err
	}
	var ended []string
	for _, a := range actions {
		key := commentOf(a)
		hasEnded := a.State == outbox.Sent || a.State == outbox.Failed || a.State == outbox.Rejected
		switch {
		case key == "":
		case hasEnded && a.Detail == overtaken: // its comment may need another
		case hasEnded:
			ended = append(ended, key)
			delete(due, key)
		case l.isOvertaken(key, a.Created):
			if err := c.Outbox.Reject(c.it, a, overtaken); err != nil {
				return err
			}
			delete(due, key) // until the outbox has cleared this one away
		case a.State != outbox.Invalid:
			delete(due, key)
		}
	}
	_, err = c.update(func(l *ledger) {
		l.Overtaken = nil
		l.forgetAnswers(ended)
	})
	if err != nil {
		return err
	}
	return c.queueAnswers(due)
}

// queueAnswers asks the outbox for the loop's own answers. They need approval if the model's would.
func (c session) queueAnswers(answers map[string]string) error {
	keys := slices.Sorted(maps.Keys(answers))
	for _, key := range keys[:min(len(keys), maxReplies)] {
		args, err := json.Marshal(replyArgs{Comment: key, Text: answers[key]})
		if err != nil {
			return err
		}
		if _, err := c.Outbox.Queue(c.it, outbox.Request{Kind: kindReply, Args: args}); err != nil {
			return fmt.Errorf("the comment %s has no answer yet: %w", key, err)
		}
	}
	return nil
}

// commentOf returns the key of the comment that an action answers, or "".
func commentOf(a outbox.Action) string {
	var args replyArgs
	if a.Kind != kindReply || json.Unmarshal(a.Args, &args) != nil {
		return ""
	}
	ref, err := api.ParseRef(args.Comment)
	if err != nil {
		return ""
	}
	return ref.String()
}
