package linear

import (
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/layout"
	"github.com/boucle-go/boucle/internal/storedtime"
)

// rereadAfterWrongClock is how far back the comments are read, if the mark is in the future.
const rereadAfterWrongClock = 7 * 24 * time.Hour

// A mark is how far the comments have been read. With it, a run asks Linear
// only for what has changed and what is still unanswered, however long the
// history is.
//
// The mark is kept in the State. A run moves it on after it has read all the
// comments, and a person may move it back with [Source.ReachBack]. It never says
// that a comment was answered, which only the replied file does. So a run that
// fails or is killed at any point loses no comment: the next one offers it again.
type mark struct {
	// Start is when the agent began to listen. Older comments are never offered.
	Start time.Time `json:"start"`
	// LastRead is when the last complete reading began.
	LastRead time.Time `json:"read"`
	// Unanswered holds the ids of the comments that were on offer then.
	Unanswered []string `json:"open"`
	// Issues holds the ids of the issues that were the agent's then.
	Issues []string `json:"issues"`
}

// ReachBack offers the unanswered comments written since then. Otherwise, the
// first run starts from its own time.
func (Source) ReachBack(state *boucle.State, since time.Time) error {
	var m mark
	return state.Update(layout.LinearMarkKey, &m, func() error {
		m.LastRead = since.UTC()
		if m.Start.IsZero() || since.Before(m.Start) {
			m.Start = m.LastRead
		}
		return nil
	})
}

// loadMark returns the saved mark, or else one that starts now.
func (s Source) loadMark(it *boucle.Iteration, now time.Time) (mark, error) {
	var m mark
	if err := it.State.Load(layout.LinearMarkKey, &m); err != nil {
		return mark{}, err
	}
	switch {
	case m.Start.IsZero():
		m.LastRead = now
	case storedtime.IsAhead(m.Start) || storedtime.IsAhead(m.LastRead):
		// A wrong clock has set the mark, and no comment since then can have been read.
		m.LastRead = now.Add(-rereadAfterWrongClock)
	default:
		return m, nil
	}
	if m.Start.IsZero() || storedtime.IsAhead(m.Start) {
		m.Start = m.LastRead
	}
	if m.LastRead.Before(m.Start) {
		m.LastRead = m.Start
	}
	if it.DryRun {
		return m, nil
	}
	// A new mark is saved at once, so that an outage on its first day loses nothing.
	if err := s.ReachBack(it.State, m.LastRead); err != nil {
		return mark{}, err
	}
	return m, nil
}

// advanceMark saves what a reading found. It began at readAt, from the mark old.
func advanceMark(state *boucle.State, old mark, readAt time.Time, issueIDs []string, unanswered []Comment) error {
	var saved mark
	return state.Update(layout.LinearMarkKey, &saved, func() error {
		// If the time has changed meanwhile, a person has reached back, and that stands.
		if saved.LastRead.Equal(old.LastRead) {
			saved.LastRead = readAt
		}
		saved.Issues = issueIDs
		saved.Unanswered = []string{}
		for _, c := range unanswered {
			saved.Unanswered = append(saved.Unanswered, c.ID)
		}
		return nil
	})
}
