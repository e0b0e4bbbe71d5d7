package loop

import (
	"errors"
	"slices"
	"time"
)

const day = 24 * time.Hour

// Hours say when an agent may run, in local time. The zero value is always.
type Hours struct {
	_ [0]func() // room to grow: no == and no unkeyed literals

	// From and To are times on the clock, such as 8*time.Hour for 08:00. The hours
	// cross midnight if To is before From, and last a whole day if the two are equal.
	From, To time.Duration
	// Days are the days on which the hours begin. The default is every day.
	Days []time.Weekday
}

func (h Hours) check() error {
	if min(h.From, h.To) < 0 || max(h.From, h.To) > day {
		return errors.New("loop: Config.Hours.From and To must be between 0 and 24 hours")
	}
	isNoDay := func(d time.Weekday) bool { return d < time.Sunday || d > time.Saturday }
	if slices.ContainsFunc(h.Days, isNoDay) {
		return errors.New("loop: Config.Hours.Days must hold days from time.Sunday to time.Saturday")
	}
	return nil
}

// Include reports whether t is within the hours.
func (h Hours) Include(t time.Time) bool { return !h.Next(t).After(t) }

// Next returns t if that is within the hours, and otherwise when they next begin.
func (h Hours) Next(t time.Time) time.Time {
	// Yesterday's hours may not have ended. A change of the clocks may swallow
	// one day's hours, so a second week is searched too.
	const lastDay = 14
	for days := -1; days <= lastDay; days++ {
		start, end, has := h.onDay(t, days)
		if !has || !t.Before(end) {
			continue
		}
		if t.Before(start) {
			return start
		}
		return t
	}
	return t
}

// onDay returns the hours that begin so many days after t, and whether that day has any.
func (h Hours) onDay(t time.Time, days int) (start, end time.Time, has bool) {
	year, month, date := t.Local().Date()
	// Adding to midnight would be an hour out on the days when the clocks change.
	onClock := func(clock time.Duration) time.Time {
		return time.Date(year, month, date+days, 0, 0, int(clock/time.Second), 0, time.Local)
	}
	start = onClock(h.From)
	end = onClock(h.To)
	if h.To <= h.From {
		end = onClock(h.To + day)
	}
	weekday := onClock(day / 2).Weekday()
	return start, end, start.Before(end) && (len(h.Days) == 0 || slices.Contains(h.Days, weekday))
}

// NextStart returns when to start the run that follows one which starts now. That is
// after the interval or, outside the hours, when they begin if that comes sooner.
// Otherwise a daily run that fell outside them would do so every day.
func (h Hours) NextStart(now time.Time, interval time.Duration) time.Time {
	next := now.Add(interval)
	if begin := h.Next(now); begin.After(now) && begin.Before(next) {
		return begin
	}
	return next
}
