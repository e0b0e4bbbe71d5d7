package githubapp

import (
	"context"
	"fmt"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/auth"
	"github.com/boucle-go/boucle/internal/layout"
)

// minTimeLeft is how long a kept token has to last. It is more than the margin at which the cache renews one.
const minTimeLeft = 10 * time.Minute

// A keeper mints tokens, and keeps the latest in [Config.StateDir] if that is set. A token
// that cannot be read or saved there is only minted again.
type keeper struct{ cfg Config }

type keptToken struct {
	// Settings says what the token was asked for with.
	Settings string    `json:"for"`
	Token    string    `json:"token"`
	Expires  time.Time `json:"expires"`
}

func (k keeper) settings() string {
	return fmt.Sprintln(k.cfg.AppID, k.cfg.Repository, k.cfg.APIURL, k.cfg.Permissions, k.cfg.Optional)
}

func (k keeper) Credential(ctx context.Context) (boucle.Credential, error) {
	// A check has to find out whether the key still works, and a preview saves nothing.
	it := boucle.FromContext(ctx)
	isKept := k.cfg.StateDir != "" && (it == nil || !it.DryRun)
	state := boucle.NewState(k.cfg.StateDir)
	if isKept {
		var kept keptToken
		err := state.Load(layout.TokenKey, &kept)
		if err == nil && kept.Settings == k.settings() && time.Until(kept.Expires) > minTimeLeft {
			return auth.Announce(ctx, boucle.NewCredential(kept.Token, kept.Expires)), nil
		}
	}
	token, err := k.cfg.mint(ctx)
	if err != nil {
		return boucle.Credential{}, err
	}
	if isKept {
		kept := keptToken{Settings: k.settings(), Token: token.Secret(), Expires: token.Expires}
		_ = state.Save(layout.TokenKey, kept)
	}
	return auth.Announce(ctx, token), nil
}

// Reject implements [boucle.Rejecter].
func (k keeper) Reject(boucle.Credential) {
	if k.cfg.StateDir != "" {
		_ = boucle.NewState(k.cfg.StateDir).Delete(layout.TokenKey)
	}
}
