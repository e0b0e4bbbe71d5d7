package loop

import (
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/boucle-go/boucle"
)

// Records are kept as one file of JSON lines a day, within these bounds.
const (
	keepDays  = 400
	keepBytes = 256 << 20
)

func (l *Loop) recordsDir() string { return filepath.Join(l.cfg.LogDir, "records") }

func (l *Loop) appendRecord(rec boucle.Record) error {
	line, err := json.Marshal(rec)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(l.recordsDir(), 0o755); err != nil {
		return err
	}
	f, err := os.OpenFile(filepath.Join(l.recordsDir(), rec.Started.Format(time.DateOnly)+".jsonl"), os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	last := []byte{0}
	if info, err := f.Stat(); err == nil && info.Size() == 0 {
		l.pruneRecords()
	} else if err == nil {
		if _, err := f.ReadAt(last, info.Size()-1); err == nil && last[0] != '\n' {
			line = append([]byte("\n"), line...) // a full disk cut the last line short
		}
	}
	_, err = f.Write(append(line, '\n'))
	return errors.Join(err, f.Close())
}

// pruneRecords runs once a day. What it cannot remove it tries again then.
func (l *Loop) pruneRecords() {
	files, _ := os.ReadDir(l.recordsDir())
	var total int64
	for i, f := range slices.Backward(files) {
		if info, err := f.Info(); err == nil {
			total += info.Size()
		}
		if len(files)-i > keepDays || total > keepBytes {
			_ = os.Remove(filepath.Join(l.recordsDir(), f.Name()))
		}
	}
}

// Records yields the recorded iterations, newest first. The log keeps 400
// days of them, or 256 MiB.
func (l *Loop) Records() iter.Seq2[boucle.Record, error] {
	return func(yield func(boucle.Record, error) bool) {
		files, err := os.ReadDir(l.recordsDir())
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			yield(boucle.Record{}, err)
		}
		for _, f := range slices.Backward(files) {
			data, err := os.ReadFile(filepath.Join(l.recordsDir(), f.Name()))
			if err != nil && !yield(boucle.Record{}, err) {
				return
			}
			seen := map[string]bool{}
			for _, line := range slices.Backward(bytes.Split(data, []byte("\n"))) {
				var rec boucle.Record
				if json.Unmarshal(line, &rec) != nil || seen[rec.ID] {
					continue // cut short, or replaced by a later line
				}
				if seen[rec.ID] = true; !yield(rec, nil) {
					return
				}
			}
		}
	}
}
