package auth

import (
	"context"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/humantime"
)

// Check asks p for a credential, and says whether it gave one and until when that works.
func Check(ctx context.Context, area string, p boucle.CredentialProvider) boucle.Finding {
	c, err := p.Credential(ctx)
	Announce(ctx, c)
	if c.Expires.IsZero() {
		return boucle.Checked(area, err, "has a value, with no known expiry")
	}
	return boucle.Checked(area, err, "works until "+humantime.Relative(c.Expires)+", and is renewed as needed")
}
