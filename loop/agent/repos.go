package agent

import (
	"context"

	"github.com/boucle-go/boucle"
)

// changeRepos calls change for a person's command that alters the agent's
// repositories. It refuses inside an iteration and during a run. The context
// that change gets carries the stand-in iteration.
func (a *Agent) changeRepos(ctx context.Context, change func(context.Context, *boucle.Iteration) error) error {
	if err := a.RequirePerson(ctx); err != nil {
		return err
	}
	l, err := a.Loop()
	if err != nil {
		return err
	}
	return l.Exclusive(ctx, func() error { return change(a.standIn(ctx)) })
}
