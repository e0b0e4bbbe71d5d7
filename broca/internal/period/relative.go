package period

import (
	"strings"
	"time"
)

const (
	daysInWeek = 7
	maxCount   = 1000
)

// readRelative reads a period such as "yesterday", "last week", "3 days ago" or "past two
// months" at the start of words. It returns how many words that took, or 0.
func readRelative(words []string, today time.Time) ([]days, int) {
	first, second, third := words[0], at(words, 1), at(words, 2)
	tomorrow := today.AddDate(0, 0, 1)
	isLast := first == "last" || first == "past"
	switch {
	case first == "today":
		return []days{unitAround("day", today, 0)}, 1
	case first == "yesterday":
		return []days{unitAround("day", today, -1)}, 1
	case first == "this" && isUnit(second):
		return []days{unitAround(second, today, 0)}, 2
	case first == "past" && isUnit(second):
		return []days{{first: shift(second, today, -1), end: tomorrow}}, 2
	case first == "last" && second == "week":
		// People mean either the week before this one, or the last seven days.
		return []days{{first: unitAround(second, today, -1).first, end: today}}, 2
	case first == "last" && isUnit(second) && second != "day":
		return []days{unitAround(second, today, -1)}, 2
	case isLast && isUnit(third) && number(second, maxCount) > 0:
		return []days{{first: shift(third, today, -number(second, maxCount)), end: tomorrow}}, 3
	case third == "ago" && isUnit(second) && number(first, maxCount) > 0:
		return []days{unitAround(second, today, -number(first, maxCount))}, 3
	}
	if first == "last" || first == "on" {
		for back := 1; back <= daysInWeek; back++ {
			if strings.EqualFold(today.AddDate(0, 0, -back).Weekday().String(), second) {
				return []days{unitAround("day", today, -back)}, 2
			}
		}
	}
	return nil, 0
}

func isUnit(word string) bool {
	switch strings.TrimSuffix(word, "s") {
	case "day", "week", "month", "year":
		return true
	}
	return false
}

// shift moves t by n days, weeks, months or years.
func shift(unit string, t time.Time, n int) time.Time {
	switch strings.TrimSuffix(unit, "s") {
	case "day":
		return t.AddDate(0, 0, n)
	case "week":
		return t.AddDate(0, 0, n*daysInWeek)
	case "month":
		return t.AddDate(0, n, 0)
	}
	return t.AddDate(n, 0, 0)
}

// unitAround returns the day, week, month or year that is n after the one that holds today.
func unitAround(unit string, today time.Time, n int) days {
	start := today
	switch strings.TrimSuffix(unit, "s") {
	case "week":
		sinceMonday := (int(today.Weekday()) + daysInWeek - 1) % daysInWeek
		start = today.AddDate(0, 0, -sinceMonday)
	case "month":
		start = date(today.Year(), today.Month(), 1)
	case "year":
		start = date(today.Year(), time.January, 1)
	}
	return days{first: shift(unit, start, n), end: shift(unit, start, n+1)}
}
