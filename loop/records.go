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
	maxRecordDays  = 400
	maxRecordBytes = 256 << 20
)

func (l *Loop) recordsDir() string { return filepath.Join(l.cfg.LogDir, "records") }

// recordsFile returns the name of the file for the iterations that start at t.
func recordsFile(t time.Time) string { return t.UTC().Format(time.DateOnly) + ".jsonl" }

// endOfTime is later than every record.
var endOfTime = time.Date(9999, time.December, 31, 0, 0, 0, 0, time.UTC)

// appendRecord adds rec to the file of the day on which it started.
func (l *Loop) appendRecord(rec boucle.Record) error {
	line, err := json.Marshal(rec)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(l.recordsDir(), 0o755); err != nil {
		return err
	}
	path := filepath.Join(l.recordsDir(), recordsFile(rec.Started))
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer file.Close()

	// If the size cannot be told, the record is still worth writing.
	if info, err := file.Stat(); err == nil {
		if info.Size() == 0 {
			l.pruneRecords()
		} else if endsMidLine(file, info.Size()) {
			line = append([]byte("\n"), line...)
		}
	}
	if _, err := file.Write(append(line, '\n')); err != nil {
		return err
	}
	return file.Close()
}

// endsMidLine reports whether the last line of a file was cut short, as by a full disk.
func endsMidLine(file *os.File, size int64) bool {
	last := make([]byte, 1)
	if _, err := file.ReadAt(last, size-1); err != nil {
		return false
	}
	return last[0] != '\n'
}

// pruneRecords removes the oldest files that are beyond the bounds. It runs
// once a day, and ignores errors, since it tries again the next day.
func (l *Loop) pruneRecords() {
	files, _ := os.ReadDir(l.recordsDir())
	days := 0
	var size int64
	for _, file := range slices.Backward(files) {
		days++
		if info, err := file.Info(); err == nil {
			size += info.Size()
		}
		if days > maxRecordDays || size > maxRecordBytes {
			_ = os.Remove(filepath.Join(l.recordsDir(), file.Name()))
		}
	}
}

// Records yields the recorded iterations, newest first. The log keeps 400
// days of them, or 256 MiB. After an error it goes on with what it can read.
func (l *Loop) Records() iter.Seq2[boucle.Record, error] { return l.RecordsBefore(time.Time{}) }

// RecordsBefore is [Loop.Records] for the iterations that started before end, unless
// that is zero. It reads no file of a later day.
func (l *Loop) RecordsBefore(end time.Time) iter.Seq2[boucle.Record, error] {
	if end.IsZero() {
		end = endOfTime
	}
	lastFile := recordsFile(end)
	return func(yield func(boucle.Record, error) bool) {
		files, err := os.ReadDir(l.recordsDir())
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			if !yield(boucle.Record{}, err) {
				return
			}
		}
		for _, file := range slices.Backward(files) {
			if file.Name() > lastFile {
				continue
			}
			data, err := os.ReadFile(filepath.Join(l.recordsDir(), file.Name()))
			if err != nil {
				if !yield(boucle.Record{}, err) {
					return
				}
			}
			for rec := range parseRecords(data) {
				if rec.Started.Before(end) && !yield(rec, nil) {
					return
				}
			}
		}
	}
}

// parseRecords yields the records in one day's file, newest first. An iteration that was
// logged again has the place of its first line, and the content of its last.
func parseRecords(data []byte) iter.Seq[boucle.Record] {
	return func(yield func(boucle.Record) bool) {
		var ids []string
		linesByID := map[string][][]byte{}
		for line := range bytes.Lines(data) {
			id := idOfLine(line)
			if linesByID[id] == nil {
				ids = append(ids, id)
			}
			linesByID[id] = append(linesByID[id], line)
		}
		for _, id := range slices.Backward(ids) {
			rec, found := lastWholeRecord(linesByID[id])
			if found && !yield(rec) {
				return
			}
		}
	}
}

// idOfLine returns the id of a line's record. It decodes only a line that some other
// program has written, since most callers want the last few records of a day.
func idOfLine(line []byte) string {
	if rest, startsWithID := bytes.CutPrefix(line, []byte(`{"id":"`)); startsWithID {
		id, _, _ := bytes.Cut(rest, []byte(`"`))
		return string(id)
	}
	rec, _ := lastWholeRecord([][]byte{line})
	return rec.ID
}

// lastWholeRecord passes over a line that is empty, or was cut short.
func lastWholeRecord(lines [][]byte) (boucle.Record, bool) {
	for _, line := range slices.Backward(lines) {
		var rec boucle.Record
		if err := json.Unmarshal(line, &rec); err == nil {
			return rec, true
		}
	}
	return boucle.Record{}, false
}
