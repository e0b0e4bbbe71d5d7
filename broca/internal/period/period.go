// Package period finds the days that a query names, as in "in May" or "last week".
// It reads English, and dates such as 2026-05-08.
package period

import (
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/boucle-go/boucle/broca/internal/terms"
)

// yearsBack is how many years a month or a day without a year is looked for in.
const yearsBack = 30

// A Period is a set of days. The zero value has none.
type Period struct {
	spans []span // the latest first
	// rest is the query without the words that name the days.
	rest string
}

// A span runs from one Unix time up to another.
type span struct{ from, to int64 }

// days are the midnights, in UTC, of a first day and of the day after the last.
type days struct{ first, end time.Time }

// IsZero reports whether p has no days.
func (p Period) IsZero() bool { return len(p.spans) == 0 }

// Includes reports whether a Unix time is on one of p's days.
func (p Period) Includes(unix int64) bool {
	for _, s := range p.spans {
		if unix >= s.from {
			return unix < s.to
		}
	}
	return false
}

// IsWholeQuery reports whether the query asks for nothing but the period, as "what did I do yesterday" does.
func (p Period) IsWholeQuery(a *terms.Analyzer) bool {
	if p.IsZero() {
		return false
	}
	saysMore := false
	a.Each(p.rest, func(t terms.Term) {
		saysMore = saysMore || t.Kind != terms.Stop && !slices.Contains([]string{"happen", "note"}, t.Stem)
	})
	return !saysMore
}

// Find returns the first period that query names, counting from now.
func Find(query string, now time.Time) Period {
	words := strings.FieldsFunc(strings.ToLower(query), func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '-'
	})
	today := date(now.Year(), now.Month(), now.Day())
	for i := range words {
		previous := ""
		if i > 0 {
			previous = words[i-1]
		}
		found, used := readRelative(words[i:], today)
		if used == 0 {
			found, used = readAbsolute(previous, words[i:], today)
		}
		if used > 0 {
			rest := slices.Concat(words[:i], words[i+used:])
			return Period{spans: spansOf(found, now.Location()), rest: strings.Join(rest, " ")}
		}
	}
	return Period{}
}

// spansOf covers each day both in UTC and in zone, since an entry's date may be meant in either.
func spansOf(found []days, zone *time.Location) []span {
	local := func(t time.Time) int64 { return time.Date(t.Year(), t.Month(), t.Day(), 0, 0, 0, 0, zone).Unix() }
	var spans []span
	for _, d := range found {
		spans = append(spans, span{from: min(d.first.Unix(), local(d.first)), to: max(d.end.Unix(), local(d.end))})
	}
	return spans
}

func date(year int, month time.Month, day int) time.Time {
	return time.Date(year, month, day, 0, 0, 0, 0, time.UTC)
}

// at returns the word at i, or "" if there are fewer.
func at(words []string, i int) string {
	if i >= len(words) {
		return ""
	}
	return words[i]
}

// number reads a number from 1 to most, in digits or as a small word, or returns 0.
func number(word string, most int) int {
	if word == "a" {
		return 1
	}
	n, err := strconv.Atoi(word)
	if err != nil {
		n = 1 + slices.Index(strings.Fields("one two three four five six seven eight nine ten"), word)
	}
	if n < 1 || n > most {
		return 0
	}
	return n
}
