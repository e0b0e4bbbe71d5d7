package agent

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/hooks/alert"
	"github.com/boucle-go/boucle/internal/history"
	"github.com/boucle-go/boucle/internal/humantime"
	"github.com/boucle-go/boucle/internal/secret"
	"github.com/boucle-go/boucle/internal/storedtime"
	"github.com/boucle-go/boucle/loop"
)

// Health says in a word and a sentence how an agent is.
type Health struct {
	_ [0]func() // room to grow: no == and no unkeyed literals

	// Healthy is false if the agent is failing, overdue or hung.
	Healthy bool `json:"healthy"`
	// State is the word.
	State HealthState `json:"state"`
	// Detail is the sentence, with what to do if anything is wrong.
	Detail string `json:"detail"`
}

// A HealthState is how an agent is. Later releases may add states.
type HealthState string

// The states of a healthy agent.
const (
	HealthOK      HealthState = "ok"
	HealthNew     HealthState = "new" // it has never run
	HealthRunning HealthState = "running"
	HealthPaused  HealthState = "paused"
	HealthWaiting HealthState = "waiting" // for its hours, a usage limit, the next day's budget or the end of a stall
)

// The states of an agent that needs attention.
const (
	HealthFailing HealthState = "failing"
	HealthOverdue HealthState = "overdue" // no run has started when one should have
	HealthHung    HealthState = "hung"    // a run has outlasted the limits of all its parts
)

// HealthGone is for an agent of [FindAll] that is no longer where it last ran. It is
// healthy unless its jobs are still installed.
const HealthGone HealthState = "gone"

// Summary returns the health as one line.
func (h Health) Summary() string {
	verdict := "healthy"
	if !h.Healthy {
		verdict = "NOT HEALTHY"
	}
	return fmt.Sprintf("%s (%s): %s", verdict, h.State, h.Detail)
}

// Silent reports whether the agent is overdue or hung, and so cannot raise an alert itself.
func (h Health) Silent() bool { return h.State == HealthOverdue || h.State == HealthHung }

func healthy(state HealthState, detail string) Health {
	return Health{Healthy: true, State: state, Detail: detail}
}

func unhealthy(state HealthState, format string, args ...any) Health {
	return Health{State: state, Detail: fmt.Sprintf(format, args...)}
}

// health returns the agent's health, with no secret in its words.
func (a *Agent) health(ctx context.Context, status loop.Status, plan Plan) Health {
	ctx, it := a.standIn(ctx)
	health := a.assessHealth(ctx, status, plan)
	health.Detail = secret.Redact(health.Detail, it.Secrets())
	return health
}

// assessHealth puts a stop before a failure, since failures have an alert of their own.
func (a *Agent) assessHealth(ctx context.Context, status loop.Status, plan Plan) Health {
	if health, stopped := a.stoppedHealth(ctx, status, plan); stopped {
		return health
	}
	if health, failing := a.failingHealth(status); failing {
		return health
	}
	last := status.Last
	switch {
	case status.Running != nil:
		started := humantime.Relative(status.Running.Started)
		detail := fmt.Sprintf("iteration %s, process %d, started %s", status.Running.ID, status.PID, started)
		return healthy(HealthRunning, detail)
	case isPaused(status):
		return healthy(HealthPaused, status.Wait.Detail)
	case status.Wait != nil:
		return healthy(HealthWaiting, status.Wait.Detail)
	case last == nil:
		return healthy(HealthNew, "it has not run yet")
	case last.Reason == boucle.ReasonBudget || last.Reason == boucle.ReasonStalled:
		return healthy(HealthWaiting, last.Detail)
	}
	return healthy(HealthOK, "the last run was "+humantime.Relative(last.Started))
}

// stoppedHealth reports whether the agent is hung or overdue, and if so how.
func (a *Agent) stoppedHealth(ctx context.Context, status loop.Status, plan Plan) (Health, bool) {
	if run := status.Running; run != nil && storedtime.Age(run.Started) > a.deadline(ctx) {
		return unhealthy(HealthHung, "iteration %s started at %s and is past its deadline; end it with: kill -9 %d",
			run.ID, humantime.Stamp(run.Started), status.PID), true
	}
	lastSeen := lastSignOfLife(status, plan)
	mayRun := !isPaused(status) && a.Config.Hours.Include(time.Now())
	if plan.Binary != "" && isGone(plan.Binary) && mayRun {
		return unhealthy(HealthOverdue,
			"the scheduled program %s is gone, so nothing has run since %s: install it again, and run %s",
			plan.Binary, humantime.Stamp(lastSeen), a.command("schedule")), true
	}
	interval := cmp.Or(plan.Interval, a.Interval)
	runExpected := status.Running == nil && status.Wait == nil && !lastSeen.IsZero()
	if runExpected && storedtime.IsAhead(lastSeen) {
		return unhealthy(HealthOverdue, "the last sign of it is dated %s, so a clock is or was wrong, "+
			"and no run has followed: see %s", humantime.Stamp(lastSeen), a.command("doctor")), true
	}
	secondMiss := a.runDueBy(a.runDueBy(lastSeen, interval), interval)
	if runExpected && time.Now().After(secondMiss) {
		return unhealthy(HealthOverdue, "no run since %s, and one is due every %s: see %s",
			humantime.Stamp(lastSeen), humantime.Duration(interval), a.command("doctor")), true
	}
	return Health{}, false
}

// runDueBy returns the time by which the run that follows one at last should have started.
func (a *Agent) runDueBy(last time.Time, interval time.Duration) time.Time {
	due := last.Add(interval)
	if begin := a.Config.Hours.Next(due); begin.After(due) {
		return begin.Add(min(interval, time.Hour)) // a scheduler ticks at least hourly
	}
	return due
}

// failingHealth reports whether the agent's iterations fail, and if so why.
func (a *Agent) failingHealth(status loop.Status) (Health, bool) {
	const maxDetail = 500
	failures, _ := alert.ReadFailures(a.state(), a.Config.Dir) // Status warns of the error
	switch {
	case a.Err != nil:
		return unhealthy(HealthFailing, "%v", a.Err), true
	case status.Hold != nil:
		cause := history.Gist(boucle.Record{Detail: status.Hold.Detail}, maxDetail)
		return unhealthy(HealthFailing, "held until a person runs %s: %s", a.command("hold lift"), cause), true
	case failures.Count > 0:
		cause := history.Gist(boucle.Record{Detail: failures.Error}, maxDetail)
		since := humantime.Stamp(failures.First)
		return unhealthy(HealthFailing, "%d in a row since %s: %s", failures.Count, since, cause), true
	case status.Killed != nil:
		return unhealthy(HealthFailing, "iteration %s was killed; the next run recovers it", status.Killed.ID), true
	case status.Last != nil && status.Last.Outcome == boucle.OutcomeFailed: // no alerter has counted it
		return unhealthy(HealthFailing, "the last run failed: %s", history.Gist(*status.Last, maxDetail)), true
	}
	return Health{}, false
}

// lastSignOfLife returns the time from which the agent's silence is measured, or zero
// if nothing is expected of it yet. A run that is dated in the future is that time only
// for lack of a believable one, since it would put off the alarm until then.
func lastSignOfLife(status loop.Status, plan Plan) time.Time {
	var newest time.Time
	for _, record := range []*boucle.Record{status.Last, status.Killed} {
		if record == nil {
			continue
		}
		if seen := cmp.Or(record.Ended, record.Started); seen.After(newest) {
			newest = seen
		}
	}
	if plan.Since.IsZero() || storedtime.IsAhead(plan.Since) {
		return cmp.Or(newest, plan.Since)
	}
	if plan.Since.After(newest) || storedtime.IsAhead(newest) {
		return plan.Since
	}
	return newest
}

// deadline returns the longest that an iteration can take if every limit holds.
func (a *Agent) deadline(ctx context.Context) time.Duration {
	const gatheringAndGit = 10 * time.Minute
	model := cmp.Or(a.Config.ModelTimeout, loop.DefaultModelTimeout)
	limit := model + min(model, gatheringAndGit)
	it := a.Iteration(ctx)
	for _, part := range partsOf[boucle.TimeLimiter](a) {
		limit += part.TimeLimit(it)
	}
	return limit
}

func isPaused(status loop.Status) bool {
	return status.Wait != nil && status.Wait.Reason == boucle.ReasonPaused
}

func isGone(path string) bool {
	_, err := os.Stat(path)
	return err != nil
}
