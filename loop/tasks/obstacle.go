package tasks

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/hooks/inbox"
	"github.com/boucle-go/boucle/internal/storedtime"
	"github.com/boucle-go/boucle/internal/text"
)

const (
	maxTaskKiB = 64
	// withheldWait is how long a task whose text was withheld lets the others go first.
	withheldWait = time.Hour
)

// An obstacle keeps the model from working on a task. The zero value is none.
type obstacle struct {
	// reason says what it is and, if it is a fault, what to do.
	reason string
	kind   obstacleKind
}

type obstacleKind int

const (
	passing  obstacleKind = iota // it goes by itself
	question                     // the inbox has a question about it
	fault                        // a person has to fix something
)

// status returns an entry's status, with what follows from the rest of the board.
func (b *board) status(e *entry) Status {
	status := e.Status
	if e.State.HasEnded() {
		return status
	}
	o := b.obstacle(e)
	status.Reason = o.reason
	if o.kind != passing {
		status.State = Blocked
	}
	return status
}

// obstacle returns the first thing in the way of a task that has not ended.
func (b *board) obstacle(e *entry) obstacle {
	if reason := b.faultOf(e); reason != "" {
		return obstacle{reason: reason, kind: fault}
	}
	hasMessage := b.hasMessage(e.ID)
	isCalledFor := b.isCalledFor(e.ID)
	asked := slices.IndexFunc(b.questions, func(q inbox.Question) bool { return q.Task == e.ID })
	switch {
	case b.isGone(e):
		return obstacle{reason: "it is no longer listed, and the next run finds out why"}
	case e.State == Review && !isCalledFor && (asked < 0 || !b.isPastLimit(e)):
		return obstacle{reason: "it waits to be merged into " + e.Work.Base}
	case e.Claim != nil && !hasMessage:
		return obstacle{reason: b.whyClaimWaits(e)}
	case asked >= 0 && (!isCalledFor || b.isPastLimit(e)):
		return obstacle{reason: "it waits for your answer to question " + b.questions[asked].ID, kind: question}
	case b.isPastLimit(e):
		return obstacle{reason: b.describeUse(e) + ": to let it go on, run " + b.retryCommand(e), kind: question}
	case e.State == Review && b.couldNotWatch(e.ID):
		return obstacle{reason: "it waits until " + e.Repo + " can be reached, since it may have been merged"}
	case b.silent[e.Source] && (e.State == Open || b.sourceOf[e.ID] != e.Source):
		return obstacle{reason: "it waits until " + e.Source + " can be read"}
	case !e.Withheld.IsZero() && storedtime.Age(e.Withheld) < withheldWait:
		return obstacle{reason: "its text was withheld from the model, and is tried again each hour"}
	case e.State == Open:
		return b.obstacleToStart(e)
	}
	return obstacle{}
}

// couldNotWatch reports whether this run has tried in vain to look at a task's branch on the remote.
func (b *board) couldNotWatch(id string) bool {
	succeeded, tried := b.watched[id]
	return tried && !succeeded
}

func (b *board) hasMessage(id string) bool {
	return slices.ContainsFunc(b.messages, func(m inbox.Message) bool { return m.Task == id })
}

// isReviewFullFor reports whether a task would be one too many in review. One that has come back from there
// keeps its place. E may be nil.
func (b *board) isReviewFullFor(e *entry) bool {
	if e != nil && e.wasOffered() {
		return false
	}
	offered := 0
	for _, other := range b.ledger.Tasks {
		if other.wasOffered() && !other.State.HasEnded() {
			offered++
		}
	}
	return offered >= cmp.Or(b.MaxInReview, DefaultMaxInReview)
}

func (b *board) whyClaimWaits(e *entry) string {
	if e.Repo != "" && b.isReviewFullFor(e) {
		return "it is finished, and waits until fewer tasks are in review"
	}
	return "it is finished, and waits for the next run to push it"
}

// faultOf says what a person has to fix before a task can go on, or returns "".
func (b *board) faultOf(e *entry) string {
	task, isListed := b.tasks[e.ID]
	if err := b.checkTask(b.it, task); isListed && err != nil {
		return err.Error()
	}
	switch {
	case !isListed && b.silent[e.Source] && e.Fault != "":
		return e.Fault
	case e.Repo != "" && b.repoNamed(e.Repo) == nil:
		return fmt.Sprintf("its repository %s is no longer set up: put that back, or run %s", e.Repo, b.dropCommand(e))
	case e.Work.Stranded:
		return fmt.Sprintf("its branch holds commits that have been removed from %s, and is not pushed. "+
			"To start it over on a new branch, run %s", e.Work.Base, b.retryCommand(e))
	}
	return e.Work.Refusal
}

// checkTask returns what is wrong with a task as it is written.
func (q *Queue) checkTask(it *boucle.Iteration, task Task) error {
	if task.Err != nil {
		return task.Err
	}
	if len(task.Text) > maxTaskKiB<<10 {
		return fmt.Errorf("it is over the limit of %d KiB: shorten it, and name a file for the rest", maxTaskKiB)
	}
	var names []string
	for _, repo := range q.Repos {
		names = append(names, repo.Name)
	}
	for _, tree := range it.WorkTrees {
		if !tree.Own && tree.Name != boucle.AgentTree {
			names = append(names, tree.Name)
		}
	}
	names = append(names, boucle.AgentTree)
	isKnown := slices.ContainsFunc(names, func(name string) bool { return strings.EqualFold(name, task.Repo) })
	if task.Repo == "" || isKnown {
		return nil
	}
	return fmt.Errorf("its repo is %q: use one of %s", text.Line(task.Repo, maxTitle), strings.Join(names, ", "))
}

// repoNamed returns nil if there is none of that name, in any letter case.
func (q *Queue) repoNamed(name string) *Repo {
	i := slices.IndexFunc(q.Repos, func(repo Repo) bool { return strings.EqualFold(repo.Name, name) })
	if i < 0 {
		return nil
	}
	return &q.Repos[i]
}

// repoOf returns the repository of a task, or nil if it is to be done without a branch. One
// that has begun stays where it is.
func (b *board) repoOf(e *entry) *Repo {
	wanted := b.tasks[e.ID].Repo
	switch {
	case e.State != Open || e.Repo != "":
		return b.repoNamed(e.Repo)
	case wanted == "" && len(b.Repos) > 0:
		return &b.Repos[0]
	}
	return b.repoNamed(wanted)
}

// obstacleToStart returns what keeps a task from being begun.
func (b *board) obstacleToStart(e *entry) obstacle {
	if cycle := b.cycleFrom(e.ID); cycle != nil {
		reason := `it is in a cycle of "after" (` + strings.Join(cycle, ", ") + "): take one of those out"
		return obstacle{reason: reason, kind: fault}
	}
	var awaited []string
	for _, written := range b.tasks[e.ID].After {
		id := b.spell(written)
		switch b.stateOf(id) {
		case Done:
		case Dropped:
			reason := fmt.Sprintf(`it comes after %s, which was dropped: take that out of "after", or run %s`,
				id, b.command("retry", id, "Retry"))
			return obstacle{reason: reason, kind: fault}
		case "":
			reason := fmt.Sprintf(`it comes after %q, and there is no such task: fix "after"`, text.Line(id, maxTitle))
			return obstacle{reason: reason, kind: fault}
		default:
			awaited = append(awaited, id)
		}
	}
	switch {
	case len(awaited) > 0:
		return obstacle{reason: "it waits for " + strings.Join(awaited, " and ")}
	case b.repoOf(e) != nil && b.isReviewFullFor(e):
		return obstacle{reason: "it waits until fewer tasks are in review"}
	case b.hasUnaskedLimit():
		return obstacle{reason: "it waits until the inbox has room for another question"}
	}
	return obstacle{}
}

// spell returns the id of the listed task that differs from id only in letter case, or else id.
func (b *board) spell(id string) string {
	if _, isListed := b.tasks[id]; isListed {
		return id
	}
	for other := range b.tasks {
		if strings.EqualFold(other, id) {
			return other
		}
	}
	return id
}

// stateOf returns the stored state of the latest task with an id, or "" if there is none.
func (b *board) stateOf(id string) State {
	if e := b.ledger.Tasks[id]; e != nil {
		return e.State
	}
	ended, err := b.ended()
	if err != nil {
		return Open // it cannot be known to be done, and the check of the state reports why
	}
	for _, status := range slices.Backward(ended) {
		if strings.EqualFold(status.ID, id) {
			return status.State
		}
	}
	if b.hasDoneFile(id) {
		return Done
	}
	if len(b.silent) > 0 {
		return Open // a source that has not answered may have it
	}
	return ""
}

func (b *board) hasDoneFile(id string) bool {
	names, _ := taskFilesIn(b.it.Dir, doneDir) // a folder that cannot be read shows none
	return slices.ContainsFunc(names, func(name string) bool { return strings.EqualFold(idOfPath(name), id) })
}

// cycleFrom returns a chain of open tasks that leads from start back to it, or nil.
func (b *board) cycleFrom(start string) []string {
	seen := map[string]bool{}
	var follow func(chain []string) []string
	follow = func(chain []string) []string {
		for _, written := range b.tasks[chain[len(chain)-1]].After {
			id := b.spell(written)
			if id == start {
				return append(chain, id)
			}
			if e := b.ledger.Tasks[id]; seen[id] || e == nil || e.State != Open {
				continue
			}
			seen[id] = true
			if cycle := follow(append(chain, id)); cycle != nil {
				return cycle
			}
		}
		return nil
	}
	return follow([]string{start})
}

// inOrder returns the tasks that have not ended, in the order in which they are to be worked on.
func (b *board) inOrder() []*entry {
	const hasFeedback, wasBegun, isOpen = 0, 1, 2
	group := func(e *entry) int {
		switch {
		case len(e.Feedback) > 0 || b.isCalledFor(e.ID):
			return hasFeedback
		case e.State != Open:
			return wasBegun
		}
		return isOpen
	}
	entries := b.ledger.live()
	slices.SortStableFunc(entries, func(x, y *entry) int {
		return cmp.Or(cmp.Compare(group(x), group(y)), cmp.Compare(b.tasks[y.ID].Priority, b.tasks[x.ID].Priority))
	})
	return entries
}

// command names a command for one task, or the method of the queue that does the same.
func (b *board) command(verb, id, method string) string {
	return b.it.Wording.Command("tasks "+verb+" "+text.ShellWord(id), "tasks.Queue."+method)
}

func (b *board) retryCommand(e *entry) string { return b.command("retry", e.ID, "Retry") }
func (b *board) dropCommand(e *entry) string  { return b.command("drop", e.ID, "Drop") }
