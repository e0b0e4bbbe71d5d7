package tasks

import (
	"fmt"
	"slices"

	"github.com/boucle-go/boucle/hooks/inbox"
)

func (b *board) readInbox() error {
	var err error
	b.questions, err = b.Inbox.Questions(b.it)
	if err != nil {
		return err
	}
	b.messages, err = b.Inbox.Messages(b.it)
	return err
}

// tidyInbox applies the limits, and frees the inbox of the tasks that have ended. Read are the
// messages that the model has had in this iteration.
func (b *board) tidyInbox(read ...inbox.Message) error {
	if err := b.readInbox(); err != nil {
		return err
	}
	report(b.it, b.applyLimits())
	for _, message := range b.messages {
		wasRead := slices.ContainsFunc(read, func(m inbox.Message) bool { return m.ID == message.ID })
		if e := b.ledger.Tasks[message.Task]; e != nil && !wasRead && message.Given.Before(e.Ended) {
			if err := b.handBack(e, message); err != nil {
				return err
			}
		}
	}
	var ids []string
	for _, e := range b.ledger.live() {
		ids = append(ids, e.ID)
	}
	if err := b.Inbox.KeepTasks(b.it, ids); err != nil {
		return err
	}
	return b.readInbox()
}

// handBack withdraws a message whose task has ended, since the model would apply it to another. The
// person gets their words back in a notice.
func (b *board) handBack(e *entry, message inbox.Message) error {
	body := fmt.Sprintf("The task %s is %s, since %s. So the agent does not get what you wrote for it:\n\n%s\n\n"+
		"If that still has to be done, give it with %s.",
		e.ID, e.State, e.Reason, indent(message.Text), b.retryCommand(e))
	subject := fmt.Sprintf("your message %s came too late for task %s", message.ID, e.ID)
	if err := b.update(func(l *ledger) { l.notify(subject, body) }); err != nil {
		return err
	}
	_, err := b.Inbox.Withdraw(b.it, message.ID)
	return err
}
