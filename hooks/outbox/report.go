package outbox

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/text"
)

// How much of an action its section shows.
const (
	maxShownArgsBytes = 400
	maxShownKindBytes = 60
)

const (
	// maxShownByState is how many actions in one state the prompt shows.
	maxShownByState = 10
	// maxSingleNotices is how many waiting actions get a notice each. More share one.
	maxSingleNotices = 10
)

// Gather returns a section for each action that is in the queue, or has ended
// since the model was last told. Of those in one state it shows the newest ten, and
// counts the rest. One that has ended is then shown in a later prompt.
func (o Outbox) Gather(_ context.Context, it *boucle.Iteration) (sections []boucle.Section, err error) {
	l, err := loadLedger(it.State)
	if err != nil {
		return nil, err
	}
	// What could be listed is shown even if the rest could not.
	actions, err := o.List(it)
	countByState := map[State]int{}
	for _, a := range slices.Backward(actions) {
		if l[a.ID].ModelTold {
			continue
		}
		countByState[a.State]++
		if countByState[a.State] <= maxShownByState {
			sections = append(sections, section(a))
		}
	}
	slices.Reverse(sections)
	return append(sections, unshownSection(countByState)...), err
}

// unshownSection returns the section that counts the actions without one, if there are any.
func unshownSection(countByState map[State]int) []boucle.Section {
	var counts []string
	for _, state := range slices.Sorted(maps.Keys(countByState)) {
		if unshown := countByState[state] - maxShownByState; unshown > 0 {
			counts = append(counts, fmt.Sprintf("%d %s", unshown, state))
		}
	}
	if len(counts) == 0 {
		return nil
	}
	return []boucle.Section{{
		Title:    "More actions",
		Text:     "These are not shown, and their files are in " + queueDir + "/: " + strings.Join(counts, ", ") + ".",
		Trusted:  true,
		Priority: boucle.PriorityHigh,
		Volatile: true,
	}}
}

// section returns what the model is told of an action.
func section(a Action) boucle.Section {
	return boucle.Section{
		Title:    sectionTitle(a),
		Text:     strings.TrimSpace(a.Detail + "\n" + text.Head(string(a.Args), maxShownArgsBytes)),
		Priority: boucle.PriorityHigh,
		// That a person said no is news; that a reply went out is not.
		Volatile: a.State != Rejected,
	}
}

// sectionTitle names the action and its state. [queue.recordReports] relies on both.
func sectionTitle(a Action) string {
	return fmt.Sprintf("Action %s: %s (%s)", a.ID, a.State, text.Line(a.Kind, maxShownKindBytes))
}

// notice returns what a person is told of an action, if it waits for one. The
// same action always gives an equal notice, on which [queue.recordReports] relies.
func notice(wording boucle.Wording, a Action) (boucle.Problem, bool) {
	// A Go method is given with the id too, since nothing else in the text has it.
	show := wording.Command("actions show "+a.ID, "outbox.Outbox.List (its id is "+a.ID+")")
	approve := wording.Command("actions approve "+a.ID, "outbox.Outbox.Approve (its id is "+a.ID+")")

	var advice string
	switch a.State {
	case Waiting:
		advice = "waits for approval. Read it with " + show + ", then approve or reject it"
	case Uncertain:
		advice = "may or may not have been sent. Look, then run " + approve + " to send it again, or reject it"
	case Manual:
		advice = "has to be done by a person. Read it with " + show + ", and reject it when that is done"
	default:
		return boucle.Problem{}, false
	}
	return boucle.Problem{
		Source:      partName,
		Text:        "an action of the kind " + a.Kind + " " + advice,
		NeedsPerson: true,
		ForOperator: true, // the action's section tells the model
		// A new state or new content is worth a new notice.
		Key:  string(a.State) + a.Digest(),
		Item: a.ID,
	}, true
}

// dueNotices returns the notice for each action that waits for a person who has not
// been told, by the action's id. If there are many, all have the same.
func (q queue) dueNotices(l ledger, actions []Action) map[string]boucle.Problem {
	notices := map[string]boucle.Problem{}
	allKeys := sha256.New()
	for _, a := range actions {
		if problem, ok := notice(q.it.Wording, a); ok && problem.Key != l[a.ID].NoticeKey {
			notices[a.ID] = problem
			allKeys.Write([]byte(problem.Key))
		}
	}
	if len(notices) <= maxSingleNotices {
		return notices
	}
	shared := boucle.Problem{
		Source: partName,
		Text: fmt.Sprintf("%d actions wait for a person: see %s",
			len(notices), q.it.Wording.Command("actions list", "outbox.Outbox.List")),
		NeedsPerson: true,
		ForOperator: true,
		Key:         fmt.Sprintf("%x", allKeys.Sum(nil)),
	}
	for id := range notices {
		notices[id] = shared
	}
	return notices
}

// raiseNotices tells a person of each action that waits for one, unless they know.
func (q queue) raiseNotices(l ledger, queued []Action) {
	notices := q.dueNotices(l, queued)
	for _, a := range queued {
		if problem, isDue := notices[a.ID]; isDue {
			q.it.AddProblem(problem)
		}
	}
}

// recordReports notes in the ledger what this iteration told a person and the
// model, so that neither is told again.
//
// An Outbox is a plain value that carries nothing from one stage to the next,
// so the iteration is the only record of what was said. recordReports makes each
// action's notice and section title again, and looks for them there. Both name
// the action's state, so one that has changed meanwhile does not match and is
// reported again. No other package may rely on these texts.
func (q queue) recordReports() error {
	actions, err := q.list()
	if err != nil {
		return err
	}
	if len(actions) == 0 {
		return nil
	}
	problems := q.it.Snapshot().Problems
	return q.update(func(l ledger, _ []Action) error {
		notices := q.dueNotices(l, actions)
		for _, a := range actions {
			entry := l[a.ID]
			if raised, isDue := notices[a.ID]; isDue && slices.Contains(problems, raised) {
				own, _ := notice(q.it.Wording, a)
				entry.NoticeKey = own.Key
				l.set(a, entry)
			}
			if a.State.ended() && q.modelWasTold(a) {
				entry.ModelTold = true
				l.set(a, entry)
			}
		}
		return nil
	})
}

// modelWasTold reports whether the model answered a prompt with a's section in it.
func (q queue) modelWasTold(a Action) bool {
	title := sectionTitle(a)
	hasTitle := func(s boucle.Section) bool { return s.Title == title }
	answered := q.it.Answer != "" || q.it.Model != "" && q.it.ModelErr == nil
	return answered && slices.ContainsFunc(q.it.Sections, hasTitle)
}
