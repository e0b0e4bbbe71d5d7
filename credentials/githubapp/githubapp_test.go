package githubapp_test

import (
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/credentials/githubapp"
	"github.com/boucle-go/boucle/internal/setting"
	"github.com/boucle-go/boucle/internal/testkit/standin"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
)

func TestMain(m *testing.M) { os.Exit(testenv.Main(m)) }

// workingConfig describes the stand-in's app, for its repository acme/site.
func workingConfig(hub *standin.GitHub) githubapp.Config {
	return githubapp.Config{
		AppID:          standin.AppID,
		PrivateKeyFile: hub.KeyFile,
		Repository:     "acme/site",
		APIURL:         hub.URL + "/api/v3",
	}
}

func TestATokenIsNarrowAndAskedForLate(t *testing.T) {
	hub := standin.NewGitHub(t)
	provider := githubapp.New(githubapp.Config{
		AppID:          standin.AppID,
		PrivateKeyFile: hub.KeyFile,
		Repository:     hub.Repo("site"),
	})
	testenv.Equal(t, "requests before use", hub.Requests(), 0)

	cred, err := provider.Credential(t.Context())
	testenv.Must(t, err)
	token := hub.Tokens[0]
	testenv.Equal(t, "repositories", fmt.Sprint(token.Repositories), "[site]")
	testenv.Equal(t, "permissions", fmt.Sprint(token.Permissions), "map[contents:write]")
	testenv.Equal(t, "the token", cred.Secret(), token.Value)
	testenv.Equal(t, "its end", cred.Expires.Unix(), token.Expires.Unix())
}

func TestEachMistakeHasItsAdvice(t *testing.T) {
	hub := standin.NewGitHub(t)
	hub.Repo("site")
	mistakeByAdvice := map[string]func(*githubapp.Config){
		"Config.AppID is 8":             func(c *githubapp.Config) { c.AppID = 8 },
		"install the app on acme/other": func(c *githubapp.Config) { c.Repository = "acme/other" },
		"permissions workflows:write":   func(c *githubapp.Config) { c.Permissions = []string{"workflows"} },
		"use names such as":             func(c *githubapp.Config) { c.Permissions = []string{"content"} },
		"not an RSA key":                func(c *githubapp.Config) { c.PrivateKeyFile = "githubapp.go" },
		"clock is wrong":                func(*githubapp.Config) { hub.Do(func() { hub.Skew = 5 * time.Minute }) },
		"rate limit":                    func(*githubapp.Config) { hub.FailOnce("", standin.RateLimit) },
	}
	for advice, makeMistake := range mistakeByAdvice {
		hub.Do(func() { hub.Skew = 0 })
		cfg := workingConfig(hub)
		makeMistake(&cfg)
		_, err := githubapp.New(cfg).Credential(t.Context())
		testenv.Fails(t, err, advice)
	}
}

// The iteration has to reach the provider through its cache.
func TestAdviceUsesTheIterationsWording(t *testing.T) {
	hub := standin.NewGitHub(t)
	hub.Repo("site")
	cfg := workingConfig(hub)
	cfg.AppID = 8
	it := &boucle.Iteration{}
	it.Wording.Settings = map[string]string{setting.GitHubAppID: "app_id"}

	_, err := githubapp.New(cfg).Credential(boucle.NewContext(t.Context(), it))

	testenv.Fails(t, err, "check that app_id is 8")
}
