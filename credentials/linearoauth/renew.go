package linearoauth

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/setting"
	"github.com/boucle-go/boucle/internal/text"
)

const (
	// maxRequests is how often a renewal asks for a token before it gives up.
	maxRequests    = 3
	requestTimeout = 20 * time.Second
	// retryStep is how much the pause grows with each request that fails.
	retryStep = 200 * time.Millisecond
	// maxMessageBytes is how much of Linear's error is passed on.
	maxMessageBytes = 300
)

// renew gets a new token from Linear.
func (p Provider) renew(ctx context.Context, refreshToken string) (*oauth2.Token, error) {
	advice := p.refusalAdvice(setting.Wording(ctx))
	if p.AuthorizationCode && refreshToken == "" {
		return nil, fmt.Errorf("%w: there is no Linear login: %s", boucle.ErrAuth, advice)
	}
	cfg, err := p.oauthConfig(ctx)
	if err != nil {
		return nil, err
	}

	// A refresh that has begun is seen through, and one whose answer is lost is
	// repeated at once: by the next run it could be too late.
	ctx = context.WithoutCancel(ctx)
	ctx = context.WithValue(ctx, oauth2.HTTPClient, &http.Client{Timeout: requestTimeout})
	for requests := 1; ; requests++ {
		token, err := p.requestToken(ctx, cfg, refreshToken)
		if err == nil {
			return token, nil
		}
		err = explain(err, advice)
		if errors.Is(err, boucle.ErrAuth) || requests == maxRequests {
			return nil, err
		}
		time.Sleep(time.Duration(requests) * retryStep)
	}
}

// requestToken makes one request, by the provider's grant.
func (p Provider) requestToken(ctx context.Context, cfg *oauth2.Config, refreshToken string) (*oauth2.Token, error) {
	if p.AuthorizationCode {
		return cfg.TokenSource(ctx, &oauth2.Token{RefreshToken: refreshToken}).Token()
	}
	client := clientcredentials.Config{
		ClientID:     cfg.ClientID,
		ClientSecret: cfg.ClientSecret,
		Scopes:       cfg.Scopes,
		TokenURL:     cfg.Endpoint.TokenURL,
		AuthStyle:    cfg.Endpoint.AuthStyle,
	}
	return client.Token(ctx)
}

// refusalAdvice says what a person can do if Linear refuses a renewal.
func (p Provider) refusalAdvice(wording boucle.Wording) string {
	if p.AuthorizationCode {
		name := cmp.Or(p.Name, "NAME")
		return "log in with " + wording.Command("auth login "+name, "linearoauth.Provider.Login")
	}
	return "check " + wording.Setting(setting.OAuthClientID) +
		" and the client secret, and switch client credentials on in the application's settings"
}

// explain words an error of the token endpoint, with the advice if it is a
// refusal. It leaves out the body of the reply, which may repeat the request.
func explain(err error, advice string) error {
	reply, ok := errors.AsType[*oauth2.RetrieveError](err)
	if !ok {
		return err
	}
	status := reply.Response.StatusCode
	message := text.Line(fmt.Sprintf("%d %s %s", status, reply.ErrorCode, reply.ErrorDescription), maxMessageBytes)
	if status >= http.StatusInternalServerError || status == http.StatusTooManyRequests {
		return errors.New("no token from Linear for now: " + message)
	}
	return fmt.Errorf("%w: Linear gave no token (%s): %s", boucle.ErrAuth, message, advice)
}
