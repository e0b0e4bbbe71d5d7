// Package githubapp gets short-lived tokens for one repository, as a GitHub App.
package githubapp

import (
	"bytes"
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
	"github.com/boucle-go/boucle/internal/setting"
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

// mint asks GitHub for a new token.
func (cfg Config) mint(ctx context.Context) (boucle.Credential, error) {
	wording := setting.Wording(ctx)
	repo, err := github.Parse(cfg.Repository, cfg.APIURL)
	if err != nil {
		return boucle.Credential{}, err
	}
	permissions, err := cfg.permissions()
	if err != nil {
		return boucle.Credential{}, err
	}
	client, err := cfg.appClient(repo)
	if err != nil {
		return boucle.Credential{}, err
	}

	installation, _, err := client.Apps.FindRepositoryInstallation(ctx, repo.Owner, repo.Name)
	if err != nil {
		return boucle.Credential{}, cfg.explain(wording, repo, err)
	}
	scope := &gh.InstallationTokenOptions{Repositories: []string{repo.Name}, Permissions: permissions}
	token, _, err := client.Apps.CreateInstallationToken(ctx, installation.GetID(), scope)
	if err != nil {
		return boucle.Credential{}, cfg.explain(wording, repo, err)
	}
	return boucle.NewCredential(token.GetToken(), token.GetExpiresAt().Time), nil
}

// appClient returns a client that signs its requests with the app's key.
func (cfg Config) appClient(repo github.Repo) (*gh.Client, error) {
	key, err := textfile.Read(paths.Expand(cfg.PrivateKeyFile))
	if err != nil {
		return nil, fmt.Errorf("%w: %w; download a private key from the app's settings to that path",
			boucle.ErrAuth, err)
	}
	transport, err := ghinstallation.NewAppsTransport(http.DefaultTransport, cfg.AppID, []byte(key))
	if err != nil {
		return nil, fmt.Errorf("%w: %s is not an RSA key in PEM form: download one from the app's settings",
			boucle.ErrAuth, cfg.PrivateKeyFile)
	}
	return repo.Client(transport)
}

// permissions returns cfg.Permissions as the client takes them: a struct with a
// field for each. It goes by way of JSON, whose keys are the permissions' names.
func (cfg Config) permissions() (*gh.InstallationPermissions, error) {
	levelByName := map[string]string{}
	for _, permission := range cfg.Permissions {
		name, level, hasLevel := strings.Cut(permission, ":")
		if !hasLevel {
			level = "write"
		}
		levelByName[name] = level
	}
	if len(levelByName) == 0 {
		levelByName["contents"] = "write"
	}
	data, err := json.Marshal(levelByName)
	if err != nil {
		return nil, err
	}

	decoder := json.NewDecoder(bytes.NewReader(data))
	// A misspelt name would leave the struct empty, which asks for every permission.
	decoder.DisallowUnknownFields()
	var permissions gh.InstallationPermissions
	if err := decoder.Decode(&permissions); err != nil {
		return nil, fmt.Errorf(`permissions: %w; use names such as "contents" and "pull_requests"`, err)
	}
	return &permissions, nil
}

// explain adds what to do to an error from GitHub.
func (cfg Config) explain(wording boucle.Wording, repo github.Repo, err error) error {
	var advice string
	switch github.Status(err) {
	case http.StatusUnauthorized:
		advice = fmt.Sprintf("check that %s is %d and that %s is a current key of that app",
			wording.Setting(setting.GitHubAppID), cfg.AppID, cfg.PrivateKeyFile)
		if blamesClock(err) {
			advice = "this machine's clock is wrong: set it"
		}
	case http.StatusNotFound:
		advice = fmt.Sprintf("install the app on %s/%s", repo.Owner, repo.Name)
	case http.StatusUnprocessableEntity:
		advice = fmt.Sprintf("grant the app the permissions %q, and accept them on its installation", cfg.Permissions)
	default:
		return github.Explain(err)
	}
	return fmt.Errorf("%w: %w; %s", boucle.ErrAuth, err, advice)
}

// blamesClock reports whether GitHub objects to when a signed request says that
// it expires or was issued.
func blamesClock(err error) bool {
	return strings.Contains(err.Error(), "'exp'") || strings.Contains(err.Error(), "'iat'")
}
