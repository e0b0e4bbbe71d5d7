package agent

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"path/filepath"
	"slices"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/contextsrc/linear"
	"github.com/boucle-go/boucle/credentials"
	"github.com/boucle-go/boucle/credentials/githubapp"
	"github.com/boucle-go/boucle/credentials/linearoauth"
	"github.com/boucle-go/boucle/hooks/alert"
	"github.com/boucle-go/boucle/hooks/outbox"
	"github.com/boucle-go/boucle/internal/config"
	"github.com/boucle-go/boucle/internal/linearapi"
	"github.com/boucle-go/boucle/internal/paths"
	"github.com/boucle-go/boucle/loop/gitpush"
)

func (w wiring) credentials() {
	w.Credentials = map[string]boucle.CredentialProvider{}
	for name, c := range w.c.Credentials {
		switch c.Type {
		case "env":
			w.Credentials[name], w.EnvNames = credentials.Env(c.Name), append(w.EnvNames, c.Name)
		case "file":
			w.Credentials[name] = credentials.File(w.path(c.Path))
		case "command":
			w.Credentials[name] = credentials.Cache(boucle.CredentialFunc(func(ctx context.Context) (boucle.Credential, error) {
				if err := w.Guard.Intact(paths.All(w.Config.Dir, c.Command)...); err != nil {
					return boucle.Credential{}, err
				}
				return credentials.Command{Args: c.Command, Dir: w.Config.Dir}.Credential(ctx)
			}))
		case "github-app":
			w.Credentials[name] = boucle.CredentialFunc(func(context.Context) (boucle.Credential, error) {
				return boucle.Credential{}, fmt.Errorf("a GitHub App's token is for one repository: add a [[repos]] table with credential = %q", name)
			})
		}
	}
	for name, c := range w.c.Credentials { // these build on the others
		if c.Type == "linear-oauth" {
			w.Credentials[name] = linearoauth.Provider{
				Name: name, ClientID: c.ClientID, ClientSecret: w.Credentials[c.ClientSecretCredential], Scopes: c.Scopes,
				AuthorizationCode: c.Grant == "authorization-code" || c.ClientSecretCredential == "",
				AuthURL:           c.AuthURL, TokenURL: c.TokenURL, RedirectURL: c.RedirectURL,
				StateDir: filepath.Join(w.Config.StateDir, "tokens", "linear-"+url.PathEscape(name)),
			}
		}
	}
}

func (w wiring) repos() {
	c := w.c
	w.Guard.ProtectedByTree = map[string][]string{}
	for i, r := range c.Repos {
		cred := c.Credentials[r.Credential]
		p := &gitpush.Pusher{
			Name: r.Name, Dir: w.path(r.Path), URL: r.URL, Branch: r.Branch, Credential: w.Credentials[r.Credential],
			PullRequest: r.Strategy == "pull-request", APIURL: cmp.Or(r.APIURL, cred.APIURL), RefuseMoved: r.RefuseMoved,
			Verify: r.Verify, VerifyTimeout: r.VerifyTimeout.Duration(), Wrapper: c.LLM.Wrapper,
			AllowSecrets: c.Security.AllowSecrets, CommitName: c.Git.CommitName, CommitEmail: c.Git.CommitEmail,
		}
		if cred.Type == "github-app" {
			permissions := []string{"contents"}
			if p.PullRequest {
				permissions = append(permissions, "pull_requests")
			}
			p.Credential = githubapp.New(githubapp.Config{
				AppID: cred.AppID, PrivateKeyFile: w.path(cred.PrivateKeyFile), Repository: r.URL, APIURL: p.APIURL, Permissions: append(permissions, cred.Permissions...),
			})
			if slices.IndexFunc(c.Repos, func(other config.Repo) bool { return other.Credential == r.Credential }) == i {
				w.Credentials[r.Credential] = p.Credential
			}
		}
		w.Pushers, w.Config.Pushers = append(w.Pushers, p), append(w.Config.Pushers, p)
		if tree := (boucle.WorkTree{Name: r.Name, Dir: p.Dir}); r.Edit && tree.Dir != w.Config.Dir {
			if w.Config.WorkTrees = append(w.Config.WorkTrees, tree); r.Protected != nil {
				w.Guard.ProtectedByTree[r.Name] = r.Protected
			}
		}
	}
}

func (w wiring) services() {
	c := w.c
	w.Outbox = &outbox.Outbox{MaxPerIteration: c.Outbox.MaxPerIteration}
	if cred := w.Credentials[c.Linear.Credential]; cred != nil {
		replied := filepath.Join(c.Memory.Dir, filepath.Base(linearapi.DefaultRepliedFile))
		w.Linear = &linear.Source{Credential: cred, APIURL: c.Linear.APIURL, Operators: c.Linear.Operators, RepliedFile: replied}
		w.Outbox.Kinds = outbox.Linear{Credential: cred, APIURL: c.Linear.APIURL, Team: c.Linear.Team, AgentDir: w.Config.Dir, RepliedFile: replied, Wording: w.Config.Wording}.Kinds()
	}
	if cred := w.Credentials[c.Late.Credential]; cred != nil {
		w.Late = &outbox.Late{Credential: cred, APIURL: c.Late.APIURL, Accounts: c.Late.Accounts, Wording: w.Config.Wording}
		w.Outbox.Kinds = append(w.Outbox.Kinds, w.Late.Kind())
	}
	// Approval comes last, so that it wins for a kind that is in both lists.
	for needs, patterns := range [][]string{c.Outbox.Automatic, c.Outbox.NeedsApproval} {
		for _, pattern := range patterns {
			known := false
			for i, k := range w.Outbox.Kinds {
				if ok, _ := filepath.Match(pattern, k.Name); ok {
					w.Outbox.Kinds[i].NeedsApproval, known = needs == 1, true
				}
			}
			if !known {
				w.Err = cmp.Or(w.Err, fmt.Errorf(`[outbox] names %q, which is no kind that is set up: use one such as "post", "linear_create" or "linear_*"`, pattern))
			}
		}
	}
}

func (w wiring) alerts() {
	c := w.c.Alerts
	w.Alerts = &alert.Alerter{AfterFailures: c.AfterFailures, Ping: w.Credentials[c.PingCredential]}
	if len(c.Command) > 0 {
		w.Alerts.Channels = append(w.Alerts.Channels, alert.Command{Args: c.Command, Dir: w.Config.Dir})
	}
	if e := c.Email; e.Host != "" {
		w.Alerts.Channels = append(w.Alerts.Channels, alert.Email{
			Host: e.Host, Port: e.Port, TLS: e.TLS, From: e.From, To: e.To, Username: e.Username, Password: w.Credentials[e.Credential],
		})
	}
	if address := w.Credentials[c.Webhook.Credential]; address != nil {
		w.Alerts.Channels = append(w.Alerts.Channels, alert.Webhook{URL: address, Format: c.Webhook.Format})
	}
}
