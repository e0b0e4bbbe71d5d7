package githubapp_test

import (
	"context"
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/credentials/githubapp"
	"github.com/boucle-go/boucle/internal/testkit/standin"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
)

func TestMain(m *testing.M) { os.Exit(testenv.Main(m)) }

func TestATokenIsNarrowAndAskedForLate(t *testing.T) {
	hub := standin.NewGitHub(t)
	p := githubapp.New(githubapp.Config{AppID: standin.AppID, PrivateKeyFile: hub.KeyFile, Repository: hub.Repo("site")})
	testenv.Equal(t, "requests before use", hub.Requests(), 0)
	c, err := p.Credential(t.Context())
	testenv.Must(t, err)
	token := hub.Tokens[0]
	testenv.Equal(t, "scope", fmt.Sprint(token.Repositories, token.Permissions), "[site] map[contents:write]")
	testenv.Equal(t, "the token and its end", c.Secret() == token.Value && c.Expires.Unix() == token.Expires.Unix(), true)
}

func TestEachMistakeHasItsAdvice(t *testing.T) {
	hub := standin.NewGitHub(t)
	hub.Repo("site")
	for want, change := range map[string]func(*githubapp.Config){
		"check that app_id is 8":        func(c *githubapp.Config) { c.AppID = 8 },
		"install the app on acme/other": func(c *githubapp.Config) { c.Repository = "acme/other" },
		"grant the app":                 func(c *githubapp.Config) { c.Permissions = []string{"issues:read"} },
		"use names such as":             func(c *githubapp.Config) { c.Permissions = []string{"content"} },
		"not an RSA key":                func(c *githubapp.Config) { c.PrivateKeyFile = "githubapp.go" },
		"clock is wrong":                func(*githubapp.Config) { hub.Do(func() { hub.Skew = 5 * time.Minute }) },
		"rate limit":                    func(*githubapp.Config) { hub.FailOnce("", standin.RateLimit) },
	} {
		hub.Do(func() { hub.Skew = 0 })
		cfg := githubapp.Config{AppID: standin.AppID, PrivateKeyFile: hub.KeyFile, Repository: "acme/site", APIURL: hub.URL + "/api/v3"}
		change(&cfg)
		_, err := githubapp.New(cfg).Credential(t.Context())
		testenv.Fails(t, err, want)
	}
}

func ExampleNew() {
	// Give this to a gitpush.Pusher. Nothing is asked of GitHub until it is used.
	tokens := githubapp.New(githubapp.Config{AppID: 123456, PrivateKeyFile: "missing.pem", Repository: "owner/name"})
	_, err := tokens.Credential(context.Background())
	fmt.Println("needs a person:", boucle.NeedsPerson(err))
	// Output: needs a person: true
}
