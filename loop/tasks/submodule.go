package tasks

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/boucle-go/boucle/internal/git"
)

func (co *checkout) hasSubmodules() bool {
	_, err := os.Stat(filepath.Join(co.repo.Dir, ".gitmodules"))
	return err == nil
}

// submoduleCommand returns the arguments with which git brings the submodules in line.
func (co *checkout) submoduleCommand() []string {
	args := []string{"submodule", "update", "-q", "--init", "--recursive", "--force"}
	// Git keeps a repository from elsewhere from reading folders on this machine. This one is such a folder.
	if filepath.IsAbs(strings.TrimPrefix(co.URL, "file://")) {
		return append([]string{"-c", "protocol.file.allow=always"}, args...)
	}
	return args
}

// cloneSubmodules checks out the submodules of a new checkout, with the credential.
func (co *checkout) cloneSubmodules(ctx context.Context) error {
	if !co.hasSubmodules() {
		return nil
	}
	co.it.ReportStep("checking out the submodules of " + co.Name)
	if err := co.remote(co.repo, "").RunInNew(ctx, co.repo, co.submoduleCommand()...); err != nil {
		return fmt.Errorf("its submodules could not be checked out: %w", err)
	}
	return co.updateSubmodules(ctx) // the clone's own configuration has yet to list them
}

// updateSubmodules follows a move of the branch. It has no token, since a model has been in the checkout.
func (co *checkout) updateSubmodules(ctx context.Context) error {
	if !co.hasSubmodules() {
		return nil
	}
	_, err := co.repo.Run(ctx, co.submoduleCommand()...)
	return err
}

// submodules returns the paths of those that are checked out, at any depth.
func (co *checkout) submodules(ctx context.Context) ([]string, error) {
	if !co.hasSubmodules() {
		return nil, nil
	}
	return co.repo.Names(ctx, "submodule", "foreach", "-q", "--recursive", `printf '%s\0' "$displaypath"`)
}

// inEachRepo calls do for the checkout and for each of its submodules, since git's commands stop at those.
func (co *checkout) inEachRepo(ctx context.Context, do func(repo *git.Repo, path string) error) error {
	if err := do(co.repo, ""); err != nil {
		return err
	}
	paths, err := co.submodules(ctx)
	if err != nil {
		return err
	}
	for _, path := range paths {
		repo, err := git.Open(ctx, filepath.Join(co.repo.Dir, path))
		if err != nil {
			return err
		}
		if err := do(repo, path); err != nil {
			return err
		}
	}
	return nil
}

// unpublishedSubmodules returns those that the unpushed work has moved to a commit which only this
// checkout has. Nobody could check such a branch out.
func (co *checkout) unpublishedSubmodules(ctx context.Context, p pair) ([]string, error) {
	if !co.hasSubmodules() {
		return nil, nil
	}
	inBranch, err := p.changedFiles(ctx)
	if err != nil {
		return nil, err
	}
	unpushed, err := co.git.Changed(ctx, cmp.Or(co.heads[co.branch], p.fork), p.tip)
	if err != nil {
		return nil, err
	}
	var unpublished []string
	err = co.inEachRepo(ctx, func(repo *git.Repo, path string) error {
		if !slices.Contains(inBranch, path) || !slices.Contains(unpushed, path) {
			return nil
		}
		own, err := repo.Line(ctx, "rev-list", "-1", "HEAD", "--not", "--remotes", "--tags")
		if own != "" {
			unpublished = append(unpublished, path)
		}
		return err
	})
	return unpublished, err
}
