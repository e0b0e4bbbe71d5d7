package hooks

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/git"
	"github.com/boucle-go/boucle/internal/paths"
)

const (
	stallKey   = "stall"
	maxBackoff = 24 * time.Hour
	// An input that has changed this many times running, as a clock does, is noise.
	noisy = 3
)

// Stall backs off from an agent that runs and gets nothing done. Progress is a
// commit, the model's own included, of any file that it does not ignore. After a run of ok
// iterations with none, Stall tells the model and a person, and skips the model
// until its wait is over or a section of the prompt changes.
type Stall struct {
	// After is how many such iterations start the wait. The default is 5.
	After int
	// Backoff is the first wait, which doubles up to a day. The default is an hour.
	Backoff time.Duration
	// Ignore holds patterns for the agent folder's files whose change is no
	// progress, such as its journal.
	Ignore []string
}

type stall struct {
	Count int       `json:"count"`
	Until time.Time `json:"until,omitzero"`
	Last  string    `json:"last"`
	// Inputs holds a hash of each section that the model last saw, by title.
	Inputs  map[string]string `json:"inputs"`
	Changes map[string]int    `json:"changes"`
}

// Until returns when the present wait ends, or zero if there is none.
func (Stall) Until(state *boucle.State) (time.Time, error) {
	var s stall
	if err := state.Load(stallKey, &s); err != nil || time.Now().After(s.Until) {
		return time.Time{}, err
	}
	return s.Until, nil
}

// Reset ends the wait, and starts the count again.
func (Stall) Reset(state *boucle.State) error { return state.Delete(stallKey) }

// Handle implements [boucle.Hook].
func (h Stall) Handle(ctx context.Context, stage boucle.Stage, it *boucle.Iteration) error {
	if it.DryRun || stage != boucle.StagePreRun && stage != boucle.StagePostContext && stage != boucle.StageDone {
		return nil
	}
	var s stall
	if err := it.State.Load(stallKey, &s); err != nil {
		return err
	}
	after := cmp.Or(h.After, 5)
	switch {
	case stage == boucle.StagePreRun && s.Count >= after:
		it.AddProblem(boucle.Problem{Source: "stall", Text: fmt.Sprintf("the last %d iterations changed nothing but the journal and the state file: try another way, or ask a person", s.Count)})
	case stage == boucle.StagePostContext && time.Now().Before(s.Until):
		if slices.ContainsFunc(s.changed(it), func(title string) bool { return s.Changes[title] < max(min(noisy, s.Count-1), 1) }) {
			return nil
		}
		return &boucle.SkipError{Reason: boucle.ReasonStalled, Detail: fmt.Sprintf(
			"no progress in %d iterations: waiting until %s, or for goals or inputs to change", s.Count, s.Until.Format(time.RFC3339))}
	case stage == boucle.StageDone && h.progress(it):
		return h.Reset(it.State)
	case stage == boucle.StageDone && it.Outcome == boucle.OutcomeOK && s.Last != it.ID:
		if _, err := git.Open(ctx, it.Dir); err != nil {
			return nil // with no commits to go by, all work would look like none
		}
		s.count(it)
		if s.Count >= after {
			s.Until = time.Now().UTC().Add(min(min(cmp.Or(h.Backoff, time.Hour), maxBackoff)<<min(s.Count-after, 10), maxBackoff))
		}
		if s.Count == after {
			it.AddProblem(boucle.Problem{Source: "stall", NeedsPerson: true, Key: it.ID, Text: fmt.Sprintf(
				"%d iterations in a row made no progress, so the agent is backing off: it tries again later, or as soon as its goals or inputs change", after)})
		}
		return it.State.Save(stallKey, s)
	}
	return nil
}

func (s *stall) count(it *boucle.Iteration) {
	changes, now := map[string]int{}, inputs(it)
	for _, title := range s.changed(it) {
		goal := slices.ContainsFunc(it.Sections, func(sec boucle.Section) bool { return sec.Title == title && sec.Priority >= boucle.PriorityGoals })
		if s.Count > 0 && !goal {
			changes[title] = s.Changes[title] + 1
		}
	}
	s.Count, s.Last, s.Inputs, s.Changes = s.Count+1, it.ID, now, changes
}

func (s *stall) changed(it *boucle.Iteration) []string {
	now := inputs(it)
	maps.DeleteFunc(now, func(title, hash string) bool { return s.Inputs[title] == hash })
	return slices.Collect(maps.Keys(now))
}

func inputs(it *boucle.Iteration) map[string]string {
	hashes := map[string]string{}
	for _, sec := range it.Sections {
		if !sec.Volatile {
			sum := sha256.Sum256([]byte(hashes[sec.Title] + sec.Text))
			hashes[sec.Title] = fmt.Sprintf("%x", sum[:8])
		}
	}
	return hashes
}

func (h Stall) progress(it *boucle.Iteration) bool {
	return slices.ContainsFunc(it.Changes, func(c boucle.Change) bool {
		return slices.ContainsFunc(c.Paths, func(p string) bool { return c.Tree != boucle.AgentTree || !paths.Match(h.Ignore, p) })
	})
}
