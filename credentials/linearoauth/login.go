package linearoauth

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"time"

	"golang.org/x/oauth2"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/setting"
	"github.com/boucle-go/boucle/internal/text"
)

const (
	// browserTimeout is how long a browser may take to send its request.
	browserTimeout = 10 * time.Second
	// maxRefusalBytes is how much of the reason for a refused login is passed on.
	maxRefusalBytes = 100
)

// Login runs the authorization-code grant with PKCE. It gives show the address
// for a person to open, and waits for their browser to come back to RedirectURL.
func (p Provider) Login(ctx context.Context, show func(address string)) error {
	wording := setting.Wording(ctx)
	if !p.AuthorizationCode {
		grant := wording.Setting(setting.OAuthAuthorizationCode)
		return errors.New("client credentials need no login; for one, set " + grant)
	}
	cfg, err := p.oauthConfig(ctx)
	if err != nil {
		return err
	}
	listener, err := listenForRedirect(wording, cfg.RedirectURL)
	if err != nil {
		return err
	}
	redirects := redirectHandler{state: rand.Text(), answers: make(chan url.Values, 1)}
	server := &http.Server{Handler: redirects, ReadHeaderTimeout: browserTimeout}
	go func() { _ = server.Serve(listener) }() // it ends only through Close
	defer server.Close()

	verifier := oauth2.GenerateVerifier()
	asApp := oauth2.SetAuthURLParam("actor", "app") // the token acts as the application, not as the person
	show(cfg.AuthCodeURL(redirects.state, oauth2.S256ChallengeOption(verifier), asApp))
	code, err := redirects.waitForCode(ctx)
	if err != nil {
		return err
	}
	return p.exchange(ctx, cfg, code, verifier)
}

// exchange trades the code from a login for a token, and saves that.
func (p Provider) exchange(ctx context.Context, cfg *oauth2.Config, code, verifier string) error {
	wording := setting.Wording(ctx)
	advice := "check " + wording.Setting(setting.OAuthClientID) + " and " + wording.Setting(setting.OAuthRedirectURL)
	_, err := p.updateToken(ctx, func(token *savedToken) error {
		fresh, err := cfg.Exchange(ctx, code, oauth2.VerifierOption(verifier))
		if err != nil {
			return explain(err, advice)
		}
		token.set(fresh)
		return nil
	})
	return err
}

// listenForRedirect opens the port to which Linear sends the browser back.
func listenForRedirect(wording boucle.Wording, redirectURL string) (net.Listener, error) {
	name := wording.Setting(setting.OAuthRedirectURL)
	redirect, err := url.Parse(redirectURL)
	if err != nil || !isLoopbackPort(redirect) {
		return nil, fmt.Errorf("%s is %q: use one such as %s", name, redirectURL, defaultRedirectURL)
	}
	listener, err := net.Listen("tcp", redirect.Host)
	if err != nil {
		return nil, fmt.Errorf("%w: free that port, or change %s", err, name)
	}
	return listener, nil
}

// isLoopbackPort reports whether u names a port that only this machine can reach.
func isLoopbackPort(u *url.URL) bool {
	if u.Port() == "" {
		return false
	}
	return u.Hostname() == "localhost" || net.ParseIP(u.Hostname()).IsLoopback()
}

// A redirectHandler receives the browser when it comes back from Linear.
type redirectHandler struct {
	// state is a random value that Linear hands back. It tells this login's
	// redirect from any other request.
	state string
	// answers takes the query of the first such redirect.
	answers chan url.Values
}

func (h redirectHandler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	query := r.URL.Query()
	if query.Get("state") != h.state {
		http.Error(w, "This is not the login that is being waited for.", http.StatusBadRequest)
		return
	}
	select {
	case h.answers <- query:
	default: // the page was loaded again
	}
	fmt.Fprintln(w, "You can close this page and go back to the terminal.")
}

// waitForCode returns the authorization code that the browser brings.
func (h redirectHandler) waitForCode(ctx context.Context) (string, error) {
	select {
	case <-ctx.Done():
		return "", context.Cause(ctx)
	case answer := <-h.answers:
		code := answer.Get("code")
		if code == "" {
			reason := text.Line(answer.Get("error"), maxRefusalBytes)
			return "", fmt.Errorf("the login was refused (%s): installing an application takes a workspace admin",
				reason)
		}
		return code, nil
	}
}
