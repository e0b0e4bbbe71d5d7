package inbox

import (
	"slices"

	"github.com/boucle-go/boucle"
)

// messagesFor returns the messages that are the iteration's to deal with.
func (l *ledger) messagesFor(it *boucle.Iteration) []savedMessage {
	task := it.Snapshot().Task
	return slices.DeleteFunc(slices.Clone(l.Messages), func(m savedMessage) bool {
		return m.Task != "" && m.Task != task
	})
}

// KeepTasks says which tasks have not ended, by their ids. The open questions of any other
// are withdrawn, and its messages go to the next iteration, so that none is lost. Withdraw those
// first that should not.
func (b *Inbox) KeepTasks(it *boucle.Iteration, ids []string) error {
	hasEnded := func(task string) bool { return task != "" && !slices.Contains(ids, task) }
	return update(it.State, func(l *ledger) error {
		l.Questions = slices.DeleteFunc(l.Questions, func(q Question) bool { return hasEnded(q.Task) })
		for i, message := range l.Messages {
			if hasEnded(message.Task) {
				l.Messages[i].Task = ""
			}
		}
		return nil
	})
}
