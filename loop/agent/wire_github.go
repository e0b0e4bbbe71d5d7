package agent

import (
	"slices"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/contextsrc/github"
	"github.com/boucle-go/boucle/loop/agent/internal/config"
	"github.com/boucle-go/boucle/loop/gitpush"
)

func (w *wiring) isGitHubRepo(repo config.Repo) bool {
	return w.toml.GitHub != nil && w.toml.GitHub.Repo == repo.Name
}

// gitHubSource returns the source for the repository that [github] names, which has that pusher.
func (w *wiring) gitHubSource(repo config.Repo, pusher *gitpush.Pusher) *github.Source {
	pusher.Closing = github.Closing
	name := repo.Name
	if !repo.IsPerTask() && pusher.Dir == w.Config.Dir {
		name = boucle.AgentTree
	}
	return &github.Source{
		Repository:     pusher.URL,
		APIURL:         pusher.APIURL,
		Credential:     pusher.Credential,
		Operators:      w.toml.GitHub.Operators,
		Label:          w.toml.GitHub.Label,
		Repo:           name,
		OwnPullRequest: pusher.PullRequest,
	}
}

// AddGitHub makes source one of the agent's parts, in all its places, as the table "github" of
// boucle.toml does. It fills in the source's Inbox and Outbox. Issues become tasks only if the agent
// has a queue. Call it once, from [Options.Customize], and only for an agent without that table.
func (a *Agent) AddGitHub(source *github.Source) {
	a.GitHub = source
	source.Inbox = a.Inbox
	source.Outbox = a.Outbox
	a.Outbox.Kinds = append(a.Outbox.Kinds, source.Kinds()...)
	if a.Tasks != nil {
		a.Tasks.Sources = append(a.Tasks.Sources, source)
	}
	screen := a.Screen
	screen.Source = source
	// The feedback follows the task that it is about, or else the operator's messages.
	place := len(a.Config.Sources)
	for i, other := range a.Config.Sources {
		if name := other.Name(); name == a.Inbox.Name() || name == a.Tasks.Name() {
			place = i + 1
		}
	}
	a.Config.Sources = slices.Insert(a.Config.Sources, place, boucle.ContextSource(screen))

	// The source queues answers, which the outbox then sends in the same iteration.
	at := slices.IndexFunc(a.Config.Hooks, func(hook boucle.Hook) bool { return hook == a.Outbox })
	if at < 0 {
		at = len(a.Config.Hooks)
	}
	a.Config.Hooks = slices.Insert(a.Config.Hooks, at, boucle.Hook(source))
}
