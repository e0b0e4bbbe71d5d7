package broca

import (
	"context"
	"fmt"

	"github.com/boucle-go/boucle"
)

// SelfCheck implements [boucle.Checker]. It sums up [Store.Validate].
func (s *Store) SelfCheck(ctx context.Context, scope boucle.Scope, it *boucle.Iteration) []boucle.Finding {
	if scope != boucle.ScopeFiles {
		return nil
	}
	problems, err := s.Validate(ctx)
	if err != nil || len(problems) == 0 {
		return []boucle.Finding{boucle.Checked("memory", err, "every entry can be read")}
	}
	list := it.Wording.Command("memory validate", "broca.Store.Validate")
	message := fmt.Sprintf("%d problems, such as %s; see %s", len(problems), problems[0], list)
	return []boucle.Finding{boucle.Warning("memory", message)}
}
