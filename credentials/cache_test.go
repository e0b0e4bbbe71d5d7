package credentials_test

import (
	"context"
	"errors"
	"strconv"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/credentials"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
)

// A counter takes a second to mint each of the secrets "1", "2" and so on,
// which last for an hour.
type counter struct {
	minted int
	outage error
}

func (c *counter) Credential(context.Context) (boucle.Credential, error) {
	time.Sleep(time.Second)
	if c.outage != nil {
		return boucle.Credential{}, c.outage
	}
	c.minted++
	return boucle.NewCredential(strconv.Itoa(c.minted), time.Now().Add(time.Hour)), nil
}

// expectSecret may be called from any goroutine.
func expectSecret(t *testing.T, provider boucle.CredentialProvider, want string) boucle.Credential {
	t.Helper()
	cred, err := provider.Credential(t.Context())
	testenv.Equal(t, "error", err, nil)
	testenv.Equal(t, "secret", cred.Secret(), want)
	return cred
}

func TestCacheAsksOnceAndRenewsEarly(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		cache := credentials.Cache(&counter{})
		var callers sync.WaitGroup
		for range 50 {
			callers.Go(func() { expectSecret(t, cache, "1") })
		}
		callers.Wait()

		time.Sleep(54 * time.Minute)
		expectSecret(t, cache, "1")
		time.Sleep(2 * time.Minute)
		expectSecret(t, cache, "2")
	})
}

func TestCacheDropsOnlyTheCredentialThatWasRejected(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		cache := credentials.Cache(&counter{})
		rejecter := cache.(boucle.Rejecter)
		first := expectSecret(t, cache, "1")

		rejecter.Reject(first)
		expectSecret(t, cache, "2")
		rejecter.Reject(first)
		expectSecret(t, cache, "2")
	})
}

func TestCacheOutlastsAnOutageUntilTheCredentialExpires(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		source := &counter{}
		cache := credentials.Cache(source)
		expectSecret(t, cache, "1")

		source.outage = errors.New("down")
		time.Sleep(56 * time.Minute)
		expectSecret(t, cache, "1")
		time.Sleep(5 * time.Minute)
		_, err := cache.Credential(t.Context())
		testenv.Equal(t, "error", err, source.outage)
	})
}

func TestCacheReturnsItsSourcesPanicAsAnError(t *testing.T) {
	broken := func(context.Context) (boucle.Credential, error) { panic("no vault") }
	_, err := credentials.Cache(boucle.CredentialFunc(broken)).Credential(t.Context())
	testenv.Fails(t, err, "panic: no vault")
}
