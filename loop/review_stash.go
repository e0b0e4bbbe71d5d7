package loop

import (
	"context"
	"slices"

	"github.com/boucle-go/boucle/internal/checkout"
)

// maxWatchedStashes is how many of the newest entries are looked for in the files.
// Each costs a git process in every run.
const maxWatchedStashes = 5

// findAppliedStashes looks for the entries that were applied and are still in the stash.
func (v *review) findAppliedStashes(ctx context.Context) error {
	if !slices.ContainsFunc(v.inside, (*tree).isShared) {
		return nil
	}
	for _, stash := range v.before.Stashes[:min(len(v.before.Stashes), maxWatchedStashes)] {
		paths, err := checkout.StashedPaths(ctx, v.repo, stash)
		if err != nil {
			return err
		}
		v.disownStashed(stash, v.appliedPaths(ctx, stash, paths))
	}
	return nil
}

// disownStashed notes that files of a stash entry are not the agent's work, unless
// the agent had stashed them itself. It reports whether any is a person's.
func (v *review) disownStashed(stash string, paths []string) bool {
	for _, a := range v.leftovers.Aside {
		if a.Commit == stash {
			paths = without(paths, a.Paths)
		}
	}
	v.disown(paths)
	return len(paths) > 0
}

// isFromElsewhere reports whether a person made a stash entry in another work tree.
// All the work trees of a repository have one stash.
func (v *review) isFromElsewhere(ctx context.Context, stash string) (bool, error) {
	elsewhere := slices.Concat(v.before.Elsewhere, v.now.Elsewhere)
	if len(elsewhere) == 0 {
		return false, nil
	}
	committer, branch, err := checkout.StashOrigin(ctx, v.repo, stash)
	return committer != v.cfg.CommitEmail && slices.Contains(elsewhere, branch), err
}

// keepLostStashes keeps the entries that have left the stash, and may have been applied.
func (v *review) keepLostStashes(ctx context.Context) error {
	for _, stash := range without(v.before.Stashes, v.now.Stashes) {
		paths, err := checkout.StashedPaths(ctx, v.repo, stash)
		if err != nil {
			return err
		}
		fromElsewhere, err := v.isFromElsewhere(ctx, stash)
		if err != nil {
			return err
		}
		// Its owner has probably taken it back. It is kept all the same, in case the model dropped it.
		if fromElsewhere && len(v.appliedPaths(ctx, stash, paths)) == 0 {
			if _, err := v.repo.Keep(ctx, "stash", stash); err != nil {
				return err
			}
			continue
		}
		if !v.disownStashed(stash, paths) {
			continue
		}
		ref, err := v.repo.Keep(ctx, "stash", stash)
		if err != nil {
			return err
		}
		v.tell(ref, "an entry of the stash in %s was applied or dropped during the iteration. It is kept in %s",
			v.repo.Top, ref)
	}
	return nil
}

// keepNewStashes tells of work that was stashed, and so is not there to be committed.
func (v *review) keepNewStashes(ctx context.Context) error {
	for _, stash := range without(v.now.Stashes, v.before.Stashes) {
		fromElsewhere, err := v.isFromElsewhere(ctx, stash)
		if err != nil {
			return err
		}
		if fromElsewhere {
			continue
		}
		paths, err := checkout.StashedPaths(ctx, v.repo, stash)
		if err != nil {
			return err
		}
		ours := slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return !v.isAgents(path) })
		ref, err := v.setAside(ctx, v.inside[0], "stash", stash, v.before.Head, ours)
		if err != nil {
			return err
		}
		v.tell(ref, "changes in %s were stashed during the iteration, and so were not committed: %s. "+
			"They are kept in %s: bring them back with `%s stash apply %[3]s`",
			v.repo.Top, listPaths(paths), ref, gitCommand(v.repo))
	}
	return nil
}
