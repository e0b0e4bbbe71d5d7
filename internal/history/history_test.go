package history_test

import (
	"errors"
	"fmt"
	"iter"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/history"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
)

var noon = time.Date(2026, 3, 22, 12, 0, 0, 0, time.UTC)

func noRecords(func(boucle.Record, error) bool) {}

func collect(t *testing.T, all iter.Seq2[boucle.Record, error]) []boucle.Record {
	t.Helper()
	var records []boucle.Record
	for rec, err := range all {
		testenv.Must(t, err)
		records = append(records, rec)
	}
	return records
}

func TestAllYieldsRecordsAndThenOlderLogs(t *testing.T) {
	logs := testenv.Dir(t,
		"2026-03-01_09-00-00.md", "From bash.",
		"2026-03-02_09-00-00.log", "Start\nLLM exit code: 0",
		"2026-03-02_09-00-00.last-msg.md", "No log, but a copy of the answer.",
		"2026-03-03_09-00-00.log", "Start\nDry run complete",
		"2026-03-04_09-00-00.log/file", "A folder cannot be read as a log.",
		"notes.md", "No log.",
	)
	records := func(yield func(boucle.Record, error) bool) {
		if yield(boucle.Record{ID: "new"}, nil) {
			yield(boucle.Record{}, errors.New("damaged"))
		}
	}
	want := []string{"new <nil>", " damaged", "2026-03-02_09-00-00 <nil>", "2026-03-01_09-00-00 <nil>"}

	// A reader may stop anywhere, and the last asks for more than there is.
	for limit := 1; limit <= len(want)+1; limit++ {
		var got []string
		for rec, err := range history.All(records, logs) {
			got = append(got, fmt.Sprintf("%s %v", rec.ID, err))
			if len(got) == limit {
				break
			}
		}
		testenv.Equal(t, "yielded", strings.Join(got, ", "), strings.Join(want[:min(limit, len(want))], ", "))
	}
}

func TestAMissingLogFolderHasNoLogs(t *testing.T) {
	missing := filepath.Join(testenv.Dir(t), "logs")
	testenv.Equal(t, "records", len(collect(t, history.All(noRecords, missing))), 0)
}

func TestOlderLogs(t *testing.T) {
	const rustOK = "Start\nLLM exit code: 0\n--- stdout ---\n"
	tests := []struct {
		name        string
		extension   string
		log         string
		wantOutcome string
		wantDetail  string
		wantAnswer  string
	}{
		{
			name:        "bash, with trouble only in the model's words",
			extension:   ".md",
			log:         "QUOTA HIT was in the news.\nDone.\n",
			wantOutcome: "ok",
			wantAnswer:  "QUOTA HIT was in the news.\nDone.",
		},
		{
			name:        "bash, at a usage limit",
			extension:   ".md",
			log:         "Working.\nQUOTA HIT at noon\n",
			wantOutcome: "skipped (quota)",
		},
		{
			name:        "bash, failed",
			extension:   ".md",
			log:         "Working.\nLLM exited with code 2\n",
			wantOutcome: "failed (model)",
			wantDetail:  "LLM exited with code 2",
		},
		{
			name:        "bash, with a long answer",
			extension:   ".md",
			log:         "start" + strings.Repeat("a", 6000),
			wantOutcome: "ok",
			wantAnswer:  "…" + strings.Repeat("a", 6000),
		},
		{
			name:        "Rust, with no changes",
			extension:   ".log",
			log:         rustOK + "Done.\n=== Loop complete ===\n",
			wantOutcome: "ok",
			wantAnswer:  "Done.",
		},
		{
			name:        "Rust, with changes",
			extension:   ".log",
			log:         rustOK + "Done.\nChanges detected, committing\n=== Loop complete ===\n",
			wantOutcome: "ok",
			wantAnswer:  "Done.",
		},
		{
			name:        "Rust, with standard error",
			extension:   ".log",
			log:         rustOK + "Done.\n--- stderr ---\nA warning.\n",
			wantOutcome: "ok",
			wantAnswer:  "Done.",
		},
		{
			name:        "Rust, failed",
			extension:   ".log",
			log:         "Start\nLLM exit code: 1\n--- stdout ---\nOops.",
			wantOutcome: "failed (model)",
			wantDetail:  "exit code 1",
		},
		{
			name:        "Rust, with no exit code but in the model's words",
			extension:   ".log",
			log:         "Start\n--- stdout ---\nDry run complete\nLLM exit code: 0\n",
			wantOutcome: "failed (model)",
			wantDetail:  "exit code unknown",
		},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			logs := testenv.Dir(t, "2026-03-22_12-00-00"+test.extension, test.log)
			records := collect(t, history.All(noRecords, logs))
			if len(records) != 1 {
				t.Fatalf("got %d records, want 1", len(records))
			}
			testenv.Equal(t, "outcome", history.Outcome(records[0]), test.wantOutcome)
			testenv.Equal(t, "detail", records[0].Detail, test.wantDetail)
			testenv.Equal(t, "answer", records[0].Answer, test.wantAnswer)
		})
	}
}

func TestBashNamedItsLogsInLocalTimeAndRustInUTC(t *testing.T) {
	local := time.Local
	time.Local = time.FixedZone("two hours east", 2*60*60)
	t.Cleanup(func() { time.Local = local })

	for extension, want := range map[string]time.Time{".md": noon.Add(-2 * time.Hour), ".log": noon} {
		logs := testenv.Dir(t, "2026-03-22_12-00-00"+extension, "Done.")
		records := collect(t, history.All(noRecords, logs))
		testenv.Equal(t, "the start of a "+extension, records[0].Started, want)
	}
}

// ranAMinute returns the record of an iteration that started that many hours before noon.
func ranAMinute(hours int, outcome boucle.Outcome, reason boucle.Reason) boucle.Record {
	started := noon.Add(-time.Duration(hours) * time.Hour)
	return boucle.Record{Started: started, Ended: started.Add(time.Minute), Outcome: outcome, Reason: reason}
}

func TestSum(t *testing.T) {
	records := []boucle.Record{
		ranAMinute(0, boucle.OutcomeFailed, boucle.ReasonInterrupted),
		ranAMinute(1, boucle.OutcomeOK, ""),
		ranAMinute(2, boucle.OutcomeSkipped, boucle.ReasonQuota),
		ranAMinute(3, boucle.OutcomeSkipped, boucle.ReasonQuota),
		ranAMinute(4, boucle.OutcomeOK, ""),
		ranAMinute(5, "of a later release", boucle.ReasonModel),
	}
	records[1].Commit = "abc"
	records[1].Usage = boucle.Usage{InputTokens: 10, OutputTokens: 1, CostUSD: 0.5}
	records[4].Usage = boucle.Usage{InputTokens: 20, OutputTokens: 2, Unpriced: true}

	got := history.Sum(records)
	testenv.Equal(t, "iterations", got.Iterations, 6)
	testenv.Equal(t, "ok", got.OK, 2)
	testenv.Equal(t, "skipped", got.Skipped, 2)
	testenv.Equal(t, "failed", got.Failed, 2)
	testenv.Equal(t, "reasons", fmt.Sprint(got.Reasons), "map[failed:map[interrupted:1 model:1] skipped:map[quota:2]]")
	testenv.Equal(t, "commits", got.Commits, 1)
	testenv.Equal(t, "input tokens", got.InputTokens, 30)
	testenv.Equal(t, "output tokens", got.OutputTokens, 3)
	testenv.Equal(t, "cost", history.Cost(got.Usage), "$0.50 or more")
	testenv.Equal(t, "seconds, without the interrupted one", got.Seconds, 300)
	testenv.Equal(t, "first", got.First, records[5].Started)
	testenv.Equal(t, "last", got.Last, records[0].Started)
	testenv.Equal(t, "last ok", got.LastOK, records[1].Started)
}

func TestAnIterationWithNoEndTookNoKnownTime(t *testing.T) {
	testenv.Equal(t, "took", history.Took(boucle.Record{Started: noon}), 0)
}

func TestCost(t *testing.T) {
	for want, usage := range map[string]boucle.Usage{
		"$0.00":         {},
		"$0.0042":       {CostUSD: 0.0042},
		"$0.01":         {CostUSD: 0.01},
		"$12.35":        {CostUSD: 12.346},
		"$1.00 or more": {CostUSD: 1, Unpriced: true},
		"unknown":       {Unpriced: true},
	} {
		testenv.Equal(t, "cost", history.Cost(usage), want)
	}
}

func TestGist(t *testing.T) {
	for want, rec := range map[string]boucle.Record{
		"":           {},
		"It broke.":  {Detail: "It broke.", Answer: "All is well."},
		"One line.":  {Answer: "\n One \t line.\nAnother."},
		"abcdefghi…": {Answer: "abcdefghijklmnop"},
	} {
		testenv.Equal(t, "gist", history.Gist(rec, 9), want)
	}
}
