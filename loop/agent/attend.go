package agent

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/pace"
	"github.com/boucle-go/boucle/internal/panics"
	"github.com/boucle-go/boucle/internal/storedtime"
	"github.com/boucle-go/boucle/lock"
	"github.com/boucle-go/boucle/loop"
)

const (
	// personBurst is how many runs a person's words may start at once. They have a limit of their
	// own, so that a busy webhook keeps no person waiting.
	personBurst = 10
	// settleTime is how long a change keeps an attendant looking, since a file's time may be coarse.
	settleTime = 3 * time.Second
	// idleLook is the time between two looks while nothing changes.
	idleLook = 15 * time.Second
	// schedulerSlack is how late an installed scheduler may be before an attendant starts its run.
	schedulerSlack = 2 * time.Minute
)

// AttendOptions adjust [Attend].
type AttendOptions struct {
	_ [0]func() // room to grow: no == and no unkeyed literals

	// Options are used each time that the folder is opened.
	Options
	// KeepInterval also starts a run whenever the agent's interval has passed since its last, whoever
	// started that. It takes the place of a scheduler.
	KeepInterval bool
	// Since is the time from which what a person says wakes the agent. The default is that of the call.
	Since time.Time
	// Start, if set, takes the place of [Agent.RunOnce], for example to run the iteration in a process of
	// its own. It returns when that has ended. Its error is logged, unless it wraps [boucle.ErrBusy].
	Start func(ctx context.Context, a *Agent) error
}

// Attend wakes the agent in dir until ctx ends, and then returns the context's error. It listens to
// the agent's chat, and starts a run within seconds of an answer, an instruction, an approval, a new
// task in tasks/ or an [Agent.Trigger], whichever process they come from. All that come during a run
// bring one further run, unless that run is stopped. They wait during a pause or a hold, and outside
// the agent's hours. A person can wake the agent ten times in a row and a trigger five times, and
// after that each once in a [loop.Config.TriggerGap].
//
// Of what has waited from before, only a trigger starts a run. Unlike [Run], it can work beside
// a scheduler. One process at a time attends to an agent, and any other waits for its turn.
// Attend returns early only if dir is no agent folder to begin with. Opts may be nil.
func Attend(ctx context.Context, dir string, opts *AttendOptions) error {
	opts = cmp.Or(opts, &AttendOptions{})
	a, err := Open(dir, &opts.Options)
	if err != nil {
		return err
	}
	if err := a.RequirePerson(ctx); err != nil {
		return err
	}
	at := &attendant{
		opts:     opts,
		agent:    a,
		since:    cmp.Or(opts.Since, time.Now()),
		person:   pace.Limit{Burst: personBurst},
		triggers: pace.Limit{Burst: pace.TriggerBurst},
	}
	defer at.leave()
	for ctx.Err() == nil {
		if at.takePost(ctx) && at.isTimeToLook() {
			// A part of the user's that panics at one look may well work at the next.
			at.warn(panics.Catch(func() error { return at.look(ctx) }))
		}
		pace.Sleep(ctx, pace.Poll)
	}
	return ctx.Err()
}

// An attendant is the state of one call of [Attend], and only that call's goroutine changes it.
// Nothing in it is saved: after a crash, what a person has said still reaches the next run.
type attendant struct {
	opts *AttendOptions
	// agent is as the folder was at the last look.
	agent *Agent
	// post is the lock that makes this the agent's only attendant, or nil. It is on postFile.
	post     *lock.Lock
	postFile string
	listener *chatListener

	// since is AttendOptions.Since, with its default.
	since time.Time
	// seen has the keys of the news that a run has been started for, or that need none.
	seen []string
	// lastID is the last iteration that has ended, as of the last look.
	lastID           string
	person, triggers pace.Limit
	// looked is the time of the last look, and tried that of the last attempt to start a run.
	looked, tried time.Time
	// due is when the interval ends, or zero if it is not kept.
	due time.Time
	// warned is the last trouble that was logged, so that a lasting one is logged once.
	warned string
}

// isTimeToLook spares an idle agent the reading of all its files twice a second.
func (at *attendant) isTimeToLook() bool {
	hasChanged := at.agent.Changed().Add(settleTime).After(at.looked)
	hasComeDue := at.due.After(at.looked) && time.Now().After(at.due)
	return hasChanged || hasComeDue || time.Since(at.looked) > idleLook
}

// look reads the folder anew, and starts a run if one is called for.
func (at *attendant) look(ctx context.Context) error {
	at.looked = time.Now()
	a, err := Open(at.agent.Config.Dir, &at.opts.Options)
	if err != nil {
		return err
	}
	at.agent = a
	at.listener = at.listener.renew(ctx, a)

	status, _ := a.loopStatus() // what can be read of it is enough
	if status.Running != nil {
		return nil
	}
	news := a.news(ctx)
	at.forgetAndExcuse(news, lastEnded(status))
	if !at.wantsRun(status, news) {
		return nil
	}

	at.tried = time.Now()
	err = at.start(ctx)
	at.looked = time.Time{} // the next look is due at once
	if errors.Is(err, boucle.ErrBusy) {
		return nil
	}
	if !isClosed(status) { // or else it was only the interval's run, which is skipped
		at.seen = keysOf(news)
	}
	if ctx.Err() != nil {
		return nil
	}
	return err
}

// lastEnded returns the latest iteration that has ended or was killed, or the zero value.
func lastEnded(status loop.Status) boucle.Record {
	last := *cmp.Or(status.Killed, status.Last, &boucle.Record{})
	last.Ended = cmp.Or(last.Ended, time.Now())
	return last
}

// forgetAndExcuse drops from seen what no longer waits, and adds what should start no run. That is each task
// which was there when a model's iteration ended, since that may have written it. It is also all from
// before a stop, since a run would push the work before the person could undo it.
func (at *attendant) forgetAndExcuse(news []newsItem, last boucle.Record) {
	hasJustEnded := last.ID != at.lastID
	at.lastID = last.ID
	var seen []string
	for _, item := range news {
		isFromBefore := hasJustEnded && !item.given.After(last.Ended)
		isExcused := isFromBefore && (last.Reason == boucle.ReasonStopped || item.isTask && last.Model != "")
		if isExcused || slices.Contains(at.seen, item.key) {
			seen = append(seen, item.key)
		}
	}
	at.seen = seen
}

// wantsRun reports whether to start a run now, and counts that toward the limit on its cause.
func (at *attendant) wantsRun(status loop.Status, news []newsItem) bool {
	// A run that is skipped still pings and reminds, so the interval is kept whatever the agent waits for.
	if at.opts.KeepInterval {
		at.due = at.agent.nextDue(status, at.tried)
		if !time.Now().Before(at.due) {
			return true
		}
	}
	if isClosed(status) {
		return false
	}
	gap := at.agent.Config.TriggerGap
	if len(news) > len(at.seen) && at.person.Take(gap) {
		return true
	}
	return at.agent.isTriggered() && at.triggers.Take(gap)
}

// isClosed reports whether a run would neither call a model nor send anything.
func isClosed(status loop.Status) bool {
	return status.Hold != nil || status.Wait != nil && status.Wait.Reason != boucle.ReasonQuota
}

// nextDue returns when the interval ends that began with the last run, or with a later try that left no record.
func (a *Agent) nextDue(status loop.Status, tried time.Time) time.Time {
	since := tried
	if newest := cmp.Or(status.Running, status.Killed, status.Last); newest != nil {
		began := newest.Started
		if newest.Reason == boucle.ReasonStopped { // the person needs time for an undo
			began = newest.Ended
		}
		if !storedtime.IsAhead(began) {
			since = latest(since, began)
		}
	}
	plan := a.Plan()
	due := a.Config.Hours.NextStart(since, cmp.Or(plan.Interval, a.Interval))
	if plan.Method != "" {
		return due.Add(schedulerSlack)
	}
	return due
}

func (at *attendant) start(ctx context.Context) error {
	if at.opts.Start != nil {
		return at.opts.Start(ctx, at.agent)
	}
	// The iteration gets an Agent of its own, since the listener uses this one.
	a, err := Open(at.agent.Config.Dir, &at.opts.Options)
	if err != nil {
		return err
	}
	if it, err := a.RunOnce(ctx); it == nil { // an iteration logs its own error
		return err
	}
	return nil
}

func (at *attendant) warn(err error) {
	if err == nil || err.Error() == at.warned {
		return
	}
	at.warned = err.Error()
	at.agent.Iteration(context.Background()).Logger.Warn(at.warned)
}

func keysOf(news []newsItem) []string {
	var keys []string
	for _, item := range news {
		keys = append(keys, item.key)
	}
	return keys
}
