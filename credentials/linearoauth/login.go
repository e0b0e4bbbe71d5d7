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

	"github.com/boucle-go/boucle/internal/text"
)

// Login runs the authorization-code grant with PKCE. It gives show the address
// for a person to open, and waits for their browser to come back to RedirectURL.
func (p Provider) Login(ctx context.Context, show func(address string)) error {
	if !p.AuthorizationCode {
		return errors.New(`client credentials need no login; for one, set grant = "authorization-code"`)
	}
	cfg, err := p.config(ctx)
	if err != nil {
		return err
	}
	redirect, err := url.Parse(cfg.RedirectURL)
	if err != nil || redirect.Port() == "" || redirect.Hostname() != "localhost" && !net.ParseIP(redirect.Hostname()).IsLoopback() {
		return fmt.Errorf("redirect_url is %q: use one such as http://localhost:8976/callback", cfg.RedirectURL)
	}
	ln, err := net.Listen("tcp", redirect.Host)
	if err != nil {
		return fmt.Errorf("%w: free that port, or change redirect_url", err)
	}
	state, verifier := rand.Text(), oauth2.GenerateVerifier()
	answers := make(chan url.Values, 1)
	server := &http.Server{ReadHeaderTimeout: 10 * time.Second, Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Query().Get("state") != state {
			http.Error(w, "This is not the login that is being waited for.", http.StatusBadRequest)
			return
		}
		select {
		case answers <- r.URL.Query():
		default:
		}
		fmt.Fprintln(w, "You can close this page and go back to the terminal.")
	})}
	go func() { _ = server.Serve(ln) }() // it ends only through Close
	defer server.Close()

	show(cfg.AuthCodeURL(state, oauth2.S256ChallengeOption(verifier), oauth2.SetAuthURLParam("actor", "app")))
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case answer := <-answers:
		if answer.Get("code") == "" {
			return fmt.Errorf("the login was refused (%s): installing an application takes a workspace admin", text.Line(answer.Get("error"), 100))
		}
		_, err = p.change(ctx, func(s *saved) error {
			token, err := cfg.Exchange(ctx, answer.Get("code"), oauth2.VerifierOption(verifier))
			if err == nil {
				s.set(token)
			}
			return explain(err, "check client_id and redirect_url")
		})
		return err
	}
}
