package agent

import (
	"path/filepath"

	"github.com/boucle-go/boucle/contextsrc/linear"
	"github.com/boucle-go/boucle/credentials/linearoauth"
	"github.com/boucle-go/boucle/hooks/outbox"
	"github.com/boucle-go/boucle/internal/layout"
	"github.com/boucle-go/boucle/internal/linearapi"
	"github.com/boucle-go/boucle/loop/agent/internal/config"
)

// wireLinear makes the source that reads Linear and the actions that write to
// it, if [linear] names a credential.
func (w *wiring) wireLinear() {
	table := w.toml.Linear
	credential := w.Credentials[table.Credential]
	if credential == nil {
		return
	}
	repliedFile := filepath.Join(w.toml.Memory.Dir, filepath.Base(linearapi.DefaultRepliedFile))
	w.Linear = &linear.Source{
		Credential:  credential,
		APIURL:      table.APIURL,
		Operators:   table.Operators,
		RepliedFile: repliedFile,
	}
	actions := outbox.Linear{
		Credential:  credential,
		APIURL:      table.APIURL,
		Team:        table.Team,
		AgentDir:    w.Config.Dir,
		RepliedFile: repliedFile,
		Wording:     w.Config.Wording,
	}
	w.Outbox.Kinds = append(w.Outbox.Kinds, actions.Kinds()...)
}

// linearLogin returns the provider for a credential of the type linear-oauth.
func (w *wiring) linearLogin(name string, table config.Credential) linearoauth.Provider {
	return linearoauth.Provider{
		Name:              name,
		ClientID:          table.ClientID,
		ClientSecret:      w.Credentials[table.ClientSecretCredential],
		AuthorizationCode: table.Grant == config.GrantAuthorizationCode || table.ClientSecretCredential == "",
		Scopes:            table.Scopes,
		StateDir:          w.tokenDir(layout.LinearTokenPrefix, name),
		AuthURL:           table.AuthURL,
		TokenURL:          table.TokenURL,
		RedirectURL:       table.RedirectURL,
	}
}
