package credentials

import (
	"context"
	"sync"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/auth"
	"github.com/boucle-go/boucle/internal/panics"
)

const (
	// renewalMargin is how long before its end a credential is renewed.
	renewalMargin = 5 * time.Minute
	// defaultLifetime is how long a credential that names no end is kept.
	defaultLifetime = 10 * time.Minute
	// renewalTimeout bounds a renewal, which no caller can cancel.
	renewalTimeout = 2 * time.Minute
)

// Cache returns a provider that asks p only when it must, and once however
// many callers are waiting. It renews five minutes before a credential
// expires, by the wall clock, which runs on while a laptop sleeps. One that
// names no expiry is kept for ten minutes. The result is a [boucle.Rejecter].
//
// The context that p gets carries the iteration of the caller that set off the
// renewal, but does not end with that caller's.
func Cache(p boucle.CredentialProvider) boucle.CredentialProvider { return &cache{source: p} }

// A cache holds the last credential from its source, and when to renew it. The
// goroutine of a renewal replaces that credential, and Reject drops it. It is
// kept only in memory, so a new process asks the source again.
type cache struct {
	source boucle.CredentialProvider

	// mu guards the fields below. It is not held while the source is asked.
	mu      sync.Mutex
	current boucle.Credential
	renewAt time.Time
	pending *renewal // nil unless the source is being asked
}

// A renewal is one request to the source. Its result may be read once done is closed.
type renewal struct {
	done chan struct{}
	cred boucle.Credential
	err  error
}

func (c *cache) Credential(ctx context.Context) (boucle.Credential, error) {
	cred, pending := c.currentOrRenewal(ctx)
	if pending == nil {
		return auth.Announce(ctx, cred), nil
	}
	select {
	case <-pending.done:
		return auth.Announce(ctx, pending.cred), pending.err
	case <-ctx.Done():
		return boucle.Credential{}, context.Cause(ctx)
	}
}

// currentOrRenewal returns the credential if it is fresh. Otherwise it returns
// the renewal to wait for, and starts that unless another caller has.
func (c *cache) currentOrRenewal(ctx context.Context) (boucle.Credential, *renewal) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if time.Now().Before(c.renewAt) {
		return c.current, nil
	}
	if c.pending == nil {
		c.pending = &renewal{done: make(chan struct{})}
		go c.renew(ctx, c.pending)
	}
	return boucle.Credential{}, c.pending
}

// renew asks the source, and completes r.
func (c *cache) renew(ctx context.Context, r *renewal) {
	defer close(r.done)
	// The caller that started the renewal may give up while others still wait.
	// Its values stay, so that the source finds the iteration and its wording.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), renewalTimeout)
	defer cancel()
	r.err = panics.Catch(func() error {
		var err error
		r.cred, err = c.source.Credential(ctx)
		return err
	})

	c.mu.Lock()
	defer c.mu.Unlock()
	c.pending = nil
	now := time.Now().Round(0) // without the monotonic reading, which stops while a laptop sleeps
	if r.err == nil {
		c.current = r.cred
		c.renewAt = renewalTime(r.cred, now)
		return
	}
	// The old credential may still work, which is what renewing early is for.
	if now.Before(c.current.Expires) {
		r.cred = c.current
		r.err = nil
	}
}

// renewalTime returns when to replace a credential that was got now. One with a
// short life is used for half of it.
func renewalTime(cred boucle.Credential, now time.Time) time.Time {
	if cred.Expires.IsZero() {
		return now.Add(defaultLifetime)
	}
	end := cred.Expires.Round(0)
	margin := min(renewalMargin, end.Sub(now)/2)
	return end.Add(-margin)
}

// Reject drops cred, unless it has been replaced already, and tells the source.
func (c *cache) Reject(cred boucle.Credential) {
	c.mu.Lock()
	if c.current.Secret() == cred.Secret() {
		c.current = boucle.Credential{}
		c.renewAt = time.Time{}
	}
	c.mu.Unlock()
	if rejecter, ok := c.source.(boucle.Rejecter); ok {
		rejecter.Reject(cred)
	}
}
