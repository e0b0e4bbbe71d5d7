package agent

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/auth"
	"github.com/boucle-go/boucle/internal/mcpserve"
	"github.com/boucle-go/boucle/internal/secret"
)

// Credential returns a valid credential from the named provider in
// a.Credentials, and tells the iteration in ctx to keep it secret. It refuses in
// a process that the model started. A tool of your own may use it.
func (a *Agent) Credential(ctx context.Context, name string) (boucle.Credential, error) {
	provider, err := a.provider(name)
	if err != nil {
		return boucle.Credential{}, err
	}
	inner, it := a.standIn(ctx)
	credential, err := provider.Credential(inner)
	if err != nil {
		return boucle.Credential{}, secret.RedactError(err, it.Secrets())
	}
	return auth.Announce(ctx, credential), nil
}

// A BrowserLogin is a credential provider that a person logs in to, as
// linearoauth.Provider is.
type BrowserLogin interface {
	// Login passes open the address for a browser, and returns when the person
	// has finished there.
	Login(ctx context.Context, open func(address string)) error
}

// Login logs in to the named credential, whose provider must be a [BrowserLogin].
func (a *Agent) Login(ctx context.Context, name string, open func(address string)) error {
	provider, err := a.provider(name)
	if err != nil {
		return err
	}
	login, ok := provider.(BrowserLogin)
	if !ok {
		return fmt.Errorf("%s needs no login: only a credential of the type linear-oauth has one", name)
	}
	a.claimState()
	ctx, it := a.standIn(ctx)
	return secret.RedactError(login.Login(ctx, open), it.Secrets())
}

func (a *Agent) provider(name string) (boucle.CredentialProvider, error) {
	if a.Err != nil {
		return nil, a.Err
	}
	if mcpserve.InModel() {
		return nil, errors.New("the model gets no credentials: use a tool, or ask a person")
	}
	provider := a.Credentials[name]
	if provider == nil {
		names := slices.Sorted(maps.Keys(a.Credentials))
		return nil, fmt.Errorf("boucle.toml has no [credentials.%s]: it has %q", name, names)
	}
	return provider, nil
}
