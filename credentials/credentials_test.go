package credentials_test

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/credentials"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
)

func TestSimpleProviders(t *testing.T) {
	dir := testenv.Dir(t, "key", "\ufeffthe-secret\r\n\r\n", "two", "a\nb", "auth.sh", "echo Signing in; echo the-secret", "broken.sh", "echo half-a-secret | tee /dev/stderr; false")
	t.Setenv("THE_KEY", "the-secret")
	for _, p := range []boucle.CredentialProvider{credentials.Env("THE_KEY"), credentials.File(dir + "/key"), credentials.Command{Args: []string{"auth.sh"}, Dir: dir}} {
		it := &boucle.Iteration{}
		c, err := p.Credential(boucle.NewContext(t.Context(), it))
		testenv.Must(t, err)
		testenv.Equal(t, "the secret, and what the iteration heard", fmt.Sprint(c.Secret(), it.Secrets()), "the-secret[the-secret]")
	}
	for want, p := range map[string]boucle.CredentialProvider{
		"NO_KEY is empty": credentials.Env("NO_KEY"), "no such file": credentials.File(dir + "/none"), "several lines": credentials.File(dir + "/two"),
		"exit code 1: [redacted]": credentials.Command{Args: []string{"broken.sh"}, Dir: dir},
	} {
		_, err := p.Credential(t.Context())
		testenv.Fails(t, err, want)
	}
}

func TestCache(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		minted := 0
		var down error
		p := credentials.Cache(boucle.CredentialFunc(func(context.Context) (boucle.Credential, error) {
			time.Sleep(time.Second)
			if down == nil {
				minted++
			}
			return boucle.NewCredential(fmt.Sprint(minted), time.Now().Add(time.Hour)), down
		}))
		expect := func(want string) boucle.Credential {
			c, err := p.Credential(t.Context())
			if err != nil {
				c = boucle.NewCredential(err.Error(), time.Time{})
			}
			testenv.Equal(t, "secret", c.Secret(), want)
			return c
		}
		var wg sync.WaitGroup
		for range 50 {
			wg.Go(func() { expect("1") })
		}
		wg.Wait()
		time.Sleep(54 * time.Minute)
		first := expect("1")
		time.Sleep(2 * time.Minute)
		p.(boucle.Rejecter).Reject(expect("2"))
		expect("3")
		p.(boucle.Rejecter).Reject(first) // old news
		expect("3")

		down = errors.New("down")
		time.Sleep(56 * time.Minute)
		expect("3")
		time.Sleep(5 * time.Minute)
		expect("down")
	})
}

func ExampleCache() {
	minted := 0
	tokens := credentials.Cache(boucle.CredentialFunc(func(context.Context) (boucle.Credential, error) {
		minted++
		return boucle.NewCredential("token", time.Now().Add(time.Hour)), nil
	}))
	for range 2 {
		c, _ := tokens.Credential(context.Background())
		fmt.Println(c, "minted:", minted)
	}
	// Output:
	// [redacted] minted: 1
	// [redacted] minted: 1
}
