// Package auth is how a client of any service uses a credential.
package auth

import (
	"context"
	"errors"

	"github.com/boucle-go/boucle"
)

// Announce tells the iteration in ctx, if there is one, to keep c out of the
// prompt, the logs and git. It returns c.
func Announce(ctx context.Context, c boucle.Credential) boucle.Credential {
	if it := boucle.FromContext(ctx); it != nil {
		it.AddSecret(c.Secret())
	}
	return c
}

// Use calls f with a credential from p. If f's error wraps [boucle.ErrAuth]
// and p is a [boucle.Rejecter], Use tries once more with a new credential.
func Use(ctx context.Context, p boucle.CredentialProvider, f func(boucle.Credential) error) error {
	first, err := p.Credential(ctx)
	if err != nil {
		return err
	}
	refusal := f(Announce(ctx, first))
	rejecter, canRenew := p.(boucle.Rejecter)
	if !canRenew || !errors.Is(refusal, boucle.ErrAuth) {
		return refusal
	}

	rejecter.Reject(first)
	fresh, err := p.Credential(ctx)
	if err != nil {
		return err
	}
	if fresh.Secret() == first.Secret() {
		return refusal
	}
	return f(Announce(ctx, fresh))
}
