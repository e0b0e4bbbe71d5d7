package agent

import (
	"context"
	"crypto/rand"
	"errors"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/mcpserve"
	"github.com/boucle-go/boucle/internal/secret"
	"github.com/boucle-go/boucle/loop/llm"
)

// Charge counts toward the day's budget what was used outside an iteration. It
// reaches every [SpendCounter], as an iteration with that usage at
// [boucle.StageDone]. Usage cannot be negative, since that would lift the budget.
func (a *Agent) Charge(ctx context.Context, usage boucle.Usage) error {
	// NaN fails every comparison, and so is refused too.
	valid := usage.CostUSD >= 0 && usage.EstimatedUSD >= 0 && usage.InputTokens >= 0 && usage.OutputTokens >= 0
	if !valid {
		return errors.New("agent: the usage to charge cannot be negative")
	}
	if usage == (boucle.Usage{}) {
		return nil
	}
	it := a.Iteration(ctx)
	it.ID = rand.Text() // a counter takes each id once
	it.Usage = usage
	ctx = boucle.NewContext(context.WithoutCancel(ctx), it)
	for _, counter := range keep[SpendCounter](a.Config.Hooks) {
		if err := counter.Handle(ctx, boucle.StageDone, it); err != nil {
			return err
		}
	}
	return nil
}

// Consult asks the agent's panel for advice, and charges the cost. In a process
// that the model started, it asks through the running iteration, which has the
// logins and counts the cost as its own.
func (a *Agent) Consult(ctx context.Context, question llm.Question) (llm.Advice, error) {
	if a.Err != nil {
		return llm.Advice{}, a.Err
	}
	if mcpserve.InModel() && len(a.Panel.Models) > 0 {
		return callLoopTool[llm.Advice](ctx, a.Panel.Tool().Name, question)
	}
	ctx, it := a.standIn(ctx)
	advice, askErr := a.Panel.Ask(ctx, question)
	chargeErr := a.Charge(ctx, it.Snapshot().Usage) // a failed call may have cost something too
	return advice, secret.RedactError(errors.Join(askErr, chargeErr), it.Secrets())
}
