// Package linearoauth gets and renews OAuth tokens for Linear.
//
// Client credentials need no browser and suit a scheduled agent. The
// authorization-code grant needs one [Provider.Login], after which the refresh
// token rotates: machines cannot share it.
package linearoauth

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"time"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/text"
	"github.com/boucle-go/boucle/lock"
)

// early is how long before its end a token is renewed.
const early = 10 * time.Minute

// A Provider is a [boucle.CredentialProvider] and a [boucle.Rejecter]. All the
// processes that use one StateDir share one token.
type Provider struct {
	// ClientID is the Linear application's.
	ClientID string
	// ClientSecret is required for client credentials, and optional otherwise.
	ClientSecret boucle.CredentialProvider
	// AuthorizationCode selects that grant in place of client credentials.
	AuthorizationCode bool
	// Scopes default to read, write and app:assignable. Asking for another set
	// makes Linear revoke the application's other tokens.
	Scopes []string
	// StateDir is a private folder for this provider's token. It is required.
	StateDir string
	// AuthURL and TokenURL default to Linear's.
	AuthURL, TokenURL string
	// RedirectURL must be registered with the application, and on loopback.
	// The default is http://localhost:8976/callback.
	RedirectURL string
	// Name is what the command "auth login" calls this provider, for messages.
	Name string
}

type saved struct {
	// For says what the token was asked for with.
	For     string    `json:"for"`
	Access  string    `json:"access_token"`
	Refresh string    `json:"refresh_token,omitempty"`
	Expires time.Time `json:"expires"`
}

const tokenKey = "token"

func (p Provider) scope() string {
	if len(p.Scopes) == 0 {
		return "app:assignable,read,write"
	}
	return strings.Join(slices.Sorted(slices.Values(p.Scopes)), ",")
}

func (p Provider) purpose() string { return fmt.Sprintln(p.ClientID, p.scope(), p.AuthorizationCode) }

func (p Provider) config(ctx context.Context) (*oauth2.Config, error) {
	cfg := &oauth2.Config{
		ClientID: p.ClientID, Scopes: []string{p.scope()}, RedirectURL: cmp.Or(p.RedirectURL, "http://localhost:8976/callback"),
		Endpoint: oauth2.Endpoint{
			AuthURL:  cmp.Or(p.AuthURL, "https://linear.app/oauth/authorize"),
			TokenURL: cmp.Or(p.TokenURL, "https://api.linear.app/oauth/token"), AuthStyle: oauth2.AuthStyleInParams,
		},
	}
	if p.ClientSecret == nil {
		return cfg, nil
	}
	secret, err := p.ClientSecret.Credential(ctx)
	cfg.ClientSecret = secret.Secret()
	return cfg, err
}

// change lets f replace the saved token, as the only one in any process.
func (p Provider) change(ctx context.Context, f func(*saved) error) (s saved, err error) {
	if p.StateDir == "" {
		return s, errors.New("linearoauth: Provider.StateDir is required")
	}
	if err := os.MkdirAll(p.StateDir, 0o700); err != nil {
		return s, err
	}
	held, err := lock.Wait(ctx, p.StateDir+"/lock")
	if err != nil {
		return s, err
	}
	defer held.Release()
	store := boucle.NewState(p.StateDir)
	if store.Load(tokenKey, &s) != nil || s.For != p.purpose() {
		s = saved{For: p.purpose()}
	}
	if err := f(&s); err != nil {
		return s, err
	}
	// A token is used only once it is saved. If this process dies first, Linear
	// repeats its answer to the old refresh token for 30 minutes.
	return s, store.Save(tokenKey, s)
}

func (s *saved) set(t *oauth2.Token) {
	s.Access, s.Refresh, s.Expires = t.AccessToken, t.RefreshToken, t.Expiry.UTC()
}

// Credential implements [boucle.CredentialProvider].
func (p Provider) Credential(ctx context.Context) (boucle.Credential, error) {
	s, err := p.change(ctx, func(s *saved) error {
		if s.Access != "" && (s.Expires.IsZero() || time.Until(s.Expires) > early) {
			return nil
		}
		token, err := p.renew(ctx, s.Refresh)
		if err == nil {
			s.set(token)
		} else if s.Access != "" && time.Now().Before(s.Expires) {
			return nil // this is what renewing early is for
		}
		return err
	})
	if err != nil {
		return boucle.Credential{}, err
	}
	if it := boucle.FromContext(ctx); it != nil {
		it.AddSecret(s.Access)
		it.AddSecret(s.Refresh)
	}
	return boucle.NewCredential(s.Access, s.Expires), nil
}

// Reject implements [boucle.Rejecter].
func (p Provider) Reject(c boucle.Credential) {
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Minute)
	defer cancel()
	// If this fails, the token is refused once more, and that is reported.
	_, _ = p.change(ctx, func(s *saved) error {
		if s.Access == c.Secret() {
			s.Access = ""
		}
		return nil
	})
}

func (p Provider) renew(ctx context.Context, refresh string) (token *oauth2.Token, err error) {
	advice := "check client_id and the client secret, and switch client credentials on in the application's settings"
	if p.AuthorizationCode {
		if advice = `log in with "boucle auth login NAME"`; refresh == "" {
			return nil, fmt.Errorf("%w: there is no Linear login: %s", boucle.ErrAuth, advice)
		}
	}
	cfg, err := p.config(ctx)
	if err != nil {
		return nil, err
	}
	// A refresh that has begun is seen through, and one whose answer is lost is
	// repeated now: by the next run it could be too late.
	ctx = context.WithValue(context.WithoutCancel(ctx), oauth2.HTTPClient, &http.Client{Timeout: 20 * time.Second})
	for try := range 3 {
		time.Sleep(time.Duration(try) * 200 * time.Millisecond)
		if p.AuthorizationCode {
			token, err = cfg.TokenSource(ctx, &oauth2.Token{RefreshToken: refresh}).Token()
		} else {
			token, err = (&clientcredentials.Config{ClientID: cfg.ClientID, ClientSecret: cfg.ClientSecret, Scopes: cfg.Scopes, TokenURL: cfg.Endpoint.TokenURL, AuthStyle: oauth2.AuthStyleInParams}).Token(ctx)
		}
		if err = explain(err, advice); err == nil || errors.Is(err, boucle.ErrAuth) {
			break
		}
	}
	return token, err
}

// explain leaves out the body of the reply, which may repeat the request.
func explain(err error, advice string) error {
	e, ok := errors.AsType[*oauth2.RetrieveError](err)
	if !ok {
		return err
	}
	said := text.Line(fmt.Sprint(e.Response.StatusCode, " ", e.ErrorCode, " ", e.ErrorDescription), 300)
	if e.Response.StatusCode >= 500 || e.Response.StatusCode == http.StatusTooManyRequests {
		return errors.New("no token from Linear for now: " + said)
	}
	return fmt.Errorf("%w: Linear gave no token (%s): %s", boucle.ErrAuth, said, advice)
}
