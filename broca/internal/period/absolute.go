package period

import (
	"slices"
	"strconv"
	"strings"
	"time"
)

// prepositions show that a bare month or year is a time: "may" and "2048" mostly are not.
var prepositions = strings.Fields("in during from of last this early late mid")

// readAbsolute reads a period such as "May", "8 May 2026", "May 8th" or "2026-05" at the
// start of words. It returns the latest first, and how many words that took, or 0.
func readAbsolute(previous string, words []string, today time.Time) ([]days, int) {
	if words[0][0] > '9' && monthIn(words[0]) == 0 {
		return nil, 0 // as most words are
	}
	if day, err := time.Parse(time.DateOnly, words[0]); err == nil {
		return []days{unitAround("day", day, 0)}, 1
	}
	if month, err := time.Parse("2006-01", words[0]); err == nil {
		return []days{unitAround("month", month, 0)}, 1
	}
	isIntroduced := slices.Contains(prepositions, previous)
	if year := yearIn(words[0], today); year != 0 && isIntroduced {
		return []days{unitAround("year", date(year, time.January, 1), 0)}, 1
	}

	month, day, used := readMonthAndDay(words)
	if month == 0 {
		return nil, 0
	}
	inYear := func(year int) days {
		if day == 0 {
			return unitAround("month", date(year, month, 1), 0)
		}
		return unitAround("day", date(year, month, day), 0)
	}
	if year := yearIn(at(words, used), today); year != 0 {
		return []days{inYear(year)}, used + 1
	}
	if day == 0 && !isIntroduced {
		return nil, 0
	}
	var found []days
	for back := range yearsBack {
		found = append(found, inYear(today.Year()-back))
	}
	return found, used
}

// readMonthAndDay reads a month, with a day before it, after it or not at all.
func readMonthAndDay(words []string) (month time.Month, day, used int) {
	if day = dayIn(words[0]); day != 0 {
		used = 2
		if at(words, 1) == "of" {
			used++
		}
		return monthIn(at(words, used-1)), day, used
	}
	if day = dayIn(at(words, 1)); day != 0 {
		return monthIn(words[0]), day, 2
	}
	return monthIn(words[0]), 0, 1
}

// monthIn reads a month's name, or its usual short form, or returns 0.
func monthIn(word string) time.Month {
	for month := time.January; month <= time.December; month++ {
		name := month.String()
		isShortForm := strings.EqualFold(word, name[:len("Jan")]) || word == "sept" && month == time.September
		if isShortForm || strings.EqualFold(word, name) {
			return month
		}
	}
	return 0
}

// dayIn reads a day of the month such as "8" or "8th", or returns 0.
func dayIn(word string) int {
	const lastDay = 31
	day, err := strconv.Atoi(strings.TrimRight(word, "stndrh"))
	if err != nil || day < 1 || day > lastDay {
		return 0
	}
	return day
}

// yearIn reads a year in which a note could have been written, or returns 0.
func yearIn(word string, today time.Time) int {
	const earliest = 1970
	year, err := strconv.Atoi(word)
	if err != nil || year < earliest || year > today.Year()+1 {
		return 0
	}
	return year
}
