// Package storedtime judges times that an earlier process stored, or that a
// provider announced. The clock that gave one may have been wrong, and that must
// never make an agent wait for longer than the manual says.
package storedtime

import "time"

const (
	// DefaultLimitWait is the wait after a usage limit whose end is not known.
	DefaultLimitWait = time.Hour
	// MaxLimitWait is a little more than the longest usage limit, which is a month.
	MaxLimitWait = 32 * 24 * time.Hour

	// skew is how far a sound clock may be set back, or be behind another machine's.
	skew = time.Minute
	// ancient is longer than any wait.
	ancient = 100 * 365 * 24 * time.Hour
)

// IsAhead reports whether t, at which something is said to have happened, is still to come.
func IsAhead(t time.Time) bool { return time.Until(t) > skew }

// Age returns how long ago t was. A time that [IsAhead] counts as very long ago,
// so that whatever waits for it to grow old goes on at once.
func Age(t time.Time) time.Duration {
	if IsAhead(t) {
		return ancient
	}
	return time.Since(t)
}

// InForce reports whether a wait with the given end is still on. One that would
// outlast the longest wait of its kind is not.
func InForce(end time.Time, longest time.Duration) bool {
	left := time.Until(end)
	return left > 0 && left <= longest+skew
}

// LimitEnd returns when to try again after a usage limit with the announced end,
// which may be zero. An end too far ahead is not believed. One just past is kept,
// since a limit can outlast its announced end.
func LimitEnd(announced, now time.Time) time.Time {
	if announced.IsZero() || announced.Sub(now) > MaxLimitWait {
		return now.Add(DefaultLimitWait)
	}
	return announced
}
