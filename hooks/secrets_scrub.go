package hooks

import (
	"context"
	"errors"
	"fmt"
	"io/fs"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/checkout"
	"github.com/boucle-go/boucle/internal/commitscan"
	"github.com/boucle-go/boucle/internal/git"
)

func (g secretGuard) scrub(ctx context.Context, it *boucle.Iteration) ([]boucle.ScrubResult, error) {
	if it.State == nil {
		return nil, errors.New("the iteration has no State: give it boucle.NewState of the agent's state folder")
	}
	all, err := loadMarks(it.State)
	if err != nil {
		return nil, err
	}
	trees := it.WorkTrees
	if len(trees) == 0 {
		trees = []boucle.WorkTree{{Name: boucle.AgentTree, Dir: it.Dir}}
	}
	var results []boucle.ScrubResult
	var errs []error
	for _, tree := range trees {
		m, isMarked := all[tree.Name]
		if !isMarked {
			m = firstMark(ctx, tree.Dir)
		}
		result, err := g.scrubTree(ctx, it, tree, m)
		if err != nil {
			errs = append(errs, fmt.Errorf("%s was not scrubbed: %w", tree.Name, err))
			continue
		}
		result.Name = tree.Name
		results = append(results, result)
	}
	return results, errors.Join(errs...)
}

func (g secretGuard) scrubTree(
	ctx context.Context, it *boucle.Iteration, tree boucle.WorkTree, m mark,
) (boucle.ScrubResult, error) {
	repo, err := git.Open(ctx, tree.Dir)
	if errors.Is(err, git.ErrNoRepo) || errors.Is(err, fs.ErrNotExist) {
		return boucle.ScrubResult{}, nil // it has no commits
	}
	if err != nil {
		return boucle.ScrubResult{}, err
	}
	if err := checkout.CheckBranch(ctx, repo, "", it.Wording); err != nil {
		return boucle.ScrubResult{}, err
	}
	opts, err := g.scanOptions(ctx, it, repo, m)
	if err != nil {
		return boucle.ScrubResult{}, err
	}
	return commitscan.Scrub(ctx, repo, opts)
}
