package commitscan

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/git"
	"github.com/boucle-go/boucle/internal/text"
)

// Scrub replaces the commits that [Find] would read with ones in which it finds
// nothing, and keeps the old tip under a ref. Opts.Tip has to be the commit that
// is checked out. No file on disk changes, and neither does what a person staged.
//
// The branch moves last and in one step, so a Scrub that is killed can be run again.
func Scrub(ctx context.Context, repo *git.Repo, opts Options) (boucle.ScrubResult, error) {
	if opts.Tip == "" {
		return boucle.ScrubResult{}, nil
	}
	s, err := newScanner(ctx, repo, opts)
	if err != nil {
		return boucle.ScrubResult{}, err
	}
	defer s.close()
	commits, err := s.outgoing(ctx)
	if err != nil {
		return boucle.ScrubResult{}, err
	}
	leaks, err := s.findAll(ctx, commits)
	if err != nil || len(leaks) == 0 {
		return boucle.ScrubResult{}, err
	}
	if err := repo.CheckIdle(); err != nil {
		return boucle.ScrubResult{}, err
	}
	if err := checkUnpushed(ctx, repo, leaks); err != nil {
		return boucle.ScrubResult{}, err
	}

	r := &rebuilder{scanner: s, commits: commits, replacements: map[string]string{}}
	for _, c := range commits {
		if err := r.rebuild(ctx, c); err != nil {
			return boucle.ScrubResult{}, fmt.Errorf("rebuild commit %.12s: %w", c.id, err)
		}
	}
	newTip := r.replacement(opts.Tip)
	kept, err := moveBranch(ctx, repo, opts.Tip, newTip)
	if err != nil {
		return boucle.ScrubResult{}, err
	}
	return boucle.ScrubResult{Rebuilt: len(r.replacements), Commit: newTip, Kept: kept, Removed: r.removed}, nil
}

// checkUnpushed fails if a leak is on another remote. The commit would come back
// from there with the next pull.
func checkUnpushed(ctx context.Context, repo *git.Repo, leaks []Leak) error {
	args := []string{"for-each-ref", "--count=1", "--format=%(refname)", "refs/remotes/", git.TrackingRefs}
	for _, leak := range slices.CompactFunc(slices.Clone(leaks), func(a, b Leak) bool { return a.Commit == b.Commit }) {
		ref, err := repo.Line(ctx, append(args, "--contains="+leak.Commit)...)
		if err != nil {
			return err
		}
		if ref != "" {
			return fmt.Errorf("commit %.12s holds %s, but %s says that it was pushed, so nothing was changed. "+
				"If it may be published, push it yourself. "+
				"If no remote has it any more, run `git -C %s update-ref -d %s` and try again",
				leak.Commit, leak, ref, text.ShellWord(repo.Top), text.ShellWord(ref))
		}
	}
	return nil
}

// moveBranch moves what is checked out from one commit to another, and returns
// the ref that keeps the first.
func moveBranch(ctx context.Context, repo *git.Repo, from, to string) (string, error) {
	atTop := *repo
	atTop.Dir = repo.Top
	kept, err := atTop.Keep(ctx, "scrub", from)
	if err != nil {
		return "", err
	}
	// Once begun, the move is seen through.
	ctx = context.WithoutCancel(ctx)
	if err := moveIndex(ctx, &atTop, from, to); err != nil {
		return "", err
	}
	reason := "scrub: the old commits are in " + kept
	if _, err := atTop.Run(ctx, "update-ref", "-m", reason, "HEAD", to, from); err != nil {
		return "", err
	}
	return kept, nil
}

// moveIndex takes out of the index what was taken out of the commits, or a
// person's next commit would bring it back. A file with a staged change is left alone.
func moveIndex(ctx context.Context, repo *git.Repo, from, to string) error {
	staged, err := repo.Names(ctx, "diff-index", "--cached", "--name-only", "--no-renames", "-z", from)
	if err != nil {
		return err
	}
	changes, err := diffCommit(ctx, repo, to, []string{from})
	if err != nil {
		return err
	}
	versions := map[string]version{}
	for _, ch := range changes {
		versions[ch.file] = ch.after
	}
	for _, file := range staged {
		delete(versions, file)
	}
	return setIndex(ctx, repo, versions, len(to))
}

// setIndex gives files their versions in the index. IDLength is the length of an
// object's name in the repository.
func setIndex(ctx context.Context, repo *git.Repo, versions map[string]version, idLength int) error {
	// Removals come first, since a file may take the place of a folder.
	var removals, others strings.Builder
	for file, v := range versions {
		if v.exists() {
			fmt.Fprintf(&others, "%s %s\t%s\x00", v.mode, v.object, file)
		} else {
			fmt.Fprintf(&removals, "0 %s\t%s\x00", strings.Repeat("0", idLength), file)
		}
	}
	_, err := repo.Feed(ctx, removals.String()+others.String(), "update-index", "-z", "--index-info")
	return err
}
