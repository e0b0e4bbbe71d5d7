package agent

import (
	"cmp"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/contextsrc/github"
	"github.com/boucle-go/boucle/credentials/githubapp"
	"github.com/boucle-go/boucle/internal/layout"
	"github.com/boucle-go/boucle/loop/agent/internal/config"
	"github.com/boucle-go/boucle/loop/gitpush"
)

// wireRepos makes a pusher of each [[repos]] table, and a work tree of each
// that the model may edit. It leaves those with a branch for each task to wireTasks.
func (w *wiring) wireRepos() {
	w.Guard.ProtectedByTree = map[string][]string{}
	appsInUse := map[string]bool{}
	for _, repo := range w.toml.Repos {
		pusher := w.pusher(repo)
		// A GitHub App's name stands for its token for the first repository that uses it.
		isApp := w.toml.Credentials[repo.Credential].Type == config.TypeGitHubApp
		if isApp && !appsInUse[repo.Credential] {
			appsInUse[repo.Credential] = true
			w.Credentials[repo.Credential] = pusher.Credential
		}

		if w.isGitHubRepo(repo) {
			w.GitHub = w.gitHubSource(repo, pusher)
		}
		if repo.IsPerTask() {
			w.taskRepos = append(w.taskRepos, w.taskRepo(repo, pusher))
			continue
		}
		w.Pushers = append(w.Pushers, pusher)
		w.Config.Pushers = append(w.Config.Pushers, pusher)
		if !repo.Edit || pusher.Dir == w.Config.Dir {
			continue
		}
		w.Config.WorkTrees = append(w.Config.WorkTrees, boucle.WorkTree{Name: repo.Name, Dir: pusher.Dir})
		if repo.Protected != nil {
			w.Guard.ProtectedByTree[repo.Name] = repo.Protected
		}
	}
}

func (w *wiring) pusher(repo config.Repo) *gitpush.Pusher {
	credential := w.toml.Credentials[repo.Credential]
	pusher := &gitpush.Pusher{
		Name:          repo.Name,
		Dir:           w.path(repo.Path),
		URL:           repo.URL,
		Branch:        repo.Branch,
		Credential:    w.Credentials[repo.Credential],
		PullRequest:   repo.Strategy == config.StrategyPullRequest,
		APIURL:        cmp.Or(repo.APIURL, credential.APIURL),
		RefuseMoved:   repo.RefuseMoved,
		Verify:        repo.Verify,
		VerifyTimeout: repo.VerifyTimeout.Duration(),
		Wrapper:       w.toml.LLM.Wrapper,
		AllowSecrets:  w.toml.Security.AllowSecrets,
		MaxFileBytes:  w.Config.MaxFileBytes,
		CommitName:    w.toml.Git.CommitName,
		CommitEmail:   w.toml.Git.CommitEmail,
	}
	if credential.Type == config.TypeGitHubApp {
		pusher.Credential = w.gitHubAppToken(repo, pusher)
	}
	return pusher
}

// gitHubAppToken returns a provider of tokens for the pusher's repository
// alone, with no more permissions than it needs.
func (w *wiring) gitHubAppToken(repo config.Repo, pusher *gitpush.Pusher) boucle.CredentialProvider {
	app := w.toml.Credentials[repo.Credential]
	permissions := []string{"contents"}
	if pusher.PullRequest || repo.IsPerTask() {
		permissions = append(permissions, "pull_requests")
	}
	cfg := githubapp.Config{
		AppID:          app.AppID,
		PrivateKeyFile: w.path(app.PrivateKeyFile),
		Repository:     pusher.URL,
		APIURL:         pusher.APIURL,
		Permissions:    append(permissions, app.Permissions...),
	}
	if w.isGitHubRepo(repo) {
		cfg.Optional = github.Permissions()
		cfg.StateDir = w.tokenDir(layout.GitHubTokenPrefix, repo.Credential)
	}
	return githubapp.New(cfg)
}
