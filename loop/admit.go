package loop

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/boucle-go/boucle"
)

const (
	pauseKey = "loop.pause"
	quotaKey = "loop.quota"
)

// A Wait is a reason for which the model is not being called.
type Wait struct {
	// Reason is [boucle.ReasonPaused] or [boucle.ReasonQuota].
	Reason boucle.Reason `json:"reason"`
	// Until is zero for a pause that lasts until [Loop.Resume].
	Until time.Time `json:"until,omitzero"`
	// Detail says it in words.
	Detail string `json:"detail"`
}

type savedWait struct {
	Wait
	// Runner is whose limit it is, so that a change of model ends the wait.
	Runner string `json:"runner,omitempty"`
}

// Pause stops model calls, pushes and outward actions, from the next
// iteration until the given time or, if that is zero, until [Loop.Resume].
func (l *Loop) Pause(until time.Time) error {
	detail := "paused until resumed"
	if !until.IsZero() {
		detail = "paused until " + until.UTC().Format(time.RFC3339)
	}
	return l.state.Save(pauseKey, savedWait{Wait: Wait{boucle.ReasonPaused, until.UTC(), detail}})
}

// Resume ends a pause, and the loop's wait for a usage limit. A part that keeps
// a wait of its own, as llm.Fallback and hooks.Stall do, has a Reset method.
func (l *Loop) Resume() error {
	return errors.Join(l.state.Delete(pauseKey), l.state.Delete(quotaKey))
}

func (l *Loop) wait() (*Wait, error) {
	for _, key := range []string{pauseKey, quotaKey} {
		var w savedWait
		if err := l.state.Load(key, &w); err != nil {
			return nil, err
		}
		if w.Reason != "" && (w.Until.IsZero() || time.Now().Before(w.Until)) && (key == pauseKey || w.Runner == l.runnerName()) {
			return &w.Wait, nil
		}
	}
	return nil, nil
}

func (l *Loop) runnerName() string {
	if s, ok := l.cfg.Runner.(fmt.Stringer); ok {
		return s.String()
	}
	return "custom"
}

func (r *run) admit(context.Context) error {
	w, err := r.wait()
	if w != nil {
		return &boucle.SkipError{Reason: w.Reason, Detail: w.Detail}
	}
	return err
}

// waitFor skips this iteration, and those that start before the limit ends.
func (r *run) waitFor(quota *boucle.QuotaError) error {
	if r.err == nil {
		r.skip(boucle.ReasonQuota, r.redact(quota.Error()))
	}
	if quota.ResetAt.IsZero() {
		return nil
	}
	return r.state.Save(quotaKey, savedWait{Wait{boucle.ReasonQuota, quota.ResetAt.UTC(), r.redact(quota.Error())}, r.runnerName()})
}
