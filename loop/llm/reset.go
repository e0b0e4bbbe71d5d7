package llm

import (
	"regexp"
	"strconv"
	"strings"
	"time"
)

// The ways in which the programs say when a limit ends.
const (
	// unixPattern matches "limit reached|1798221600".
	unixPattern = `limit reached\|(?P<seconds>\d{10})`

	// utcPattern matches "on 2027-01-01 at 00:00 UTC".
	utcPattern = `on (?P<stamp>\d{4}-\d\d-\d\d at \d\d:\d\d) UTC`

	// delayPattern matches "try again in 4 days 20 hours 9 minutes" and "reset after 1h2m3s".
	delayPattern = `(?:resets? (?:after|in)|try again in) ` +
		`(?:(?P<days>\d+) ?d[a-z]*,? ?)?` +
		`(?:(?P<hours>\d+) ?h[a-z]*,? ?)?` +
		`(?:(?P<minutes>\d+) ?m(?:in[a-z]*)?,? ?)?` +
		`(?:(?P<seconds>\d+)(?:\.\d+)? ?s)?`

	// clockPattern matches "resets 10am (Asia/Seoul)" and "try again at Dec 29th, 2026 8:00 PM".
	clockPattern = `(?:resets?|try again)(?: at| on)? ` +
		`(?:(?P<month>[a-z]{3})[a-z]* (?P<day>\d\d?)(?:st|nd|rd|th)?,? (?:(?P<year>\d{4}),? )?(?:at )?)?` +
		`(?P<hour>\d\d?)(?::(?P<minute>\d\d))?\s?(?P<half>[ap])m` +
		`(?: \((?P<zone>[\w/+-]+)\))?`
)

// lateResetWindow is how far in the past a time may lie and still be taken for
// a limit that is lifting late, and not for tomorrow's or next year's.
const lateResetWindow = time.Hour

// resetTime reads when a limit ends out of a program's message, or returns
// zero. A time without a zone is in that of now.
func resetTime(message string, now time.Time) time.Time {
	if m, ok := findMatch(unixPattern, message); ok {
		return time.Unix(int64(m.number("seconds")), 0)
	}
	if m, ok := findMatch(utcPattern, message); ok {
		stamp, _ := time.Parse("2006-01-02 at 15:04", m["stamp"]) // an impossible date gives zero
		return stamp
	}
	if m, ok := findMatch(delayPattern, message); ok {
		if delay := readDelay(m); delay > 0 {
			return now.Add(delay)
		}
	}
	if m, ok := findMatch(clockPattern, message); ok {
		return readClock(m, now)
	}
	return time.Time{}
}

// readDelay reads a match of delayPattern.
func readDelay(m match) time.Duration {
	hours := m.number("days")*24 + m.number("hours")
	return time.Duration(hours)*time.Hour +
		time.Duration(m.number("minutes"))*time.Minute +
		time.Duration(m.number("seconds"))*time.Second
}

// readClock reads a match of clockPattern as the next such time. It returns
// zero if the time zone is unknown.
func readClock(m match, now time.Time) time.Time {
	if m["zone"] != "" {
		zone, err := time.LoadLocation(m["zone"])
		if err != nil {
			return time.Time{}
		}
		now = now.In(zone)
	}
	hour := m.number("hour") % 12
	if strings.EqualFold(m["half"], "p") {
		hour += 12
	}
	onDay := func(year int, month time.Month, day int) time.Time {
		return time.Date(year, month, day, hour, m.number("minute"), 0, 0, now.Location())
	}

	date, err := time.Parse("Jan 2", m["month"]+" "+m["day"])
	if err != nil { // the message names no day
		today := onDay(now.Date())
		if now.Sub(today) > lateResetWindow {
			return today.AddDate(0, 0, 1)
		}
		return today
	}
	if m["year"] != "" {
		return onDay(m.number("year"), date.Month(), date.Day())
	}
	thisYear := onDay(now.Year(), date.Month(), date.Day())
	if now.Sub(thisYear) > lateResetWindow {
		return thisYear.AddDate(1, 0, 0)
	}
	return thisYear
}

// A match holds the text of a pattern's groups, by their names.
type match map[string]string

// findMatch looks for pattern in message, in any letter case. The pattern is
// compiled only here, since limits are rare and every start of the program
// would pay for it.
func findMatch(pattern, message string) (match, bool) {
	re := regexp.MustCompile("(?i)" + pattern)
	groups := re.FindStringSubmatch(message)
	if groups == nil {
		return nil, false
	}
	m := match{}
	for i, name := range re.SubexpNames() {
		m[name] = groups[i]
	}
	return m, true
}

// number returns the named group as a number, or zero if it matched nothing.
func (m match) number(group string) int {
	n, _ := strconv.Atoi(m[group])
	return n
}
