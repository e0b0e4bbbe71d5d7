package main

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/contextsrc"
	"github.com/boucle-go/boucle/contextsrc/github"
	"github.com/boucle-go/boucle/contextsrc/linear"
	"github.com/boucle-go/boucle/credentials"
	"github.com/boucle-go/boucle/credentials/githubapp"
	"github.com/boucle-go/boucle/credentials/linearoauth"
	"github.com/boucle-go/boucle/hooks/alert"
	"github.com/boucle-go/boucle/hooks/outbox"
	"github.com/boucle-go/boucle/loop/agent"
	"github.com/boucle-go/boucle/loop/tasks"
)

// repoName is what the agent calls the repository that it works on.
const repoName = "boucle"

// compose adds this program's parts to the agent. The folder has already given it an
// LLMRunner (Claude), a MemoryStore (Broca), a queue of tasks, and the guards.
func compose(a *agent.Agent) error {
	// "selfbuild schedule --copy-env" hands these to the scheduled job.
	a.EnvNames = append(a.EnvNames, "SELFBUILD_TESTS", "NTFY_URL",
		"LINEAR_CLIENT_ID", "LINEAR_CLIENT_SECRET", "LINEAR_TEAM", "LINEAR_URL",
		"GITHUB_APP_ID", "GITHUB_APP_KEY_FILE", "GITHUB_URL", "GITHUB_OPERATORS")

	// The repository has a list of its own, since there "hooks" is a Go package.
	a.Guard.Protected = append(a.Guard.Protected, "system-prompt.md")
	a.Guard.ProtectedByTree[repoName] = []string{".ci", ".github", ".claude", ".mcp.json"}

	addAlerts(a) // first, so that an error below is alerted
	addLinear(a)
	repo := tasks.Repo{
		Name:   repoName,
		URL:    filepath.Join(filepath.Dir(a.Config.Dir), remoteFolder),
		Branch: "main",
		Verify: []string{
			`! gofmt -l . | grep .`,
			"go vet ./...",
			"go test " + cmp.Or(os.Getenv("SELFBUILD_TESTS"), "./..."),
		},
	}
	if err := useGitHub(a, &repo); err != nil {
		return err
	}
	if a.Tasks == nil {
		return addOlderClone(a, repo)
	}

	// Each task gets a checkout, which only a commit that passes the checks leaves.
	a.Tasks.Repos = []tasks.Repo{repo}
	a.Config.Pushers = append(a.Config.Pushers, a.Tasks.Pushers()...)
	return nil
}

// useGitHub sends the work to GitHub, with a CredentialProvider whose tokens last an hour and
// are for one repository. With operators, it also takes issues and reviews from there.
func useGitHub(a *agent.Agent, repo *tasks.Repo) error {
	if os.Getenv("GITHUB_APP_ID") == "" {
		sayOff(a, "Pull requests", "GITHUB_APP_ID, GITHUB_APP_KEY_FILE and GITHUB_URL")
		return nil
	}
	appID, err := strconv.ParseInt(os.Getenv("GITHUB_APP_ID"), 10, 64)
	if err != nil {
		return fmt.Errorf("GITHUB_APP_ID has to be the number from the App's settings: %w", err)
	}
	repo.URL = os.Getenv("GITHUB_URL")
	app := githubapp.Config{
		AppID:          appID,
		PrivateKeyFile: os.Getenv("GITHUB_APP_KEY_FILE"),
		Repository:     repo.URL,
		Permissions:    []string{"contents", "pull_requests"},
	}
	operators := strings.Fields(strings.ReplaceAll(os.Getenv("GITHUB_OPERATORS"), ",", " "))
	if len(operators) == 0 {
		sayOff(a, "GitHub's issues and reviews", "GITHUB_OPERATORS")
		repo.Credential = githubapp.New(app)
		return nil
	}

	app.Optional = github.Permissions()
	app.StateDir = filepath.Join(a.Config.StateDir, "tokens", "github")
	repo.Credential = githubapp.New(app)
	a.AddGitHub(&github.Source{
		Repository:     repo.URL,
		Credential:     repo.Credential,
		Operators:      operators,
		Repo:           repo.Name,
		OwnPullRequest: a.Tasks == nil,
	})
	return nil
}

// addLinear makes tasks of the agent's issues. It adds a ContextSource for their comments,
// and the actions with which the outbox Hook answers those.
func addLinear(a *agent.Agent) {
	if os.Getenv("LINEAR_CLIENT_ID") == "" {
		sayOff(a, "Linear", "LINEAR_CLIENT_ID and LINEAR_CLIENT_SECRET")
		return
	}
	api := cmp.Or(os.Getenv("LINEAR_URL"), "https://api.linear.app")
	token := linearoauth.Provider{
		ClientID:     os.Getenv("LINEAR_CLIENT_ID"),
		ClientSecret: credentials.Env("LINEAR_CLIENT_SECRET"),
		TokenURL:     api + "/oauth/token",
		StateDir:     filepath.Join(a.Config.StateDir, "linear"),
	}
	a.Linear = &linear.Source{Credential: token, APIURL: api + "/graphql"}
	if a.Tasks != nil {
		a.Linear.OmitIssues = true
		a.Tasks.Sources = append(a.Tasks.Sources, linear.Tasks{Source: a.Linear})
		a.Tasks.HasOtherWork = hasComments
	}

	comments := a.Screen // a copy of the agent's screen, since anyone may write a comment
	comments.Source = a.Linear
	memories := a.Screen
	memories.Source = contextsrc.Recall{For: []boucle.ContextSource{a.Linear}}
	a.Config.Sources = append(a.Config.Sources, comments, memories)

	replies := outbox.Linear{
		Credential: token,
		APIURL:     api + "/graphql",
		Team:       os.Getenv("LINEAR_TEAM"),
		AgentDir:   a.Config.Dir,
	}
	a.Outbox.Kinds = append(a.Outbox.Kinds, replies.Kinds()...)
	a.Outbox.AfterPush = true // never say "done" of work that did not pass
}

// hasComments reports whether the prompt has anything from Linear, for which the model is called without a task.
func hasComments(it *boucle.Iteration) bool {
	return slices.ContainsFunc(it.Sizes, func(size boucle.SectionSize) bool { return size.Source == "linear" })
}

func addAlerts(a *agent.Agent) {
	if os.Getenv("NTFY_URL") == "" {
		sayOff(a, "Alerts", "NTFY_URL")
		return
	}
	a.Alerts.Channels = append(a.Alerts.Channels, alert.Webhook{URL: credentials.Env("NTFY_URL"), Format: "ntfy"})
}

// sayOff has each run, "status" and "doctor" say that a part is off.
func sayOff(a *agent.Agent, part, variables string) {
	a.Warnings = append(a.Warnings, fmt.Sprintf("%s: off. To switch on, set %s.", part, variables))
}
