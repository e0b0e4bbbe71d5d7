package note

import (
	"fmt"
	"path"
	"strings"
	"time"

	"github.com/boucle-go/boucle/internal/text"
)

// The layouts of the times with which file names start.
const (
	FileStamp    = "20060102-150405"
	JournalStamp = "2006-01-02_15-04-05"
)

// machineLayouts are those that programs write. They are matched as they are.
var machineLayouts = []string{
	time.RFC3339,
	FileStamp,
	JournalStamp,
	time.DateOnly,
	time.RFC1123Z,
	"20060102T150405Z07",
	"Mon Jan 2 15:04:05 2006 -0700", // git log
	"Mon Jan _2 15:04:05 UTC 2006",  // date -u
}

// The layouts that people write are matched after spaceOut. Any of the clock
// layouts may follow a date.
var (
	unambiguousLayouts = []string{
		"2006 1 2", "20060102", "2 Jan 2006", "2 January 2006",
		"Jan 2 2006", "January 2 2006", "2006 Jan 2", "2 Jan 06",
	}
	dayFirstLayouts   = []string{"2 1 2006", "2 1 06"}
	monthFirstLayouts = []string{"1 2 2006", "1 2 06"}
	clockLayouts      = []string{"", " 15:04:05", " 15:04", " 3:04 PM", " 3:04PM", " 3:04:05 PM"}
	zoneLayouts       = []string{"Z07:00", "Z0700", "Z07"}
)

// maxDateBytes bounds the text that is tried against all those layouts.
const maxDateBytes = 80

// ParseTime reads a date, with or without a time, as people spell it. Without
// a zone it is UTC, so that a folder means the same on every machine.
func ParseTime(s string) (time.Time, error) {
	s = strings.Trim(s, " []") // Obsidian links to a day as [[2026-03-04]]
	for _, layout := range machineLayouts {
		if t, err := time.Parse(layout, s); err == nil && isInRange(t) {
			return t.UTC(), nil
		}
	}
	return parseHandwritten(s)
}

// parseHandwritten refuses a date such as 3/4/2026, in which the day and the month could be either way round.
func parseHandwritten(s string) (time.Time, error) {
	local, zone := cutZone(strings.ToUpper(text.Head(s, maxDateBytes)))
	spaced := spaceOut(local)
	if t, ok := parseWithAny(unambiguousLayouts, spaced, zone); ok {
		return t, nil
	}

	dayFirst, canBeDayFirst := parseWithAny(dayFirstLayouts, spaced, zone)
	isDotted := strings.Count(s, ".") >= 2
	if canBeDayFirst && isDotted { // with dots, the day comes first
		return dayFirst, nil
	}
	monthFirst, canBeMonthFirst := parseWithAny(monthFirstLayouts, spaced, zone)
	switch {
	case canBeDayFirst && canBeMonthFirst && !dayFirst.Equal(monthFirst):
		return time.Time{}, fmt.Errorf("%q could be %s or %s: write one of those",
			s, dayFirst.Format(time.DateOnly), monthFirst.Format(time.DateOnly))
	case canBeDayFirst:
		return dayFirst, nil
	case canBeMonthFirst:
		return monthFirst, nil
	default:
		return time.Time{}, fmt.Errorf("%q is not a date: write it as 2026-03-31", text.Line(s, maxQuoted))
	}
}

// parseWithAny reads s by the first of dateLayouts that fits, with or without a clock.
func parseWithAny(dateLayouts []string, s string, zone *time.Location) (time.Time, bool) {
	for _, date := range dateLayouts {
		for _, clock := range clockLayouts {
			if t, err := time.ParseInLocation(date+clock, s, zone); err == nil {
				return t.UTC(), isInRange(t)
			}
		}
	}
	return time.Time{}, false
}

// isInRange reports whether t is set, and RFC 3339 can spell it.
func isInRange(t time.Time) bool {
	year := t.UTC().Year()
	return year > 1 && year <= 9999
}

// cutZone takes the zone off the end of s, which is in upper case.
func cutZone(s string) (string, *time.Location) {
	s = strings.TrimSuffix(s, "UTC")
	s = strings.TrimSuffix(s, "GMT")
	// Only after a clock does a "-" start an offset.
	clock := strings.Index(s, ":")
	zoneStart := strings.LastIndexAny(s, "+-Z")
	if clock < 0 || zoneStart < clock {
		return s, time.UTC
	}
	for _, layout := range zoneLayouts {
		if t, err := time.ParseInLocation(layout, strings.TrimSpace(s[zoneStart:]), time.UTC); err == nil {
			_, offset := t.Zone()
			return s[:zoneStart], time.FixedZone("", offset)
		}
	}
	return s, time.UTC
}

// spaceOut leaves of s, which is in upper case, the numbers, the month and the
// clock, one space apart.
func spaceOut(s string) string {
	// A "T" may stand between the date and the hour, as in "2026-03-04T10:30".
	if t := strings.IndexByte(s, ':') - len("T10"); t > 0 && s[t] == 'T' {
		s = s[:t] + " " + s[t+1:]
	}
	var parts []string
	for part := range strings.FieldsFuncSeq(s, isDateSeparator) {
		isClock := strings.Contains(part, ":")
		if isClock { // a dot in it starts a fraction of a second
			parts = append(parts, part)
			continue
		}
		for word := range strings.SplitSeq(part, ".") {
			if word != "" && !isFillerWord(word) {
				parts = append(parts, normalizeDateWord(word))
			}
		}
	}
	return strings.Join(parts, " ")
}

func isDateSeparator(r rune) bool {
	return strings.ContainsRune(" \t\u00a0\u202f,/-_年月日", r)
}

// isFillerWord reports whether word adds nothing to a date, as a weekday does not.
func isFillerWord(word string) bool {
	switch word {
	case "AT", "OF", "MON", "TUE", "WED", "THU", "FRI", "SAT", "SUN":
		return true
	}
	return strings.HasSuffix(word, "DAY")
}

// normalizeDateWord spells word as package time expects: "SEP" for "SEPT", and "3" for "3RD".
func normalizeDateWord(word string) string {
	const ordinalLetters = "STNDRH"
	if word == "SEPT" {
		return "SEP"
	}
	if word[0] <= '9' {
		return strings.TrimRight(word, ordinalLetters)
	}
	return word
}

// TimeInName returns the time with which a file's name starts, or zero.
func TimeInName(name string) time.Time {
	name = path.Base(name)
	for _, layout := range []string{JournalStamp, FileStamp, time.DateOnly} {
		start := name[:min(len(name), len(layout))]
		if t, err := time.Parse(layout, start); err == nil && isInRange(t) {
			return t
		}
	}
	return time.Time{}
}

// Day returns the midnight, in UTC, of the date that t shows.
func Day(t time.Time) time.Time {
	return time.Date(t.Year(), t.Month(), t.Day(), 0, 0, 0, 0, time.UTC)
}

// IsGenerated reports whether a file's name is one that Broca made, of the time and the title.
func IsGenerated(name string) bool {
	_, err := time.Parse(FileStamp, name[:min(len(name), len(FileStamp))])
	return err == nil
}
