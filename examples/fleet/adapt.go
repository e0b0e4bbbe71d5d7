package main

import (
	"fmt"
	"os"

	"github.com/boucle-go/boucle/credentials"
	"github.com/boucle-go/boucle/credentials/linearoauth"
	"github.com/boucle-go/boucle/hooks/alert"
	"github.com/boucle-go/boucle/loop/agent"
	"github.com/boucle-go/boucle/loop/gitpush"
)

// The variables that give a worker an alert channel of its own.
const (
	alertURLVar    = "FLEET_ALERT_URL"
	alertFormatVar = "FLEET_ALERT_FORMAT"
)

// adapt changes an agent that was set up for one machine, so that it is safe on
// a worker that may be out of date without knowing it.
func adapt(a *agent.Agent, spec Agent) {
	a.Config.Name = spec.Name // the name in its records, alerts and log lines

	// The push is how a worker finds out that it is out of date, so no action may go before it.
	a.Outbox.AfterPush = true
	pushToOrigin(a)

	if len(a.Alerts.Channels) == 0 && os.Getenv(alertURLVar) != "" {
		a.Alerts.Channels = []alert.Channel{alert.Webhook{
			URL:    credentials.Env(alertURLVar),
			Format: os.Getenv(alertFormatVar),
		}}
	}
	refuseRotatingTokens(a)
}

// pushToOrigin has the agent's work go straight to where it was cloned from,
// which is where the next worker looks for it. The agent's own checks stay.
func pushToOrigin(a *agent.Agent) {
	pusher := ownPusher(a)
	pusher.URL = ""
	pusher.Branch = ""
	pusher.Credential = nil
	pusher.PullRequest = false
	// A remote that has moved may mean that another worker has the agent now.
	pusher.RefuseMoved = true
}

// ownPusher returns the pusher of the agent folder, and adds one if there is none.
func ownPusher(a *agent.Agent) *gitpush.Pusher {
	for _, pusher := range a.Pushers {
		if pusher.Dir == a.Config.Dir {
			return pusher
		}
	}
	pusher := &gitpush.Pusher{Dir: a.Config.Dir}
	a.Pushers = append(a.Pushers, pusher)
	a.Config.Pushers = append(a.Config.Pushers, pusher)
	return pusher
}

// refuseRotatingTokens makes every iteration fail if the agent has a browser
// login to Linear. When one worker renews that token, the others' copies stop working.
func refuseRotatingTokens(a *agent.Agent) {
	for name, credential := range a.Credentials {
		oauth, ok := credential.(linearoauth.Provider)
		if ok && oauth.AuthorizationCode {
			a.Err = fmt.Errorf(
				"workers cannot share the rotating token of [credentials.%s]: use client credentials", name)
		}
	}
}
