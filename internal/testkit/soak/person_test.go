package soak

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/boucle-go/boucle/internal/testkit/standin"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
)

// A person works beside the agent. The audit checks that none of what they did was lost.
type person struct {
	clone     string   // their clone of the agent's repository
	issue     string   // the Linear issue on which they ask
	pushed    []string // the names of the files that they pushed
	questions []string // the ids of their comments
	edits     []string // the lines that they added to HOT.md
	drafts    []string // the files that they left unfinished in the second repository
	tasks     []string // the ids of the tasks that they added
	// setAside has the changes to memory/ in the kept refs that they have read and deleted.
	setAside string
	// beforePrivate is the remote's tip before they pushed privateText, while that is there.
	beforePrivate string
}

// actAsPerson does what the person may do between two iterations.
func (w *world) actAsPerson(d dice) {
	w.followAlerts()
	if d.oneIn(3) {
		w.ask()
	}
	if d.oneIn(4) {
		w.tell(d.oneIn(2))
	}
	if d.oneIn(4) {
		w.answerQuestions(d.oneIn(2))
	}
	if d.oneIn(7) {
		w.addTask()
	}
	// One time in five there is a review, which ends in any of these ways.
	ways := []string{"merge", "squash", "squash and delete"}
	throw := d.IntN(5 * len(ways))
	if throw < len(ways) {
		w.review(ways[throw])
	}
}

// ask makes a comment on Linear, which the agent has to answer once.
func (w *world) ask() {
	text := fmt.Sprint("Question ", len(w.person.questions))
	id := w.linear.AddComment(w.person.issue, "", "ada", text, 0)
	w.person.questions = append(w.person.questions, id)
}

// pushAsPerson moves the remote of the agent folder.
func (w *world) pushAsPerson() {
	name := fmt.Sprintf("person-%d-end", len(w.person.pushed))
	w.pushFromClone(func(clone string) { testenv.Write(w.t, clone, "work/"+name, name) })
	w.person.pushed = append(w.person.pushed, name)
}

// pushFromClone brings the person's clone up to date, and pushes what change does to it.
func (w *world) pushFromClone(change func(clone string)) {
	clone := w.person.clone
	// GitHub takes no request meanwhile, so the person never loses a race with the agent.
	w.github.Do(func() {
		testenv.Git(w.t, clone, "fetch")
		testenv.Git(w.t, clone, "reset", "--hard", "origin/main")
		change(clone)
		testenv.Git(w.t, clone, "add", "-A")
		testenv.Git(w.t, clone, "commit", "--allow-empty", "-m", "A person's change")
		testenv.Git(w.t, clone, "push", "--force")
	})
}

// review approves the posts that wait, and merges the open pull request in that way.
func (w *world) review(way string) {
	waiting, err := w.waitingActions()
	if err != nil {
		w.violate(recovers, "actions list: %v", err)
	}
	for _, id := range waiting {
		testenv.Must(w.t, w.personCommand("actions", "approve", id).Run())
	}
	if number, ok := w.openPull(); ok {
		w.github.Close(number, way)
	}
	w.reviewTasks(way)
}

// waitingActions returns the ids of the actions that wait for approval.
func (w *world) waitingActions() ([]string, error) {
	out, err := w.personCommand("actions", "list", "--json").Output()
	if err != nil {
		return nil, err
	}
	var actions []struct{ ID, State string }
	if err := json.Unmarshal(out, &actions); err != nil {
		return nil, err
	}
	var ids []string
	for _, action := range actions {
		if action.State == "waiting" {
			ids = append(ids, action.ID)
		}
	}
	return ids, nil
}

// openPull returns the number of the site's pull request that is open, if any is.
func (w *world) openPull() (int, bool) {
	var index int
	w.github.Do(func() {
		index = slices.IndexFunc(w.github.Pulls, func(p *standin.Pull) bool { return !p.Closed && p.Repo == siteRepo })
	})
	return index + 1, index >= 0
}
