package linear

import (
	"context"

	"github.com/boucle-go/boucle"
)

// SelfCheck implements [boucle.Checker]. It asks Linear whose credential it has.
func (s Source) SelfCheck(ctx context.Context, scope boucle.Scope, _ *boucle.Iteration) []boucle.Finding {
	if scope != boucle.ScopeLogins {
		return nil
	}
	viewer, err := s.client().Viewer(ctx)
	return []boucle.Finding{boucle.Checked("Linear", err, "accepts the credential, as "+viewer.Name)}
}
