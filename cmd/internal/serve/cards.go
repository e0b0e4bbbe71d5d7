package serve

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/boucle-go/boucle/hooks/inbox"
	"github.com/boucle-go/boucle/hooks/outbox"
	"github.com/boucle-go/boucle/loop/tasks"
)

// A desk makes the cards of one agent, during one request. It reads each of the agent's lists once.
type desk struct {
	member
	ctx     context.Context
	actions func() ([]outbox.Action, error)
	tasks   func() ([]tasks.Status, error)
}

func newDesk(ctx context.Context, m member) *desk {
	return &desk{
		member:  m,
		ctx:     ctx,
		actions: sync.OnceValues(func() ([]outbox.Action, error) { return m.Agent.Actions(ctx) }),
		tasks:   sync.OnceValues(func() ([]tasks.Status, error) { return m.Agent.KnownTasks(ctx) }),
	}
}

// card returns an item in full. One of a kind that it does not know, or that cannot be read, has
// no decisions, and the page then shows the commands that settle it.
func (d *desk) card(item inbox.Item) card {
	c := card{Item: item, Agent: d.member, Heading: string(item.Kind), Blocks: []block{{Text: item.Text}}}
	var err error
	switch item.Kind {
	case inbox.KindQuestion:
		d.question(&c)
	case inbox.KindApproval:
		err = d.approval(&c)
	case inbox.KindUndone:
		err = d.undone(&c)
	case inbox.KindWithheld:
		err = d.withheld(&c)
	case inbox.KindHold:
		err = d.hold(&c)
	case inbox.KindTask:
		err = d.task(&c)
	case inbox.KindPush:
		c.Heading = "Work that could not be pushed"
	}
	if err != nil {
		c.Blocks = append(c.Blocks, block{Label: "It cannot be settled here", Text: err.Error()})
	}
	c.Version = c.version()
	return c
}

func (d *desk) question(c *card) {
	id := c.ID
	answer := func(ctx context.Context, words string) error {
		_, err := d.Agent.Answer(ctx, id, words)
		return err
	}
	c.Heading = "A question"
	if c.Task != "" {
		c.Heading += " about " + c.Task
	}
	c.Prompt = "Your answer"
	c.identity = fmt.Sprintf("%q", c.Choices)
	for i, choice := range c.Choices {
		c.Decisions = append(c.Decisions, decision{
			Verb:    "choice-" + strconv.Itoa(i+1),
			Label:   choice,
			IsAbove: true,
			notice:  "answered",
			take: func(ctx context.Context, words string) error {
				return answer(ctx, strings.TrimSpace(choice+"\n\n"+words))
			},
		})
	}
	c.Decisions = append(c.Decisions,
		decision{Verb: "answer", Label: "Answer", IsMain: true, NeedsWords: true, notice: "answered", take: answer})
}

func (d *desk) approval(c *card) error {
	c.Heading = "An action to approve"
	actions, listErr := d.actions()
	action, err := stillListed(actions, listErr, func(action outbox.Action) bool { return action.ID == c.ID })
	if err != nil {
		return err
	}
	c.Heading += ": " + action.Kind
	c.Blocks = argumentBlocks(action.Args)
	if action.State != outbox.Waiting {
		c.Heading = fmt.Sprintf("An action that is %s: %s", action.State, action.Kind)
		c.Blocks = append(c.Blocks, block{Label: "What to know", Text: action.Detail})
	}
	// An approval of the first attempt must not count for a second.
	c.identity = fmt.Sprint(action.Digest(), action.State, action.Attempted.UnixNano())
	c.Prompt = "If you reject it, why (optional)"

	approve := func(ctx context.Context, _ string) error {
		if err := d.Agent.NoteShown(ctx, action); err != nil {
			return err
		}
		_, err := d.Agent.Approve(ctx, action)
		return err
	}
	reject := func(ctx context.Context, reason string) error {
		_, err := d.Agent.Reject(ctx, action, reason)
		return err
	}
	if action.State != outbox.Manual { // an approval would have nothing to send
		c.Decisions = []decision{
			{Verb: "approve", Label: "Approve", IsAbove: true, IsMain: true, notice: "approved", take: approve},
		}
	}
	c.Decisions = append(c.Decisions, decision{Verb: "reject", Label: "Reject", notice: "rejected", take: reject})
	return nil
}

// argumentBlocks shows each of an action's arguments by its name, a list item by item, and a string as its text.
func argumentBlocks(args json.RawMessage) []block {
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(args, &fields); err != nil {
		return []block{{Text: string(args)}}
	}
	var blocks []block
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		var list []json.RawMessage
		if err := json.Unmarshal(fields[name], &list); err != nil || len(list) == 0 {
			list = []json.RawMessage{fields[name]}
		}
		for _, value := range list {
			words := string(value)
			_ = json.Unmarshal(value, &words) // any other value stays as JSON
			blocks = append(blocks, block{Label: name, Text: words})
		}
	}
	return blocks
}

// undone shows the latest change to each file of that path, since a decision covers them all.
func (d *desk) undone(c *card) error {
	path := c.ID
	c.Heading = "A change to a protected file was undone"
	changes, err := d.Agent.Undone(path)
	if err != nil {
		return err
	}
	var blocks []block
	var dirs []string
	canAccept := true
	for _, change := range slices.Backward(changes) {
		if slices.Contains(dirs, change.Dir) {
			continue
		}
		dirs = append(dirs, change.Dir)
		diff, err := d.Agent.UndoneDiff(d.ctx, change)
		if err != nil {
			return err
		}
		label := change.Path + " in " + change.Tree
		if change.Outdated {
			label += ", which has been edited since"
			canAccept = false
		}
		blocks = append(blocks, block{Label: label, Text: cmp.Or(diff, "(the same text)"), IsDiff: true})
		c.identity += fmt.Sprint(change.Time.UnixNano(), change.Copy)
	}
	c.Blocks = blocks

	accept := func(ctx context.Context, _ string) error {
		_, err := d.Agent.AcceptUndone(ctx, path)
		return err
	}
	discard := func(ctx context.Context, _ string) error {
		_, err := d.Agent.DiscardUndone(ctx, path)
		return err
	}
	if canAccept {
		c.Decisions = []decision{{Verb: "accept", Label: "Make the change", notice: "accepted", take: accept}}
	}
	c.Decisions = append(c.Decisions,
		decision{Verb: "discard", Label: "Discard it", notice: "discarded", take: discard})
	return nil
}

func (d *desk) withheld(c *card) error {
	c.Heading = "A text that was withheld from the model"
	withheld, err := d.Agent.WithheldText(d.ctx, c.ID)
	if err != nil {
		return err
	}
	c.Blocks = []block{{Label: "It came from outside, and may be prompt injection", Text: withheld.Text}}
	allow := func(ctx context.Context, _ string) error { return d.Agent.AllowWithheld(ctx, withheld) }
	dismiss := func(ctx context.Context, _ string) error { return d.Agent.DismissWithheld(ctx, withheld) }
	c.Decisions = []decision{
		{Verb: "allow", Label: "Let it through", notice: "allowed", take: allow},
		{Verb: "dismiss", Label: "Keep it out", notice: "dismissed", take: dismiss},
	}
	return nil
}

func (d *desk) hold(c *card) error {
	c.Heading = "A hold: nothing is called, pushed or sent"
	hold, err := d.Agent.Hold()
	if err != nil {
		return err
	}
	if hold == nil {
		return errChanged
	}
	c.Blocks = []block{{Text: hold.Detail}}
	c.identity = hold.Iteration
	if hold.Iteration != "" {
		c.Link = d.Path() + "/iterations/" + url.PathEscape(hold.Iteration)
		c.LinkText = "See what the iteration did"
	}
	lift := func(ctx context.Context, _ string) error {
		_, err := d.Agent.LiftHold(ctx)
		return err
	}
	c.Decisions = []decision{{Verb: "lift", Label: "Lift the hold", notice: "lifted", take: lift}}
	return nil
}

func (d *desk) task(c *card) error {
	known, listErr := d.tasks()
	task, err := stillListed(known, listErr, func(task tasks.Status) bool { return task.ID == c.ID })
	if err != nil {
		return err
	}
	c.Heading = "A task that is blocked: " + task.ID
	c.Link = d.Path() + "/task?" + url.Values{"id": {task.ID}}.Encode()
	c.LinkText = "See the task"
	c.identity = fmt.Sprint(task.State, task.Commit)

	retry := func(ctx context.Context, words string) error {
		_, err := d.Agent.RetryTask(ctx, task.ID, words)
		return err
	}
	drop := func(ctx context.Context, _ string) error {
		_, err := d.Agent.DropTask(ctx, task.ID)
		return err
	}
	if task.State == tasks.Review {
		c.Heading = "A task to review and merge: " + task.ID
		c.Prompt = "Or say what to change"
		c.Blocks = []block{{Text: strings.TrimSuffix(c.Text, "\nMerge it, or else:")}}
		c.Decisions = []decision{
			{Verb: "retry", Label: "Send it back", NeedsWords: true, notice: "retried", take: retry},
		}
	} else if canStartOver := len(c.Settle) > 1; canStartOver {
		c.Decisions = []decision{{Verb: "retry", Label: "Start it over", notice: "retried", take: retry}}
	}
	c.Decisions = append(c.Decisions, decision{Verb: "drop", Label: "Drop it", notice: "dropped", take: drop})
	return nil
}
