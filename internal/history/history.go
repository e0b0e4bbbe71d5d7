// Package history reads and sums up an agent's past iterations, including
// those that the older programs logged.
package history

import (
	"cmp"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/text"
	"github.com/boucle-go/boucle/internal/textfile"
)

// All yields records, and then the older programs' logs in logDir, newest first.
func All(records iter.Seq2[boucle.Record, error], logDir string) iter.Seq2[boucle.Record, error] {
	return func(yield func(boucle.Record, error) bool) {
		for rec, err := range records {
			if !yield(rec, err) {
				return
			}
		}
		files, _ := os.ReadDir(logDir)
		for _, f := range slices.Backward(files) {
			if rec, ok := older(filepath.Join(logDir, f.Name())); ok && !yield(rec, nil) {
				return
			}
		}
	}
}

// older reads a STAMP.md of the bash program's, or a STAMP.log of the Rust one's.
func older(path string) (rec boucle.Record, ok bool) {
	rec.ID, rec.Outcome = strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)), boucle.OutcomeOK
	bash, zone := filepath.Ext(path) == ".md", time.UTC
	if bash {
		zone = time.Local
	}
	started, err := time.ParseInLocation("2006-01-02_15-04-05", rec.ID, zone)
	if err != nil {
		return rec, false
	}
	log, err := textfile.Read(path)
	rec.Started, log = started.UTC(), strings.TrimSpace(log)
	fail := func(detail string) {
		rec.Outcome, rec.Reason, rec.Detail = boucle.OutcomeFailed, boucle.ReasonModel, detail
	}
	last := log[strings.LastIndexByte(log, '\n')+1:]
	head, output, _ := strings.Cut(log, "\n--- stdout ---\n") // the model's words may imitate the rest
	_, code, exited := strings.Cut(head, "\nLLM exit code: ")
	code, _, _ = strings.Cut(code, "\n")
	switch {
	case bash && strings.HasPrefix(last, "QUOTA HIT"):
		rec.Outcome, rec.Reason = boucle.OutcomeSkipped, boucle.ReasonQuota
	case bash && strings.HasPrefix(last, "LLM exited with code"):
		fail(last)
	case bash:
		rec.Answer = log
	case !exited && strings.Contains(head, "Dry run complete"):
		return rec, false
	case code != "0":
		fail("exit code " + cmp.Or(code, "unknown"))
	default:
		output, _, _ = strings.Cut(output, "\n--- stderr ---")
		output, _, _ = strings.Cut(output, "\nChanges detected")
		rec.Answer = strings.TrimSpace(strings.TrimSuffix(output, "=== Loop complete ==="))
	}
	rec.Answer = text.Tail(rec.Answer, 6000)
	return rec, err == nil
}

// Totals sums up iterations.
type Totals struct {
	Iterations int `json:"iterations"`
	OK         int `json:"ok"`
	Skipped    int `json:"skipped"`
	Failed     int `json:"failed"`
	// Reasons counts the skipped and the failed, by outcome and reason.
	Reasons map[boucle.Outcome]map[boucle.Reason]int `json:"reasons"`
	Commits int                                      `json:"commits"`
	boucle.Usage
	Seconds float64   `json:"seconds"`
	First   time.Time `json:"first,omitzero"`
	Last    time.Time `json:"last,omitzero"`
	LastOK  time.Time `json:"last_ok,omitzero"`
}

// Sum sums up records, which are newest first.
func Sum(records []boucle.Record) Totals {
	t := Totals{Iterations: len(records), Reasons: map[boucle.Outcome]map[boucle.Reason]int{boucle.OutcomeSkipped: {}, boucle.OutcomeFailed: {}}}
	for _, rec := range records {
		t.First, t.Last, t.Usage = rec.Started, cmp.Or(t.Last, rec.Started), t.Plus(rec.Usage)
		switch rec.Outcome {
		case boucle.OutcomeOK:
			t.OK, t.LastOK = t.OK+1, cmp.Or(t.LastOK, rec.Started)
		case boucle.OutcomeSkipped:
			t.Skipped++
			t.Reasons[rec.Outcome][rec.Reason]++
		default:
			t.Failed++
			t.Reasons[boucle.OutcomeFailed][rec.Reason]++
		}
		if rec.Commit != "" {
			t.Commits++
		}
		t.Seconds += Took(rec).Seconds()
	}
	return t
}

// Took returns how long an iteration ran, or 0 if that is not known.
func Took(rec boucle.Record) time.Duration {
	if rec.Ended.IsZero() || rec.Reason == boucle.ReasonInterrupted { // it ended when it was found
		return 0
	}
	return rec.Ended.Sub(rec.Started)
}
