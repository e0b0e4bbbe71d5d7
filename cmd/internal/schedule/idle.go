package schedule

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"time"

	"github.com/boucle-go/boucle/loop/agent"
)

// How long a change of the jobs waits for an iteration to end, and how often it looks.
const (
	idlePatience = 20 * time.Second
	idlePause    = 250 * time.Millisecond
)

// awaitIdle keeps a change of the agent's jobs from killing an iteration. If one of the
// named methods would do that, it waits a little for the iteration to end, and else fails.
func awaitIdle(ctx context.Context, a *agent.Agent, methodNames ...string) error {
	runName, _ := jobNames(a.Config.StateDir)
	wouldStop := slices.ContainsFunc(methods, func(m Method) bool {
		isNamed := slices.ContainsFunc(methodNames, func(name string) bool { return strings.EqualFold(name, m.Name) })
		return isNamed && m.stopsRunningJobs && m.Installed(ctx, runName)
	})
	if !wouldStop || !isRunning(ctx, a) {
		return nil
	}
	cmp.Or(a.Config.Logger, slog.Default()).Info("waiting for the iteration to end, since launchd would kill it")
	deadline := time.After(idlePatience)
	for isRunning(ctx, a) {
		select {
		case <-time.After(idlePause):
		case <-ctx.Done():
			return ctx.Err()
		case <-deadline:
			return fmt.Errorf("nothing was changed, since launchd would kill the iteration that is running: "+
				"try again when that has ended; %s keeps the next from starting", command(a, "pause"))
		}
	}
	return nil
}

// isRunning reports whether the agent is in an iteration, or launchd has started one
// that has yet to take its lock.
func isRunning(ctx context.Context, a *agent.Agent) bool {
	if l, err := a.Loop(); err == nil {
		if status, _ := l.Status(); status.Running != nil { // what can be read of it is enough
			return true
		}
	}
	runName, _ := jobNames(a.Config.StateDir)
	return launchd{}.running(ctx, runName)
}
