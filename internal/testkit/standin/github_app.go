package standin

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"net/http"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/golang-jwt/jwt/v4"
)

// AppID is the id of the one GitHub App.
const AppID = 7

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

// A Token is an installation's access token, with the limits that were asked for.
type Token struct {
	Value        string
	Repositories []string
	Permissions  map[string]string
	Expires      time.Time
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

func (g *GitHub) serveInstallation(w http.ResponseWriter, r *http.Request) {
	if _, err := os.Stat(g.Dir(r.PathValue("repo"))); err != nil {
		refuse(w, http.StatusNotFound, "Not Found")
		return
	}
	answer(w, http.StatusOK, object{"id": 1})
}

func (g *GitHub) mintToken(w http.ResponseWriter, r *http.Request) {
	token := &Token{}
	err := json.NewDecoder(r.Body).Decode(token)
	if err != nil || len(token.Repositories) != 1 || len(token.Permissions) == 0 {
		g.t.Errorf("a token was asked for without limits: %+v", token)
	}
	for name := range token.Permissions {
		if name != "contents" && name != "pull_requests" {
			refuse(w, http.StatusUnprocessableEntity, "The permissions requested are not granted to this installation.")
			return
		}
	}
	token.Value = "ghs_" + strings.Repeat(rand.Text()+"._-", tokenParts)
	token.Expires = g.now().Add(tokenLifetime)
	g.Tokens = append(g.Tokens, token)
	answer(w, http.StatusCreated, object{"token": token.Value, "expires_at": token.Expires.UTC().Format(time.RFC3339)})
}

// authorize reports whether the token with that value has write permission in
// repo. If it has not, authorize has refused the request.
func (g *GitHub) authorize(w http.ResponseWriter, value, repo, permission string) bool {
	token := g.findLiveToken(value)
	if token == nil {
		w.Header().Set("WWW-Authenticate", `Basic realm="GitHub"`)
		refuse(w, http.StatusUnauthorized, "Bad credentials")
		return false
	}
	if !slices.Contains(token.Repositories, repo) {
		refuse(w, http.StatusNotFound, "Repository not found.")
		return false
	}
	if token.Permissions[permission] != "write" {
		refuse(w, http.StatusForbidden, "Resource not accessible by integration")
		return false
	}
	return true
}

func (g *GitHub) findLiveToken(value string) *Token {
	for _, token := range g.Tokens {
		if token.Value == value && g.now().Before(token.Expires) {
			return token
		}
	}
	return nil
}
