package linear

import (
	"context"
	"fmt"
	"strings"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/actionid"
	"github.com/boucle-go/boucle/loop/tasks"
)

// Tasks makes a task of each open issue that is assigned or delegated to the agent. It comments
// on the issue when the task is in review or has ended, and completes it when the task is done.
// Those comments hold none of the model's words.
type Tasks struct {
	_ [0]func() // room to grow: no == and no unkeyed literals

	// Source says how Linear is reached, and is required.
	Source *Source
}

var _ tasks.Source = Tasks{}

// priorities gives each of Linear's labels the priority of the same word in a task's file.
var priorities = map[string]int{"Urgent": tasks.PriorityUrgent, "High": tasks.PriorityHigh, "Low": tasks.PriorityLow}

// Name returns "linear".
func (Tasks) Name() string { return "linear" }

// Tasks implements [tasks.Source]. A task's id is its issue's, such as BOU-55.
func (t Tasks) Tasks(ctx context.Context, _ *boucle.Iteration) ([]tasks.Task, error) {
	issues, err := t.Source.Issues(ctx)
	if err != nil {
		return nil, err
	}
	var open []tasks.Task
	for _, issue := range issues {
		open = append(open, tasks.Task{
			ID:       issue.ID,
			Title:    issue.Title,
			Text:     issue.Description,
			Link:     issue.URL,
			Priority: priorities[issue.Priority],
		})
	}
	return open, nil
}

// Update implements [tasks.Source].
func (t Tasks) Update(ctx context.Context, it *boucle.Iteration, status tasks.Status) error {
	body := fmt.Sprintf("This is %s, since %s.", status.State, status.Reason)
	if status.State == tasks.Review {
		body = fmt.Sprintf("This is ready for review, on the branch `%s`. %s", status.Branch, status.URL)
		body = strings.TrimSpace(body)
	}
	client := t.Source.client()
	if _, err := client.CreateComment(ctx, commentID(it.Agent, status), status.ID, "", body); err != nil {
		return err
	}
	if status.State != tasks.Done {
		return nil
	}
	completed, err := client.CompletedStateID(ctx, status.ID)
	if err != nil {
		return err
	}
	return client.Move(ctx, status.ID, completed)
}

// commentID is the same for each attempt to report one state, so that Linear makes one comment of them.
func commentID(agent string, status tasks.Status) string {
	return actionid.New(fmt.Sprintln(agent, status.Link, status.Branch, status.State, status.Ended.Unix()))
}
