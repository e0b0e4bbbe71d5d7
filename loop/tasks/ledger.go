package tasks

import (
	"maps"
	"slices"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/hooks/inbox"
	"github.com/boucle-go/boucle/internal/layout"
	"github.com/boucle-go/boucle/internal/text"
)

const (
	// maxEnded is how many ended tasks are remembered. A fleet copies them at each tick.
	maxEnded = 1000
	// maxFeedback is how many pieces of feedback wait for one task, and how many instructions it keeps.
	maxFeedback = 5
	// maxSubject keeps a notice's subject within what a record holds, so that it can be found there.
	maxSubject = 150
)

// A ledger is what the queue knows of the tasks that its sources list. It is one value of the
// State, so a change of state is saved together with the notice about it.
//
// A run changes it at several stages, the model's tools in between, and a person at any time.
// So each change is small, and is made to a fresh copy under the State's lock. A task that has
// ended stays until its source no longer lists it, and then moves to the list of ended tasks.
type ledger struct {
	Tasks map[string]*entry `json:"tasks"`
	// Notices are for a person. Each stays until an iteration is on record with it.
	Notices []boucle.Announcement `json:"notices,omitempty"`
	// Busy says that a task has been begun since a person was told that the backlog is finished.
	Busy bool `json:"busy,omitempty"`
	// Calling is the iteration whose model may have been at the tasks' files, until those have been checked.
	Calling string `json:"calling,omitempty"`
}

// A record is what stays of a task when it has ended.
type record struct {
	Status
	// Hash is that of the task as it was last listed.
	Hash string `json:"hash"`
}

// An entry is one task's part of the [ledger]. Its State is never [Blocked], since
// that follows from the inbox, the limits and the other tasks.
type entry struct {
	record
	// Closing and Request are the task's, as it was last listed.
	Closing string `json:"closing,omitempty"`
	Request string `json:"request,omitempty"`
	// Fault is the task's error as it was last listed, for the commands that use no network.
	Fault string `json:"fault,omitempty"`
	// Reported is the last state that the source has been told of.
	Reported State `json:"reported,omitempty"`

	// Running is the iteration that works on it, until that has been counted.
	Running string `json:"running,omitempty"`
	// Granted is what it had used when a person last let it go on.
	Granted grant `json:"granted,omitzero"`
	// LimitQuestion is the id of the question whether it is to go on.
	LimitQuestion string `json:"limit_question,omitempty"`
	// Withheld is when its text was last kept from the model.
	Withheld time.Time `json:"withheld,omitzero"`

	// Feedback is what the model has yet to read, and LastWords how it ended its last iteration.
	Feedback  []string `json:"feedback,omitempty"`
	LastWords string   `json:"last_words,omitempty"`
	// Instructions are those of a person that the model has read. They hold until it is next in review.
	Instructions []string `json:"instructions,omitempty"`
	// OfferedAs is the title under which it was last in review.
	OfferedAs string `json:"offered_as,omitempty"`
	// Claim is set from a call of task_done until that has taken effect, or has been turned down.
	Claim *claim `json:"claim,omitempty"`

	Work    work    `json:"work,omitzero"`
	Opinion opinion `json:"opinion,omitzero"`
}

// A claim is the model's word that a task is finished.
type claim struct {
	Title     string `json:"title"`
	Summary   string `json:"summary"`
	Iteration string `json:"iteration"`
}

// work is what is known of a task's branch. It holds on every machine.
type work struct {
	// Base is the branch that it was cut from, and Cut the last commit of Base that it holds.
	Base string `json:"base,omitempty"`
	Cut  string `json:"cut,omitempty"`
	// Pushed is the remote's tip of the branch, and BaseSeen that of Base, when they were last compared.
	Pushed   string `json:"pushed,omitempty"`
	BaseSeen string `json:"base_seen,omitempty"`
	// ToLand says that the checkout may hold work that has not been checked and pushed.
	ToLand bool `json:"to_land,omitempty"`
	// Checks are the latest results of the verify lines.
	Checks []check `json:"checks,omitempty"`
	// Refusal says why the branch cannot be pushed until a person has fixed something.
	Refusal string `json:"refusal,omitempty"`
	// Stranded says that Base has lost commits which the branch holds.
	Stranded bool `json:"stranded,omitempty"`
	// Former are the branches that it has had before it started over.
	Former []string `json:"former,omitempty"`
}

func loadLedger(state *boucle.State) (*ledger, error) {
	l := &ledger{Tasks: map[string]*entry{}}
	if err := state.Load(layout.TasksKey, l); err != nil {
		return nil, err
	}
	l.dropNulls()
	return l, nil
}

// updateLedger lets change alter the ledger, and returns it as saved.
func updateLedger(state *boucle.State, change func(*ledger) error) (*ledger, error) {
	l := &ledger{}
	err := state.Update(layout.TasksKey, l, func() error {
		l.dropNulls()
		return change(l)
	})
	return l, err
}

// dropNulls makes a ledger usable that a person has edited.
func (l *ledger) dropNulls() {
	if l.Tasks == nil {
		l.Tasks = map[string]*entry{}
	}
	maps.DeleteFunc(l.Tasks, func(_ string, e *entry) bool { return e == nil })
}

// live returns the entries that have not ended, by name.
func (l *ledger) live() []*entry {
	entries := slices.DeleteFunc(slices.Collect(maps.Values(l.Tasks)), func(e *entry) bool {
		return e.State.HasEnded()
	})
	slices.SortFunc(entries, func(a, b *entry) int { return compareNames(a.ID, b.ID) })
	return entries
}

// notify leaves a notice for a person.
func (l *ledger) notify(subject, body string) {
	l.Notices = append(l.Notices, boucle.Announcement{Subject: text.Line(subject, maxSubject), Text: body})
}

func (e *entry) wasOffered() bool { return e.OfferedAs != "" }

// isAskedForAnew reports whether a task that has ended is to start again, as its source now lists it.
func (e *entry) isAskedForAnew(task Task) bool {
	if task.Request != "" {
		return task.Request != e.Request
	}
	return task.hash() != e.Hash
}

func (e *entry) noteFault(err error) {
	e.Fault = ""
	if err != nil {
		e.Fault = err.Error()
	}
}

func (e *entry) end(state State, reason string) {
	e.State = state
	e.Reason = reason
	e.Ended = time.Now().UTC()
	e.Claim = nil
	e.Feedback = nil
}

// sendBack gives the task to the model again, with feedback.
func (e *entry) sendBack(feedback string) {
	e.State = Working
	e.Claim = nil
	if !slices.Contains(e.Feedback, feedback) {
		e.Feedback = append(e.Feedback[max(0, len(e.Feedback)+1-maxFeedback):], feedback)
	}
}

// keepInstructions keeps those of messages that are for the task, and answer no question.
func (e *entry) keepInstructions(messages []inbox.Message) {
	for _, message := range messages {
		if message.Task == e.ID && message.Question == "" && !slices.Contains(e.Instructions, message.Text) {
			e.Instructions = append(e.Instructions[max(0, len(e.Instructions)+1-maxFeedback):], message.Text)
		}
	}
}

// loadEnded returns the tasks that have left the ledger, oldest first.
func loadEnded(state *boucle.State) ([]record, error) {
	var ended []record
	err := state.Load(layout.EndedTasksKey, &ended)
	return ended, err
}

// saveEnded adds to the list of ended tasks. Adding one again changes nothing.
func saveEnded(state *boucle.State, added []record) error {
	var ended []record
	return state.Update(layout.EndedTasksKey, &ended, func() error {
		for _, r := range added {
			r.Summary = ""
			isSame := func(other record) bool { return other.ID == r.ID && other.Ended.Equal(r.Ended) }
			ended = append(slices.DeleteFunc(ended, isSame), r)
		}
		ended = ended[max(0, len(ended)-maxEnded):]
		return nil
	})
}
