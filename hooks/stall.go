package hooks

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/git"
	"github.com/boucle-go/boucle/internal/layout"
	"github.com/boucle-go/boucle/internal/paths"
	"github.com/boucle-go/boucle/internal/storedtime"
)

const (
	defaultStallAfter = 5
	defaultBackoff    = time.Hour
	maxBackoff        = 24 * time.Hour
	// maxDoublings keeps the wait from overflowing.
	maxDoublings = 10
)

// Stall backs off from an agent that calls its model and gets nothing done.
// Progress is a commit, the model's own included, of any file that it does not
// ignore, or what a part reports with [boucle.Iteration.AddProgress].
//
// After a run of iterations with none, ok or failed, Stall tells the model and a
// person. It then skips the model until its wait is over or a section of the prompt
// changes, and it announces the next progress. A call that was interrupted does not
// count. Nor does one that failed and used nothing, since trying again is free.
// An iteration that works on a task is neither counted nor skipped: the task has limits of
// its own, and a wait would hold up all the others.
type Stall struct {
	// After is how many such iterations start the wait. The default is 5.
	After int
	// Backoff is the first wait, which doubles up to a day. The default is an hour.
	Backoff time.Duration
	// Ignore holds patterns for the agent folder's files whose change is no
	// progress, such as its journal. Letter case makes no difference.
	Ignore []string
	// Settings names files in the agent folder whose change ends a wait, as that of
	// a section does, since it may be a person's fix.
	Settings []string
}

// stallState describes the present run of iterations without progress. [Stall]
// adds to it at [boucle.StageDone], and deletes it on progress. That stage may come
// again after a crash, and LastID keeps it from counting twice.
type stallState struct {
	// Count is the number of those iterations.
	Count int `json:"count"`
	// Until is when the wait ends.
	Until time.Time `json:"until,omitzero"`
	// LastID is the iteration that was counted last.
	LastID string `json:"last"`
	// Inputs are those that the model last saw.
	Inputs inputs `json:"inputs"`
	// Changes says how many times running each input has changed, by title.
	Changes map[string]int `json:"changes"`
	// Unresolved says that the count has started again, after a stall whose end is
	// still to be announced.
	Unresolved bool `json:"unresolved,omitempty"`
}

func loadStall(state *boucle.State) (stallState, error) {
	var stall stallState
	err := state.Load(layout.StallKey, &stall)
	return stall, err
}

func (s *stallState) isWaiting() bool { return storedtime.InForce(s.Until, maxBackoff) }

// wasReported reports whether a person has been told of a stall, and not of its end.
func (s *stallState) wasReported() bool { return s.Unresolved || !s.Until.IsZero() }

// Until returns when the present wait ends, or zero if there is none.
func (Stall) Until(state *boucle.State) (time.Time, error) {
	stall, err := loadStall(state)
	if err != nil || !stall.isWaiting() {
		return time.Time{}, err
	}
	return stall.Until, nil
}

// Reset ends the wait, and starts the count again.
func (Stall) Reset(state *boucle.State) error {
	stall, _ := loadStall(state) // a damaged value is deleted like any other
	if stall.wasReported() {
		return state.Save(layout.StallKey, stallState{Unresolved: true})
	}
	return state.Delete(layout.StallKey)
}

func (h Stall) after() int { return cmp.Or(h.After, defaultStallAfter) }

// Handle implements [boucle.Hook].
func (h Stall) Handle(ctx context.Context, stage boucle.Stage, it *boucle.Iteration) error {
	if it.DryRun || it.Task != "" {
		return nil
	}
	switch stage {
	case boucle.StagePreRun:
		return h.tellModel(it)
	case boucle.StagePostContext:
		return h.skipWhileWaiting(it)
	case boucle.StageDone:
		return h.record(ctx, it)
	}
	return nil
}

// tellModel puts the lack of progress in the prompt.
func (h Stall) tellModel(it *boucle.Iteration) error {
	stall, err := loadStall(it.State)
	if err != nil {
		return err
	}
	if stall.Count >= h.after() {
		it.AddProblem(boucle.Problem{
			Source: "stall",
			Text: fmt.Sprintf("the last %d iterations changed nothing but the journal and other notes to yourself: "+
				"try another way, or ask a person", stall.Count),
		})
	}
	return nil
}

// skipWhileWaiting skips the model during a wait, unless it has something new to read.
func (h Stall) skipWhileWaiting(it *boucle.Iteration) error {
	stall, err := loadStall(it.State)
	if err != nil {
		return err
	}
	if !stall.isWaiting() || stall.hasNews(h.readInputs(it)) {
		return nil
	}
	return &boucle.SkipError{
		Reason: boucle.ReasonStalled,
		Detail: fmt.Sprintf("no progress in %d iterations: waiting until %s, or for goals or inputs to change",
			stall.Count, stall.Until.Format(time.RFC3339)),
	}
}

// record counts an iteration that made no progress, or starts again after one that
// did, or that had a new goal.
func (h Stall) record(ctx context.Context, it *boucle.Iteration) error {
	stall, err := loadStall(it.State)
	if err != nil {
		return err
	}
	if h.madeProgress(it) {
		return endStall(it, stall)
	}
	now := h.readInputs(it)
	if stall.hasNewGoal(now, it.Sections) {
		return h.Reset(it.State)
	}
	if !hadItsChance(it) || stall.LastID == it.ID {
		return nil
	}
	if it.Outcome == boucle.OutcomeOK {
		if _, err := git.Open(ctx, it.Dir); err != nil {
			return nil // with no commits to go by, all work would look like none
		}
	}

	wasWaiting := !stall.Until.IsZero()
	stall.add(it.ID, now)
	if stall.Count >= h.after() {
		stall.Until = time.Now().UTC().Add(h.wait(stall.Count))
		if !wasWaiting {
			it.AddProblem(stallProblem(it, stall.Count))
		}
	}
	return it.State.Save(layout.StallKey, stall)
}

// hadItsChance reports whether the iteration counts if it made no progress.
func hadItsChance(it *boucle.Iteration) bool {
	if it.Outcome != boucle.OutcomeFailed {
		return it.Outcome == boucle.OutcomeOK
	}
	wasFree := it.ModelErr != nil && it.Usage == boucle.Usage{}
	return it.Model != "" && it.Reason != boucle.ReasonInterrupted && !wasFree
}

func stallProblem(it *boucle.Iteration, count int) boucle.Problem {
	resume := it.Wording.Command("resume", "hooks.Stall.Reset")
	return boucle.Problem{
		Source:      "stall",
		NeedsPerson: true,
		ForOperator: true,
		Key:         it.ID,
		Text: fmt.Sprintf("%d iterations in a row made no progress, so the agent is backing off: "+
			"it tries again later, as soon as its goals or inputs change, or after %s", count, resume),
	}
}

// endStall forgets the iterations without progress. A killed run's record is final,
// so it leaves the announcement to the next progress.
func endStall(it *boucle.Iteration, stall stallState) error {
	if stall.wasReported() && it.Reason == boucle.ReasonInterrupted {
		return Stall{}.Reset(it.State)
	}
	if stall.wasReported() {
		it.Announce(boucle.Announcement{
			Subject: "recovered from a stall",
			Text:    "The stall is over: iteration " + it.ID + " made progress, so the agent runs as usual again.",
		})
	}
	return it.State.Delete(layout.StallKey)
}

func (h Stall) madeProgress(it *boucle.Iteration) bool {
	var ignored []string
	for _, pattern := range h.Ignore {
		ignored = append(ignored, strings.ToLower(pattern))
	}
	for _, change := range it.Changes {
		for _, path := range change.Paths {
			if change.Tree != boucle.AgentTree || !paths.Match(ignored, strings.ToLower(path)) {
				return true
			}
		}
	}
	return len(it.Snapshot().Progress) > 0
}

// wait returns how long to wait after count iterations without progress.
func (h Stall) wait(count int) time.Duration {
	first := min(cmp.Or(h.Backoff, defaultBackoff), maxBackoff)
	doublings := min(count-h.after(), maxDoublings)
	return min(first<<doublings, maxBackoff)
}

// add counts an iteration without progress, and notes what the model saw in it.
func (s *stallState) add(id string, now inputs) {
	changes := map[string]int{}
	for _, title := range now.changedSince(s.Inputs) {
		if s.Count > 0 { // the first iteration has none before it to differ from
			changes[title] = s.Changes[title] + 1
		}
	}
	s.Count++
	s.LastID = id
	s.Inputs = now
	s.Changes = changes
}
