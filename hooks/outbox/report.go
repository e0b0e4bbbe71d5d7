package outbox

import (
	"context"
	"fmt"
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

// Gather returns a section for each action that is in the queue, or has ended
// since the model was last told.
func (o Outbox) Gather(_ context.Context, it *boucle.Iteration) (sections []boucle.Section, err error) {
	l, err := loadLedger(it.State)
	if err != nil {
		return nil, err
	}
	// What could be listed is shown even if the rest could not.
	actions, err := o.List(it)
	for _, a := range actions {
		if !l[a.ID].ModelTold {
			sections = append(sections, section(a))
		}
	}
	return sections, err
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
		// A new state or new content is worth a new notice.
		Key: string(a.State) + a.Digest(),
	}, true
}

// raiseNotices tells a person of each action that waits for one, unless they know.
func (q queue) raiseNotices(l ledger, queued []Action) {
	for _, a := range queued {
		problem, ok := notice(q.it.Wording, a)
		if ok && problem.Key != l[a.ID].NoticeKey {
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
		for _, a := range actions {
			entry := l[a.ID]
			if problem, ok := notice(q.it.Wording, a); ok && slices.Contains(problems, problem) {
				entry.NoticeKey = problem.Key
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
	return q.it.Answer != "" && slices.ContainsFunc(q.it.Sections, hasTitle)
}
