package inbox

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/lookup"
	"github.com/boucle-go/boucle/internal/secret"
	"github.com/boucle-go/boucle/internal/text"
)

// The limits on a person's messages.
const (
	maxMessageKiB      = 32
	maxWaitingMessages = 100
)

// A Message is what a person has said to the agent. Its JSON form is stored.
type Message struct {
	_ [0]func() // room to grow: no == and no unkeyed literals

	// ID is short, and starts with "m".
	ID string `json:"id"`
	// Text is the person's own words, which the prompt has as trusted.
	Text string `json:"text"`
	// Question is the id of the question that it answers, if it does.
	Question string `json:"question,omitempty"`
	// Task is the id of the task that it is for, if there is one. It then waits for an
	// iteration that works on that task.
	Task string `json:"task,omitempty"`
	// About is what the words refer to, such as that question. The prompt has it as
	// untrusted, since a model may have written it.
	About string `json:"about,omitempty"`
	// Given is when.
	Given time.Time `json:"given"`
}

// A savedMessage is a [Message] that waits.
//
// When the model has answered a prompt with all of it, ReadBy is saved. Once that iteration
// is on record as finished, the message is dropped: by its done hook or, if it was killed
// before that, by the next run. If the record says that it was interrupted, the message
// stays. So none is lost. One is repeated only if a run is killed just after its record, and
// the next one too, before its start hooks.
type savedMessage struct {
	Message
	// ReadBy is the id of the last iteration whose model has read it.
	ReadBy string `json:"read_by,omitempty"`
	// WantsRun says that a person wants a run for it, as soon as the present one has ended.
	WantsRun bool `json:"wants_run,omitempty"`
}

// Tell gives the agent a one-off instruction, of up to 32 KiB. Only a person's own words
// should lead here.
func (b *Inbox) Tell(it *boucle.Iteration, words string) (Message, error) {
	return b.TellForTask(it, "", words, "")
}

// TellForTask is [Inbox.Tell] with a [Message.Task] and a [Message.About], of which either may be
// empty. If the same words about the same thing wait already, it returns that message.
func (b *Inbox) TellForTask(it *boucle.Iteration, task, words, about string) (Message, error) {
	message := Message{Text: tidy(words), Task: task, About: secret.Redact(tidy(about), it.Secrets())}
	isRepeat := func(old savedMessage) bool {
		return old.About != "" && old.About == message.About && old.Text == message.Text
	}
	err := update(it.State, func(l *ledger) error {
		if i := slices.IndexFunc(l.Messages, isRepeat); i >= 0 {
			message = l.Messages[i].Message
			return nil
		}
		var err error
		message, err = l.addMessage(it, message)
		return err
	})
	return message, err
}

// Answer settles the open question whose id is ref, or starts or ends with it. The number of
// a choice stands for that choice. Only a person's own words should lead here.
func (b *Inbox) Answer(it *boucle.Iteration, ref, words string) (Message, error) {
	var answer Message
	err := update(it.State, func(l *ledger) error {
		question, err := lookup.ByID(l.Questions, func(q Question) string { return q.ID }, ref, "open question")
		if err != nil {
			return fmt.Errorf("%w: see %s, or add to an earlier answer with %s", err,
				it.Wording.Command("inbox", "inbox.Inbox.Questions"), it.Wording.Command("tell", "inbox.Inbox.Tell"))
		}
		answer, err = l.answer(it, question, words)
		return err
	})
	return answer, err
}

// Withdraw takes back the waiting message whose id is ref, or starts or ends with it. An
// iteration that is in progress may have read it already.
func (b *Inbox) Withdraw(it *boucle.Iteration, ref string) (Message, error) {
	var withdrawn savedMessage
	err := update(it.State, func(l *ledger) error {
		var err error
		withdrawn, err = lookup.ByID(l.Messages, func(m savedMessage) string { return m.ID }, ref, "waiting message")
		if err != nil {
			return fmt.Errorf("%w: see %s", err, it.Wording.Command("status", "inbox.Inbox.Messages"))
		}
		l.Messages = slices.DeleteFunc(l.Messages, func(m savedMessage) bool { return m.ID == withdrawn.ID })
		return nil
	})
	return withdrawn.Message, err
}

// Messages returns the answers and instructions that the model has yet to deal with, oldest first.
func (b *Inbox) Messages(it *boucle.Iteration) ([]Message, error) {
	l, err := load(it.State)
	if err != nil {
		return nil, err
	}
	var messages []Message
	for _, saved := range l.Messages {
		messages = append(messages, saved.Message)
	}
	return messages, nil
}

// QueueRun asks for a run as soon as the one in progress has ended, unless that one deals
// with all the messages that wait now, or is stopped. Whoever runs the agent asks [Inbox.TakeQueuedRun].
func (b *Inbox) QueueRun(it *boucle.Iteration) error {
	return update(it.State, func(l *ledger) error {
		for i := range l.Messages {
			l.Messages[i].WantsRun = true
		}
		return nil
	})
}

// TakeQueuedRun reports whether a run is queued, and takes it off the queue.
func (b *Inbox) TakeQueuedRun(it *boucle.Iteration) (bool, error) {
	isQueued := false
	err := update(it.State, func(l *ledger) error {
		isQueued = l.takeQueuedRun()
		return nil
	})
	return isQueued && err == nil, err
}

func (l *ledger) takeQueuedRun() bool {
	isQueued := false
	for i, message := range l.Messages {
		isQueued = isQueued || message.WantsRun
		l.Messages[i].WantsRun = false
	}
	return isQueued
}

func (l *ledger) answer(it *boucle.Iteration, question Question, words string) (Message, error) {
	// The choices have no numbers here, since an answer may be a number too.
	about := strings.Join(append([]string{question.withSource()}, question.Choices...), "\n- ")
	answer, err := l.addMessage(it, Message{
		Text:     question.meaningOf(tidy(words)),
		Question: question.ID,
		Task:     question.Task,
		About:    about,
	})
	if err != nil {
		return Message{}, err
	}
	l.Questions = slices.DeleteFunc(l.Questions, func(q Question) bool { return q.ID == question.ID })
	return answer, nil
}

// addMessage returns the message with its id.
func (l *ledger) addMessage(it *boucle.Iteration, message Message) (Message, error) {
	if err := checkWords(it, message.Text); err != nil {
		return Message{}, err
	}
	if len(l.Messages) >= maxWaitingMessages {
		return Message{}, fmt.Errorf("%d messages wait for the agent, which is the limit: let it run first",
			maxWaitingMessages)
	}
	message.ID = newID("m", func(id string) bool { return l.indexOfMessage(id) >= 0 })
	message.About = text.Head(message.About, maxMessageKiB<<10)
	message.Given = time.Now().UTC()
	l.Messages = append(l.Messages, savedMessage{Message: message})
	return message, nil
}

func checkWords(it *boucle.Iteration, words string) error {
	if words == "" {
		return errors.New("the text is empty")
	}
	if len(words) > maxMessageKiB<<10 {
		return fmt.Errorf("the text is over the limit of %d KiB: put it in a file, and tell the agent which",
			maxMessageKiB)
	}
	if found := secret.Find(words, it.Secrets()); found != "" {
		return fmt.Errorf("the text holds %s, and no secret may reach a prompt: give it to the agent as a credential",
			found)
	}
	return nil
}

// markRead notes which messages were in a prompt that the model has answered. The
// iteration of a killed run has no prompt, so its marks stay as they were saved.
func (l *ledger) markRead(it *boucle.Iteration) {
	if !modelHasAnswered(it) {
		return
	}
	for i, message := range l.Messages {
		if strings.Contains(it.Prompt, message.endMark()) {
			l.Messages[i].ReadBy = it.ID
		}
	}
}

func modelHasAnswered(it *boucle.Iteration) bool {
	return it.Snapshot().Model != "" && it.ModelErr == nil
}

// reportUnread tells a person of each message that was gathered, and then went missing from the prompt.
func (l *ledger) reportUnread(it *boucle.Iteration) {
	for _, message := range l.Messages {
		isItsSection := func(s boucle.Section) bool { return strings.Contains(s.Text, message.endMark()) }
		if modelHasAnswered(it) && message.ReadBy != it.ID && slices.ContainsFunc(it.Sections, isItsSection) {
			withdraw := it.Wording.Command("tell --withdraw "+message.ID, "inbox.Inbox.Withdraw")
			it.AddProblem(message.problem("still waits, since the prompt lost it when a hook changed or " +
				"lengthened that: fix the hook, or take the message back with " + withdraw))
		}
	}
}

func (l *ledger) indexOfMessage(id string) int {
	return slices.IndexFunc(l.Messages, func(m savedMessage) bool { return m.ID == id })
}

// dropRead drops the messages that an iteration has read, unless it was interrupted.
func (l *ledger) dropRead(rec boucle.Record) {
	if rec.Reason != boucle.ReasonInterrupted {
		l.Messages = slices.DeleteFunc(l.Messages, func(m savedMessage) bool { return m.ReadBy == rec.ID })
	}
}
