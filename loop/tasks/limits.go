package tasks

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/hooks/inbox"
	"github.com/boucle-go/boucle/internal/secret"
	"github.com/boucle-go/boucle/internal/text"
)

// The choices of the question whether a task is to go on.
const (
	choiceGoOn = "Go on"
	choiceDrop = "Drop it"
)

// maxLastWords bounds what is kept of the model's closing words.
const maxLastWords = 1000

// A grant is what a task had used when a person let it go on. Its limits count from there.
type grant struct {
	Iterations int     `json:"iterations,omitempty"`
	CostUSD    float64 `json:"cost_usd,omitempty"`
	// Message is the id of the person's message that did so, which does so only once.
	Message string `json:"message,omitempty"`
}

func (e *entry) grantMore(message string) {
	e.Granted = grant{Iterations: e.Iterations, CostUSD: e.CostUSD, Message: message}
}

// count adds the iteration that has worked on the task to what that has used. One in which
// the model was not called, or refused at no cost, does not count.
func (e *entry) count(rec boucle.Record, modelErr error) {
	if e.Running != rec.ID {
		return
	}
	e.Running = ""
	e.CostUSD += rec.CostUSD + rec.EstimatedUSD
	hasAnswered := rec.Model != "" && modelErr == nil
	if hasAnswered || rec.Usage != (boucle.Usage{}) {
		e.Iterations++
	}
}

func (b *board) isPastLimit(e *entry) bool {
	hasHadItsIterations := e.Iterations-e.Granted.Iterations >= cmp.Or(b.MaxIterations, DefaultMaxIterations)
	hasHadItsMoney := e.CostUSD-e.Granted.CostUSD >= cmp.Or(b.MaxUSD, DefaultMaxUSD)
	return hasHadItsIterations || hasHadItsMoney
}

func (b *board) describeUse(e *entry) string {
	return fmt.Sprintf("it has reached its limit, with %d iterations and $%.2f", e.Iterations, e.CostUSD)
}

// needsLimitQuestion reports whether a task has stopped at its limit, with no question to say so.
func (b *board) needsLimitQuestion(e *entry) bool {
	needsModel := e.State == Working || e.State == Review && b.hasFeedback[e.ID]
	if !needsModel || e.Claim != nil || !b.isPastLimit(e) {
		return false
	}
	return !slices.ContainsFunc(b.questions, func(q inbox.Question) bool { return q.Task == e.ID })
}

// hasUnaskedLimit reports whether so many questions are open that a task could not ask its
// own. If every task is running into its limit, that is where the queue stops.
func (b *board) hasUnaskedLimit() bool {
	if len(b.questions) == 0 {
		return false
	}
	for _, e := range b.ledger.Tasks {
		if b.needsLimitQuestion(e) && !b.hasMessage(e.ID) {
			return true
		}
	}
	return false
}

// applyLimits takes in what a person has said to the tasks that are at their limit, and
// asks about those that have just reached it.
func (b *board) applyLimits() error {
	var errs []error
	for _, message := range b.messages {
		if b.isLive(message.Task) {
			errs = append(errs, b.takeMessage(b.ledger.Tasks[message.Task], message))
		}
	}
	for _, e := range b.ledger.live() {
		if b.needsLimitQuestion(e) {
			errs = append(errs, b.askWhetherToGoOn(e))
		}
	}
	return errors.Join(append(errs, b.readInbox())...)
}

// takeMessage lets a task at its limit go on after any word from a person but "drop it".
func (b *board) takeMessage(e *entry, message inbox.Message) error {
	firstLine, _, _ := strings.Cut(message.Text, "\n") // a signature may follow
	answer := strings.ToLower(strings.Trim(firstLine, " .!"))
	saysDrop := answer == strings.ToLower(choiceDrop) || answer == "drop" || answer == "no"
	if message.Question != "" && message.Question == e.LimitQuestion && saysDrop {
		err := b.change(e.ID, func(_ *ledger, e *entry) { e.end(Dropped, "a person dropped it at its limit") })
		if err != nil {
			return err
		}
		_, err = b.Inbox.Withdraw(b.it, message.ID)
		return err
	}
	if !b.isPastLimit(e) || b.latestMessage(e.ID) != message.ID || e.Granted.Message == message.ID {
		return nil
	}
	return b.change(e.ID, func(_ *ledger, e *entry) { e.grantMore(message.ID) })
}

// latestMessage returns the id of the newest message that waits for a task.
func (b *board) latestMessage(id string) string {
	for _, message := range slices.Backward(b.messages) {
		if message.Task == id {
			return message.ID
		}
	}
	return ""
}

func (b *board) askWhetherToGoOn(e *entry) error {
	words := fmt.Sprintf("The task %s (%s) is not finished, and %s. Shall it have as much again? "+
		"Any answer but %q lets it go on, and the agent reads that answer.",
		e.ID, e.Title, b.describeUse(e), choiceDrop)
	if e.LastWords != "" {
		words += "\n\nThe agent's last words on it:\n" + text.Head(e.LastWords, maxLastWords)
	}
	asked, err := b.Inbox.AskForTask(b.it, e.ID, secret.Redact(words, b.it.Secrets()), choiceGoOn, choiceDrop)
	if err != nil {
		return fmt.Errorf("the task %s has reached its limit, and cannot ask whether to go on: %w", e.ID, err)
	}
	return b.change(e.ID, func(_ *ledger, e *entry) { e.LimitQuestion = asked.ID })
}
