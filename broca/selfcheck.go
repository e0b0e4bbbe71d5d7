package broca

import (
	"context"
	"fmt"
	"time"

	"github.com/boucle-go/boucle"
)

// SelfCheck implements [boucle.Checker]. It sums up [Store.Validate], and among the
// services it tries the [Embedder].
func (s *Store) SelfCheck(ctx context.Context, scope boucle.Scope, it *boucle.Iteration) []boucle.Finding {
	if scope == boucle.ScopeServices && s.meaning != nil {
		return []boucle.Finding{s.checkEmbedder(ctx, it)}
	}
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

// checkEmbedder gives no more than a warning, since recall works without it.
func (s *Store) checkEmbedder(ctx context.Context, it *boucle.Iteration) boucle.Finding {
	const area = "embeddings"
	const timeout = 20 * time.Second
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	probed, err := s.meaning.embed(ctx, []string{probeText})
	if err != nil {
		return boucle.Warning(area, "recall goes by words alone, since "+err.Error())
	}
	s.loadVectors(ctx)
	if !s.meaning.vectors.IsFrom(probed[0]) {
		embed := it.Wording.Command("memory embed", "broca.Store.Embed")
		return boucle.Warning(area, fmt.Sprintf("%v: run %s", errModelChanged, embed))
	}
	message := fmt.Sprintf("the server answers, and %d passages have a vector", s.meaning.vectors.Len())
	return boucle.Checked(area, nil, message)
}
