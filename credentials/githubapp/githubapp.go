// Package githubapp gets short-lived tokens for one repository, as a GitHub App.
package githubapp

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"

	"github.com/bradleyfalzon/ghinstallation/v2"
	gh "github.com/google/go-github/v60/github"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/credentials"
	"github.com/boucle-go/boucle/internal/github"
	"github.com/boucle-go/boucle/internal/paths"
	"github.com/boucle-go/boucle/internal/textfile"
)

// Config describes an app, and what its tokens are for.
type Config struct {
	// AppID is on the app's settings page.
	AppID int64
	// PrivateKeyFile holds the app's key as PEM. It is read for each token.
	PrivateKeyFile string
	// Repository is "owner/name" or a clone URL. Tokens work for it alone.
	Repository string
	// Permissions are names such as "pull_requests", for write access, or
	// "issues:read". The default is "contents".
	Permissions []string
	// APIURL is for GitHub Enterprise. The default follows from Repository.
	APIURL string
}

// New returns a provider that finds the app's installation and asks for a
// token when one is first needed. It caches, as [credentials.Cache] does.
func New(cfg Config) boucle.CredentialProvider {
	return credentials.Cache(boucle.CredentialFunc(cfg.mint))
}

func (cfg Config) mint(ctx context.Context) (boucle.Credential, error) {
	var none boucle.Credential
	repo, err := github.Parse(cfg.Repository, cfg.APIURL)
	if err != nil {
		return none, err
	}
	permissions, err := cfg.permissions()
	if err != nil {
		return none, err
	}
	key, err := textfile.Read(paths.Expand(cfg.PrivateKeyFile))
	if err != nil {
		return none, fmt.Errorf("%w: %w; download a private key from the app's settings to that path", boucle.ErrAuth, err)
	}
	transport, err := ghinstallation.NewAppsTransport(http.DefaultTransport, cfg.AppID, []byte(key))
	if err != nil {
		return none, fmt.Errorf("%w: %s is not an RSA key in PEM form: download one from the app's settings", boucle.ErrAuth, cfg.PrivateKeyFile)
	}
	client, err := repo.Client(transport)
	if err != nil {
		return none, err
	}
	installation, _, err := client.Apps.FindRepositoryInstallation(ctx, repo.Owner, repo.Name)
	if err != nil {
		return none, cfg.explain(err, repo)
	}
	token, _, err := client.Apps.CreateInstallationToken(ctx, installation.GetID(), &gh.InstallationTokenOptions{Repositories: []string{repo.Name}, Permissions: permissions})
	if err != nil {
		return none, cfg.explain(err, repo)
	}
	return boucle.NewCredential(token.GetToken(), token.GetExpiresAt().Time), nil
}

func (cfg Config) permissions() (*gh.InstallationPermissions, error) {
	levels := map[string]string{}
	for _, p := range cfg.Permissions {
		name, level, ok := strings.Cut(p, ":")
		if levels[name] = level; !ok {
			levels[name] = "write"
		}
	}
	if len(levels) == 0 {
		levels["contents"] = "write"
	}
	data, _ := json.Marshal(levels) // strings always marshal
	dec := json.NewDecoder(strings.NewReader(string(data)))
	dec.DisallowUnknownFields() // or a misspelling would ask for every permission
	var permissions gh.InstallationPermissions
	if err := dec.Decode(&permissions); err != nil {
		return nil, fmt.Errorf(`permissions: %w; use names such as "contents" and "pull_requests"`, err)
	}
	return &permissions, nil
}

func (cfg Config) explain(err error, repo github.Repo) error {
	advice := ""
	switch status := github.Status(err); {
	case status == http.StatusUnauthorized && (strings.Contains(err.Error(), "'exp'") || strings.Contains(err.Error(), "'iat'")):
		advice = "this machine's clock is wrong: set it"
	case status == http.StatusUnauthorized:
		advice = fmt.Sprintf("check that app_id is %d and that %s is a current key of that app", cfg.AppID, cfg.PrivateKeyFile)
	case status == http.StatusNotFound:
		advice = fmt.Sprintf("install the app on %s/%s", repo.Owner, repo.Name)
	case status == http.StatusUnprocessableEntity:
		advice = fmt.Sprintf("grant the app the permissions %q, and accept them on its installation", cfg.Permissions)
	default:
		return github.Explain(err)
	}
	return fmt.Errorf("%w: %w; %s", boucle.ErrAuth, err, advice)
}
