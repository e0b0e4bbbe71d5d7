package loop

import (
	"context"
	"errors"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/layout"
	"github.com/boucle-go/boucle/internal/statedir"
	"github.com/boucle-go/boucle/internal/storedtime"
)

// A Wait is a reason for which the model is not being called.
type Wait struct {
	// Reason is [boucle.ReasonPaused], [boucle.ReasonOffHours] or [boucle.ReasonQuota].
	Reason boucle.Reason `json:"reason"`
	// Until is zero for a pause that lasts until [Loop.Resume].
	Until time.Time `json:"until,omitzero"`
	// Detail says it in words.
	Detail string `json:"detail"`
}

// A savedWait is a [Wait] as the state holds it. It stays there after it has ended,
// until the next model call.
type savedWait struct {
	Wait
	// Runner is whose limit it is, so that a change of model ends the wait.
	Runner string `json:"runner,omitempty"`
}

// isPause reports whether there is a pause, and its end has not come. A person
// chose that end, so it has no bound.
func (w savedWait) isPause() bool {
	if w.Reason == "" {
		return false
	}
	return w.Until.IsZero() || time.Now().Before(w.Until)
}

// Pause stops model calls, pushes and outward actions, from the next
// iteration until the given time or, if that is zero, until [Loop.Resume].
func (l *Loop) Pause(until time.Time) error {
	pause := Wait{Reason: boucle.ReasonPaused, Until: until.UTC(), Detail: "paused until resumed"}
	if !until.IsZero() {
		pause.Detail = "paused until " + pause.Until.Format(time.RFC3339)
	}
	// The claim lets the pause follow the folder. If it fails, the next run says so.
	_, _ = statedir.Claim(l.cfg.Dir, l.cfg.StateDir)
	return l.state.Save(layout.PauseKey, savedWait{Wait: pause})
}

// Resume ends a pause, and the loop's wait for a usage limit. A part that keeps
// a wait of its own, as llm.Fallback and hooks.Stall do, is a [boucle.Resetter].
func (l *Loop) Resume() error {
	// A wait that cannot be ended is no reason to keep the other.
	pauseErr := l.state.Delete(layout.PauseKey)
	quotaErr := l.state.Delete(layout.QuotaKey)
	return errors.Join(pauseErr, quotaErr)
}

// currentWait returns the wait that is in force, or nil. Those during which
// nothing is sent come first.
func (l *Loop) currentWait() (*Wait, error) {
	var pause savedWait
	if err := l.state.Load(layout.PauseKey, &pause); err != nil {
		return nil, err
	}
	if pause.isPause() {
		return &pause.Wait, nil
	}
	if now := time.Now(); !l.cfg.Hours.Include(now) {
		begin := l.cfg.Hours.Next(now)
		detail := "outside its hours, until " + begin.Format("Mon 15:04 MST")
		return &Wait{Reason: boucle.ReasonOffHours, Until: begin.UTC(), Detail: detail}, nil
	}

	var quota savedWait
	if err := l.state.Load(layout.QuotaKey, &quota); err != nil {
		return nil, err
	}
	if storedtime.InForce(quota.Until, storedtime.MaxLimitWait) && quota.Runner == l.runnerName() {
		return &quota.Wait, nil
	}
	return nil, nil
}

// runnerName returns the name under which the runner's usage limit is kept.
func (l *Loop) runnerName() string {
	name, _ := nameOf(l.cfg.Runner, unnamedRunner) // the model call reports the error
	return name
}

// admit skips the iteration if a wait is in force.
func (r *run) admit(context.Context) error {
	wait, err := r.currentWait()
	if err != nil {
		return err
	}
	if wait != nil {
		return &boucle.SkipError{Reason: wait.Reason, Detail: wait.Detail}
	}
	return nil
}

// saveLimit makes the runs that start before the end of the runner's usage limit
// skip the model. With no limit, or one of unknown length, it ends any earlier wait.
func (r *run) saveLimit(limit *boucle.QuotaError) error {
	if limit == nil || limit.ResetAt.IsZero() {
		return r.state.Delete(layout.QuotaKey)
	}
	believed := boucle.QuotaError{Message: limit.Message, ResetAt: storedtime.LimitEnd(limit.ResetAt, time.Now())}
	wait := Wait{Reason: boucle.ReasonQuota, Until: believed.ResetAt.UTC(), Detail: r.redact(believed.Error())}
	return r.state.Save(layout.QuotaKey, savedWait{Wait: wait, Runner: r.runnerName()})
}
