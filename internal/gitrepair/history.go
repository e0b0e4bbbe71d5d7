package gitrepair

import (
	"context"
	"fmt"
	"strings"

	"github.com/boucle-go/boucle/internal/git"
)

// canWalk reports whether git finds every object that rev-list reaches from the
// revisions. The error is for a git that could not answer.
func (f *fixer) canWalk(ctx context.Context, revisions []string, options ...string) (bool, error) {
	// The commit graph would vouch for commits that are gone, and a partial clone lacks objects on purpose.
	args := []string{"-c", "core.commitGraph=false", "rev-list", "--quiet", "--missing=allow-promisor"}
	args = append(append(args, options...), "--stdin")
	var input strings.Builder
	for _, revision := range revisions {
		input.WriteString(revision + "\n")
	}
	_, err := f.Feed(ctx, input.String(), args...)
	if err == nil {
		return true, nil
	}
	if git.ExitCode(err) <= 0 || strings.Contains(err.Error(), "Permission denied") {
		return false, err
	}
	// Nothing may be taken for lost because git refuses the repository as a whole.
	if _, err := f.Run(ctx, "rev-parse", "--git-dir"); err != nil {
		return false, err
	}
	return false, nil
}

// isWhole reports whether the objects are there with all of their files. It does not ask about their ancestors.
func (f *fixer) isWhole(ctx context.Context, objects ...string) (bool, error) {
	return f.canWalk(ctx, objects, "--objects", "--no-walk")
}

// newestCommit returns the newest whole commit in the repository, or "".
func (f *fixer) newestCommit(ctx context.Context) (string, error) {
	listing, err := f.Run(ctx, "cat-file", "--batch-all-objects", "--batch-check=%(objecttype) %(objectname)")
	if err != nil {
		return "", err
	}
	var commits strings.Builder
	for line := range strings.Lines(listing) {
		if commit, ok := strings.CutPrefix(line, "commit "); ok {
			commits.WriteString(commit)
		}
	}
	// Only a walk puts a commit before a parent from the same second, and it fails if a parent is gone.
	sorted, err := f.Feed(ctx, commits.String(), "rev-list", "--date-order", "--stdin")
	if err != nil {
		sorted, err = f.Feed(ctx, commits.String(), "rev-list", "--no-walk=sorted", "--stdin")
	}
	if err != nil {
		return "", err
	}
	newest, _, err := f.newestWhole(ctx, strings.Fields(sorted))
	return newest, err
}

// checkHistory names a gap in the history behind HEAD. A gap stops the agent only
// if it lies in what has yet to be pushed, or if a commit itself is gone.
func (f *fixer) checkHistory(ctx context.Context) error {
	branch, commit, _ := f.readHead()
	if commit == "" {
		return nil
	}
	whole, err := f.canWalk(ctx, []string{commit}, "--objects")
	if whole || err != nil {
		return err
	}
	gap := fmt.Sprintf("the history of %s lacks objects that cannot be rebuilt, which git fsck lists. If a remote "+
		"or a backup has them, clone that, and copy the files in the clone's .git/objects/pack into %s",
		f.Top, f.common("objects", "pack"))
	usable, err := f.canGoOn(ctx, commit)
	if err != nil {
		return err
	}
	if usable {
		f.reportf("%s. New work is not affected", gap)
		return nil
	}
	for _, earlier := range values(readLog(f.common("logs", branch))) {
		usable, err := f.canGoOn(ctx, earlier)
		if err != nil {
			return err
		}
		if usable {
			return fmt.Errorf("%s. Otherwise give up the commits after %.12s, and keep their files, with: "+
				"%s reset --soft %s", gap, earlier, f.gitCommand(), earlier)
		}
	}
	return fmt.Errorf("%s. Otherwise start a new history from the files with: %s update-ref -d HEAD",
		gap, f.gitCommand())
}

// canGoOn reports whether work on top of commit could be logged and pushed.
func (f *fixer) canGoOn(ctx context.Context, commit string) (bool, error) {
	hasCommits, err := f.canWalk(ctx, []string{commit})
	if !hasCommits {
		return false, err
	}
	// The pushers keep what they have seen on the remote under refs/boucle.
	pushed, err := f.Run(ctx, "for-each-ref", "--format=^%(objectname)", "refs/remotes", "refs/boucle")
	if err != nil {
		return false, err
	}
	if pushed == "" {
		return f.isWhole(ctx, commit)
	}
	return f.canWalk(ctx, append(strings.Fields(pushed), commit), "--objects")
}
