package alert

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/textfile"
)

const (
	streakKey    = "alert.streak"
	failuresFile = ".boucle-failures.json"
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

type streak struct {
	Failures
	// Counted is the last failure's id, since a killed run may be done twice.
	Counted string `json:"counted,omitempty"`
	// Late says that it failed at a step that a skipped iteration does not
	// reach, so that only an ok one shows the trouble to be over.
	Late       bool      `json:"late,omitempty"`
	QuotaSince time.Time `json:"quota_since,omitzero"`
}

// ReadFailures returns the run of failures of the agent in dir.
func ReadFailures(state *boucle.State, dir string) (Failures, error) {
	s, err := load(state, dir)
	return s.Failures, err
}

// load falls back on the file, which is all that an older folder has.
func load(state *boucle.State, dir string) (streak, error) {
	var s *streak
	err := state.Load(streakKey, &s)
	if s == nil || err != nil {
		s = &streak{Late: true}
		if old, err := textfile.Read(filepath.Join(dir, failuresFile)); err == nil {
			_ = json.Unmarshal([]byte(old), &s.Failures) // what cannot be read counts as nothing
		}
	}
	return *s, err
}

func (s *streak) add(rec boucle.Record) {
	switch {
	case rec.Outcome == boucle.OutcomeFailed && s.Counted != rec.ID:
		s.Count, s.Counted, s.Reason, s.Error = s.Count+1, rec.ID, rec.Reason, rec.Detail
		s.First, s.Last = cmp.Or(s.First, rec.Started), rec.Started
		s.Late = (rec.Model != "" || len(rec.Sizes) > 0) && !slices.ContainsFunc(rec.Pushes, func(p boucle.PushResult) bool { return p.Error == rec.Detail })
	case rec.Outcome == boucle.OutcomeOK:
		*s = streak{}
	case rec.Outcome == boucle.OutcomeSkipped && rec.Reason != boucle.ReasonPaused && !s.Late:
		*s = streak{QuotaSince: s.QuotaSince}
	}
	if rec.Reason == boucle.ReasonQuota {
		s.QuotaSince = cmp.Or(s.QuotaSince, rec.Started)
	}
}

// Handle implements [boucle.Hook].
func (a Alerter) Handle(ctx context.Context, stage boucle.Stage, it *boucle.Iteration) error {
	if stage != boucle.StageDone {
		return nil
	}
	rec := it.Snapshot()
	s, damaged := load(it.State, it.Dir)
	before := s
	s.add(rec)
	alarming := s.Count >= cmp.Or(a.AfterFailures, DefaultAfterFailures)
	failing := Message{Agent: rec.Agent, Subject: fmt.Sprintf("failing (%s)", s.Reason), Body: fmt.Sprintf(
		"What broke: %s\nSince: %s (%d in a row)\nWhere: %s\nTry: boucle doctor, and boucle log %s", s.Error, stamp(s.First), s.Count, it.Dir, rec.ID)}

	failureKey := "failure"
	err := a.change(ctx, it.State, func(b book) {
		if sent := lastResorted(it.Dir); !sent.IsZero() { // so that its end gets a notice too
			b["failure state"] = &item{Raised: sent, Sent: sent}
		}
		if rec.NeedsPerson {
			failureKey += " " + string(rec.Reason)
		}
		if rec.Outcome == boucle.OutcomeFailed && (alarming || rec.NeedsPerson) {
			b.raise(failureKey, failing)
		} else if s.Count == 0 {
			b.resolve("failure", Message{Agent: rec.Agent, Subject: "recovered", Body: before.ended()})
		}
		if rec.Reason == boucle.ReasonQuota && rec.Started.Sub(s.QuotaSince) > day {
			b.raise("quota", Message{Agent: rec.Agent, Subject: "waiting on a usage limit for over a day", Body: fmt.Sprintf(
				"What: %s\nSince: %s\nTry: raising the limit and then boucle resume, or a model in [llm] fallback", rec.Detail, stamp(s.QuotaSince))})
		} else if s.QuotaSince.IsZero() {
			b.resolve("quota", Message{Agent: rec.Agent, Subject: "recovered", Body: "The usage limit has lifted."})
		}
		b.noteProblems(rec, it.Dir)
	})
	if s.Count > 0 && !s.AlertSent {
		var b book
		s.AlertSent = it.State.Load(bookKey, &b) == nil && b[failureKey] != nil && !b[failureKey].Sent.IsZero()
	}
	saveErr := it.State.Save(streakKey, s)
	if errors.Is(err, errState) || saveErr != nil {
		err = errors.Join(err, saveErr, a.lastResort(ctx, it, cmp.Or(saveErr, err)))
	} else {
		err = errors.Join(err, mirror(it.Dir, s.Failures))
	}
	return errors.Join(damaged, err, a.ping(ctx, alarming || rec.NeedsPerson))
}

func (f Failures) ended() string {
	if f.Count == 0 { // they could not be counted
		return "It works again."
	}
	return fmt.Sprintf("It works again. It had failed since %s (%d in a row), last with: %s", stamp(f.First), f.Count, f.Error)
}

func stamp(t time.Time) string { return t.UTC().Format("2006-01-02 15:04 UTC") }

// mirror keeps the count where people and their scripts can see it.
func mirror(dir string, f Failures) error {
	path := filepath.Join(dir, failuresFile)
	_ = os.Remove(path + ".tmp") // it might be a link to somewhere else
	if f.Count == 0 {
		return os.RemoveAll(path)
	}
	data, err := json.MarshalIndent(f, "", "  ")
	if err == nil {
		err = os.WriteFile(path+".tmp", append(data, '\n'), 0o644)
	}
	if err != nil {
		_ = os.Remove(path + ".tmp") // left empty, it would pass for lastResort's mark
		return err
	}
	return os.Rename(path+".tmp", path)
}

// lastResort alerts at once when nothing can be counted, as on a full disk.
// An empty file, which even a full disk has room for, says that it has.
func (a Alerter) lastResort(ctx context.Context, it *boucle.Iteration, cause error) error {
	if time.Since(lastResorted(it.Dir)) < day {
		return nil
	}
	delivered, err := a.send(ctx, Message{Agent: it.Agent, Subject: "failing (state)", Body: fmt.Sprintf(
		"What broke: %v\nSince: %s\nWhere: %s\nTry: freeing disk space", cause, stamp(it.Started), it.Dir)})
	if mark := filepath.Join(it.Dir, failuresFile+".tmp"); delivered {
		_ = os.Remove(mark)
		_ = os.WriteFile(mark, nil, 0o644) // without it, the alert is repeated
	}
	return err
}

// lastResorted returns when lastResort last alerted, or zero.
func lastResorted(dir string) time.Time {
	if info, err := os.Lstat(filepath.Join(dir, failuresFile+".tmp")); err == nil && info.Size() == 0 {
		return info.ModTime().UTC()
	}
	return time.Time{}
}
