package agent

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/contextsrc/linear"
	"github.com/boucle-go/boucle/internal/layout"
	"github.com/boucle-go/boucle/loop/agent/internal/config"
	"github.com/boucle-go/boucle/loop/gitpush"
	"github.com/boucle-go/boucle/loop/tasks"
)

// protectedInCheckouts are the settings that the models' programs load. The loop itself runs
// nothing from a task's checkout, so a folder there named hooks or plugins is the project's own.
var protectedInCheckouts = []string{".mcp.json", ".claude", ".gemini", ".codex"}

// wireTasks makes the queue, if there is a [tasks] table.
func (w *wiring) wireTasks() {
	table := w.toml.Tasks
	if table == nil {
		return
	}
	w.Tasks = &tasks.Queue{
		Inbox:         w.Inbox,
		Repos:         w.taskRepos,
		MaxIterations: table.MaxIterations,
		MaxUSD:        table.MaxUSD,
		MaxInReview:   table.MaxInReview,
		MaxReviewUSD:  w.toml.Budget.IterationUSD,
	}
	if model := strings.TrimSpace(table.ReviewModel); model != "" {
		w.Tasks.Reviewer = w.model(model, nil)
	}
	w.Config.Pushers = append(w.Config.Pushers, w.Tasks.Pushers()...)
	if w.Linear == nil {
		return
	}
	w.Tasks.HasOtherWork = hasWorkFromLinear
	if w.toml.Linear.Tasks {
		w.Linear.OmitIssues = true
		w.Tasks.Sources = append(w.Tasks.Sources, linear.Tasks{Source: w.Linear})
	}
}

func hasWorkFromLinear(it *boucle.Iteration) bool {
	return slices.ContainsFunc(it.Sizes, func(size boucle.SectionSize) bool {
		return size.Source == linear.Source{}.Name()
	})
}

// taskRepo makes a repository for the queue, of the same settings as the pusher that it would otherwise have.
func (w *wiring) taskRepo(table config.Repo, pusher *gitpush.Pusher) tasks.Repo {
	switch {
	case table.Protected != nil:
		w.Guard.ProtectedByTree[table.Name] = table.Protected
	case w.toml.Security.Protected == nil:
		w.Guard.ProtectedByTree[table.Name] = protectedInCheckouts
	}
	url := table.URL
	if isLocalPath(url) {
		url = w.path(url)
	}
	return tasks.Repo{
		Name:         table.Name,
		URL:          url,
		Branch:       table.Branch,
		Credential:   pusher.Credential,
		APIURL:       pusher.APIURL,
		Setup:        table.Setup,
		Verify:       table.Verify,
		Timeout:      pusher.VerifyTimeout,
		Wrapper:      w.fromAnyFolder(pusher.Wrapper),
		AllowSecrets: pusher.AllowSecrets,
		MaxFileBytes: pusher.MaxFileBytes,
		CommitName:   pusher.CommitName,
		CommitEmail:  pusher.CommitEmail,
	}
}

// isLocalPath tells a folder from an address as git does, by a colon before the first slash.
func isLocalPath(url string) bool {
	start, _, _ := strings.Cut(url, "/")
	return !strings.Contains(start, ":")
}

// fromAnyFolder gives the programs of the agent folder their full paths in a command. During a
// task it is started in a checkout, where a relative path would lead to the project's files.
func (w *wiring) fromAnyFolder(command []string) []string {
	if !slices.ContainsFunc(w.toml.Repos, config.Repo.IsPerTask) {
		return command
	}
	words := slices.Clone(command)
	for i, word := range words {
		isFoundOnPath := i == 0 && !strings.Contains(word, "/")
		if !isFoundOnPath && isProgram(w.path(word)) {
			words[i] = w.path(word)
		}
	}
	return words
}

// tasksHook returns the queue. Without one, it returns a hook that frees the inbox of
// the tasks from when there was one, whose messages would wait for ever.
func (w *wiring) tasksHook() boucle.Hook {
	if w.Tasks != nil {
		return w.Tasks
	}
	return boucle.HookFunc(func(_ context.Context, stage boucle.Stage, it *boucle.Iteration) error {
		if stage != boucle.StageAdmit {
			return nil
		}
		if _, err := os.Stat(filepath.Join(it.State.Dir(), layout.TasksKey+".json")); err != nil {
			return nil // it has never had any
		}
		return w.Inbox.KeepTasks(it, nil)
	})
}
