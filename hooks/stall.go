package hooks

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/git"
	"github.com/boucle-go/boucle/internal/layout"
	"github.com/boucle-go/boucle/internal/paths"
)

const (
	defaultStallAfter = 5
	defaultBackoff    = time.Hour
	maxBackoff        = 24 * time.Hour
	// maxDoublings keeps the wait from overflowing.
	maxDoublings = 10
	// noisyChanges is how many times running an input has to change, as a clock
	// does, to count as noise.
	noisyChanges = 3
	// inputHashSize is how many bytes of a section's hash are kept.
	inputHashSize = 8
)

// Stall backs off from an agent that runs and gets nothing done. Progress is a
// commit, the model's own included, of any file that it does not ignore. After
// a run of ok iterations with none, Stall tells the model and a person, and
// skips the model until its wait is over or a section of the prompt changes.
type Stall struct {
	// After is how many such iterations start the wait. The default is 5.
	After int
	// Backoff is the first wait, which doubles up to a day. The default is an hour.
	Backoff time.Duration
	// Ignore holds patterns for the agent folder's files whose change is no
	// progress, such as its journal.
	Ignore []string
}

// stallState describes the present run of iterations without progress. [Stall]
// adds to it at [boucle.StageDone], and deletes it on progress or a reset. That
// stage may come again after a crash, and LastID keeps it from counting twice.
type stallState struct {
	// Count is the number of those iterations.
	Count int `json:"count"`
	// Until is when the wait ends.
	Until time.Time `json:"until,omitzero"`
	// LastID is the iteration that was counted last.
	LastID string `json:"last"`
	// Inputs holds a hash of each section that the model last saw, by title.
	Inputs map[string]string `json:"inputs"`
	// Changes says how many times running each section has changed, by title.
	Changes map[string]int `json:"changes"`
}

func loadStall(state *boucle.State) (stallState, error) {
	var stall stallState
	err := state.Load(layout.StallKey, &stall)
	return stall, err
}

// Until returns when the present wait ends, or zero if there is none.
func (Stall) Until(state *boucle.State) (time.Time, error) {
	stall, err := loadStall(state)
	if err != nil {
		return time.Time{}, err
	}
	if time.Now().After(stall.Until) {
		return time.Time{}, nil
	}
	return stall.Until, nil
}

// Reset ends the wait, and starts the count again.
func (Stall) Reset(state *boucle.State) error { return state.Delete(layout.StallKey) }

func (h Stall) after() int { return cmp.Or(h.After, defaultStallAfter) }

// Handle implements [boucle.Hook].
func (h Stall) Handle(ctx context.Context, stage boucle.Stage, it *boucle.Iteration) error {
	if it.DryRun {
		return nil
	}
	switch stage {
	case boucle.StagePreRun:
		return h.tellModel(it)
	case boucle.StagePostContext:
		return skipWhileWaiting(it)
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
			Text: fmt.Sprintf("the last %d iterations changed nothing but the journal and the state file: "+
				"try another way, or ask a person", stall.Count),
		})
	}
	return nil
}

// skipWhileWaiting skips the model during a wait, unless it has something new to read.
func skipWhileWaiting(it *boucle.Iteration) error {
	stall, err := loadStall(it.State)
	if err != nil {
		return err
	}
	waiting := time.Now().Before(stall.Until)
	if !waiting || stall.hasNews(it.Sections) {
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
	if h.madeProgress(it) || stall.hasNewGoal(it.Sections) {
		return h.Reset(it.State)
	}
	if it.Outcome != boucle.OutcomeOK || stall.LastID == it.ID {
		return nil
	}
	if _, err := git.Open(ctx, it.Dir); err != nil {
		return nil // with no commits to go by, all work would look like none
	}
	stall.add(it)
	if stall.Count >= h.after() {
		stall.Until = time.Now().UTC().Add(h.wait(stall.Count))
	}
	if stall.Count == h.after() {
		it.AddProblem(boucle.Problem{
			Source:      "stall",
			NeedsPerson: true,
			Key:         it.ID,
			Text: fmt.Sprintf("%d iterations in a row made no progress, so the agent is backing off: "+
				"it tries again later, or as soon as its goals or inputs change", stall.Count),
		})
	}
	return it.State.Save(layout.StallKey, stall)
}

func (h Stall) madeProgress(it *boucle.Iteration) bool {
	for _, change := range it.Changes {
		for _, path := range change.Paths {
			ignored := change.Tree == boucle.AgentTree && paths.Match(h.Ignore, path)
			if !ignored {
				return true
			}
		}
	}
	return false
}

// wait returns how long to wait after count iterations without progress.
func (h Stall) wait(count int) time.Duration {
	first := min(cmp.Or(h.Backoff, defaultBackoff), maxBackoff)
	doublings := min(count-h.after(), maxDoublings)
	return min(first<<doublings, maxBackoff)
}

// add counts an iteration without progress, and notes what the model saw in it.
func (s *stallState) add(it *boucle.Iteration) {
	inputs := hashInputs(it.Sections)
	changes := map[string]int{}
	for _, title := range s.changedInputs(inputs) {
		if s.Count > 0 { // the first iteration has none before it to differ from
			changes[title] = s.Changes[title] + 1
		}
	}
	s.Count++
	s.LastID = it.ID
	s.Inputs = inputs
	s.Changes = changes
}

// hasNews reports whether a section has changed that is not noise.
func (s *stallState) hasNews(sections []boucle.Section) bool {
	// A short stall has had few chances to see a change, so fewer make an input noise.
	chances := s.Count - 1
	noisy := max(1, min(noisyChanges, chances))
	for _, title := range s.changedInputs(hashInputs(sections)) {
		if s.Changes[title] < noisy {
			return true
		}
	}
	return false
}

// hasNewGoal reports whether a goal has changed since the count began.
func (s *stallState) hasNewGoal(sections []boucle.Section) bool {
	changed := s.changedInputs(hashInputs(sections))
	return s.Count > 0 && slices.ContainsFunc(changed, func(title string) bool { return isGoal(sections, title) })
}

// changedInputs returns the titles whose hash is not the one that the model last saw.
func (s *stallState) changedInputs(inputs map[string]string) []string {
	var titles []string
	for title, hash := range inputs {
		if s.Inputs[title] != hash {
			titles = append(titles, title)
		}
	}
	return titles
}

// hashInputs returns a hash of the sections that are not volatile, by title.
// Sections with the same title share one hash.
func hashInputs(sections []boucle.Section) map[string]string {
	hashes := map[string]string{}
	for _, section := range sections {
		if section.Volatile {
			continue
		}
		sum := sha256.Sum256([]byte(hashes[section.Title] + section.Text))
		hashes[section.Title] = fmt.Sprintf("%x", sum[:inputHashSize])
	}
	return hashes
}

func isGoal(sections []boucle.Section, title string) bool {
	return slices.ContainsFunc(sections, func(section boucle.Section) bool {
		return section.Title == title && section.Priority >= boucle.PriorityGoals
	})
}
