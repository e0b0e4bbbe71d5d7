// Package githubapp gets short-lived tokens for one repository, as a GitHub App.
package githubapp

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strconv"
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

	// Optional are further permissions, which a token gets as far as the app has them. The
	// provider is a [boucle.Checker], and names those that it lacks.
	Optional []string
	// StateDir, if set, is a private folder in which a token is kept for later processes. GitHub
	// answers "not modified" only to the token that it gave the earlier answer.
	StateDir string
}

// New returns a provider that finds the app's installation and asks for a
// token when one is first needed. It caches, as [credentials.Cache] does.
func New(cfg Config) boucle.CredentialProvider {
	return provider{CredentialProvider: credentials.Cache(keeper{cfg: cfg}), cfg: cfg}
}

// A provider is the cache of an app's tokens, with a check of its permissions.
type provider struct {
	boucle.CredentialProvider
	cfg Config
}

// Reject implements [boucle.Rejecter].
func (p provider) Reject(token boucle.Credential) {
	p.CredentialProvider.(boucle.Rejecter).Reject(token)
}

// SelfCheck implements [boucle.Checker].
func (p provider) SelfCheck(ctx context.Context, scope boucle.Scope, _ *boucle.Iteration) []boucle.Finding {
	if scope != boucle.ScopeServices {
		return nil
	}
	site, err := p.cfg.findInstallation(ctx)
	if err == nil {
		err = site.require(levelsOf(slices.Concat(p.cfg.Optional, p.cfg.Permissions)))
	}
	return []boucle.Finding{boucle.Checked("GitHub App", err, "has the permissions that it needs")}
}

// An installation is the app's on one repository.
type installation struct {
	client *gh.Client
	repo   github.Repo
	id     int64
	// granted are the app's permissions there.
	granted levels
	// scope limits a token to the repository.
	scope gh.InstallationTokenOptions
}

// movedTo matches the address that GitHub redirects to for a repository that has been renamed.
var movedTo = regexp.MustCompile(`/repositories/(\d+)/installation$`)

func (cfg Config) findInstallation(ctx context.Context) (installation, error) {
	repo, err := github.Parse(cfg.Repository, cfg.APIURL)
	if err != nil {
		return installation{}, err
	}
	client, err := cfg.appClient(repo)
	if err != nil {
		return installation{}, err
	}
	found, resp, err := client.Apps.FindRepositoryInstallation(ctx, repo.Owner, repo.Name)
	if err != nil {
		return installation{}, cfg.explain(setting.Wording(ctx), repo, err)
	}
	site := installation{client: client, repo: repo, id: found.GetID()}
	// A token cannot be asked for by a former name.
	if match := movedTo.FindStringSubmatch(resp.Request.URL.Path); match != nil {
		id, _ := strconv.ParseInt(match[1], 10, 64) // GitHub refuses a wrong one
		site.scope.RepositoryIDs = []int64{id}
	} else {
		site.scope.Repositories = []string{repo.Name}
	}
	site.granted, err = levelsIn(found.GetPermissions())
	return site, err
}

// require fails, and names them, if the app lacks any of the permissions.
func (site installation) require(wanted levels) error {
	missing := wanted.beyond(site.granted)
	if len(missing) == 0 {
		return nil
	}
	return fmt.Errorf("%w: grant the app the permissions %s, and accept them on its installation on %s",
		boucle.ErrAuth, strings.Join(missing, ", "), site.repo)
}

// mint asks GitHub for a new token.
func (cfg Config) mint(ctx context.Context) (boucle.Credential, error) {
	wanted := levelsOf(cfg.Permissions)
	if len(wanted) == 0 {
		wanted["contents"] = "write"
	}
	if _, err := wanted.forClient(); err != nil {
		return boucle.Credential{}, err
	}
	site, err := cfg.findInstallation(ctx)
	if err != nil {
		return boucle.Credential{}, err
	}
	site.scope.Permissions, err = wanted.with(levelsOf(cfg.Optional), site.granted).forClient()
	if err != nil {
		return boucle.Credential{}, err
	}
	token, _, err := site.client.Apps.CreateInstallationToken(ctx, site.id, &site.scope)
	if github.Status(err) == http.StatusUnprocessableEntity {
		return boucle.Credential{}, cmp.Or(site.require(wanted), fmt.Errorf("%w: %w", boucle.ErrAuth, err))
	}
	if err != nil {
		return boucle.Credential{}, cfg.explain(setting.Wording(ctx), site.repo, err)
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
