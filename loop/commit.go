package loop

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/checkout"
	"github.com/boucle-go/boucle/internal/git"
	"github.com/boucle-go/boucle/internal/text"
)

// A newCommit is what [run.commit] made. The zero value is no commit.
type newCommit struct {
	id    string
	paths []string
}

// commit commits those of paths that are fit for it, and that the pre-commit hooks
// let through. The paths are among the changes in status.
func (r *run) commit(
	ctx context.Context, t *tree, status git.Status, paths []string, plan commitPlan,
) (newCommit, error) {
	paths, err := r.withoutUnfit(ctx, t, status, paths)
	if err != nil {
		return newCommit{}, err
	}
	paths, err = r.askHooks(ctx, t, paths)
	if err != nil || len(paths) == 0 {
		return newCommit{}, err
	}

	refused, err := t.repo.Stage(ctx, paths)
	if err != nil {
		return newCommit{}, err
	}
	for _, path := range slices.Sorted(maps.Keys(refused)) {
		if checkout.Look(filepath.Join(t.Dir, path)).Mode.IsDir() {
			continue // a folder has taken the place of a link, which its files replace
		}
		cause := fmt.Sprintf("was refused (%s)", text.Line(refused[path].Error(), maxListedPaths))
		r.reportUnfit(t, []string{path}, unfitness{cause: cause, advice: "Fix that, or list it in .gitignore"})
	}
	paths = without(paths, slices.Collect(maps.Keys(refused)))

	id, err := t.repo.Commit(ctx, status, paths, plan.messageIn(t))
	if err != nil {
		return newCommit{}, err
	}
	r.forgetLeftovers(t, paths)
	if id == "" {
		return newCommit{}, nil
	}
	return newCommit{id: id, paths: paths}, nil
}

// askHooks returns the paths that the pre-commit hooks leave in a commit. They are
// not asked about an empty one.
func (r *run) askHooks(ctx context.Context, t *tree, paths []string) ([]string, error) {
	if len(paths) == 0 {
		return nil, nil
	}
	pending := &boucle.PendingCommit{Tree: t.WorkTree, Paths: paths}
	r.it.Pending = pending
	defer func() { r.it.Pending = nil }()
	if err := r.callHooks(ctx, boucle.StagePreCommit); err != nil {
		return nil, err
	}
	return cmp.Or(r.it.Pending, pending).Paths, nil
}
