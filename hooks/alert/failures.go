package alert

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/atomicfile"
	"github.com/boucle-go/boucle/internal/layout"
	"github.com/boucle-go/boucle/internal/textfile"
)

// Failures is the present run of failed iterations, as .boucle-failures.json has it.
type Failures struct {
	// Count is how many in a row.
	Count int `json:"consecutive_failures"`
	// First and Last are when the first and the last of them started.
	First time.Time `json:"first_failure,omitzero"`
	Last  time.Time `json:"last_failure,omitzero"`
	// Reason and Error are the last one's.
	Reason boucle.Reason `json:"last_reason,omitempty"`
	Error  string        `json:"last_error,omitempty"`
	// AlertSent says that a channel has taken an alert about them.
	AlertSent bool `json:"alert_sent"`
}

// A streak holds the failed iterations in a row, and how long a usage limit has
// lasted. It is stored in the State under layout.FailuresKey, and only the hook
// changes it, once an iteration. The failures file is a copy of part of it that
// is written afterwards, so a crash may leave that file one iteration behind.
type streak struct {
	Failures
	// LastID is the last failure's id. The hook may see a killed run twice,
	// and counts it once.
	LastID string `json:"counted,omitempty"`
	// NeedsOK says that the last failure was at a step that a skipped iteration
	// does not reach, so that only an ok one shows the trouble to be over.
	NeedsOK bool `json:"late,omitempty"`
	limitStreak
}

// ReadFailures returns the run of failures of the agent in dir. If the state
// is damaged, it returns what .boucle-failures.json says beside the error.
func ReadFailures(state *boucle.State, dir string) (Failures, error) {
	s, err := loadStreak(state, dir)
	return s.Failures, err
}

// loadStreak returns a usable streak even beside an error. It falls back on the
// failures file, which is all that an older folder has.
func loadStreak(state *boucle.State, dir string) (streak, error) {
	var stored *streak
	err := state.Load(layout.FailuresKey, &stored)
	if err != nil || stored == nil {
		return streak{Failures: readFailuresFile(dir), NeedsOK: true}, err
	}
	return *stored, nil
}

// after returns the streak as it is once the iteration rec has ended, in which
// the runner returned modelErr.
func (s streak) after(rec boucle.Record, modelErr error) streak {
	switch rec.Outcome {
	case boucle.OutcomeFailed:
		s = s.withFailure(rec)
		if rec.Answer != "" && modelErr == nil {
			s.limitStreak = limitStreak{}
		}
	case boucle.OutcomeOK:
		s = streak{}
	case boucle.OutcomeSkipped:
		// An iteration that tries nothing shows nothing to work.
		triedNothing := []boucle.Reason{boucle.ReasonPaused, boucle.ReasonOffHours, boucle.ReasonStopped}
		if !slices.Contains(triedNothing, rec.Reason) && !s.NeedsOK {
			s = streak{limitStreak: s.limitStreak}
		}
	}
	if rec.Reason == boucle.ReasonQuota {
		s.limitStreak = s.withLimit(rec, modelErr)
	}
	return s
}

func (s streak) withFailure(rec boucle.Record) streak {
	if s.LastID == rec.ID {
		return s
	}
	s.Count++
	if s.First.IsZero() {
		s.First = rec.Started
	}
	s.Last = rec.Started
	s.Reason = rec.Reason
	s.Error = rec.Detail
	s.LastID = rec.ID
	s.NeedsOK = failedWhereASkipDoesNotReach(rec)
	return s
}

// failedWhereASkipDoesNotReach reports whether rec failed after its prompt was
// gathered. A failed push does not count, since a skipped iteration pushes too.
func failedWhereASkipDoesNotReach(rec boucle.Record) bool {
	gatheredPrompt := rec.Model != "" || len(rec.Sizes) > 0
	failedInPush := slices.ContainsFunc(rec.Pushes, func(push boucle.PushResult) bool {
		return push.Error == rec.Detail
	})
	return gatheredPrompt && !failedInPush
}

// readFailuresFile returns as much of the file as can be read. The rest counts
// as nothing.
func readFailuresFile(dir string) Failures {
	content, err := textfile.Read(filepath.Join(dir, layout.FailuresFile))
	if err != nil {
		return Failures{}
	}
	var failures Failures
	_ = json.Unmarshal([]byte(content), &failures)
	return failures
}

// writeFailuresFile keeps the count where people and their scripts can see it.
// While nothing fails, there is no file.
func writeFailuresFile(dir string, failures Failures) error {
	path := filepath.Join(dir, layout.FailuresFile)
	if failures.Count == 0 {
		_ = os.Remove(filepath.Join(dir, layout.FailuresTempFile)) // a killed run may have left it
		return os.RemoveAll(path)
	}
	data, err := json.MarshalIndent(failures, "", "  ")
	if err != nil {
		return err
	}
	data = append(data, '\n')
	return atomicfile.WriteFile(path, data, atomicfile.Options{Mode: 0o644, Temp: layout.FailuresTempFile})
}
