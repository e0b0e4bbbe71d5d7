package agent

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/mcpserve"
	"github.com/boucle-go/boucle/internal/parts"
	"github.com/boucle-go/boucle/internal/secret"
)

// Push calls the pushers outside a run, with the same checks as the loop. Given
// names, it calls only the pushers that have them as their String. One that fails
// stops no other, so there may be results beside the error. Problems are logged.
//
// It refuses whenever [loop.Loop.MayPush] does, and in a process that the model started.
// Do not offer it as a tool either: during the model call, the guards have not yet seen the work.
func (a *Agent) Push(ctx context.Context, names ...string) ([]boucle.PushResult, error) {
	if a.Err != nil {
		return nil, a.Err
	}
	if mcpserve.InModel() {
		return nil, errors.New("nothing was pushed: the loop checks and pushes your work when the iteration ends")
	}
	pushers, err := a.pushersNamed(names)
	if err != nil {
		return nil, err
	}
	l, err := a.Loop()
	if err != nil {
		return nil, err
	}
	if err := l.MayPush(ctx); err != nil {
		return nil, err
	}
	ctx, it := a.standIn(ctx)
	var results []boucle.PushResult
	var errs []error
	for _, pusher := range pushers {
		result, err := parts.Push(ctx, it, a.Config.Hooks, pusher)
		if err != nil {
			err = secret.RedactError(err, it.Secrets())
			result.Error = err.Error()
			errs = append(errs, err)
		}
		results = append(results, result)
	}
	for _, problem := range it.Snapshot().Problems {
		it.Logger.Warn(problem.Text, "source", problem.Source)
	}
	return results, errors.Join(errs...)
}

// pushersNamed returns the pushers with the given names, or all of them.
func (a *Agent) pushersNamed(names []string) ([]boucle.Pusher, error) {
	var known []string
	var chosen []boucle.Pusher
	for i, pusher := range a.Config.Pushers {
		name := pusherName(pusher, i)
		known = append(known, name)
		if len(names) == 0 || slices.Contains(names, name) {
			chosen = append(chosen, pusher)
		}
	}
	if len(known) == 0 {
		return nil, errors.New("there is no repository to push: add a [[repos]] table to boucle.toml")
	}
	for _, name := range names {
		if !slices.Contains(known, name) {
			return nil, fmt.Errorf("there is no such repository as %q: the agent pushes to %q", name, known)
		}
	}
	return chosen, nil
}

// pusherName names the pusher at index i of Config.Pushers.
func pusherName(pusher boucle.Pusher, i int) string {
	return parts.Name(pusher, fmt.Sprintf("pusher %d", i+1))
}
