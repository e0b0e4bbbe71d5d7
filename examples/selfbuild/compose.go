package main

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strconv"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/contextsrc"
	"github.com/boucle-go/boucle/contextsrc/linear"
	"github.com/boucle-go/boucle/credentials"
	"github.com/boucle-go/boucle/credentials/githubapp"
	"github.com/boucle-go/boucle/credentials/linearoauth"
	"github.com/boucle-go/boucle/hooks/alert"
	"github.com/boucle-go/boucle/hooks/outbox"
	"github.com/boucle-go/boucle/loop/agent"
	"github.com/boucle-go/boucle/loop/gitpush"
)

// cloneTree names the clone among the agent's work trees, and its pusher.
const cloneTree = "boucle"

// compose adds this program's parts to the agent. The folder has already given
// it an LLMRunner (Claude), a MemoryStore (Broca), and the guards.
func compose(a *agent.Agent) error {
	// "selfbuild schedule --copy-env" hands these to the scheduled job.
	a.EnvNames = append(a.EnvNames, "SELFBUILD_TESTS", "NTFY_URL",
		"LINEAR_CLIENT_ID", "LINEAR_CLIENT_SECRET", "LINEAR_TEAM", "LINEAR_URL",
		"GITHUB_APP_ID", "GITHUB_APP_KEY_FILE", "GITHUB_URL")

	addAlerts(a) // first, so that an error below is alerted
	addLinear(a)
	pusher := addClone(a)
	return addPullRequests(a, pusher)
}

// addClone lets the model edit the clone, and adds the Pusher through which
// only a commit that passes the checks leaves it.
func addClone(a *agent.Agent) *gitpush.Pusher {
	home := filepath.Dir(a.Config.Dir)
	clone := filepath.Join(home, cloneFolder)
	a.Config.WorkTrees = append(a.Config.WorkTrees, boucle.WorkTree{Name: cloneTree, Dir: clone})

	// The clone has a list of its own, since there "hooks" is a Go package.
	a.Guard.Protected = append(a.Guard.Protected, "system-prompt.md")
	a.Guard.ProtectedByTree[cloneTree] = []string{".ci", ".github"}

	pusher := &gitpush.Pusher{
		Name:   cloneTree,
		Dir:    clone,
		URL:    filepath.Join(home, remoteFolder),
		Branch: "main",
		Verify: []string{
			`! gofmt -l . | grep .`,
			"go vet ./...",
			"go test " + cmp.Or(os.Getenv("SELFBUILD_TESTS"), "./..."),
		},
	}
	a.Config.Pushers = append(a.Config.Pushers, pusher)
	return pusher
}

// addPullRequests sends the work to GitHub, with a CredentialProvider whose
// tokens last an hour and are for one repository.
func addPullRequests(a *agent.Agent, pusher *gitpush.Pusher) error {
	if os.Getenv("GITHUB_APP_ID") == "" {
		sayOff(a, "Pull requests", "GITHUB_APP_ID, GITHUB_APP_KEY_FILE and GITHUB_URL")
		return nil
	}
	appID, err := strconv.ParseInt(os.Getenv("GITHUB_APP_ID"), 10, 64)
	if err != nil {
		return fmt.Errorf("GITHUB_APP_ID has to be the number from the App's settings: %w", err)
	}
	pusher.URL = os.Getenv("GITHUB_URL")
	pusher.PullRequest = true
	pusher.Credential = githubapp.New(githubapp.Config{
		AppID:          appID,
		PrivateKeyFile: os.Getenv("GITHUB_APP_KEY_FILE"),
		Repository:     pusher.URL,
		Permissions:    []string{"contents", "pull_requests"},
	})
	return nil
}

// addLinear adds a ContextSource for the agent's issues, and the actions with
// which the outbox Hook answers them.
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

	issues := a.Screen // a copy of the agent's screen, since anyone may write an issue
	issues.Source = a.Linear
	memories := a.Screen
	memories.Source = contextsrc.Recall{For: []boucle.ContextSource{a.Linear}}
	a.Config.Sources = append(a.Config.Sources, issues, memories)

	replies := outbox.Linear{
		Credential: token,
		APIURL:     api + "/graphql",
		Team:       os.Getenv("LINEAR_TEAM"),
		AgentDir:   a.Config.Dir,
	}
	a.Outbox.Kinds = append(a.Outbox.Kinds, replies.Kinds()...)
	a.Outbox.AfterPush = true // never say "done" of work that did not pass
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
