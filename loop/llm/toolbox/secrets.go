package toolbox

import (
	"context"
	"slices"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/secret"
)

// withheld returns the secrets of [Box.Withhold]. One that cannot be had is in no variable either.
func (s *session) withheld(ctx context.Context) []string {
	s.fetchOnce.Do(func() {
		for _, provider := range s.box.Withhold {
			credential, err := provider.Credential(ctx)
			if err == nil && credential.Secret() != "" {
				s.fetched = append(s.fetched, credential.Secret())
			}
		}
	})
	return s.fetched
}

// redact masks secrets, and leaves each line at its number. It comes before any cut, which could leave half of one.
func (s *session) redact(ctx context.Context, content string) string {
	known := s.withheld(ctx)
	if it := boucle.FromContext(ctx); it != nil {
		known = slices.Concat(known, it.Secrets())
	}
	return secret.RedactInPlace(content, known)
}
