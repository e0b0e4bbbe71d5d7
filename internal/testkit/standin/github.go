package standin

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/cgi"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v4"

	"github.com/boucle-go/boucle/internal/testkit/testenv"
)

// AppID is the one GitHub App's.
const AppID = 7

var appKey = sync.OnceValues(func() (*rsa.PrivateKey, error) { return rsa.GenerateKey(rand.Reader, 2048) })

// GitHub serves real git over HTTP, and the API as GitHub Enterprise does. All
// its repositories are private, and belong to "acme".
type GitHub struct {
	Server
	// KeyFile holds the app's private key.
	KeyFile string
	// Skew is how far its clock is ahead.
	Skew time.Duration
	// Tokens holds all that were minted.
	Tokens []*Token
	Pulls  []*Pull

	root string
	key  *rsa.PrivateKey
}

// A Token is an installation's.
type Token struct {
	Value        string
	Repositories []string
	Permissions  map[string]string
	Expires      time.Time
}

// NewGitHub starts one.
func NewGitHub(t testing.TB) *GitHub {
	key, err := appKey()
	testenv.Must(t, err)
	root := testenv.Dir(t, "app.pem", string(pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)})))
	g := &GitHub{KeyFile: root + "/app.pem", root: root, key: key}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /api/v3/repos/acme/{repo}/installation", g.asApp(g.installation))
	mux.HandleFunc("POST /api/v3/app/installations/1/access_tokens", g.asApp(g.mint))
	mux.HandleFunc("/api/v3/repos/acme/{repo}/pulls", g.pulls)
	mux.HandleFunc("/acme/{repo}/", g.git)
	g.start(t, func(w http.ResponseWriter, r *http.Request, _ []byte) { mux.ServeHTTP(w, r) },
		func(w http.ResponseWriter, _ *http.Request, _ []byte) {
			refuse(w, http.StatusTooManyRequests, "API rate limit exceeded")
		})
	return g
}

func refuse(w http.ResponseWriter, status int, message string) {
	answer(w, status, object{"message": message})
}

// Dir returns a repository's bare folder.
func (g *GitHub) Dir(name string) string { return filepath.Join(g.root, "acme", name+".git") }

// Repo makes an empty repository, and returns its URL.
func (g *GitHub) Repo(name string) string {
	testenv.Git(g.t, g.root, "init", "-q", "--bare", "--template=", "-b", "main", g.Dir(name))
	testenv.Git(g.t, g.Dir(name), "config", "core.logAllRefUpdates", "always")
	return g.URL + "/acme/" + name + ".git"
}

// Protect refuses pushes to main over HTTP, with that message.
func (g *GitHub) Protect(name, message string) {
	testenv.Write(g.t, g.Dir(name), "message", message+"\n", "hooks/update", "#!/bin/sh\n[ -z \"$REMOTE_USER\" ] || [ $1 != refs/heads/main ] || ! cat message\n")
	testenv.Must(g.t, os.Chmod(g.Dir(name)+"/hooks/update", 0o755))
}

// Expire ends every token so far.
func (g *GitHub) Expire() {
	g.Do(func() {
		for _, token := range g.Tokens {
			token.Expires = time.Time{}
		}
	})
}

func (g *GitHub) asApp(next http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var claims jwt.RegisteredClaims
		_, err := jwt.NewParser(jwt.WithValidMethods([]string{"RS256"}), jwt.WithoutClaimsValidation()).ParseWithClaims(
			strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "), &claims, func(*jwt.Token) (any, error) { return &g.key.PublicKey, nil })
		switch now := time.Now().Add(g.Skew); {
		case err != nil || claims.Issuer != fmt.Sprint(AppID):
			refuse(w, http.StatusUnauthorized, "A JSON web token could not be decoded")
		case !claims.VerifyIssuedAt(now, true):
			refuse(w, http.StatusUnauthorized, "'Issued at' claim ('iat') must be in the past")
		case !claims.VerifyExpiresAt(now, true) || claims.ExpiresAt.Sub(now) > 10*time.Minute:
			refuse(w, http.StatusUnauthorized, "'Expiration time' claim ('exp') must be within ten minutes")
		default:
			next(w, r)
		}
	}
}

func (g *GitHub) installation(w http.ResponseWriter, r *http.Request) {
	if _, err := os.Stat(g.Dir(r.PathValue("repo"))); err != nil {
		refuse(w, http.StatusNotFound, "Not Found")
		return
	}
	answer(w, http.StatusOK, object{"id": 1})
}

func (g *GitHub) mint(w http.ResponseWriter, r *http.Request) {
	token := &Token{}
	if err := json.NewDecoder(r.Body).Decode(token); err != nil || len(token.Repositories) != 1 || len(token.Permissions) == 0 {
		g.t.Errorf("a token was asked for without limits: %+v", token)
	}
	for name := range token.Permissions {
		if name != "contents" && name != "pull_requests" {
			refuse(w, http.StatusUnprocessableEntity, "The permissions requested are not granted to this installation.")
			return
		}
	}
	token.Value, token.Expires = "ghs_"+strings.Repeat(rand.Text()+"._-", 18), time.Now().Add(time.Hour)
	g.Tokens = append(g.Tokens, token)
	answer(w, http.StatusCreated, object{"token": token.Value, "expires_at": token.Expires.UTC().Format(time.RFC3339)})
}

// allows refuses the request unless the token may write that in repo.
func (g *GitHub) allows(w http.ResponseWriter, value, repo, permission string) bool {
	i := slices.IndexFunc(g.Tokens, func(t *Token) bool { return t.Value == value && time.Now().Before(t.Expires) })
	switch {
	case i < 0:
		w.Header().Set("WWW-Authenticate", `Basic realm="GitHub"`)
		refuse(w, http.StatusUnauthorized, "Bad credentials")
	case !slices.Contains(g.Tokens[i].Repositories, repo):
		refuse(w, http.StatusNotFound, "Repository not found.")
	case g.Tokens[i].Permissions[permission] != "write":
		refuse(w, http.StatusForbidden, "Resource not accessible by integration")
	default:
		return true
	}
	return false
}

func (g *GitHub) git(w http.ResponseWriter, r *http.Request) {
	if user, token, _ := r.BasicAuth(); g.allows(w, token, strings.TrimSuffix(r.PathValue("repo"), ".git"), "contents") {
		git, _ := exec.LookPath("git")
		(&cgi.Handler{Path: git, Args: []string{"http-backend"}, Env: []string{"GIT_PROJECT_ROOT=" + g.root, "GIT_HTTP_EXPORT_ALL=1", "REMOTE_USER=" + user}}).ServeHTTP(w, r)
	}
}
