package credentials

import (
	"context"
	"sync"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/auth"
)

const (
	// early is how long before its end a credential is renewed.
	early = 5 * time.Minute
	// unknownLife is how long one that names no end is kept.
	unknownLife = 10 * time.Minute
)

// Cache returns a provider that asks p only when it must, and once however
// many callers are waiting. It renews five minutes before a credential
// expires, by the wall clock, which runs on while a laptop sleeps. One that
// names no expiry is kept for ten minutes. The result is a [boucle.Rejecter].
func Cache(p boucle.CredentialProvider) boucle.CredentialProvider { return &cache{source: p} }

type cache struct {
	source boucle.CredentialProvider

	mu      sync.Mutex
	held    boucle.Credential
	renewAt time.Time
	asking  *request
}

type request struct {
	done chan struct{}
	cred boucle.Credential
	err  error
}

func (c *cache) Credential(ctx context.Context) (boucle.Credential, error) {
	c.mu.Lock()
	if held := c.held; time.Now().Before(c.renewAt) {
		c.mu.Unlock()
		return auth.Announce(ctx, held), nil
	}
	r := c.asking
	if r == nil {
		r = &request{done: make(chan struct{})}
		c.asking = r
		go c.renew(ctx, r)
	}
	c.mu.Unlock()
	select {
	case <-r.done:
		return auth.Announce(ctx, r.cred), r.err
	case <-ctx.Done():
		return boucle.Credential{}, context.Cause(ctx)
	}
}

func (c *cache) renew(ctx context.Context, r *request) {
	defer close(r.done)
	// The caller that started it may give up while others still wait.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Minute)
	defer cancel()
	r.cred, r.err = c.source.Credential(ctx)

	c.mu.Lock()
	defer c.mu.Unlock()
	c.asking = nil
	now := time.Now().Round(0) // without the monotonic reading
	switch {
	case r.err == nil && r.cred.Expires.IsZero():
		c.held, c.renewAt = r.cred, now.Add(unknownLife)
	case r.err == nil:
		end := r.cred.Expires.Round(0)
		c.held, c.renewAt = r.cred, end.Add(-min(early, end.Sub(now)/2))
	case now.Before(c.held.Expires):
		r.cred, r.err = c.held, nil // this is what renewing early is for
	}
}

func (c *cache) Reject(cred boucle.Credential) {
	c.mu.Lock()
	if c.held.Secret() == cred.Secret() {
		c.held, c.renewAt = boucle.Credential{}, time.Time{}
	}
	c.mu.Unlock()
	if r, ok := c.source.(boucle.Rejecter); ok {
		r.Reject(cred)
	}
}
