package linearoauth_test

import (
	"context"
	"log"
	"net/http"
	"os"
	"os/exec"
	"testing"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/credentials"
	"github.com/boucle-go/boucle/credentials/linearoauth"
	"github.com/boucle-go/boucle/internal/linearapi"
	"github.com/boucle-go/boucle/internal/setting"
	"github.com/boucle-go/boucle/internal/testkit/standin"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
)

// renewerVariable turns the test binary into a process that only renews.
const renewerVariable = "RENEW"

func TestMain(m *testing.M) {
	if os.Getenv(renewerVariable) != "" {
		renewUntilKilled(newProvider(os.Args[1], os.Args[2]))
	}
	os.Exit(testenv.Main(m))
}

func renewUntilKilled(p linearoauth.Provider) {
	for {
		if _, err := p.Credential(context.Background()); err != nil {
			log.Fatal(err)
		}
	}
}

// startRenewer starts a process that renews p's token until it is killed.
func startRenewer(t *testing.T, p linearoauth.Provider, server *standin.Linear) *exec.Cmd {
	t.Helper()
	renewer := exec.Command(os.Args[0], server.URL, p.StateDir)
	renewer.Env = []string{renewerVariable + "=1"}
	renewer.Stderr = os.Stderr
	testenv.Must(t, renewer.Start())
	return renewer
}

// newProvider returns a provider with the authorization-code grant.
func newProvider(serverURL, stateDir string) linearoauth.Provider {
	return linearoauth.Provider{
		Name:              "tracker",
		ClientID:          standin.LinearClientID,
		AuthorizationCode: true,
		StateDir:          stateDir,
		AuthURL:           serverURL + "/oauth/authorize",
		TokenURL:          serverURL + "/oauth/token",
	}
}

// commandContext returns a context such as the command line gives.
func commandContext(t *testing.T) context.Context {
	it := &boucle.Iteration{}
	it.Wording.Program = "boucle"
	it.Wording.Settings = map[string]string{setting.OAuthClientID: "client_id"}
	return boucle.NewContext(t.Context(), it)
}

// loggedIn returns a provider that has logged in, and renews at every use.
func loggedIn(t *testing.T) (linearoauth.Provider, *standin.Linear) {
	t.Helper()
	server := standin.NewLinear(t)
	server.Lifetime = 60 // seconds, which is within the margin for renewing
	p := newProvider(server.URL, t.TempDir())
	p.RedirectURL = "http://" + testenv.FreePort(t) + "/callback"

	browse := func(address string) {
		testenv.Equal(t, "a forged redirect", visit(t, p.RedirectURL+"?code=forged&state=guess"), http.StatusBadRequest)
		testenv.Equal(t, "the login", visit(t, address), http.StatusOK)
	}
	testenv.Must(t, p.Login(t.Context(), browse))
	return p, server
}

// visit opens an address as a browser would, and returns the last status.
func visit(t *testing.T, address string) int {
	t.Helper()
	resp, err := http.Get(address)
	testenv.Must(t, err)
	defer resp.Body.Close()
	return resp.StatusCode
}

// callLinear makes a request with p's token.
func callLinear(t *testing.T, p linearoauth.Provider, server *standin.Linear) error {
	client := linearapi.Client{URL: server.URL, Credential: p}
	_, err := client.Viewer(commandContext(t))
	return err
}

func TestAdviceToLogInNamesTheProvider(t *testing.T) {
	p := newProvider(standin.NewLinear(t).URL, t.TempDir())

	_, err := p.Credential(commandContext(t))
	testenv.Fails(t, err, `there is no Linear login: log in with "boucle auth login tracker"`)

	_, err = p.Credential(t.Context())
	testenv.Fails(t, err, "there is no Linear login: log in with linearoauth.Provider.Login")
}

func TestLoginNamesTheFieldToChange(t *testing.T) {
	p := newProvider(standin.NewLinear(t).URL, t.TempDir())
	neverShown := func(address string) { t.Errorf("the login began, at %s", address) }

	p.RedirectURL = "http://localhost/callback" // it has no port
	testenv.Fails(t, p.Login(t.Context(), neverShown), "linearoauth.Provider.RedirectURL is", "use one such as")

	p.AuthorizationCode = false
	testenv.Fails(t, p.Login(t.Context(), neverShown), "need no login", "set linearoauth.Provider.AuthorizationCode")
}

func TestARotatingTokenSurvivesRacesAndKills(t *testing.T) {
	p, server := loggedIn(t)
	for round := range 15 {
		var renewers []*exec.Cmd
		for range 4 {
			renewers = append(renewers, startRenewer(t, p, server))
		}
		enough := server.Requests() + 5 + round
		testenv.Eventually(t, "renewals", func() bool { return server.Requests() > enough })
		for _, renewer := range renewers {
			testenv.Must(t, renewer.Process.Kill())
			testenv.Fails(t, renewer.Wait(), "killed")
		}

		server.Expire()
		testenv.Must(t, callLinear(t, p, server))
	}
}

func TestALostRefreshAndADeadOne(t *testing.T) {
	p, server := loggedIn(t)
	server.Expire()
	server.FailOnce("refresh_token", standin.Lost)
	testenv.Must(t, callLinear(t, p, server))

	server.Revoke()
	err := callLinear(t, p, server)
	testenv.Fails(t, err, "invalid_grant", "boucle auth login tracker")
	testenv.Equal(t, "needs a person", boucle.NeedsPerson(err), true)
}

func TestClientCredentialsAreMintedOnce(t *testing.T) {
	server := standin.NewLinear(t)
	p := newProvider(server.URL, t.TempDir())
	p.AuthorizationCode = false
	p.ClientSecret = credentials.Env("CLIENT_SECRET")

	t.Setenv("CLIENT_SECRET", "the-wrong-secret")
	testenv.Fails(t, callLinear(t, p, server), "check client_id and the client secret")

	t.Setenv("CLIENT_SECRET", standin.LinearClientSecret)
	for range 3 {
		testenv.Must(t, callLinear(t, p, server))
	}
	testenv.Equal(t, "minted", server.Minted, 1)
	info, err := os.Stat(p.StateDir + "/token.json")
	testenv.Must(t, err)
	testenv.Equal(t, "mode", info.Mode(), 0o600)
}
