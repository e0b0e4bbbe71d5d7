package agent

import (
	"context"
	"fmt"
	"net/url"
	"path/filepath"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/credentials"
	"github.com/boucle-go/boucle/internal/layout"
	"github.com/boucle-go/boucle/internal/paths"
	"github.com/boucle-go/boucle/loop/agent/internal/config"
)

// wireCredentials makes a provider of each [credentials.NAME] table.
func (w *wiring) wireCredentials() {
	w.Credentials = map[string]boucle.CredentialProvider{}
	for name, table := range w.toml.Credentials {
		switch table.Type {
		case config.TypeEnv:
			w.Credentials[name] = credentials.Env(table.Name)
			w.EnvNames = append(w.EnvNames, table.Name)
		case config.TypeFile:
			w.Credentials[name] = credentials.File(w.path(table.Path))
		case config.TypeCommand:
			w.Credentials[name] = w.commandCredential(table.Command)
		case config.TypeGitHubApp:
			w.Credentials[name] = unusedGitHubApp(name) // wireRepos replaces it
		}
	}
	// An OAuth login gets its client secret from one of the others.
	for name, table := range w.toml.Credentials {
		if table.Type == config.TypeLinearOAuth {
			w.Credentials[name] = w.linearLogin(name, table)
		}
	}
}

// commandCredential runs a program for its secret, unless a model has changed that program.
func (w *wiring) commandCredential(args []string) boucle.CredentialProvider {
	run := func(ctx context.Context) (boucle.Credential, error) {
		if err := w.Guard.Intact(paths.All(w.Config.Dir, args)...); err != nil {
			return boucle.Credential{}, err
		}
		return credentials.Command{Args: args, Dir: w.Config.Dir}.Credential(ctx)
	}
	return credentials.Cache(boucle.CredentialFunc(run))
}

// unusedGitHubApp stands for an App that no repository names.
func unusedGitHubApp(name string) boucle.CredentialProvider {
	return boucle.CredentialFunc(func(context.Context) (boucle.Credential, error) {
		return boucle.Credential{}, fmt.Errorf(
			"a GitHub App's token is for one repository: add a [[repos]] table with credential = %q", name)
	})
}

// tokenDir returns the private folder in which the named credential keeps its token.
func (w *wiring) tokenDir(prefix, name string) string {
	return filepath.Join(w.Config.StateDir, layout.TokensDir, prefix+url.PathEscape(name))
}
