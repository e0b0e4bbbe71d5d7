package gitpush

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/boucle-go/boucle/internal/git"
	"github.com/boucle-go/boucle/internal/merge"
)

// A replay moves the work of one history to another.
type replay struct {
	// tip is the end of the work.
	tip string
	// published holds the commits whose history is not part of the work. Where
	// they conflict with each other, the earlier in the list counts.
	published []string
	// copied holds commits whose changes tip has, although it lacks the commits.
	copied []string
	// onto is where the work goes. It wins every conflict.
	onto string
	how  merge.Resolution
	// keepsRemovals also gives onto each file into which the work has moved or copied
	// something that onto has removed.
	keepsRemovals bool
}

// replay rebuilds r's work as a line of commits without merges. It returns the last
// of them, and the files in which some of the work was left out.
//
// Each new commit is onto, plus the whole difference between the published history
// and the old commit. So no commit on the way holds anything published that onto
// lacks, whatever was merged in between. The same input gives the same commits,
// which lets a replay that was pushed, but not checked out, be made again.
func (s *session) replay(ctx context.Context, r replay) (string, []string, error) {
	published := append(slices.Clone(r.published), r.onto)
	work, err := s.workOf(ctx, r.tip, published...)
	if err != nil {
		return "", nil, err
	}
	starts, err := s.startsOf(ctx, r.tip, published)
	if err != nil {
		return "", nil, err
	}
	starts = slices.Concat(r.copied, starts)
	base, err := s.joinAll(ctx, starts)
	if err != nil {
		return "", nil, err
	}
	merger := s.merger()
	if r.keepsRemovals {
		merger.Withhold = s.carriers
	}
	last := r.onto
	var conflicts []string
	for _, commit := range work {
		// An early commit lacks what a later merge took in, which is no change of its own.
		whole, err := s.joinAll(ctx, append([]string{commit}, starts...))
		if err != nil {
			return "", nil, err
		}
		var tree string
		tree, conflicts, err = merger.Combine(ctx, base, r.onto, whole, r.how)
		if err != nil {
			return "", nil, err
		}
		last, err = s.recommit(ctx, commit, tree, last)
		if err != nil {
			return "", nil, err
		}
	}
	return last, conflicts, nil
}

// workOf returns the commits of tip that are not published, oldest first. A merge
// stands for all that it brought in.
func (s *session) workOf(ctx context.Context, tip string, published ...string) ([]string, error) {
	out, err := s.repo.Feed(ctx, git.Range(tip, published), "rev-list", "--first-parent", "--reverse", "--stdin")
	return strings.Fields(out), err
}

// startsOf returns the newest published commits that tip holds, in the order of published.
func (s *session) startsOf(ctx context.Context, tip string, published []string) ([]string, error) {
	newest, err := s.newestShared(ctx, tip, published...)
	if err != nil || len(newest) < 2 {
		return newest, err
	}
	var ordered []string
	for _, commit := range published {
		shared, err := s.newestShared(ctx, tip, commit)
		if err != nil {
			return nil, err
		}
		for _, start := range shared {
			if slices.Contains(newest, start) && !slices.Contains(ordered, start) {
				ordered = append(ordered, start)
			}
		}
	}
	return ordered, nil
}

// joinAll returns a commit that holds all of commits, or the empty tree if there
// are none. An earlier one wins a conflict with a later.
func (s *session) joinAll(ctx context.Context, commits []string) (string, error) {
	if len(commits) == 0 {
		return s.emptyTree(ctx)
	}
	joined := commits[0]
	for _, commit := range commits[1:] {
		var err error
		joined, err = s.join(ctx, joined, commit, "Join for a replay")
		if err != nil {
			return "", err
		}
	}
	return joined, nil
}

// recommit returns a commit of tree on parent, with the message, people and dates
// of original. If that would change nothing, it returns parent.
func (s *session) recommit(ctx context.Context, original, tree, parent string) (string, error) {
	differs, err := s.filesDiffer(ctx, parent, tree)
	if err != nil || !differs {
		return parent, err
	}
	object, err := s.repo.Run(ctx, "cat-file", "commit", original)
	if err != nil {
		return "", err
	}
	header, message, _ := strings.Cut(object, "\n\n")
	var rebuilt strings.Builder
	fmt.Fprintf(&rebuilt, "tree %s\nparent %s\n", tree, parent)
	for line := range strings.SplitSeq(header, "\n") {
		field, _, _ := strings.Cut(line, " ")
		if slices.Contains([]string{"author", "committer", "encoding"}, field) {
			rebuilt.WriteString(line + "\n")
		}
	}
	rebuilt.WriteString("\n" + message)
	commit, err := s.repo.Feed(ctx, rebuilt.String(), "hash-object", "-t", "commit", "-w", "--stdin")
	return strings.TrimSpace(commit), err
}
