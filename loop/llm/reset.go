package llm

import (
	"regexp"
	"strconv"
	"strings"
	"time"
)

// resetTime reads when a limit ends out of a program's message, or returns
// zero. A time without a zone is in that of now.
func resetTime(message string, now time.Time) time.Time {
	// Compiled here, since limits are rare and start-up time is not.
	find := func(pattern string) []string { return regexp.MustCompile("(?i)" + pattern).FindStringSubmatch(message) }

	if m := find(`limit reached\|(\d{10})`); m != nil {
		return time.Unix(int64(number(m[1])), 0)
	}
	if m := find(`on (\d{4}-\d\d-\d\d at \d\d:\d\d) UTC`); m != nil {
		t, _ := time.Parse("2006-01-02 at 15:04", m[1])
		return t
	}
	if m := find(`(?:reset after|try again in) (?:(\d+) ?d[a-z]*,? ?)?(?:(\d+) ?h[a-z]*,? ?)?(?:(\d+) ?m(?:in[a-z]*)?,? ?)?(?:(\d+)(?:\.\d+)? ?s)?`); m != nil {
		if seconds := ((number(m[1])*24+number(m[2]))*60+number(m[3]))*60 + number(m[4]); seconds > 0 {
			return now.Add(time.Duration(seconds) * time.Second)
		}
	}
	m := find(`(?:resets?|try again)(?: at| on)? (?:([a-z]{3})[a-z]* (\d\d?)(?:st|nd|rd|th)?,? (?:(\d{4}),? )?(?:at )?)?(\d\d?)(?::(\d\d))?\s?([ap])m(?: \(([\w/+-]+)\))?`)
	if m == nil {
		return time.Time{}
	}
	if m[7] != "" {
		zone, err := time.LoadLocation(m[7])
		if err != nil {
			return time.Time{}
		}
		now = now.In(zone)
	}
	hour := number(m[4]) % 12
	if strings.EqualFold(m[6], "p") {
		hour += 12
	}
	year, month, day := now.Date()
	years, days := 0, 1 // the step to take if that time is past
	if date, err := time.Parse("Jan 2", m[1]+" "+m[2]); err == nil {
		month, day, years, days = date.Month(), date.Day(), 1, 0
		if m[3] != "" {
			year, years = number(m[3]), 0
		}
	}
	t := time.Date(year, month, day, hour, number(m[5]), 0, 0, now.Location())
	// One that has only just passed is a limit lifting late, not tomorrow's.
	if now.Sub(t) > time.Hour {
		t = t.AddDate(years, 0, days)
	}
	return t
}

func number(s string) int {
	n, _ := strconv.Atoi(s)
	return n
}
