package report_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/cmd/internal/report"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
)

var keepDir = flag.String("keep", "", "write the pages to this folder, to look at them")

const interval = 15 * time.Minute

var now = time.Date(2026, 12, 25, 18, 5, 0, 0, time.UTC)

// madeUpHistory returns n iterations, newest first, with outages, usage limits
// and failures among them.
func madeUpHistory(n int) []boucle.Record {
	random := rand.New(rand.NewPCG(1, 1))
	var records []boucle.Record
	for slot := 0; len(records) < n; slot++ {
		started := now.Add(-5*time.Minute - time.Duration(slot)*interval)
		rec := okRecord(started, random)
		machineIsDown := slot%600 >= 230 && slot%600 < 270
		atUsageLimit := slot%400 >= 100 && slot%400 < 118
		checkFails := slot%170 == 3 || slot%170 == 4
		switch {
		case machineIsDown:
			continue
		case atUsageLimit:
			rec = boucle.Record{
				ID:      rec.ID,
				Started: started,
				Outcome: boucle.OutcomeSkipped,
				Reason:  boucle.ReasonQuota,
				Detail:  "usage limit",
			}
		case checkFails:
			rec.Outcome = boucle.OutcomeFailed
			rec.Reason = boucle.ReasonVerify
			rec.Detail = `the check "go vet ./..." failed`
		}
		records = append(records, rec)
	}
	return records
}

func okRecord(started time.Time, random *rand.Rand) boucle.Record {
	answers := []string{
		"Fixed the flaky upload test.",
		"Answered Ada on BOU-55.",
		"Updated the changelog for 2.1.",
		"Split the parser, and added two cases.",
	}
	return boucle.Record{
		ID:           started.Format("20060102-150405"),
		Started:      started,
		Ended:        started.Add(94 * time.Second),
		Outcome:      boucle.OutcomeOK,
		Model:        "sonnet",
		PromptTokens: 2260,
		Answer:       answers[random.IntN(len(answers))],
		Commit:       fmt.Sprintf("%016x", random.Uint64()),
		Usage:        boucle.Usage{CostUSD: random.Float64() / 6},
		Sizes: []boucle.SectionSize{
			{Title: "Goals: goals/release.md", Tokens: 420},
			{Title: "Memory state: memory/HOT.md", Tokens: 1100},
			{Title: "Linear issue BOU-55", Tokens: 560},
			{Title: "Last iteration", Tokens: 180},
		},
	}
}

func newReport(records []boucle.Record) report.Report {
	return report.Report{
		Agent:    "keeper",
		Health:   "healthy (ok): the last run was 5m ago",
		Healthy:  true,
		Interval: interval,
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

func TestEveryIterationAndEveryDayShows(t *testing.T) {
	for iterations, days := range map[int]int{0: 0, 5: 1, 600: 7, 5000: 57} {
		html := render(t, newReport(madeUpHistory(iterations)))
		testenv.Equal(t, "iterations", strings.Count(html, `<details class="run`), iterations)
		testenv.Equal(t, "days", countDays(html), days)
		// ZgotmplZ is what html/template puts in place of a value that it refuses.
		testenv.Lacks(t, html, "<script", "http://", "https://", "ZgotmplZ")
		if *keepDir != "" {
			testenv.Write(t, *keepDir, fmt.Sprint(iterations, ".html"), html)
		}
	}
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
		Problems: []boucle.Problem{{Source: markup, Text: markup}},
		Sizes:    []boucle.SectionSize{{Title: markup}},
	}
	html := render(t, newReport([]boucle.Record{rec}))
	testenv.Contains(t, html, "&lt;img")
	testenv.Lacks(t, html, "<img")
}
