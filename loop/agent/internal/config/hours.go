package config

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// rangeSeparator matches what people put between the two ends of a range.
const rangeSeparator = `\s*(?:[-–—]|\.\.|\bto\b)\s*`

// Hours is a part of each day, such as "08:00-20:00". The zero value is all of it.
type Hours [2]time.Duration

// UnmarshalTOML implements toml.Unmarshaler.
func (h *Hours) UnmarshalTOML(v any) error {
	b, isText := v.(string)
	if !isText {
		return errors.New(`give one range in quotes, such as "08:00-20:00"`)
	}
	written := strings.ToLower(strings.TrimSpace(b))
	if written == "" {
		return nil
	}
	notHours := fmt.Errorf(`%q is no part of a day: give one range, such as "08:00-20:00" or "10pm-6am"`, b)
	ends := regexp.MustCompile(rangeSeparator).Split(written, -1)
	if len(ends) != len(h) {
		return notHours
	}
	for i, end := range ends {
		clock, ok := parseClock(end)
		if !ok {
			return notHours
		}
		h[i] = clock
	}

	const noon = 12 * time.Hour
	isBare := func(end string) bool { return !strings.HasSuffix(end, "m") && !strings.HasPrefix(end, "0") }
	oneHalfIsNamed := isBare(ends[0]) && strings.HasSuffix(ends[1], "pm") && h[0]+noon < h[1]
	if oneHalfIsNamed || isBare(ends[0]) && isBare(ends[1]) && h[1] < h[0] && h[0] <= noon {
		return fmt.Errorf(`%q may mean the morning or the afternoon: use the 24-hour clock, as in "09:00-17:00"`, b)
	}
	if h[0] == h[1] {
		return fmt.Errorf("%q begins when it ends: leave hours out to run all day", b)
	}
	const day = 24 * time.Hour
	if length := (h[1] - h[0] + day) % day; length > 0 && length < time.Hour {
		return fmt.Errorf("%q is so short that a schedule could miss it every day: give an hour or more", b)
	}
	return nil
}

// parseClock reads a time such as "8", "08:30", "8.30pm" or "24:00".
func parseClock(s string) (time.Duration, bool) {
	match := regexp.MustCompile(`^(\d\d?)(?:[:.h]?([0-5]\d)|h)?(?::00)?\s*([ap]m)?$`).FindStringSubmatch(s)
	if match == nil {
		return 0, false
	}
	hour, _ := strconv.Atoi(match[1])
	minute, _ := strconv.Atoi(match[2]) // there may be none
	if half := match[3]; half != "" {
		if hour < 1 || hour > 12 {
			return 0, false
		}
		hour %= 12
		if half == "pm" {
			hour += 12
		}
	}
	clock := time.Duration(hour)*time.Hour + time.Duration(minute)*time.Minute
	return clock, clock <= 24*time.Hour
}

// Days is a list of days of the week, such as ["mon", "wed-fri"], in order from Sunday.
type Days []time.Weekday

// UnmarshalTOML implements toml.Unmarshaler.
func (d *Days) UnmarshalTOML(v any) error {
	var items List
	if err := items.UnmarshalTOML(v); err != nil {
		return err
	}
	*d = nil
	for _, item := range Split(strings.Join(items, ",")) {
		days, ok := parseDays(strings.ToLower(item))
		if !ok {
			return fmt.Errorf(`%q is no day of the week: use names such as "mon", or a range such as "mon-fri"`, item)
		}
		*d = append(*d, days...)
	}
	if len(*d) == 0 {
		return errors.New("no day is listed: leave days out to run every day, or pause the agent")
	}
	slices.Sort(*d)
	*d = slices.Compact(*d)
	return nil
}

// parseDays reads a day or a range of days, in lower case.
func parseDays(s string) ([]time.Weekday, bool) {
	const week = 7
	switch strings.TrimSuffix(s, "s") {
	case "weekday":
		s = "mon-fri"
	case "weekend":
		s = "sat-sun"
	}
	ends := regexp.MustCompile(rangeSeparator).Split(s, 2)
	first, knowsFirst := parseDay(ends[0])
	last, knowsLast := parseDay(ends[len(ends)-1])
	days := []time.Weekday{first}
	for day := first; day != last; {
		day = (day + 1) % week
		days = append(days, day)
	}
	return days, knowsFirst && knowsLast
}

// parseDay reads the name of a day, or its first two letters or more.
func parseDay(s string) (time.Weekday, bool) {
	s = strings.TrimSuffix(s, ".")
	for day := time.Sunday; day <= time.Saturday; day++ {
		if len(s) >= 2 && strings.HasPrefix(strings.ToLower(day.String())+"s", s) {
			return day, true
		}
	}
	return time.Sunday, false
}
