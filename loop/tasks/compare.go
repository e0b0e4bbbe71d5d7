package tasks

import (
	"context"
	"errors"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/boucle-go/boucle/internal/git"
	"github.com/boucle-go/boucle/internal/gitremote"
	"github.com/boucle-go/boucle/internal/merge"
)

// maxCandidates is how many of the base's new commits to a task's files are looked at for its merge.
const maxCandidates = 100

// errStranded says that a task's branch holds commits which have been removed from its base.
var errStranded = errors.New("its base has been rewritten")

// A pair is a task's branch and its base, at one moment.
type pair struct {
	*clone
	tip, base string
	// fork is the last commit that they share, or "" if they have none.
	fork string
}

func (c *clone) compare(ctx context.Context, tip, base string) (pair, error) {
	fork, err := c.git.Line(ctx, "merge-base", tip, base)
	if git.ExitCode(err) == 1 {
		err = nil
	}
	return pair{clone: c, tip: tip, base: base, fork: fork}, err
}

func (c *clone) merger() merge.Merger { return merge.Merger{Repo: c.git, TempDir: c.tempDir()} }

// changedFiles returns the files that the branch has changed.
func (p pair) changedFiles(ctx context.Context) ([]string, error) {
	if p.fork == p.tip {
		return nil, nil
	}
	return p.git.Changed(ctx, p.fork, p.tip)
}

// isStranded reports whether the branch still holds cut, which was in the base and no longer is.
// To push it would publish again what a person has removed.
func (p pair) isStranded(ctx context.Context, cut string) (bool, error) {
	if p.fork == "" {
		return true, nil
	}
	if cut == "" || cut == p.fork {
		return false, nil
	}
	if isHere, err := p.git.Has(ctx, cut); err != nil || !isHere {
		return false, err
	}
	if isInBase, err := p.git.Contains(ctx, p.base, cut); err != nil || isInBase {
		return false, err
	}
	return p.git.Contains(ctx, p.tip, cut)
}

// isMerged reports whether the base has taken in the branch's changes, by a merge, a squash or
// a rebase. It may have changed them again since, so its commits after seen are looked at too.
func (p pair) isMerged(ctx context.Context, seen string) (bool, error) {
	if p.fork == p.tip || p.fork == "" {
		return p.fork == p.tip, nil
	}
	if p.fork == p.base {
		return false, nil
	}
	files, err := p.changedFiles(ctx)
	if err != nil || len(files) == 0 {
		return false, err
	}
	candidates, err := p.commitsTo(ctx, files, seen)
	if err != nil {
		return false, err
	}
	for _, commit := range append([]string{p.base}, candidates...) {
		merged, conflicts, err := p.merger().Combine(ctx, p.fork, commit, p.tip, merge.WinFiles)
		if err != nil {
			return false, err
		}
		added, err := p.merger().Changes(ctx, commit, merged)
		if err != nil {
			return false, err
		}
		if len(conflicts)+len(added) == 0 {
			return true, nil
		}
	}
	return false, nil
}

// hasDiscarded reports whether the branch has been reset to the base, whose files show no trace of
// the work at former. That would otherwise look like a merge.
func (p pair) hasDiscarded(ctx context.Context, former string) (bool, error) {
	if p.fork != p.tip || p.tip == former {
		return false, nil
	}
	if isHere, err := p.git.Has(ctx, former); err != nil || !isHere {
		return false, err
	}
	old, err := p.compare(ctx, former, p.base)
	if err != nil || old.fork == "" {
		return false, err
	}
	files, err := old.changedFiles(ctx)
	if err != nil || len(files) == 0 {
		return false, err
	}
	commits, err := old.commitsTo(ctx, files, "")
	return len(commits) == 0, err
}

// commitsTo returns the latest of the base's commits since the fork and seen that change any of files.
func (p pair) commitsTo(ctx context.Context, files []string, seen string) ([]string, error) {
	literal := *p.git
	literal.Env = append(slices.Clone(p.git.Env), "GIT_LITERAL_PATHSPECS=1")
	input := git.Range(p.base, []string{p.fork, seen}) + "--\n" + strings.Join(files, "\n") + "\n"
	out, err := literal.Feed(ctx, input,
		"rev-list", "--ignore-missing", "--full-history", "--max-count="+strconv.Itoa(maxCandidates), "--stdin")
	return strings.Fields(out), err
}

// conflicts returns the files in which git could not merge the two.
func (p pair) conflicts(ctx context.Context) ([]string, error) {
	if p.fork == p.base || p.fork == p.tip {
		return nil, nil
	}
	ours, err := p.merger().Changes(ctx, p.fork, p.tip)
	if err != nil {
		return nil, err
	}
	theirs, err := p.merger().Changes(ctx, p.fork, p.base)
	if err != nil {
		return nil, err
	}
	if !overlap(slices.Collect(maps.Keys(ours)), slices.Collect(maps.Keys(theirs))) {
		return nil, nil
	}
	// Only git's own merge follows renames, and in the oldest git that works here it needs a checkout.
	trial, err := p.git.Scratch(filepath.Join(p.tempDir(), "merge"))
	if err != nil {
		return nil, err
	}
	defer func() { _ = git.RemoveScratch(trial.Dir) }() // the next trial clears what is left
	trial.Env = append(trial.Env, gitremote.NoLFSFilter...)
	if _, err := trial.Run(ctx, "checkout", "-q", "--detach", p.tip); err != nil {
		return nil, err
	}
	_, mergeErr := trial.Run(ctx, "merge", "-q", "--no-ff", "--no-commit", p.base)
	if mergeErr == nil {
		return nil, nil
	}
	files, err := unmerged(ctx, trial)
	if err != nil || len(files) > 0 {
		return files, err
	}
	return nil, mergeErr
}

func unmerged(ctx context.Context, repo *git.Repo) ([]string, error) {
	files, err := repo.Names(ctx, "diff", "-z", "--name-only", "--diff-filter=U")
	return slices.Compact(files), err
}

// overlap reports whether a path of one list is in the other, or is a folder of one that is.
func overlap(a, b []string) bool {
	return isAnyWithin(a, b) || isAnyWithin(b, a)
}

func isAnyWithin(paths, others []string) bool {
	slices.Sort(others)
	for _, path := range paths {
		for ; path != "."; path = filepath.Dir(path) {
			if _, found := slices.BinarySearch(others, path); found {
				return true
			}
		}
	}
	return false
}
