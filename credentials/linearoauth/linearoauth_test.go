package linearoauth_test

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"os"
	"os/exec"
	"testing"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/credentials"
	"github.com/boucle-go/boucle/credentials/linearoauth"
	"github.com/boucle-go/boucle/internal/linearapi"
	"github.com/boucle-go/boucle/internal/testkit/standin"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
)

func TestMain(m *testing.M) {
	if os.Getenv("RENEW") == "" {
		os.Exit(testenv.Main(m))
	}
	for { // a child process, which ends by being killed
		if _, err := provider(os.Args[1], os.Args[2]).Credential(context.Background()); err != nil {
			log.Fatal(err)
		}
	}
}

func provider(address, dir string) linearoauth.Provider {
	return linearoauth.Provider{ClientID: standin.LinearClientID, AuthorizationCode: true, StateDir: dir, AuthURL: address + "/oauth/authorize", TokenURL: address + "/oauth/token"}
}

func loggedIn(t *testing.T) (linearoauth.Provider, *standin.Linear) {
	server := standin.NewLinear(t)
	server.Lifetime = 60 // so that every use renews
	p := provider(server.URL, t.TempDir())
	p.RedirectURL = "http://" + testenv.FreePort(t) + "/callback"
	_, err := p.Credential(t.Context())
	testenv.Fails(t, err, "boucle auth login")
	testenv.Must(t, p.Login(t.Context(), func(address string) {
		for _, step := range []struct {
			address string
			status  int
		}{{p.RedirectURL + "?code=forged&state=guess", http.StatusBadRequest}, {address, http.StatusOK}} {
			res, err := http.Get(step.address)
			testenv.Must(t, err)
			res.Body.Close()
			testenv.Equal(t, "status", res.StatusCode, step.status)
		}
	}))
	return p, server
}

func works(t *testing.T, p linearoauth.Provider, server *standin.Linear) error {
	_, err := linearapi.Client{URL: server.URL, Credential: p}.Viewer(t.Context())
	return err
}

func TestARotatingTokenSurvivesRacesAndKills(t *testing.T) {
	p, server := loggedIn(t)
	for round := range 15 {
		var children []*exec.Cmd
		for range 4 {
			child := exec.Command(os.Args[0], server.URL, p.StateDir)
			child.Env, child.Stderr = []string{"RENEW=1"}, os.Stderr
			testenv.Must(t, child.Start())
			children = append(children, child)
		}
		enough := server.Requests() + 5 + round
		testenv.Eventually(t, "renewals", func() bool { return server.Requests() > enough })
		for _, child := range children {
			testenv.Must(t, child.Process.Kill())
			testenv.Fails(t, child.Wait(), "killed")
		}
		server.Expire()
		testenv.Must(t, works(t, p, server))
	}
}

func TestALostRefreshAndADeadOne(t *testing.T) {
	p, server := loggedIn(t)
	server.Expire()
	server.FailOnce("refresh_token", standin.Lost)
	testenv.Must(t, works(t, p, server))
	server.Revoke()
	err := works(t, p, server)
	testenv.Fails(t, err, "invalid_grant", "boucle auth login")
	testenv.Equal(t, "needs a person", boucle.NeedsPerson(err), true)
}

func TestClientCredentialsAreMintedOnce(t *testing.T) {
	server := standin.NewLinear(t)
	p := provider(server.URL, t.TempDir())
	p.AuthorizationCode, p.ClientSecret = false, credentials.Env("CLIENT_SECRET")
	t.Setenv("CLIENT_SECRET", "the-wrong-secret")
	testenv.Fails(t, works(t, p, server), "check client_id and the client secret")
	t.Setenv("CLIENT_SECRET", standin.LinearClientSecret)
	for range 3 {
		testenv.Must(t, works(t, p, server))
	}
	testenv.Equal(t, "minted", server.Minted, 1)
	info, err := os.Stat(p.StateDir + "/token.json")
	testenv.Must(t, err)
	testenv.Equal(t, "mode", info.Mode(), 0o600)
}

func ExampleProvider() {
	dir, _ := os.MkdirTemp("", "tokens")
	defer os.RemoveAll(dir)
	// Give this to a linear.Source and an outbox.Linear.
	tokens := linearoauth.Provider{ClientID: "your-client-id", ClientSecret: credentials.Env("MY_LINEAR_SECRET"), StateDir: dir}
	_, err := tokens.Credential(context.Background())
	fmt.Println(err)
	// Output: not authorised: the environment variable MY_LINEAR_SECRET is empty: set it where the agent runs
}
