package report_test

import (
	"strings"
	"testing"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/cmd/internal/report"
	"github.com/boucle-go/boucle/internal/testkit/household"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
)

var now = time.Date(2026, 12, 25, 18, 5, 0, 0, time.UTC)

func madeUpHistory(n int) []boucle.Record { return household.History(n, now) }

func newReport(records []boucle.Record) report.Report {
	return report.Report{
		Agent:    "keeper",
		Health:   "healthy (ok): the last run was 5m ago",
		Healthy:  true,
		Interval: household.Interval,
		Now:      now,
		Records:  records,
	}
}

func render(t *testing.T, r report.Report) string {
	t.Helper()
	var html strings.Builder
	testenv.Must(t, r.Write(&html))
	return html.String()
}

func countDays(html string) int { return strings.Count(html, `role="img"`) }

func countRows(html string) int { return strings.Count(html, `<li class="run`) }

func TestAFullReportShowsEveryIterationAndEveryDay(t *testing.T) {
	for iterations, days := range map[int]int{0: 0, 5: 1, 600: 7, 10_000: 112} {
		r := newReport(madeUpHistory(iterations))
		r.Full = true
		html := render(t, r)
		testenv.Equal(t, "iterations", countRows(html), iterations)
		testenv.Equal(t, "days", countDays(html), days)
		// ZgotmplZ is what html/template puts in place of a value that it refuses.
		testenv.Lacks(t, html, "<script", "http://", "https://", "ZgotmplZ")
	}
}

func TestAYearIsSmallAndStartsWithTheWork(t *testing.T) {
	html := render(t, newReport(madeUpHistory(35_000)))
	testenv.Equal(t, "under 500 KB", len(html) < 500_000, true)
	testenv.Contains(t, html, "<dd>35000</dd>", "<h2>Work</h2>", "older iterations are not listed", "cost by day",
		"Cost by month", "January 2026", "Cost by task", "other tasks", "Runs without a commit", "report --full")
}

func TestRepeatsAreFoldedAndNothingElseIs(t *testing.T) {
	var records []boucle.Record
	add := func(times int, rec boucle.Record) {
		for range times {
			rec.Started = now.Add(-time.Duration(len(records)+1) * time.Minute)
			rec.CostUSD = 1
			records = append(records, rec)
		}
	}
	failure := boucle.Record{Outcome: boucle.OutcomeFailed, Reason: boucle.ReasonModel, Detail: "It is down."}
	add(40, boucle.Record{Outcome: boucle.OutcomeSkipped, Reason: boucle.ReasonIdle, Detail: "Nothing to do."})
	add(3, failure)
	failure.Problems = []boucle.Problem{{Source: "tide", Text: "No table."}}
	add(1, failure)
	failure.Detail = "It is slow."
	add(1, failure)

	html := render(t, newReport(records))
	testenv.Equal(t, "rows", countRows(html), 4)
	testenv.Contains(t, html, "40 times since Dec 25 17:25", "$40.00", "3 times", "$3.00", "No table.", "It is slow.")
}

func TestAFailureIsDrawnUntilTheNextRunAndASilenceAsAGap(t *testing.T) {
	at := func(hour, minute int, outcome boucle.Outcome) boucle.Record {
		return boucle.Record{Started: time.Date(2026, 12, 25, hour, minute, 30, 0, time.UTC), Outcome: outcome}
	}
	r := newReport([]boucle.Record{at(12, 5, boucle.OutcomeOK), at(12, 0, boucle.OutcomeFailed)})
	testenv.Contains(t, render(t, r),
		`class="none" d="M149 1H217"`, `class="ok" d="M145 1H149"`, `class="failed" d="M144 1H145"`)
}

func TestAWeekOfSilenceShowsAsEmptyDays(t *testing.T) {
	r := newReport(madeUpHistory(5))
	r.Now = now.AddDate(0, 0, 7)
	testenv.Equal(t, "days", countDays(render(t, r)), 8)
}

func TestAnEmptyReportNamesTheOperatorsProgram(t *testing.T) {
	r := newReport(nil)
	testenv.Contains(t, render(t, r), "<code>boucle run</code>")
	r.Program = "lighthouse"
	testenv.Contains(t, render(t, r), "<code>lighthouse run</code>")
}

func TestTheModelsTextStaysText(t *testing.T) {
	const markup = `"><img src=x onerror=alert(1)>`
	rec := boucle.Record{
		ID:       markup,
		Started:  now,
		Outcome:  markup,
		Reason:   markup,
		Detail:   markup,
		Answer:   markup,
		Model:    markup,
		Commit:   markup,
		Task:     markup,
		Problems: []boucle.Problem{{Source: markup, Text: markup}},
		Sizes:    []boucle.SectionSize{{Title: markup}},
	}
	html := render(t, newReport([]boucle.Record{rec}))
	testenv.Contains(t, html, "&lt;img")
	testenv.Lacks(t, html, "<img")
}
