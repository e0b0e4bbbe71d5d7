// Package linearoauth gets and renews OAuth tokens for Linear.
//
// Client credentials need no browser and suit a scheduled agent. The
// authorization-code grant needs one [Provider.Login], after which the refresh
// token rotates: machines cannot share it.
package linearoauth

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"golang.org/x/oauth2"

	"github.com/boucle-go/boucle"
)

const (
	defaultScope       = "app:assignable,read,write"
	defaultAuthURL     = "https://linear.app/oauth/authorize"
	defaultTokenURL    = "https://api.linear.app/oauth/token"
	defaultRedirectURL = "http://localhost:8976/callback"

	// renewalMargin is how long before its end a token is renewed.
	renewalMargin = 10 * time.Minute
	// rejectTimeout bounds the wait of Reject for another process's renewal.
	rejectTimeout = 2 * time.Minute
)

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

// Credential implements [boucle.CredentialProvider].
func (p Provider) Credential(ctx context.Context) (boucle.Credential, error) {
	token, err := p.updateToken(ctx, func(token *savedToken) error { return p.renewIfDue(ctx, token) })
	if err != nil {
		return boucle.Credential{}, err
	}
	if it := boucle.FromContext(ctx); it != nil {
		it.AddSecret(token.Access)
		it.AddSecret(token.Refresh)
	}
	return boucle.NewCredential(token.Access, token.Expires), nil
}

// renewIfDue replaces a token that is missing or near its end.
func (p Provider) renewIfDue(ctx context.Context, token *savedToken) error {
	if token.worksFor(renewalMargin) {
		return nil
	}
	fresh, err := p.renew(ctx, token.Refresh)
	if err != nil {
		// The old token may still work, which is what renewing early is for.
		if token.worksFor(0) {
			return nil
		}
		return err
	}
	token.set(fresh)
	return nil
}

// Reject implements [boucle.Rejecter].
func (p Provider) Reject(c boucle.Credential) {
	ctx, cancel := context.WithTimeout(context.Background(), rejectTimeout)
	defer cancel()
	// If this fails, the token is refused once more, and that is reported.
	_, _ = p.updateToken(ctx, func(token *savedToken) error {
		if token.Access == c.Secret() { // else another process has renewed it
			token.Access = ""
		}
		return nil
	})
}

// scope returns the scopes as Linear takes them, with commas between. They are
// sorted, so that their order in Scopes makes no difference.
func (p Provider) scope() string {
	if len(p.Scopes) == 0 {
		return defaultScope
	}
	return strings.Join(slices.Sorted(slices.Values(p.Scopes)), ",")
}

// oauthConfig fills in the defaults, and fetches the client secret if there is one.
func (p Provider) oauthConfig(ctx context.Context) (*oauth2.Config, error) {
	cfg := &oauth2.Config{
		ClientID:    p.ClientID,
		Scopes:      []string{p.scope()},
		RedirectURL: cmp.Or(p.RedirectURL, defaultRedirectURL),
		Endpoint: oauth2.Endpoint{
			AuthURL:   cmp.Or(p.AuthURL, defaultAuthURL),
			TokenURL:  cmp.Or(p.TokenURL, defaultTokenURL),
			AuthStyle: oauth2.AuthStyleInParams,
		},
	}
	if p.ClientSecret == nil {
		return cfg, nil
	}
	secret, err := p.ClientSecret.Credential(ctx)
	if err != nil {
		return nil, err
	}
	cfg.ClientSecret = secret.Secret()
	return cfg, nil
}
