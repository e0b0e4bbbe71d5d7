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

type oauth struct {
	// Lifetime is that of new access tokens, in seconds.
	Lifetime int
	// Minted counts them.
	Minted int

	access map[string]bool
	// refresh holds the answer to each refresh token that has been used, which
	// is repeated until its successor is used.
	refresh    map[string]object
	challenges map[string]string
}

func newOAuth() oauth {
	return oauth{Lifetime: 86399, access: map[string]bool{}, refresh: map[string]object{}, challenges: map[string]string{}}
}

// Expire ends every access token so far.
func (l *Linear) Expire() { l.Do(func() { clear(l.access) }) }

// Revoke ends the refresh tokens too.
func (l *Linear) Revoke() {
	l.Expire()
	l.Do(func() { clear(l.refresh) })
}

func (o *oauth) viewer(authorization string) string {
	if token, ok := strings.CutPrefix(authorization, "Bearer "); ok && o.access[token] {
		return "agent"
	} else if authorization == LinearKey {
		return "ada"
	}
	return ""
}

func (o *oauth) issue(renewable bool) object {
	access := "lin_oauth_" + rand.Text() + rand.Text()
	o.Minted, o.access[access] = o.Minted+1, true
	reply := object{"access_token": access, "token_type": "Bearer", "expires_in": o.Lifetime, "scope": "read write"}
	if refresh := rand.Text(); renewable {
		reply["refresh_token"], o.refresh[refresh] = refresh, nil
	}
	return reply
}

func (o *oauth) serveOAuth(w http.ResponseWriter, r *http.Request) {
	form, grant := r.FormValue, r.FormValue("grant_type")
	earlier, known := o.refresh[form("refresh_token")]
	switch {
	case form("client_id") != LinearClientID || strings.Contains(form("scope"), " ") || grant == "client_credentials" && form("client_secret") != LinearClientSecret:
		answer(w, http.StatusBadRequest, object{"error": "invalid_client"})
	case r.URL.Path == "/oauth/authorize" && form("code_challenge_method") == "S256":
		code := rand.Text()
		o.challenges[code] = form("code_challenge")
		http.Redirect(w, r, form("redirect_uri")+"?"+url.Values{"code": {code}, "state": {form("state")}}.Encode(), http.StatusFound)
	case grant == "client_credentials":
		answer(w, http.StatusOK, o.issue(false))
	case grant == "authorization_code" && o.challenges[form("code")] == oauth2.S256ChallengeFromVerifier(form("code_verifier")):
		delete(o.challenges, form("code"))
		answer(w, http.StatusOK, o.issue(true))
	case grant == "refresh_token" && earlier != nil:
		answer(w, http.StatusOK, earlier)
	case grant == "refresh_token" && known:
		clear(o.refresh)
		reply := o.issue(true)
		o.refresh[form("refresh_token")] = reply
		answer(w, http.StatusOK, reply)
	default:
		answer(w, http.StatusBadRequest, object{"error": "invalid_grant"})
	}
}
