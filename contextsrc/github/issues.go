package github

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/boucle-go/boucle"
	api "github.com/boucle-go/boucle/internal/github"
	"github.com/boucle-go/boucle/loop/tasks"
)

// maxIssueKiB is the limit on the text of a [tasks.Task].
const maxIssueKiB = 64

// An Issue is one that is open and has the label. Its JSON form is what the command "github issues --json" prints.
type Issue struct {
	_ [0]func() // room to grow: no == and no unkeyed literals

	// Number, Title and URL are the issue's own.
	Number int    `json:"number"`
	Title  string `json:"title"`
	URL    string `json:"url"`
	// Task is the id of its task, such as "gh-7". It is empty unless an operator has put the label on.
	Task string `json:"task"`
	// State is that of its task. Only agent.Agent.GitHubIssues fills it in.
	State tasks.State `json:"state,omitempty"`
	// Reason says why the agent does not work on it, and what to do. It is empty if nothing is in the way.
	Reason string `json:"reason,omitempty"`
}

// A labelled is an open issue that has the label, as it is kept for when GitHub cannot be reached.
type labelled struct {
	Number int    `json:"number"`
	NodeID string `json:"node_id"`
	URL    string `json:"url"`
	api.History
}

// A standing is what follows from an issue's history.
type standing struct {
	// labelling is the last time that the label was put on.
	labelling api.Act
	// isTask says that an operator did that.
	isTask bool
	// isTrusted says that nobody but operators has had a hand in the text.
	isTrusted bool
	// request is when an operator last asked for the work.
	request time.Time
	// obstacle says why the model may not have it, or is "".
	obstacle string
}

func (s *Source) judge(h api.History) standing {
	st := standing{labelling: h.LastLabelling(s.label())}
	const remedy = "an operator has to read it, take the label off, and put it on again"
	st.isTask = s.isOperator(st.labelling.By)
	if !st.isTask {
		st.obstacle = fmt.Sprintf("%s put the label on, and is not among the operators: add them there, or else %s",
			nameOf(st.labelling.By), remedy)
		return st
	}
	st.request = st.labelling.At
	// With a person's token, what the model has written stands under an operator's name.
	st.isTrusted = s.isOperator(h.Author) && api.MarkerOf(h.Body).ID == ""
	for _, act := range h.Acts {
		switch {
		case act.Kind == api.Labelling:
		case s.isOperator(act.By) && act.Kind == api.Reopening && act.At.After(st.request):
			st.request = act.At
		case s.isOperator(act.By):
		case !act.At.Before(st.labelling.At):
			change := fmt.Sprintf("%s has %s it after it was labelled", nameOf(act.By), pastTense[act.Kind])
			st.obstacle = cmp.Or(st.obstacle, change+", and is not among the operators: "+remedy)
		case act.Kind != api.Reopening:
			st.isTrusted = false
		}
	}
	if st.obstacle == "" && len(visibleText(h.Body)) > maxIssueKiB<<10 {
		st.obstacle = fmt.Sprintf("it is over the limit of %d KiB: an operator has to shorten it", maxIssueKiB)
	}
	return st
}

var pastTense = map[api.ActKind]string{api.Editing: "edited", api.Renaming: "retitled", api.Reopening: "reopened"}

func nameOf(login string) string { return cmp.Or(login, "an unknown account") }

// Issues returns the open issues that have the label, oldest first.
func (s *Source) Issues(ctx context.Context, it *boucle.Iteration) ([]Issue, error) {
	ctx, c, err := s.open(ctx, it)
	if err != nil {
		return nil, err
	}
	found, err := c.labelled(ctx)
	if err != nil {
		return nil, err
	}
	issues := []Issue{}
	for _, l := range found {
		st := s.judge(l.History)
		issue := Issue{Number: l.Number, Title: l.Title, URL: l.URL, Reason: st.obstacle}
		if st.isTask {
			issue.Task = api.TaskID(l.Number)
		}
		issues = append(issues, issue)
	}
	return issues, nil
}

// Tasks implements [tasks.Source]. A task's id is "gh-" and its issue's number. While
// GitHub cannot be reached, it returns the tasks as they last were, beside the error.
func (s *Source) Tasks(ctx context.Context, it *boucle.Iteration) ([]tasks.Task, error) {
	ctx, c, err := s.open(ctx, it)
	if err != nil {
		return nil, err
	}
	found, err := c.labelled(ctx)
	var open []tasks.Task
	for _, l := range found {
		if st := s.judge(l.History); st.isTask {
			open = append(open, s.taskOf(l, st))
		}
	}
	return open, err
}

func (s *Source) taskOf(l labelled, st standing) tasks.Task {
	task := tasks.Task{
		ID:      api.TaskID(l.Number),
		Title:   l.Title,
		Text:    visibleText(l.Body),
		Trusted: st.isTrusted,
		Link:    l.URL,
		Repo:    s.Repo,
		Closing: api.Closing(l.Number),
		Request: st.request.UTC().Format(time.RFC3339),
	}
	if st.obstacle != "" {
		// Even the title would be in the prompt, in the list of other tasks.
		task.Title = fmt.Sprintf("Issue #%d", l.Number)
		task.Text = ""
		task.Err = errors.New(st.obstacle)
	}
	return task
}

// Closing returns the line that closes the issue of a task that has been finished without a branch
// of its own, or "". It is meant for gitpush.Pusher.Closing.
func Closing(it *boucle.Iteration, task string) string {
	l, err := loadLedger(it.State)
	if err != nil || !slices.Contains(l.Finished, task) {
		return ""
	}
	return api.Closing(api.IssueOfTask(task))
}

func visibleText(body string) string {
	return strings.TrimSpace(api.Visible(strings.ReplaceAll(body, "\r\n", "\n")))
}

func (c session) labelledCache(ctx context.Context) api.Cached[[]labelled] {
	return api.CachedAt[[]labelled](ctx, "labelled", c.client.API, c.client.String(), c.label())
}

// labelled returns the open issues that have the label or, beside an error, those that last had.
func (c session) labelled(ctx context.Context) ([]labelled, error) {
	cache := c.labelledCache(ctx)
	return cache.Refresh(func() ([]labelled, error) {
		issues, err := c.client.Labelled(ctx, c.label())
		if err != nil {
			return nil, err
		}
		earlier, _ := cache.Load()
		skipped, err := c.skippedOf(ctx, earlier, issues)
		if err != nil {
			return nil, err
		}
		var found []labelled
		for _, issue := range append(issues, skipped...) {
			h, err := c.client.History(ctx, issue, c.label())
			if err != nil {
				return nil, err
			}
			found = append(found,
				labelled{Number: issue.GetNumber(), NodeID: issue.GetNodeID(), URL: issue.GetHTMLURL(), History: h})
		}
		return found, nil
	})
}

// skippedOf returns the earlier issues that are missing from the list by mistake. A list that changes
// between two of its pages can skip one, whose task would then be dropped.
func (c session) skippedOf(ctx context.Context, earlier []labelled, listed []*api.Issue) ([]*api.Issue, error) {
	var skipped []*api.Issue
	for _, l := range earlier {
		if slices.ContainsFunc(listed, func(issue *api.Issue) bool { return issue.GetNumber() == l.Number }) {
			continue
		}
		issue, err := c.client.Issue(ctx, l.Number)
		if err != nil {
			return nil, err
		}
		isSame := issue.GetNodeID() == l.NodeID && issue.GetHTMLURL() == l.URL // it may have been transferred
		if isSame && issue.GetState() == "open" && api.HasLabel(issue, c.label()) {
			skipped = append(skipped, issue)
		}
	}
	return skipped, nil
}

// Update implements [tasks.Source]. It comments on an issue that is still open when its task has ended.
// A task in review needs no comment, since GitHub shows its pull request on the issue.
func (s *Source) Update(ctx context.Context, it *boucle.Iteration, status tasks.Status) error {
	if !status.State.HasEnded() {
		return nil
	}
	ctx, c, err := s.open(ctx, it)
	if err != nil {
		return err
	}
	outcome := fmt.Sprintf("The task is %s: %s.", status.State, status.Reason)
	if s.OwnPullRequest && status.State == tasks.Done {
		outcome = "The agent has finished this. Any change is in its pull request, whose merge closes the issue."
		// A run that was killed after its model call may not have noted that.
		if _, err := c.update(func(l *ledger) { l.noteFinished(status.ID, true) }); err != nil {
			return err
		}
	}
	words := outcome + " To have it done again, an operator can take the label off and put it back."
	if status.URL == "" {
		words += "\n\n" + status.Summary // no pull request has told it
	}
	id := c.postID("ended", status.ID, status.Ended.UTC().Format(time.RFC3339Nano))
	_, err = c.comment(ctx, api.IssueOfTask(status.ID), id, words)
	if api.IsReadOnly(err) {
		return nil // the person who has locked the issue wants no more there
	}
	return err
}
