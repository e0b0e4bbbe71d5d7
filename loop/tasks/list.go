package tasks

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/hooks/inbox"
	"github.com/boucle-go/boucle/internal/lookup"
	"github.com/boucle-go/boucle/internal/text"
)

// look returns a board for a person's command, which has saved nothing. Beside the
// error of a source, it is still of use. After any other, it is nil.
func (q *Queue) look(ctx context.Context, it *boucle.Iteration, sources []Source) (*board, error) {
	b := q.newBoard(it)
	listErr := b.list(ctx, sources)
	if err := b.peek(); err != nil {
		return nil, err
	}
	return b, listErr
}

// List returns the tasks that have not ended, in the order in which they are to be worked on, and
// then those that have, newest first. It asks each source, and reaches no repository. Beside
// an error, it returns what it could read.
func (q *Queue) List(ctx context.Context, it *boucle.Iteration) ([]Status, error) {
	return q.listFrom(ctx, it, q.allSources())
}

// Known is [Queue.List] without the network. It has the tasks of any other source than the
// folder tasks/ as the last run has seen them.
func (q *Queue) Known(ctx context.Context, it *boucle.Iteration) ([]Status, error) {
	return q.listFrom(ctx, it, []Source{files{}})
}

func (q *Queue) listFrom(ctx context.Context, it *boucle.Iteration, sources []Source) ([]Status, error) {
	b, listErr := q.look(ctx, it, sources)
	if b == nil {
		return nil, listErr
	}
	all, err := b.allStatuses()
	return all, errors.Join(listErr, err)
}

func (b *board) counts() map[State]int {
	counts := map[State]int{}
	for _, e := range b.ledger.live() {
		counts[b.status(e).State]++
	}
	return counts
}

// allStatuses has only the latest of the tasks that share an id.
func (b *board) allStatuses() ([]Status, error) {
	var all []Status
	for _, e := range b.inOrder() {
		all = append(all, b.status(e))
	}
	latest := map[string]Status{}
	names, dirErr := taskFilesIn(b.it.Dir, doneDir)
	archived, err := b.ended()
	for _, r := range archived {
		latest[r.ID] = r.Status
	}
	for id, e := range b.ledger.Tasks {
		latest[id] = e.Status
	}
	for _, name := range names {
		if _, isKnown := latest[idOfPath(name)]; !isKnown {
			task := readTask(b.it.Dir, name)
			latest[task.ID] = Status{ID: task.ID, Title: task.Title, Link: name, Source: FileSource, State: Done}
		}
	}
	maps.DeleteFunc(latest, func(_ string, status Status) bool { return !status.State.HasEnded() })
	ended := slices.SortedFunc(maps.Values(latest), func(x, y Status) int {
		if order := y.Ended.Compare(x.Ended); order != 0 {
			return order
		}
		return compareNames(x.ID, y.ID)
	})
	for _, status := range ended {
		if status.Source == FileSource && slices.Contains(names, doneFile(status.Link)) {
			status.Link = doneFile(status.Link)
		}
		all = append(all, status)
	}
	return all, errors.Join(dirErr, err)
}

// find returns the task whose id is ref, or starts or ends with it. Ref may also be the path of its file.
func (b *board) find(ref string) (Status, error) {
	all, err := b.allStatuses()
	if err != nil {
		return Status{}, err
	}
	ref = idOfPath(ref)
	if i := slices.IndexFunc(all, func(status Status) bool { return strings.EqualFold(status.ID, ref) }); i >= 0 {
		return all[i], nil
	}
	status, err := lookup.ByID(all, func(status Status) string { return status.ID }, ref, "task")
	if err != nil {
		return Status{}, fmt.Errorf("%w: see %s", err, b.it.Wording.Command("tasks list", "tasks.Queue.List"))
	}
	return status, nil
}

// Details are all that is known of a task. Their JSON form is what the command "tasks show --json" prints.
type Details struct {
	_ [0]func() // room to grow: no == and no unkeyed literals

	Status
	// Text is the task's, if its source still has it.
	Text string `json:"text"`
	// Notes are the model's, and Feedback is what it has yet to read.
	Notes    string   `json:"notes,omitempty"`
	Feedback []string `json:"feedback,omitempty"`
	// Checkout is the folder of its work on this machine, if there is one.
	Checkout string `json:"checkout,omitempty"`
}

// Show returns the task whose id is ref, or starts or ends with it.
func (q *Queue) Show(ctx context.Context, it *boucle.Iteration, ref string) (Details, error) {
	b, listErr := q.look(ctx, it, q.allSources())
	if b == nil {
		return Details{}, listErr
	}
	status, err := b.find(ref)
	if err != nil {
		return Details{}, errors.Join(err, listErr)
	}
	details := Details{Status: status, Text: b.tasks[status.ID].Text, Checkout: q.checkoutDir(it, status)}
	if strings.HasPrefix(status.Link, doneDir+"/") {
		details.Text = readTask(it.Dir, status.Link).Text
	}
	if e := b.ledger.Tasks[status.ID]; e != nil {
		details.Feedback = e.Feedback
	}
	err = inFolder(it, func(f folder) error {
		var err error
		details.Notes, err = f.read(notesFile(status.ID))
		return err
	})
	return details, err
}

// checkoutDir returns "" for a task that has no checkout on this machine.
func (q *Queue) checkoutDir(it *boucle.Iteration, status Status) string {
	repo := q.repoNamed(status.Repo)
	if repo == nil || status.Branch == "" {
		return ""
	}
	dir, err := q.repoDir(it, *repo)
	c := &clone{dir: dir}
	if err != nil || !c.hasCheckout(status.Branch) {
		return ""
	}
	return c.checkoutDir(status.Branch)
}

// Waiting implements [inbox.Lister]. It returns the tasks that are in review, and those that need a fix.
func (q *Queue) Waiting(ctx context.Context, it *boucle.Iteration) ([]inbox.Item, error) {
	b, err := q.look(ctx, it, []Source{files{}}) // any other may need the network
	if b == nil {
		return nil, err
	}
	command := func(verb, id, method string) string {
		if it.Wording.Program == "" {
			return "tasks.Queue." + method
		}
		return it.Wording.Program + " tasks " + verb + " " + text.ShellWord(id)
	}
	var items []inbox.Item
	for _, e := range b.ledger.live() {
		item := inbox.Item{ID: e.ID, Kind: inbox.KindTask, Show: command("show", e.ID, "Show")}
		switch o := b.obstacle(e); {
		case o.kind == fault:
			item.Text = e.Title + "\nThe task is blocked: " + o.reason
			if e.Work.Stranded {
				item.Settle = []string{command("retry", e.ID, "Retry")}
			}
		case e.State == Review:
			item.Text = e.Title + "\n" + describeBranch(e) + "\nMerge it, or else:"
			item.Settle = []string{command("retry", e.ID, "Retry") + ` "what to change"`}
		default:
			continue
		}
		item.Settle = append(item.Settle, command("drop", e.ID, "Drop"))
		items = append(items, item)
	}
	return items, err
}
