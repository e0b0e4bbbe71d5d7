package agent

import (
	"context"
	"errors"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/loop"
)

// changeRepos calls change for a person's command that alters the agent's
// repositories. It refuses inside an iteration and during a run. The context
// that change gets carries the stand-in iteration.
func (a *Agent) changeRepos(ctx context.Context, change func(context.Context, *boucle.Iteration) error) error {
	return a.intervene(ctx, func(l *loop.Loop) error {
		return l.Exclusive(ctx, func() error { return change(a.standIn(ctx)) })
	})
}

// intervene calls fix for a person who is answering an alert. If the next run
// fails all the same, they are told at once.
func (a *Agent) intervene(ctx context.Context, fix func(*loop.Loop) error) error {
	if err := a.RequirePerson(ctx); err != nil {
		return err
	}
	l, err := a.Loop()
	if err != nil {
		return err
	}
	fixErr := fix(l)
	return errors.Join(fixErr, a.Alerts.Reset(a.state()))
}

// UseBranch makes branch the agent's, in each of its checkouts that has it checked
// out, and returns their folders. It is a person's decision.
func (a *Agent) UseBranch(ctx context.Context, branch string) ([]string, error) {
	var folders []string
	err := a.intervene(ctx, func(l *loop.Loop) error {
		var err error
		folders, err = l.UseBranch(ctx, branch)
		return err
	})
	return folders, err
}
