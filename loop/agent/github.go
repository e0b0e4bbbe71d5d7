package agent

import (
	"context"
	"errors"
	"slices"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/contextsrc/github"
	"github.com/boucle-go/boucle/loop/tasks"
)

// GitHubIssues returns the open issues that have the label, each with what has become of its task.
func (a *Agent) GitHubIssues(ctx context.Context) ([]github.Issue, error) {
	if a.GitHub == nil {
		return nil, errors.New("this agent has no [github] table in its boucle.toml")
	}
	return withTasks(ctx, a, a.issuesWithTasks)
}

func (a *Agent) issuesWithTasks(ctx context.Context, it *boucle.Iteration) ([]github.Issue, error) {
	issues, err := a.GitHub.Issues(ctx, it)
	if err != nil {
		return nil, err
	}
	all, _ := a.Tasks.List(ctx, it) // another source's trouble says nothing of these
	for i, issue := range issues {
		j := slices.IndexFunc(all, func(status tasks.Status) bool { return status.ID == issue.Task })
		if j < 0 {
			continue
		}
		issues[i].State = all[j].State
		issues[i].Reason = all[j].Reason
		if all[j].State.HasEnded() {
			issues[i].Reason += "; to have it done again, take the label off and put it back"
		}
	}
	return issues, nil
}
