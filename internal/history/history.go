// Package history reads and sums up an agent's past iterations, including
// those that Boucle's two predecessors, in bash and in Rust, logged.
package history

import (
	"cmp"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/boucle-go/boucle"
)

// All yields records, and then the older programs' logs in logDir, newest first.
func All(records iter.Seq2[boucle.Record, error], logDir string) iter.Seq2[boucle.Record, error] {
	return func(yield func(boucle.Record, error) bool) {
		for rec, err := range records {
			if !yield(rec, err) {
				return
			}
		}
		files, _ := os.ReadDir(logDir) // a folder that cannot be read has no older logs to show
		for _, file := range slices.Backward(files) {
			rec, ok := readOlderLog(filepath.Join(logDir, file.Name()))
			if !ok {
				continue
			}
			if !yield(rec, nil) {
				return
			}
		}
	}
}

// Totals sums up iterations.
type Totals struct {
	// Iterations counts them all, and the next three those with each outcome.
	Iterations int `json:"iterations"`
	OK         int `json:"ok"`
	Skipped    int `json:"skipped"`
	Failed     int `json:"failed"`
	// Reasons counts the skipped and the failed, by outcome and reason.
	Reasons map[boucle.Outcome]map[boucle.Reason]int `json:"reasons"`
	// Commits counts those that made a commit.
	Commits int `json:"commits"`
	// Usage is the sum of their tokens and costs.
	boucle.Usage
	// Seconds is how long they ran, as far as that is known.
	Seconds float64 `json:"seconds"`
	// First, Last and LastOK are when the oldest, the newest and the newest ok
	// one started.
	First  time.Time `json:"first,omitzero"`
	Last   time.Time `json:"last,omitzero"`
	LastOK time.Time `json:"last_ok,omitzero"`
}

// Sum sums up records, which are newest first.
func Sum(records []boucle.Record) Totals {
	totals := Totals{
		Reasons: map[boucle.Outcome]map[boucle.Reason]int{
			boucle.OutcomeSkipped: {},
			boucle.OutcomeFailed:  {},
		},
	}
	for _, rec := range records {
		totals.addOlder(rec)
	}
	return totals
}

// Plus returns the totals of t's iterations and of older ones together.
func (t Totals) Plus(older Totals) Totals {
	sum := Sum(nil)
	for _, part := range []Totals{t, older} {
		sum.Iterations += part.Iterations
		sum.OK += part.OK
		sum.Skipped += part.Skipped
		sum.Failed += part.Failed
		sum.Commits += part.Commits
		sum.Usage = sum.Usage.Plus(part.Usage)
		sum.Seconds += part.Seconds
		for outcome, reasons := range part.Reasons {
			for reason, count := range reasons {
				sum.Reasons[outcome][reason] += count
			}
		}
	}
	sum.First = cmp.Or(older.First, t.First)
	sum.Last = cmp.Or(t.Last, older.Last)
	sum.LastOK = cmp.Or(t.LastOK, older.LastOK)
	return sum
}

// addOlder adds a record that is older than all so far.
func (t *Totals) addOlder(rec boucle.Record) {
	t.Iterations++
	t.First = rec.Started
	if t.Last.IsZero() {
		t.Last = rec.Started
	}
	switch rec.Outcome {
	case boucle.OutcomeOK:
		t.OK++
		if t.LastOK.IsZero() {
			t.LastOK = rec.Started
		}
	case boucle.OutcomeSkipped:
		t.Skipped++
		t.Reasons[boucle.OutcomeSkipped][rec.Reason]++
	default:
		t.Failed++
		t.Reasons[boucle.OutcomeFailed][rec.Reason]++
	}
	if rec.Commit != "" {
		t.Commits++
	}
	t.Usage = t.Usage.Plus(rec.Usage)
	t.Seconds += Took(rec).Seconds()
}

// Took returns how long an iteration ran, or 0 if that is not known.
func Took(rec boucle.Record) time.Duration {
	// The end of an interrupted iteration is when a later run found it.
	if rec.Ended.IsZero() || rec.Reason == boucle.ReasonInterrupted {
		return 0
	}
	return rec.Ended.Sub(rec.Started)
}
