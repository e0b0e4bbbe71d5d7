package agent

import (
	"context"

	"github.com/boucle-go/boucle/hooks/inbox"
	"github.com/boucle-go/boucle/internal/mcpserve"
)

// Ask puts a question to a person, as [inbox.Inbox.Ask] does. They are alerted when the
// iteration in progress ends, or else the next.
func (a *Agent) Ask(ctx context.Context, question string, choices ...string) (inbox.Question, error) {
	if mcpserve.InModel() {
		// A sandbox may hide the state folder from a process that the model started.
		type arguments struct {
			Question string   `json:"question"`
			Choices  []string `json:"choices,omitempty"`
		}
		return callLoopTool[inbox.Question](ctx, inbox.ToolAsk, arguments{Question: question, Choices: choices})
	}
	a.claimState()
	_, it := a.standIn(ctx)
	return a.Inbox.Ask(it, question, choices...)
}

// Answer settles the open question whose id is ref, or starts or ends with it. The next
// prompt has the words as the operator's own, so it is a person's decision.
func (a *Agent) Answer(ctx context.Context, ref, words string) (inbox.Message, error) {
	if err := a.RequirePerson(ctx); err != nil {
		return inbox.Message{}, err
	}
	a.claimState()
	_, it := a.standIn(ctx)
	return a.Inbox.Answer(it, ref, words)
}

// Tell gives the agent a one-off instruction. The next prompt has the words as the
// operator's own, so it is a person's decision.
func (a *Agent) Tell(ctx context.Context, words string) (inbox.Message, error) {
	if err := a.RequirePerson(ctx); err != nil {
		return inbox.Message{}, err
	}
	a.claimState()
	_, it := a.standIn(ctx)
	return a.Inbox.Tell(it, words)
}

// Withdraw takes back an answer or an instruction that still waits for the model, as
// [inbox.Inbox.Withdraw] does. It is a person's decision.
func (a *Agent) Withdraw(ctx context.Context, ref string) (inbox.Message, error) {
	if err := a.RequirePerson(ctx); err != nil {
		return inbox.Message{}, err
	}
	a.claimState()
	_, it := a.standIn(ctx)
	return a.Inbox.Withdraw(it, ref)
}
