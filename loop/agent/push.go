package agent

import (
	"context"
	"errors"
	"fmt"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/mcpserve"
	"github.com/boucle-go/boucle/internal/parts"
	"github.com/boucle-go/boucle/internal/secret"
)

// Push calls the pushers outside a run, with the same checks as the loop. Given
// a name, it calls only the pusher whose String that is. One that fails stops no
// other, so there may be results beside the error. Problems are logged.
//
// A model cannot push: the loop does that when its iteration ends.
func (a *Agent) Push(ctx context.Context, name string) ([]boucle.PushResult, error) {
	if mcpserve.InModel() {
		return nil, errors.New("nothing was pushed: the loop checks and pushes your work when the iteration ends")
	}
	ctx, it := a.standIn(ctx)
	var results []boucle.PushResult
	var names []string
	var errs []error
	for i, pusher := range a.Config.Pushers {
		names = append(names, pusherName(pusher, i))
		if name != "" && name != names[i] {
			continue
		}
		result, err := parts.Push(ctx, it, a.Config.Hooks, pusher)
		if err != nil {
			err = secret.RedactError(err, it.Secrets())
			result.Error = err.Error()
			errs = append(errs, err)
		}
		results = append(results, result)
	}
	if len(results) == 0 {
		return nil, fmt.Errorf("there is no such repository: the [[repos]] in boucle.toml are %q", names)
	}
	for _, problem := range it.Snapshot().Problems {
		it.Logger.Warn(problem.Text, "source", problem.Source)
	}
	return results, errors.Join(errs...)
}

// pusherName names the pusher at index i of Config.Pushers.
func pusherName(pusher boucle.Pusher, i int) string {
	return parts.Name(pusher, fmt.Sprintf("pusher %d", i+1))
}
