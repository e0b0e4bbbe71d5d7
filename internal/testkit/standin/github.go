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
// its repositories are private, and start out as those of "acme".
//
// It keeps the repositories in a temporary folder, and all else in its fields.
// Requests change those, so a test uses them within Do while a client may be running.
// The methods with which a test acts as a person take the lock themselves.
type GitHub struct {
	Server
	// KeyFile holds the app's private key.
	KeyFile string
	// Skew is how far its clock is ahead.
	Skew time.Duration
	// Granted has the level of each of the app's permissions.
	Granted map[string]string
	// Tokens holds all that were minted.
	Tokens []*Token
	// Pulls, Issues and Comments hold those of all repositories, oldest first.
	Pulls    []*Pull
	Issues   []*Issue
	Comments []*Comment
	// HasNoPulls makes it another host, which has no such API.
	HasNoPulls bool

	// PageSize is the most that a page holds.
	PageSize int
	// Calls has a line for each request to the API, such as "304 GET /repos/acme/app/issues".
	Calls []string
	// Remaining is how many more requests count before Reset, when the primary rate limit starts anew.
	Remaining int
	Reset     time.Time
	// RetryAfter, if set, is the header of a refusal for the fault RateLimit.
	RetryAfter string

	root  string
	key   *rsa.PrivateKey
	repos []*repository
	api   *http.ServeMux
	// logs is where the logs of jobs are stored, which is another service.
	logs   Server
	checks []*Check
	// lastID is that of the latest thing that has one, and lastNumber that of an issue or a pull request.
	lastID     int64
	lastNumber int
	lastChange time.Time
	// lines remembers the files that comments are on, by the commit and the path.
	lines map[string][]string
}

// A repository keeps the folder of its first name.
type repository struct {
	id          int64
	folder      string
	owner, name string
}

const (
	maxPageSize     = 100
	hourlyRateLimit = 5000
)

// NewGitHub starts a GitHub for the length of the test.
func NewGitHub(t testing.TB) *GitHub {
	key, err := appKey()
	testenv.Must(t, err)
	root := testenv.Dir(t, "app.pem", encodeKey(key))
	g := &GitHub{
		KeyFile:  filepath.Join(root, "app.pem"),
		Granted:  allPermissions(),
		PageSize: maxPageSize,
		root:     root,
		key:      key,
		lastID:   1 << 32, // real ids no longer fit in 32 bits
		lines:    map[string][]string{},
	}
	g.routeAPI()

	mux := http.NewServeMux()
	mux.HandleFunc("/api/v3/", g.serveAPI)
	mux.HandleFunc("POST /api/graphql", g.serveGraphQL)
	mux.HandleFunc("/acme/{repo}/", g.serveGit)
	route := func(w http.ResponseWriter, r *http.Request, _ []byte) {
		mux.ServeHTTP(w, r)
	}
	g.start(t, route, g.refuseForSecondaryLimit)
	g.logs.start(t, g.serveLog, nil)
	return g
}

// refuse answers with an error in GitHub's form.
func refuse(w http.ResponseWriter, status int, message string) {
	answer(w, status, object{"message": message, "documentation_url": "https://docs.github.com/rest"})
}

// refuseAsInvalid answers that a request has been understood, and cannot be carried out.
func refuseAsInvalid(w http.ResponseWriter, message string) {
	answer(w, http.StatusUnprocessableEntity, object{
		"message":           "Validation Failed",
		"documentation_url": "https://docs.github.com/rest",
		"errors":            []object{{"code": "custom", "message": message}},
	})
}

func (g *GitHub) newID() int64 {
	g.lastID++
	return g.lastID
}

// tick returns the time of a change. GitHub tells whole seconds, and a test makes several changes in one.
func (g *GitHub) tick() time.Time {
	g.lastChange = g.lastChange.Add(time.Second)
	if now := g.now().UTC().Truncate(time.Second); now.After(g.lastChange) {
		g.lastChange = now
	}
	return g.lastChange
}

func (g *GitHub) repository(folder string) *repository {
	for _, repo := range g.repos {
		if repo.folder == folder {
			return repo
		}
	}
	return nil
}

// Rename gives a repository another owner or name. The API then redirects, and git answers as before.
func (g *GitHub) Rename(folder, owner, name string) {
	g.Do(func() {
		repo := g.repository(folder)
		repo.owner = owner
		repo.name = name
	})
}

// Dir returns a repository's bare folder.
func (g *GitHub) Dir(name string) string { return filepath.Join(g.root, "acme", name+".git") }

// Repo makes an empty repository, and returns its URL.
func (g *GitHub) Repo(name string) string {
	testenv.Git(g.t, g.root, "init", "-q", "--bare", "--template=", "-b", "main", g.Dir(name))
	// The reflog lets a test see every tip that a branch has had.
	testenv.Git(g.t, g.Dir(name), "config", "core.logAllRefUpdates", "always")
	g.Do(func() { g.repos = append(g.repos, &repository{id: g.newID(), folder: name, owner: "acme", name: name}) })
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
	if !g.authorize(w, token, repo, "contents=write") {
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
