package standin

import (
	"crypto/rsa"
	"net/http"
	"net/http/cgi"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/boucle-go/boucle/internal/testkit/testenv"
)

// GitHub serves real git over HTTP, and the API as GitHub Enterprise does. All
// its repositories are private, and belong to "acme".
//
// It keeps the repositories in a temporary folder, and the tokens and pull
// requests in its fields. Requests change those, so a test uses them within Do
// while a client may be running.
type GitHub struct {
	Server
	// KeyFile holds the app's private key.
	KeyFile string
	// Skew is how far its clock is ahead.
	Skew time.Duration
	// Tokens holds all that were minted.
	Tokens []*Token
	// Pulls holds the pull requests of all repositories, oldest first.
	Pulls []*Pull
	// HasNoPulls makes it another host, which has no such API.
	HasNoPulls bool

	root string
	key  *rsa.PrivateKey
}

// NewGitHub starts a GitHub for the length of the test.
func NewGitHub(t testing.TB) *GitHub {
	key, err := appKey()
	testenv.Must(t, err)
	root := testenv.Dir(t, "app.pem", encodeKey(key))
	g := &GitHub{KeyFile: filepath.Join(root, "app.pem"), root: root, key: key}

	mux := http.NewServeMux()
	mux.HandleFunc("GET /api/v3/repos/acme/{repo}/installation", g.requireApp(g.serveInstallation))
	mux.HandleFunc("POST /api/v3/app/installations/1/access_tokens", g.requireApp(g.mintToken))
	mux.HandleFunc("/api/v3/repos/acme/{repo}/pulls", g.servePulls)
	mux.HandleFunc("PATCH /api/v3/repos/acme/{repo}/pulls/{number}", g.editPull)
	mux.HandleFunc("/acme/{repo}/", g.serveGit)
	route := func(w http.ResponseWriter, r *http.Request, _ []byte) {
		mux.ServeHTTP(w, r)
	}
	rateLimited := func(w http.ResponseWriter, _ *http.Request, _ []byte) {
		refuse(w, http.StatusTooManyRequests, "API rate limit exceeded")
	}
	g.start(t, route, rateLimited)
	return g
}

// refuse answers with an error in GitHub's form.
func refuse(w http.ResponseWriter, status int, message string) {
	answer(w, status, object{"message": message})
}

// Dir returns a repository's bare folder.
func (g *GitHub) Dir(name string) string { return filepath.Join(g.root, "acme", name+".git") }

// Repo makes an empty repository, and returns its URL.
func (g *GitHub) Repo(name string) string {
	testenv.Git(g.t, g.root, "init", "-q", "--bare", "--template=", "-b", "main", g.Dir(name))
	// The reflog lets a test see every tip that a branch has had.
	testenv.Git(g.t, g.Dir(name), "config", "core.logAllRefUpdates", "always")
	return g.URL + "/acme/" + name + ".git"
}

// protectMainHook refuses a push to main that comes over HTTP, which is when
// REMOTE_USER is set. A test can still push to the folder, as a person.
const protectMainHook = `#!/bin/sh
if [ -n "$REMOTE_USER" ] && [ "$1" = refs/heads/main ]; then
	cat message
	exit 1
fi
`

// Protect refuses pushes to main over HTTP, with that message.
func (g *GitHub) Protect(name, message string) {
	testenv.Write(g.t, g.Dir(name), "message", message+"\n", "hooks/update", protectMainHook)
	testenv.Must(g.t, os.Chmod(filepath.Join(g.Dir(name), "hooks/update"), 0o755))
}

func (g *GitHub) serveGit(w http.ResponseWriter, r *http.Request) {
	user, token, _ := r.BasicAuth() // without a login, the empty token is refused
	repo := strings.TrimSuffix(r.PathValue("repo"), ".git")
	if !g.authorize(w, token, repo, "contents") {
		return
	}
	git, err := exec.LookPath("git")
	if err != nil {
		refuse(w, http.StatusInternalServerError, err.Error())
		return
	}
	backend := &cgi.Handler{
		Path: git,
		Args: []string{"http-backend"},
		Env:  []string{"GIT_PROJECT_ROOT=" + g.root, "GIT_HTTP_EXPORT_ALL=1", "REMOTE_USER=" + user},
	}
	backend.ServeHTTP(w, r)
}
