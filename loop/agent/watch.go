package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/boucle-go/boucle/hooks/alert"
	"github.com/boucle-go/boucle/internal/secret"
	"github.com/boucle-go/boucle/internal/statedir"
	"github.com/boucle-go/boucle/internal/text"
	"github.com/boucle-go/boucle/loop"
)

// WatchdogInterval is how often [Agent.Watchdog] expects to be called.
const WatchdogInterval = 10 * time.Minute

// stoppedAlertKey is the key under which the alerter remembers that the agent has stopped.
const stoppedAlertKey = "stopped"

// CheckHealth returns the agent's health. It alerts a person if the agent is
// [Health.Silent], and again when it has recovered. The health is of use even
// beside an error. Call it from another process than the one that runs the agent.
// It first fetches what has been said in the agent's chat, if there is one.
func (a *Agent) CheckHealth(ctx context.Context) (Health, error) {
	a.exchangeWithChat(ctx)
	status, statusErr := a.loopStatus()
	plan := a.Plan()
	var planErr error
	if plan.Since.IsZero() && status.Last == nil {
		// The first look starts the clock for an agent that has never run.
		planErr = a.updatePlan(func(p *Plan) { p.Since = cmp.Or(p.Since, time.Now()) })
	}
	// Damaged state is no reason to keep quiet about a stopped agent.
	health := a.health(ctx, status, plan)
	return health, errors.Join(statusErr, planErr, a.alertOfHealth(ctx, health, status))
}

// Watchdog is [Agent.CheckHealth] for a job that runs every [WatchdogInterval]. If
// it has itself missed several turns, the machine was asleep, and the run that is
// due gets until the next turn before anyone is alerted.
func (a *Agent) Watchdog(ctx context.Context) (Health, error) {
	a.exchangeWithChat(ctx)
	status, statusErr := a.loopStatus()
	plan := a.Plan()
	now := time.Now()
	planErr := a.updatePlan(func(p *Plan) {
		p.Since = cmp.Or(p.Since, now)
		p.Watched = now
	})
	health := a.health(ctx, status, plan)
	justWoke := !plan.Watched.IsZero() && now.Sub(plan.Watched) > 3*WatchdogInterval
	if health.Silent() && justWoke {
		return healthy(HealthWaiting, "the machine has just woken"), errors.Join(statusErr, planErr)
	}
	return health, errors.Join(statusErr, planErr, a.alertOfHealth(ctx, health, status))
}

// alertOfHealth tells a person that the agent has stopped, or that it runs again.
func (a *Agent) alertOfHealth(ctx context.Context, health Health, status loop.Status) error {
	ctx, it := a.standIn(ctx)
	alerter := a.alerterOutsideRun()
	var err error
	switch {
	case health.Silent():
		if len(alerter.Channels) == 0 {
			it.Logger.Warn("nobody was alerted: set up a channel under [alerts]")
		}
		err = alerter.Raise(ctx, it.State, stoppedAlertKey, alert.Message{
			Agent:   it.Agent,
			Subject: string(health.State),
			Body:    "What broke: " + health.Detail + "\nWhere: " + it.Dir,
		})
	case status.Wait == nil: // an agent that waits has not shown that it runs
		err = alerter.Resolve(ctx, it.State, stoppedAlertKey, alert.Message{
			Agent:   it.Agent,
			Subject: "recovered",
			Body:    "It is running again.",
		})
	}
	return secret.RedactError(err, it.Secrets())
}

// AlertGone tells a person that the agent's folder cannot be opened any more,
// for the given cause. Get the Agent from [Open] with [Options.StateDir], which
// wires it from the last good configuration.
func (a *Agent) AlertGone(ctx context.Context, cause error) error {
	ctx, it := a.standIn(ctx)
	alerter := a.mergedAlerter()
	for i, channel := range alerter.Channels {
		if command, ok := channel.(alert.Command); ok {
			command.Dir = a.Config.StateDir // it cannot start in a folder that is gone
			alerter.Channels[i] = command
		}
	}
	err := alerter.Raise(ctx, it.State, stoppedAlertKey, alert.Message{
		Agent:   it.Agent,
		Subject: "gone",
		Body:    fmt.Sprintf("What broke: %v\n%s", cause, a.adviceWhenGone()),
	})
	return secret.RedactError(err, it.Secrets())
}

// adviceWhenGone says what to do about jobs that no longer find their agent.
func (a *Agent) adviceWhenGone() string {
	scheduled := cmp.Or(a.Plan().Dir, a.Config.Dir)
	commandAt := func(dir, args string) string {
		return a.Config.Wording.Program + " --root " + text.ShellWord(dir) + " " + args
	}
	moved := "If you moved the agent, run " + a.command("schedule") + " in its new folder. It keeps its state."
	if seen := statedir.Owner(a.Config.StateDir); seen != scheduled && !isGone(seen) {
		moved = "The agent has moved. To schedule it there, run: " + commandAt(seen, "schedule")
	}
	return moved + "\nTo remove the jobs instead, run: " + commandAt(scheduled, "schedule --remove")
}
