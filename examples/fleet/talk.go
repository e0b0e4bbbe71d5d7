package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/boucle-go/boucle/hooks/inbox"
	"github.com/boucle-go/boucle/loop/agent"
)

// maxWordsBytes keeps a schedule's decisions well within what Temporal stores.
const maxWordsBytes = 4000

// tell is "fleet tell NAME TEXT".
func (f fleet) tell(ctx context.Context, args []string) error {
	return f.saveWords(ctx, args[0], Decision{Words: args[1]})
}

// answer is "fleet answer NAME QUESTION_ID TEXT".
func (f fleet) answer(ctx context.Context, args []string) error {
	name, id := args[0], args[1]
	r, err := f.describe(ctx, name)
	if err != nil {
		return err
	}
	if !slices.ContainsFunc(r.Questions, func(question inbox.Question) bool { return question.ID == id }) {
		return fmt.Errorf(`no question %q is open: see "fleet list %s"`, id, name)
	}
	return f.saveWords(ctx, name, Decision{Words: args[2], Question: id})
}

func (f fleet) saveWords(ctx context.Context, name string, decision Decision) error {
	if strings.TrimSpace(decision.Words) == "" {
		return errors.New("the text is empty")
	}
	if len(decision.Words) > maxWordsBytes {
		return fmt.Errorf("the text is over the limit of %d bytes: shorten it", maxWordsBytes)
	}
	return f.saveDecision(ctx, name, decision)
}

// applyWords gives the agent an answer or an instruction. An answer to a question that has
// been settled in the meantime becomes an instruction. Words that the agent refuses are
// reported to a person, and must not keep it from running.
func applyWords(ctx context.Context, a *agent.Agent, decision Decision) {
	if decision.Question != "" {
		if _, err := a.Answer(ctx, decision.Question, decision.Words); err == nil {
			return
		}
	}
	_, tellErr := a.Tell(ctx, decision.Words)
	if tellErr == nil {
		return
	}
	if err := a.SendAlert(ctx, "your message was refused", tellErr.Error()); err != nil {
		a.Iteration(ctx).Logger.Warn("a message was refused", "error", errors.Join(tellErr, err))
	}
}
