// Package pace does the waiting between two tries or runs. It limits how often runs are started
// ahead of their interval, since each may be paid for.
package pace

import (
	"cmp"
	"context"
	"time"
)

const (
	// DefaultGap is the least time between such runs, once a burst has been used up.
	DefaultGap = time.Minute
	// TriggerBurst is how many triggered runs may follow each other at once.
	TriggerBurst = 5
	// Poll is how often a waiting loop looks for a trigger.
	Poll = 500 * time.Millisecond
)

// A Limit allows Burst runs at once, and regains one of them in each gap. It is not saved,
// and only one goroutine may use it.
type Limit struct {
	Burst int
	// full is when all of the burst will have been regained.
	full time.Time
}

// Take reports whether a run may start now, and if so counts it. A gap of zero is [DefaultGap].
func (l *Limit) Take(gap time.Duration) bool {
	gap = cmp.Or(gap, DefaultGap)
	debt := max(time.Until(l.full), 0)
	if debt > time.Duration(l.Burst-1)*gap {
		return false
	}
	l.full = time.Now().Add(debt + gap)
	return true
}

// Wait returns at the given time, when ctx ends, or as soon as isTriggered is true and the limit allows a run.
func (l *Limit) Wait(ctx context.Context, end time.Time, gap time.Duration, isTriggered func() bool) {
	deadline := time.After(time.Until(end))
	for {
		select {
		case <-ctx.Done():
			return
		case <-deadline:
			return
		case <-time.After(Poll):
		}
		if isTriggered() && l.Take(gap) {
			return
		}
	}
}

// Sleep returns when d has passed or ctx has ended, and reports whether it was the first.
func Sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}
