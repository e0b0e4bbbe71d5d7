package gitpush

import (
	"context"
	"path/filepath"

	"github.com/boucle-go/boucle/internal/merge"
)

func (s *session) merger() merge.Merger {
	return merge.Merger{Repo: s.repo, TempDir: filepath.Join(s.tempDir, "merge")}
}

// join returns a commit that holds both. Where they conflict, winner wins.
func (s *session) join(ctx context.Context, winner, other, message string) (string, error) {
	holdsOther, err := s.repo.Contains(ctx, winner, other)
	if err != nil || holdsOther {
		return winner, err
	}
	fork, err := s.forkPoint(ctx, winner, other)
	if err != nil || fork == winner {
		return other, err
	}
	tree, _, err := s.merger().Combine(ctx, fork, winner, other, merge.WinLines)
	if err != nil {
		return "", err
	}
	return s.repo.Line(ctx, "commit-tree", "-p", winner, "-p", other, "-m", message, tree)
}
