package period_test

import (
	"testing"
	"time"

	"github.com/boucle-go/boucle/broca/internal/period"
	"github.com/boucle-go/boucle/broca/internal/terms"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
)

// now is a Tuesday, on a day of the month that the month before lacks.
var now = time.Date(2026, time.March, 31, 15, 0, 0, 0, time.UTC)

// latestDays spells the latest run of days that p includes.
func latestDays(p period.Period) string {
	var first, last time.Time
	for day := now.AddDate(1, 0, 0); day.Year() > 2020; day = day.AddDate(0, 0, -1) {
		if !p.Includes(day.Unix()) && !last.IsZero() {
			break
		}
		if p.Includes(day.Unix()) {
			first = day
			if last.IsZero() {
				last = day
			}
		}
	}
	if last.IsZero() {
		return "none"
	}
	return first.Format(time.DateOnly) + " " + last.Format(time.DateOnly)
}

func TestFind(t *testing.T) {
	for query, want := range map[string]string{
		"Today's plan":           "2026-03-31 2026-03-31",
		"yesterday":              "2026-03-30 2026-03-30",
		"this week":              "2026-03-30 2026-04-05",
		"deploys LAST WEEK?":     "2026-03-23 2026-03-30",
		"last month":             "2026-02-01 2026-02-28",
		"last year":              "2025-01-01 2025-12-31",
		"the past two days":      "2026-03-29 2026-03-31",
		"3 days ago":             "2026-03-28 2026-03-28",
		"a month ago":            "2026-02-01 2026-02-28",
		"last Friday":            "2026-03-27 2026-03-27",
		"in February":            "2026-02-01 2026-02-28",
		"sept 2024":              "2024-09-01 2024-09-30",
		"on the 8th of May 2023": "2023-05-08 2023-05-08",
		"May 8, 2023":            "2023-05-08 2023-05-08",
		"2023-05-08":             "2023-05-08 2023-05-08",
		"2023-05":                "2023-05-01 2023-05-31",
		"in 2022":                "2022-01-01 2022-12-31",
		"it may fail":            "none",
		"in 2048 bits":           "none",
		"port 2022":              "none",
		"the last day to pay":    "none",
	} {
		testenv.Equal(t, query, latestDays(period.Find(query, now)), want)
	}
}

func TestAMonthWithoutAYearIsInAnyYear(t *testing.T) {
	may := period.Find("in May", now)
	testenv.Equal(t, "May", may.Includes(time.Date(2019, time.May, 2, 0, 0, 0, 0, time.UTC).Unix()), true)
	testenv.Equal(t, "June", may.Includes(time.Date(2019, time.June, 2, 0, 0, 0, 0, time.UTC).Unix()), false)
}

func TestADayIsBothLocalAndInUTC(t *testing.T) {
	west := time.FixedZone("", -8*60*60)
	yesterday := period.Find("yesterday", now.In(west))
	for _, written := range []time.Time{
		time.Date(2026, time.March, 30, 0, 0, 0, 0, time.UTC),
		time.Date(2026, time.March, 30, 23, 0, 0, 0, west),
	} {
		testenv.Equal(t, written.String(), yesterday.Includes(written.Unix()), true)
	}
}

func TestIsWholeQuery(t *testing.T) {
	for query, want := range map[string]bool{
		"what happened last week": true,
		"boiler last week":        false,
		"what":                    false,
	} {
		testenv.Equal(t, query, period.Find(query, now).IsWholeQuery(&terms.Analyzer{}), want)
	}
}
