package inbox

import (
	"context"
	"time"

	"github.com/boucle-go/boucle"
)

// An Item is one thing that waits for a person. Its JSON form is what the command
// "inbox --json" prints.
type Item struct {
	_ [0]func() // room to grow: no == and no unkeyed literals

	// ID is what the commands know it by.
	ID string `json:"id"`
	// Kind says what sort of thing it is.
	Kind Kind `json:"kind"`
	// Text says what waits. A model may have written some of it.
	Text string `json:"text"`
	// File is the note that it came from, relative to the agent folder, if it did.
	File string `json:"file,omitempty"`
	// Task is the id of the task that a question holds up, if there is one.
	Task string `json:"task,omitempty"`
	// Choices are the answers that a question offers.
	Choices []string `json:"choices,omitempty"`
	// Since is when it began to wait, if that is known.
	Since time.Time `json:"since,omitzero"`
	// Show is the command that shows it in full, if Text does not.
	Show string `json:"show,omitempty"`
	// Settle holds the commands that settle it, of which a person chooses one.
	Settle []string `json:"settle"`
}

// A Kind is a sort of [Item]. Parts may use kinds of their own.
type Kind string

// The kinds that the bundled parts have.
const (
	KindQuestion Kind = "question"
	KindApproval Kind = "approval" // an action that waits for a person
	KindUndone   Kind = "undone"   // a change to a protected file
	KindWithheld Kind = "withheld" // a text that looks like prompt injection
	KindHold     Kind = "hold"
	KindTask     Kind = "task" // a task that is in review, or cannot go on
	KindPush     Kind = "push" // commits that could not be pushed
)

// A Lister is a part with things that wait for a person. They appear in the command "inbox",
// beside those of the bundled parts, and count in "status".
type Lister interface {
	// Waiting changes nothing, has to be quick, and uses no network.
	Waiting(ctx context.Context, it *boucle.Iteration) ([]Item, error)
}

// Waiting implements [Lister]. It returns the open questions.
func (b *Inbox) Waiting(_ context.Context, it *boucle.Iteration) ([]Item, error) {
	questions, err := b.Questions(it)
	if err != nil {
		return nil, err
	}
	var items []Item
	for _, question := range questions {
		items = append(items, Item{
			ID:      question.ID,
			Kind:    KindQuestion,
			Text:    question.Text,
			File:    question.File,
			Task:    question.Task,
			Choices: question.Choices,
			Since:   question.Asked,
			Settle:  []string{question.answerCommand(it.Wording)},
		})
	}
	return items, nil
}
