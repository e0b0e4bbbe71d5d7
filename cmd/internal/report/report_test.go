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

var keep = flag.String("keep", "", "write the pages to this folder, to look at them")

// history makes up n iterations, with an outage and a usage limit among them.
func history(n int, now time.Time) (records []boucle.Record) {
	random := rand.New(rand.NewPCG(1, 1))
	answers := []string{"Mended the flaky upload test.", "Answered Ada on BOU-55.", "Updated the changelog for 2.1.", "Split the parser, and added two cases."}
	for i := 0; len(records) < n; i++ {
		at := now.Add(-time.Duration(i*15+5) * time.Minute)
		rec := boucle.Record{
			ID: at.Format("20060102-150405"), Started: at, Ended: at.Add(94 * time.Second), Outcome: boucle.OutcomeOK, Model: "sonnet", PromptTokens: 2260,
			Answer: answers[random.IntN(4)], Commit: fmt.Sprintf("%016x", random.Uint64()), Usage: boucle.Usage{CostUSD: random.Float64() / 6},
			Sizes: []boucle.SectionSize{{Title: "Goals: goals/release.md", Tokens: 420}, {Title: "Memory state: memory/HOT.md", Tokens: 1100}, {Title: "Linear issue BOU-55", Tokens: 560}, {Title: "Last iteration", Tokens: 180}},
		}
		switch {
		case i%600 >= 230 && i%600 < 270:
			continue
		case i%400 >= 100 && i%400 < 118:
			rec = boucle.Record{ID: rec.ID, Started: at, Outcome: boucle.OutcomeSkipped, Reason: boucle.ReasonQuota, Detail: "usage limit"}
		case i%170 == 3 || i%170 == 4:
			rec.Outcome, rec.Reason, rec.Detail = boucle.OutcomeFailed, boucle.ReasonVerify, `the check "go vet ./..." failed`
		}
		records = append(records, rec)
	}
	return records
}

func page(t *testing.T, records []boucle.Record, now time.Time) string {
	var out strings.Builder
	testenv.Must(t, report.Report{Agent: "keeper", Health: "healthy (ok): the last run was 5m ago", Healthy: true, Interval: 15 * time.Minute, Now: now, Records: records}.Write(&out))
	return out.String()
}

func TestEveryIterationAndEveryDayShows(t *testing.T) {
	now := time.Date(2026, 12, 25, 18, 5, 0, 0, time.UTC)
	for n, days := range map[int]int{0: 0, 5: 1, 600: 7, 5000: 57} {
		html := page(t, history(n, now), now)
		testenv.Equal(t, "iterations", strings.Count(html, `<details class="run`), n)
		testenv.Equal(t, "days", strings.Count(html, `role="img"`), days)
		testenv.Lacks(t, html, "<script", "http://", "https://", "ZgotmplZ")
		if *keep != "" {
			testenv.Write(t, *keep, fmt.Sprint(n, ".html"), html)
		}
	}
	testenv.Equal(t, "days, with a week of silence", strings.Count(page(t, history(5, now), now.AddDate(0, 0, 7)), `role="img"`), 8)
}

func TestTheModelsTextStaysText(t *testing.T) {
	const bad = `"><img src=x onerror=alert(1)>`
	html := page(t, []boucle.Record{{ID: bad, Started: time.Now(), Outcome: bad, Reason: bad, Detail: bad, Answer: bad, Model: bad, Commit: bad,
		Problems: []boucle.Problem{{Source: bad, Text: bad}}, Sizes: []boucle.SectionSize{{Title: bad}}}}, time.Now())
	testenv.Contains(t, html, "&lt;img")
	testenv.Lacks(t, html, "<img")
}
