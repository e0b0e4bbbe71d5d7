package standin

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/golang-jwt/jwt/v4"
)

// The id of the one GitHub App, and the login under which it writes.
const (
	AppID    = 7
	AppLogin = "keeper[bot]"
)

const (
	appKeyBits     = 2048
	maxJWTLifetime = 10 * time.Minute
	tokenLifetime  = time.Hour
	// tokenParts makes a token some 500 characters long, since a client may
	// assume nothing about its length or its characters.
	tokenParts = 18
)

// appKey is shared by all tests, since a key is slow to make.
var appKey = sync.OnceValues(func() (*rsa.PrivateKey, error) {
	return rsa.GenerateKey(rand.Reader, appKeyBits)
})

func encodeKey(key *rsa.PrivateKey) string {
	block := &pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)}
	return string(pem.EncodeToMemory(block))
}

// A Token is a person's, or an installation's with the limits that were asked for.
type Token struct {
	Value string
	Login string
	// Repositories is nil for a token that is good for all.
	Repositories []string
	Permissions  map[string]string
	// Scopes is set for a classic token.
	Scopes  string
	Expires time.Time
}

func allPermissions() map[string]string {
	return map[string]string{
		"contents": "write", "pull_requests": "write", "issues": "write",
		"checks": "read", "statuses": "read", "actions": "read",
	}
}

func covers(granted map[string]string, name, level string) bool {
	return name == "metadata" || granted[name] == level || granted[name] == "write"
}

// PersonalToken returns a new classic token of a person, such as "gh auth token" prints.
func (g *GitHub) PersonalToken(login string) *Token {
	const lifetime = 365 * 24 * time.Hour
	token := &Token{Value: "gho_" + rand.Text(), Login: login, Permissions: allPermissions(), Scopes: "gist, repo"}
	g.Do(func() {
		token.Expires = g.now().Add(lifetime)
		g.Tokens = append(g.Tokens, token)
	})
	return token
}

// Expire ends every token so far.
func (g *GitHub) Expire() {
	g.Do(func() {
		for _, token := range g.Tokens {
			token.Expires = time.Time{}
		}
	})
}

func bearerToken(r *http.Request) string {
	return strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")
}

// requireApp passes a request on only if it carries a valid JWT of the app.
func (g *GitHub) requireApp(next http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if refusal := g.checkJWT(bearerToken(r)); refusal != "" {
			refuse(w, http.StatusUnauthorized, refusal)
			return
		}
		next(w, r)
	}
}

// checkJWT returns GitHub's words for what is wrong with a JWT, or "".
func (g *GitHub) checkJWT(signed string) string {
	// The parser would check the times against the wrong clock.
	parser := jwt.NewParser(jwt.WithValidMethods([]string{"RS256"}), jwt.WithoutClaimsValidation())
	publicKey := func(*jwt.Token) (any, error) { return &g.key.PublicKey, nil }
	var claims jwt.RegisteredClaims
	_, err := parser.ParseWithClaims(signed, &claims, publicKey)
	if err != nil || claims.Issuer != strconv.Itoa(AppID) {
		return "A JSON web token could not be decoded"
	}
	const required = true
	now := g.now().Add(g.Skew)
	if !claims.VerifyIssuedAt(now, required) {
		return "'Issued at' claim ('iat') must be in the past"
	}
	if !claims.VerifyExpiresAt(now, required) || claims.ExpiresAt.Sub(now) > maxJWTLifetime {
		return "'Expiration time' claim ('exp') must be within ten minutes"
	}
	return ""
}

func (g *GitHub) serveInstallation(w http.ResponseWriter, _ *http.Request) {
	installation := object{
		"id": 1, "app_id": AppID, "app_slug": strings.TrimSuffix(AppLogin, "[bot]"),
		"account": g.describeUser("acme"), "target_id": 1, "target_type": "Organization",
		"permissions": g.Granted, "events": []string{}, "repository_selection": "selected",
		"created_at": g.lastChange, "updated_at": g.lastChange,
	}
	withNulls(installation, "single_file_name suspended_by suspended_at")
	answer(w, http.StatusOK, g.withLinks(installation, "access_tokens_url html_url repositories_url"))
}

func (g *GitHub) mintToken(w http.ResponseWriter, r *http.Request) {
	var asked struct {
		Repositories  []string
		RepositoryIDs []int64 `json:"repository_ids"`
		Permissions   map[string]string
	}
	err := json.NewDecoder(r.Body).Decode(&asked)
	if err != nil || len(asked.Repositories)+len(asked.RepositoryIDs) != 1 || len(asked.Permissions) == 0 {
		g.t.Errorf("a token was asked for without limits: %+v", asked)
	}
	token := &Token{Login: AppLogin, Permissions: asked.Permissions}
	for _, repo := range g.repos {
		if slices.Contains(asked.Repositories, repo.name) || slices.Contains(asked.RepositoryIDs, repo.id) {
			token.Repositories = append(token.Repositories, repo.folder)
		}
	}
	if token.Repositories == nil {
		refuse(w, http.StatusUnprocessableEntity,
			"There is at least one repository that does not exist or is not accessible to the parent installation.")
		return
	}
	for name, level := range token.Permissions {
		if !covers(g.Granted, name, level) {
			refuse(w, http.StatusUnprocessableEntity, "The permissions requested are not granted to this installation.")
			return
		}
	}
	token.Value = "ghs_" + strings.Repeat(rand.Text()+"._-", tokenParts)
	token.Expires = g.now().Add(tokenLifetime)
	g.Tokens = append(g.Tokens, token)
	answer(w, http.StatusCreated, object{"token": token.Value, "expires_at": token.Expires.UTC().Format(time.RFC3339)})
}

// authorize reports whether the token with that value has one of the permissions in repo. They are
// given as in "issues=read; pull_requests=read". If it has none, authorize has refused the request.
func (g *GitHub) authorize(w http.ResponseWriter, value, repo, permissions string) bool {
	token := g.findLiveToken(value)
	if token == nil {
		w.Header().Set("WWW-Authenticate", `Basic realm="GitHub"`)
		refuse(w, http.StatusUnauthorized, "Bad credentials")
		return false
	}
	if token.Scopes != "" {
		w.Header().Set("X-OAuth-Scopes", token.Scopes)
	}
	if repo != "" && token.Repositories != nil && !slices.Contains(token.Repositories, repo) {
		refuse(w, http.StatusNotFound, "Repository not found.")
		return false
	}
	for permission := range strings.SplitSeq(permissions, "; ") {
		if name, level, _ := strings.Cut(permission, "="); covers(token.Permissions, name, level) {
			return true
		}
	}
	w.Header().Set("X-Accepted-GitHub-Permissions", permissions)
	holder := "personal access token"
	if token.Login == AppLogin {
		holder = "integration"
	}
	refuse(w, http.StatusForbidden, "Resource not accessible by "+holder)
	return false
}

func (g *GitHub) serveUser(w http.ResponseWriter, r *http.Request) {
	login := g.loginOf(r)
	if login == AppLogin {
		refuse(w, http.StatusForbidden, "Resource not accessible by integration")
		return
	}
	user := g.describeUser(login)
	user["created_at"] = g.lastChange.Truncate(24 * time.Hour)
	user["updated_at"] = user["created_at"]
	user["user_view_type"] = "public"
	withZeros(user, "public_repos public_gists followers following")
	answer(w, http.StatusOK, withNulls(user, "name company blog location email hireable bio"))
}

// loginOf returns the account that has made a request which has been authorized.
func (g *GitHub) loginOf(r *http.Request) string { return g.findLiveToken(bearerToken(r)).Login }

func (g *GitHub) findLiveToken(value string) *Token {
	for _, token := range g.Tokens {
		if token.Value == value && g.now().Before(token.Expires) {
			return token
		}
	}
	return nil
}
