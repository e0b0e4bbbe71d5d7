package cli

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/credentials/linearoauth"
	"github.com/boucle-go/boucle/internal/linearapi"
	"github.com/boucle-go/boucle/internal/mcpserve"
)

func (a *app) checkCredentials() (found []finding) {
	try := func(area string, p boucle.CredentialProvider) {
		c, err := p.Credential(a.ctx)
		words := "has a value, with no known expiry"
		if !c.Expires.IsZero() {
			words = "works until " + when(c.Expires) + ", and is renewed as needed"
		}
		if err != nil {
			err = errors.New(strings.ReplaceAll(err.Error(), "auth login NAME", "auth login "+strings.TrimPrefix(area, "credential ")))
		}
		found = append(found, judge(area, err, words))
	}
	for _, name := range slices.Sorted(maps.Keys(a.Credentials)) {
		try("credential "+name, a.Credentials[name])
	}
	for _, p := range a.Pushers {
		if p.Credential != nil {
			try("repository "+p.Name, p.Credential)
		}
	}
	if a.Linear != nil {
		viewer, err := linearapi.Client{URL: a.Linear.APIURL, Credential: a.Linear.Credential}.Viewer(a.ctx)
		found = append(found, judge("Linear", err, "accepts the credential, as "+viewer.Name))
	}
	return found
}

func (a *app) credential(name string) (boucle.CredentialProvider, error) {
	if mcpserve.InModel() {
		return nil, errors.New("the model gets no credentials: use a tool, or ask a person")
	}
	if p := a.Credentials[name]; p != nil {
		return p, nil
	}
	return nil, fmt.Errorf("boucle.toml has no [credentials.%s]: it has %q", name, slices.Sorted(maps.Keys(a.Credentials)))
}

func (a *app) authCmd() *cobra.Command {
	return group("auth", "Check credentials, get a token, or log in",
		a.onAgent("status", "Say what works, until when, and how to mend the rest", "boucle auth status", cobra.NoArgs, func([]string) error {
			return a.showFindings(a.checkCredentials())
		}),
		a.onAgent("token NAME", "Print a credential, for your own scripts", `GH_TOKEN=$(boucle auth token github) gh pr list`, cobra.ExactArgs(1), func(args []string) error {
			p, err := a.credential(args[0])
			if err != nil {
				return err
			}
			c, err := p.Credential(a.ctx)
			if err != nil {
				return err
			}
			return say(a, c.Secret(), "%s", c.Secret())
		}),
		a.onAgent("login NAME", "Log in to Linear through a browser", "boucle auth login linear", cobra.ExactArgs(1), func(args []string) error {
			p, err := a.credential(args[0])
			if err != nil {
				return err
			}
			oauth, ok := p.(linearoauth.Provider)
			if !ok {
				return fmt.Errorf("%s needs no login: only a credential of the type linear-oauth has one", args[0])
			}
			if err := oauth.Login(a.ctx, func(address string) { a.log.Info("Open this address in a browser on this machine:\n" + address) }); err != nil {
				return err
			}
			return say(a, struct{}{}, "Logged in.")
		}))
}
