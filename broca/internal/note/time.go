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

var (
	// These are matched after ParseTime has turned separators into spaces.
	dayLayouts = [][]string{
		{"2006 1 2", "20060102", "2 Jan 2006", "2 January 2006", "Jan 2 2006", "January 2 2006", "2006 Jan 2", "2 Jan 06"},
		{"2 1 2006", "2 1 06"},
		{"1 2 2006", "1 2 06"},
	}
	clockLayouts = []string{"", " 15:04:05", " 15:04", " 3:04 PM", " 3:04PM", " 3:04:05 PM"}
	zoneLayouts  = []string{"Z07:00", "Z0700", "Z07"}
)

// ParseTime reads a date, with or without a time, as people spell it. Without
// a zone it is UTC, so that a folder means the same on every machine.
func ParseTime(s string) (time.Time, error) {
	s = strings.Trim(s, " []") // Obsidian links to a day as [[2026-03-04]]
	for _, layout := range []string{time.RFC3339, FileStamp, JournalStamp, time.DateOnly, time.RFC1123Z, "20060102T150405Z07", "Mon Jan 2 15:04:05 2006 -0700", "Mon Jan _2 15:04:05 UTC 2006"} {
		if t, err := time.Parse(layout, s); err == nil && inRange(t) {
			return t.UTC(), nil
		}
	}
	spaced, zone := cutZone(strings.ToUpper(text.Head(s, 80)))
	spaced = spaceOut(spaced)
	var found time.Time
	for order, layouts := range dayLayouts {
		t := parseAny(layouts, spaced, zone)
		switch {
		case !inRange(t):
		case order == 0:
			return t, nil
		case !found.IsZero() && !found.Equal(t):
			return time.Time{}, fmt.Errorf("%q could be %s or %s: write one of those", s, found.Format(time.DateOnly), t.Format(time.DateOnly))
		default:
			found = t
			if strings.Count(s, ".") >= 2 { // with dots, the day comes first
				return t, nil
			}
		}
	}
	if found.IsZero() {
		return found, fmt.Errorf("%q is not a date: write it as 2026-03-31", text.Line(s, 40))
	}
	return found, nil
}

// inRange reports whether t is set, and RFC 3339 can spell it.
func inRange(t time.Time) bool { return t.UTC().Year() > 1 && t.UTC().Year() <= 9999 }

func cutZone(s string) (string, *time.Location) {
	s = strings.TrimSuffix(strings.TrimSuffix(s, "UTC"), "GMT")
	if clock, i := strings.Index(s, ":"), strings.LastIndexAny(s, "+-Z"); clock >= 0 && i > clock {
		for _, layout := range zoneLayouts {
			if t, err := time.ParseInLocation(layout, strings.TrimSpace(s[i:]), time.UTC); err == nil {
				_, offset := t.Zone()
				return s[:i], time.FixedZone("", offset)
			}
		}
	}
	return s, time.UTC
}

// spaceOut leaves of s the numbers, the month and the clock, one space apart.
func spaceOut(s string) string {
	if i := strings.IndexByte(s, ':'); i > 3 && s[i-3] == 'T' {
		s = s[:i-3] + " " + s[i-2:]
	}
	var parts []string
	for part := range strings.FieldsFuncSeq(s, func(r rune) bool { return strings.ContainsRune(" \t\u00a0\u202f,/-_年月日", r) }) {
		if strings.Contains(part, ":") {
			parts = append(parts, part)
			continue
		}
		for word := range strings.SplitSeq(part, ".") {
			switch {
			case word == "" || word == "AT" || word == "OF" || strings.HasSuffix(word, "DAY") || len(word) == 3 && strings.Contains("MON TUE WED THU FRI SAT SUN", word):
			case word == "SEPT":
				parts = append(parts, "SEP")
			case word[0] <= '9':
				parts = append(parts, strings.TrimRight(word, "STNDRH"))
			default:
				parts = append(parts, word)
			}
		}
	}
	return strings.Join(parts, " ")
}

func parseAny(days []string, s string, zone *time.Location) time.Time {
	for _, day := range days {
		for _, clock := range clockLayouts {
			if t, err := time.ParseInLocation(day+clock, s, zone); err == nil {
				return t.UTC()
			}
		}
	}
	return time.Time{}
}

// TimeInName returns the time with which a file's name starts, or zero.
func TimeInName(name string) time.Time {
	name = path.Base(name)
	for _, layout := range []string{JournalStamp, FileStamp, time.DateOnly} {
		if t, err := time.Parse(layout, name[:min(len(name), len(layout))]); err == nil && inRange(t) {
			return t
		}
	}
	return time.Time{}
}

// Day returns the midnight, in UTC, of the date that t shows.
func Day(t time.Time) time.Time {
	return time.Date(t.Year(), t.Month(), t.Day(), 0, 0, 0, 0, time.UTC)
}
