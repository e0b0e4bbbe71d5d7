package linearoauth

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/oauth2"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/layout"
	"github.com/boucle-go/boucle/lock"
)

// A savedToken is the access token in a provider's StateDir, and the refresh
// token with which to renew it.
//
// Any process may renew, reject or log in, so all go through
// [Provider.updateToken], which holds a lock while it asks Linear. A token is
// used only once it is saved. If a process dies before that, the old refresh
// token is still saved, and Linear repeats its answer to that for 30 minutes.
type savedToken struct {
	// Settings says what the token was asked for with. See [Provider.tokenSettings].
	Settings string `json:"for"`
	// Access is empty if there is no token, or Linear has refused it.
	Access  string `json:"access_token"`
	Refresh string `json:"refresh_token,omitempty"`
	// Expires is zero if Linear named no end.
	Expires time.Time `json:"expires"`
}

// worksFor reports whether there is an access token with more than d left.
func (t *savedToken) worksFor(d time.Duration) bool {
	if t.Access == "" {
		return false
	}
	return t.Expires.IsZero() || time.Until(t.Expires) > d
}

func (t *savedToken) set(fresh *oauth2.Token) {
	t.Access = fresh.AccessToken
	t.Refresh = fresh.RefreshToken
	t.Expires = fresh.Expiry.UTC()
}

// tokenSettings spells out the settings whose change makes a saved token useless.
func (p Provider) tokenSettings() string {
	return fmt.Sprintln(p.ClientID, p.scope(), p.AuthorizationCode)
}

// updateToken lets change alter the saved token, as its only writer in any
// process. It returns the token once that is saved.
func (p Provider) updateToken(ctx context.Context, change func(*savedToken) error) (savedToken, error) {
	if p.StateDir == "" {
		return savedToken{}, errors.New("linearoauth: Provider.StateDir is required")
	}
	if err := os.MkdirAll(p.StateDir, 0o700); err != nil {
		return savedToken{}, err
	}
	tokenLock, err := lock.Wait(ctx, filepath.Join(p.StateDir, layout.TokenLockFile))
	if err != nil {
		return savedToken{}, err
	}
	defer tokenLock.Release()

	state := boucle.NewState(p.StateDir)
	token := p.loadToken(state)
	if err := change(&token); err != nil {
		return savedToken{}, err
	}
	if err := state.Save(layout.TokenKey, token); err != nil {
		return savedToken{}, err
	}
	return token, nil
}

// loadToken returns the saved token. One that is damaged, or was asked for with
// other settings, counts as none.
func (p Provider) loadToken(state *boucle.State) savedToken {
	var token savedToken
	err := state.Load(layout.TokenKey, &token)
	if err != nil || token.Settings != p.tokenSettings() {
		return savedToken{Settings: p.tokenSettings()}
	}
	return token
}
