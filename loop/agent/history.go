package agent

import (
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/history"
	"github.com/boucle-go/boucle/internal/lookup"
	"github.com/boucle-go/boucle/internal/textfile"
)

// HistoryOptions choose among an agent's iterations. The zero value takes all.
type HistoryOptions struct {
	_ [0]func() // room to grow: no == and no unkeyed literals

	// Limit, if set, is the most iterations to return.
	Limit int
	// Since, if set, leaves out the iterations that started before it.
	Since time.Time
	// Before, if set, keeps only those that started before it.
	Before time.Time
}

// History returns the recorded iterations, newest first, and after them those
// that the older programs logged. A file that cannot be read is logged and passed over.
func (a *Agent) History(opts HistoryOptions) []boucle.Record {
	var records []boucle.Record
	for record, err := range a.recordsBefore(opts.Before) {
		if err != nil {
			a.logger().Warn(err.Error())
			continue
		}
		if record.Started.Before(opts.Since) {
			break
		}
		if !opts.Before.IsZero() && !record.Started.Before(opts.Before) {
			continue // the older programs' logs are not chosen by their day
		}
		records = append(records, record)
		if len(records) == opts.Limit {
			break
		}
	}
	return records
}

// Record returns the iteration whose id is ref, or starts or ends with it. The
// ref "last" stands for the newest.
func (a *Agent) Record(ref string) (boucle.Record, error) {
	if ref == "last" {
		if newest := a.History(HistoryOptions{Limit: 1}); len(newest) > 0 {
			return newest[0], nil
		}
	}
	// A whole id says when its iteration started, which spares the reading of every other day.
	if second, ok := history.StartOf(ref); ok {
		for _, record := range a.History(HistoryOptions{Since: second, Before: second.Add(time.Second)}) {
			if record.ID == ref {
				return record, nil
			}
		}
	}
	idOf := func(record boucle.Record) string { return record.ID }
	record, err := lookup.ByID(a.History(HistoryOptions{}), idOf, ref, "iteration")
	if err != nil {
		return boucle.Record{}, fmt.Errorf("%w: see %s", err, a.command("log"))
	}
	return record, nil
}

// Transcript returns the prompt of the iteration with that id, and its raw
// exchange with the model.
func (a *Agent) Transcript(id string) (string, error) {
	l, err := a.Loop()
	if err != nil {
		return "", err
	}
	transcript, err := textfile.Read(l.TranscriptFile(id))
	if errors.Is(err, fs.ErrNotExist) {
		return "", errors.New("that iteration has no transcript: it called no model, or is not among the last 200")
	}
	return transcript, err
}

func (a *Agent) records() iter.Seq2[boucle.Record, error] { return a.recordsBefore(time.Time{}) }

func (a *Agent) recordsBefore(end time.Time) iter.Seq2[boucle.Record, error] {
	l, err := a.Loop()
	if err != nil {
		return func(yield func(boucle.Record, error) bool) { yield(boucle.Record{}, err) }
	}
	return history.All(l.RecordsBefore(end), a.Config.LogDir)
}
