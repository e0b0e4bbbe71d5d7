package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/hooks/alert"
	"github.com/boucle-go/boucle/internal/history"
	"github.com/boucle-go/boucle/internal/paths"
	"github.com/boucle-go/boucle/internal/script"
	"github.com/boucle-go/boucle/loop"
	"github.com/boucle-go/boucle/loop/agent"
	"github.com/boucle-go/boucle/loop/gitpush"
)

// A plan is how this machine means to run the agent.
type plan struct {
	// Method and Binary are those of the installed schedule, if there is one.
	Method string `json:"method,omitempty"`
	Binary string `json:"binary,omitempty"`
	// Interval, if set, overrides the configuration's.
	Interval time.Duration `json:"interval,omitempty"`
	// Configured is what the configuration said when the schedule was installed.
	Configured time.Duration `json:"configured,omitempty"`
	// Since is the earliest time from which runs can be missed.
	Since time.Time `json:"since,omitzero"`
	// Watched is when the watchdog last ran.
	Watched time.Time `json:"watched,omitzero"`
}

const planKey = "plan"

func (a *app) plans() *boucle.State {
	return boucle.NewState(filepath.Join(a.Config.StateDir, "schedule"))
}

func (a *app) plan() (p plan) {
	if err := a.plans().Load(planKey, &p); err != nil {
		a.log.Warn(err.Error())
	}
	return p
}

func (a *app) changePlan(f func(*plan)) error {
	var p plan
	return a.plans().Update(planKey, &p, func() error {
		f(&p)
		return nil
	})
}

// noteInterval lets check judge a repeating run by its own interval. Zero ends that.
func (a *app) noteInterval(interval time.Duration) {
	if p := a.plan(); p.Method != "" || p.Interval == interval {
		return
	}
	if err := a.changePlan(func(p *plan) { p.Interval = interval }); err != nil {
		a.log.Warn(err.Error())
	}
}

type health struct {
	Healthy bool `json:"healthy"`
	// State is ok, new, running, paused, waiting, failing, overdue or hung.
	State  string `json:"state"`
	Detail string `json:"detail"`
}

func (h health) words() string {
	return map[bool]string{true: "healthy", false: "NOT HEALTHY"}[h.Healthy] + " (" + h.State + "): " + h.Detail
}

func (h health) stopped() bool { return h.State == "overdue" || h.State == "hung" }

// deadline is the longest that an iteration can take if every limit holds.
func (a *app) deadline() time.Duration {
	limit := cmp.Or(a.Config.ModelTimeout, loop.DefaultModelTimeout)
	limit += min(limit, 10*time.Minute) // for gathering and git
	for _, dir := range []string{a.ContextScripts.Dir, a.HookScripts.Dir} {
		scripts, _ := script.List(filepath.Join(a.Config.Dir, dir))
		limit += time.Duration(len(scripts)) * cmp.Or(a.HookScripts.Timeout, script.DefaultTimeout)
	}
	for _, p := range a.Pushers {
		if len(p.Verify) > 0 {
			limit += 2 * cmp.Or(p.VerifyTimeout, gitpush.DefaultVerifyTimeout)
		}
	}
	return limit
}

// health puts what has stopped before what is failing: that has its own alert.
func (a *app) health(s loop.Status, p plan) health {
	interval, last := cmp.Or(p.Interval, a.Interval), p.Since
	for _, rec := range []*boucle.Record{s.Last, s.Killed} {
		if rec != nil && cmp.Or(rec.Ended, rec.Started).After(last) {
			last = cmp.Or(rec.Ended, rec.Started)
		}
	}
	failures, _ := alert.ReadFailures(a.it.State, a.Config.Dir)
	_, noBinary := os.Stat(p.Binary)
	switch {
	case s.Running != nil && time.Since(s.Running.Started) > a.deadline():
		return health{false, "hung", fmt.Sprintf("iteration %s started at %s and is past its deadline; end it with: kill -9 %d", s.Running.ID, stamp(s.Running.Started), s.PID)}
	case p.Binary != "" && noBinary != nil && (s.Wait == nil || s.Wait.Reason != boucle.ReasonPaused):
		return health{false, "overdue", fmt.Sprintf(`the scheduled program %s is gone, so nothing has run since %s: install it again, and run "boucle schedule"`, p.Binary, stamp(last))}
	case s.Running == nil && s.Wait == nil && !last.IsZero() && time.Since(last) > 2*interval:
		return health{false, "overdue", fmt.Sprintf(`no run since %s, and one is due every %s: see "boucle doctor"`, stamp(last), short(interval))}
	case a.Err != nil:
		return health{false, "failing", a.Err.Error()}
	case failures.Count > 0:
		return health{false, "failing", fmt.Sprintf("%d in a row since %s: %s", failures.Count, stamp(failures.First), history.Gist(boucle.Record{Detail: failures.Error}, 500))}
	case s.Killed != nil:
		return health{false, "failing", "iteration " + s.Killed.ID + " was killed; the next run recovers it"}
	case s.Running != nil:
		return health{true, "running", fmt.Sprintf("iteration %s, process %d, started %s", s.Running.ID, s.PID, when(s.Running.Started))}
	case s.Wait != nil && s.Wait.Reason == boucle.ReasonPaused:
		return health{true, "paused", s.Wait.Detail}
	case s.Wait != nil:
		return health{true, "waiting", s.Wait.Detail}
	case s.Last == nil:
		return health{true, "new", "it has not run yet"}
	case s.Last.Outcome == boucle.OutcomeSkipped && (s.Last.Reason == boucle.ReasonBudget || s.Last.Reason == boucle.ReasonStalled):
		return health{true, "waiting", s.Last.Detail}
	}
	return health{true, "ok", "the last run was " + when(s.Last.Started)}
}

func (a *app) checkCmd() *cobra.Command {
	var watchdog bool
	c := a.command("check", "Alert, and exit 1, if the agent is overdue or hung", "boucle check", cobra.NoArgs, func([]string) error {
		if err := a.open(); err != nil && watchdog {
			return errors.Join(err, a.alertLost(err))
		} else if err != nil {
			return err
		}
		a.dropAlteredChannels()
		s, err := a.loop.Status()
		p, now := a.plan(), time.Now()
		// A first check starts the clock for a loop that has never run. After a
		// sleep, the run that is due gets its chance before the alarm.
		woke := watchdog && !p.Watched.IsZero() && now.Sub(p.Watched) > 3*watchMinutes*time.Minute
		if watchdog || p.Since.IsZero() && s.Last == nil {
			err = errors.Join(err, a.changePlan(func(p *plan) {
				if p.Since = cmp.Or(p.Since, now); watchdog {
					p.Watched = now
				}
			}))
		}
		h := a.health(s, p)
		switch {
		case h.stopped() && woke:
			return err
		case h.stopped():
			if len(a.Alerts.Channels) == 0 {
				a.log.Warn("nobody was alerted: set up a channel under [alerts]")
			}
			err = errors.Join(err, a.Alerts.Raise(a.ctx, a.it.State, "stopped", alert.Message{Agent: a.it.Agent, Subject: h.State, Body: "What broke: " + h.Detail + "\nWhere: " + a.it.Dir}))
		case s.Wait == nil:
			err = errors.Join(err, a.Alerts.Resolve(a.ctx, a.it.State, "stopped", alert.Message{Agent: a.it.Agent, Subject: "recovered", Body: "It is running again."}))
		}
		if !watchdog || h.stopped() {
			err = errors.Join(err, say(a, h, "%s", h.words()))
		}
		if err == nil && h.stopped() {
			return exit(1)
		}
		return err
	})
	c.Flags().BoolVar(&watchdog, "watchdog", false, "print only trouble, and allow for a machine that has just woken")
	return c
}

// dropAlteredChannels keeps a script that a model has changed from being run.
func (a *app) dropAlteredChannels() {
	a.Alerts.Channels = slices.DeleteFunc(a.Alerts.Channels, func(channel alert.Channel) bool {
		c, ok := channel.(alert.Command)
		if !ok {
			return false
		}
		err := a.Guard.Intact(paths.All(c.Dir, c.Args)...)
		if err != nil {
			a.log.Warn("[alerts] command is not run: " + err.Error())
		}
		return err != nil
	})
}

// alertLost reports an agent whose folder is gone, through the last good
// configuration. The watchdog's file of variables is in the state folder.
func (a *app) alertLost(cause error) error {
	lost, err := agent.Open(a.root, &agent.Options{StateDir: filepath.Dir(a.envFile)})
	if err != nil {
		return err
	}
	for i, channel := range lost.Alerts.Channels {
		if c, ok := channel.(alert.Command); ok {
			lost.Alerts.Channels[i] = alert.Command{Args: c.Args, Dir: lost.Config.StateDir}
		}
	}
	return lost.Alerts.Raise(a.ctx, lost.Iteration(a.ctx).State, "stopped", alert.Message{Agent: lost.Config.Name, Subject: "gone",
		Body: fmt.Sprintf("What broke: %v\nTry: putting the folder back. If you moved it on purpose, run boucle schedule --remove while it is there.", cause)})
}
