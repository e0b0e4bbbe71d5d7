package standin

import (
	"crypto/rand"
	"net/http"
	"net/url"
	"strings"

	"golang.org/x/oauth2"
)

// The credentials that Linear accepts.
const (
	LinearClientID     = "client-id"
	LinearClientSecret = "made-up-client-secret"
	LinearKey          = "lin_api_made-up"
)

// defaultTokenSeconds is the lifetime that Linear gives, a second short of a day.
const defaultTokenSeconds = 86399

// oauth is Linear's authorization server. It holds the tokens and codes that
// are valid. Time ends none of them: a test does that with Expire and Revoke.
type oauth struct {
	// Lifetime is that of new access tokens, in seconds.
	Lifetime int
	// Minted counts them.
	Minted int

	accessTokens map[string]bool
	// refreshTokens holds nil for a token that has not been used. For one that
	// has, it holds the answer, which is repeated until its successor is used.
	refreshTokens map[string]object
	// challenges holds the PKCE challenge of each authorization code.
	challenges map[string]string
}

func newOAuth() oauth {
	return oauth{
		Lifetime:      defaultTokenSeconds,
		accessTokens:  map[string]bool{},
		refreshTokens: map[string]object{},
		challenges:    map[string]string{},
	}
}

// Expire ends every access token so far.
func (l *Linear) Expire() {
	l.Do(func() { clear(l.accessTokens) })
}

// Revoke ends every access token and every refresh token so far.
func (l *Linear) Revoke() {
	l.Expire()
	l.Do(func() { clear(l.refreshTokens) })
}

// viewer returns the user that an Authorization header stands for, or "".
func (o *oauth) viewer(authorization string) string {
	if authorization == LinearKey {
		return "ada"
	}
	token, isBearer := strings.CutPrefix(authorization, "Bearer ")
	if isBearer && o.accessTokens[token] {
		return "agent"
	}
	return ""
}

func (o *oauth) serveOAuth(w http.ResponseWriter, r *http.Request) {
	if !isValidClient(r) {
		answer(w, http.StatusBadRequest, object{"error": "invalid_client"})
		return
	}
	if r.URL.Path == "/oauth/authorize" && r.FormValue("code_challenge_method") == "S256" {
		o.approve(w, r)
		return
	}
	reply := o.grant(r)
	if reply == nil {
		answer(w, http.StatusBadRequest, object{"error": "invalid_grant"})
		return
	}
	answer(w, http.StatusOK, reply)
}

func isValidClient(r *http.Request) bool {
	if r.FormValue("client_id") != LinearClientID {
		return false
	}
	if strings.Contains(r.FormValue("scope"), " ") {
		return false // Linear separates scopes with commas
	}
	needsSecret := r.FormValue("grant_type") == "client_credentials"
	return !needsSecret || r.FormValue("client_secret") == LinearClientSecret
}

// approve plays a person who agrees in the browser.
func (o *oauth) approve(w http.ResponseWriter, r *http.Request) {
	code := rand.Text()
	o.challenges[code] = r.FormValue("code_challenge")
	query := url.Values{"code": {code}, "state": {r.FormValue("state")}}
	http.Redirect(w, r, r.FormValue("redirect_uri")+"?"+query.Encode(), http.StatusFound)
}

// grant returns the answer to a request for a token, or nil to refuse it.
func (o *oauth) grant(r *http.Request) object {
	switch r.FormValue("grant_type") {
	case "client_credentials":
		return o.mint()
	case "authorization_code":
		return o.exchangeCode(r.FormValue("code"), r.FormValue("code_verifier"))
	case "refresh_token":
		return o.refresh(r.FormValue("refresh_token"))
	default:
		return nil
	}
}

func (o *oauth) exchangeCode(code, verifier string) object {
	if o.challenges[code] != oauth2.S256ChallengeFromVerifier(verifier) {
		return nil
	}
	delete(o.challenges, code)
	return o.mintRenewable()
}

func (o *oauth) refresh(token string) object {
	earlierReply, known := o.refreshTokens[token]
	if !known {
		return nil
	}
	if earlierReply != nil {
		return earlierReply
	}
	clear(o.refreshTokens)
	reply := o.mintRenewable()
	o.refreshTokens[token] = reply
	return reply
}

// mint makes an access token, and returns the answer that hands it over.
func (o *oauth) mint() object {
	token := "lin_oauth_" + rand.Text() + rand.Text()
	o.accessTokens[token] = true
	o.Minted++
	return object{
		"access_token": token,
		"token_type":   "Bearer",
		"expires_in":   o.Lifetime,
		"scope":        "read write",
	}
}

// mintRenewable is mint with a refresh token.
func (o *oauth) mintRenewable() object {
	refreshToken := rand.Text()
	o.refreshTokens[refreshToken] = nil
	reply := o.mint()
	reply["refresh_token"] = refreshToken
	return reply
}
