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
		if a.Commit == stash && !a.MayBeOthers {
			paths = without(paths, a.Paths)
		}
	}
	v.disown(paths)
	return len(paths) > 0
}

// originOf reports whether a person made a stash entry, and whether they did so in
// another work tree. All the work trees of a repository have one stash.
func (v *review) originOf(ctx context.Context, stash string) (byPerson, fromElsewhere bool, err error) {
	committer, branch, err := checkout.StashOrigin(ctx, v.repo, stash)
	if err != nil {
		return false, false, err
	}
	byPerson = committer != v.cfg.CommitEmail
	return byPerson, byPerson && slices.Contains(slices.Concat(v.before.Elsewhere, v.now.Elsewhere), branch), nil
}

// keepLostStashes keeps the entries that have left the stash, and may have been applied.
func (v *review) keepLostStashes(ctx context.Context) error {
	for _, stash := range without(v.before.Stashes, v.now.Stashes) {
		paths, err := checkout.StashedPaths(ctx, v.repo, stash)
		if err != nil {
			return err
		}
		_, fromElsewhere, err := v.originOf(ctx, stash)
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
		byPerson, fromElsewhere, err := v.originOf(ctx, stash)
		if err != nil {
			return err
		}
		paths, err := checkout.StashedPaths(ctx, v.repo, stash)
		if err != nil {
			return err
		}
		if fromElsewhere || len(paths) == 0 {
			continue
		}
		ours := slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return !v.isAgents(path) })
		work := aside{Commit: stash, Since: v.before.Head, Paths: ours, MayBeOthers: byPerson}
		ref, err := v.setAside(ctx, "stash", work)
		if err != nil {
			return err
		}
		v.tell(ref, "changes in %s were stashed during the iteration, and so were not committed: %s. "+
			"They are kept in %s: bring them back with `%s stash apply %[3]s`",
			v.repo.Top, listPaths(paths), ref, gitCommand(v.repo))
	}
	return nil
}
