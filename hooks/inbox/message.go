package inbox

import (
	"errors"
	"fmt"
	"slices"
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
	return b.TellAbout(it, words, "")
}

// TellAbout is [Inbox.Tell] with a [Message.About]. If the same words about the same
// thing wait already, it returns that message.
func (b *Inbox) TellAbout(it *boucle.Iteration, words, about string) (Message, error) {
	message := Message{Text: tidy(words), About: secret.Redact(tidy(about), it.Secrets())}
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

// Answer settles the open question whose id is ref, or starts or ends with it. Only a
// person's own words should lead here.
func (b *Inbox) Answer(it *boucle.Iteration, ref, words string) (Message, error) {
	var answer Message
	err := update(it.State, func(l *ledger) error {
		question, err := lookup.ByID(l.Questions, func(q Question) string { return q.ID }, ref, "open question")
		if err != nil {
			return fmt.Errorf("%w: see %s", err, it.Wording.Command("inbox", "inbox.Inbox.Questions"))
		}
		answer, err = l.answer(it, question, words)
		return err
	})
	return answer, err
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
// with all the messages that wait now. Whoever runs the agent asks [Inbox.TakeQueuedRun].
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
		for i, message := range l.Messages {
			isQueued = isQueued || message.WantsRun
			l.Messages[i].WantsRun = false
		}
		return nil
	})
	return isQueued && err == nil, err
}

func (l *ledger) answer(it *boucle.Iteration, question Question, words string) (Message, error) {
	about := question.describe()
	if question.File != "" {
		about = "From your note " + question.File + ":\n" + about
	}
	answer, err := l.addMessage(it, Message{Text: tidy(words), Question: question.ID, About: about})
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
	message.ID = newID("m", func(id string) bool {
		return slices.ContainsFunc(l.Messages, func(old savedMessage) bool { return old.ID == id })
	})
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
		return fmt.Errorf("the text is over the limit of %d KiB: put it in a file, and tell the agent which", maxMessageKiB)
	}
	if found := secret.Find(words, it.Secrets()); found != "" {
		return fmt.Errorf("the text holds %s, and no secret may reach a prompt: give it to the agent as a credential", found)
	}
	return nil
}

// markRead notes which messages were in a prompt that the model has answered. The
// iteration of a killed run has no prompt, so its marks stay as they were saved.
func (l *ledger) markRead(it *boucle.Iteration) {
	rec := it.Snapshot()
	if it.Prompt == "" || rec.Model == "" || it.ModelErr != nil {
		return
	}
	for i, message := range l.Messages {
		j := slices.IndexFunc(rec.Sizes, func(size boucle.SectionSize) bool { return size.Title == message.title() })
		if j < 0 {
			continue // it came after the prompt was made, or there was no room for it
		}
		isFirst := i == 0
		switch {
		case rec.Sizes[j].CutTokens == 0:
			l.Messages[i].ReadBy = rec.ID
		case isFirst && !fitsAlone(rec, rec.Sizes[j]):
			// It would be cut in every prompt, and crowd out all else.
			l.Messages[i].ReadBy = rec.ID
			it.AddProblem(message.cutProblem(it))
		}
	}
}

// fitsAlone reports whether a section that was cut would fit a prompt with no other in it.
func fitsAlone(rec boucle.Record, cut boucle.SectionSize) bool {
	room := 0
	for _, size := range rec.Sizes {
		room += size.Tokens
	}
	return cut.Tokens+cut.CutTokens <= room
}

// dropRead drops the messages that an iteration has read, unless it was interrupted.
func (l *ledger) dropRead(rec boucle.Record) {
	if rec.Reason != boucle.ReasonInterrupted {
		l.Messages = slices.DeleteFunc(l.Messages, func(m savedMessage) bool { return m.ReadBy == rec.ID })
	}
}
