package gitpush

import (
	"cmp"
	"context"
	"fmt"

	"github.com/boucle-go/boucle/internal/github"
	"github.com/boucle-go/boucle/internal/gitremote"
	"github.com/boucle-go/boucle/internal/merge"
)

// shedMerged returns tip's work without the commits of pull requests that were
// squashed or rebased. The base has their changes under other names, so git would
// offer them again in every later pull request.
func (s *session) shedMerged(ctx context.Context, v survey, tip string) (string, error) {
	holdsAny, err := s.shares(ctx, tip, v.mergedHeads(), []string{v.base})
	if err != nil || !holdsAny {
		return tip, err
	}
	if !github.IsMerged(v.pulls[0]) {
		// A later pull request that has those commits too is in a person's hands, and is not rebuilt.
		underReview, err := s.shares(ctx, v.lastWork(), v.mergedHeads(), []string{v.base})
		if err != nil || underReview {
			return tip, err
		}
	}
	return s.shedNewest(ctx, v, tip, v.pulls)
}

// shedNewest sheds the newest of pulls whose commits tip holds. That can lay bare
// those of a newer one, if the work tree could not be moved in between.
func (s *session) shedNewest(ctx context.Context, v survey, tip string, pulls []*github.PullRequest) (string, error) {
	for i, pr := range pulls {
		if !github.IsMerged(pr) {
			continue
		}
		holds, err := s.shares(ctx, tip, []string{pr.GetHead().GetSHA()}, []string{v.base})
		if err != nil {
			return "", err
		}
		if !holds {
			continue
		}
		rest, err := s.shed(ctx, v, tip, pr)
		if err != nil {
			return "", err
		}
		return s.shedNewest(ctx, v, rest, pulls[:i])
	}
	return tip, nil
}

// shed replays what tip has beyond a merged pull request onto the result of the merge.
func (s *session) shed(ctx context.Context, v survey, tip string, pr *github.PullRequest) (string, error) {
	original := pr.GetHead().GetSHA()
	onto, err := s.resultOf(ctx, v, tip, pr)
	if err != nil {
		return "", err
	}
	holdsResult, err := s.repo.Contains(ctx, tip, onto)
	if err != nil {
		return "", err
	}
	if !holdsResult {
		r := replay{tip: tip, published: []string{original, v.base}, onto: onto, how: merge.WinFiles}
		replayed, conflicts, err := s.replay(ctx, r)
		if err != nil || len(conflicts) == 0 {
			return replayed, err
		}
		// No work may be left out here. Git's own merge follows renames, or else asks a
		// person. A commit with both as parents tells it that the result holds the original.
		message := fmt.Sprintf("Take in pull request #%d as it was merged", pr.GetNumber())
		bridge, err := s.repo.Line(ctx, "commit-tree", "-p", original, "-p", onto, "-m", message, onto+"^{tree}")
		if err != nil {
			return "", err
		}
		tip, err = s.commitMerge(ctx, tip, bridge, s.Branch)
		if err != nil {
			return "", err
		}
	}
	return s.flatten(ctx, tip, original, onto)
}

// flatten rebuilds on onto the commits of tip, which holds both onto and original.
// The last has the very files of tip.
func (s *session) flatten(ctx context.Context, tip, original, onto string) (string, error) {
	work, err := s.workOf(ctx, tip, original, onto)
	if err != nil {
		return "", err
	}
	last := onto
	// A commit that conflicts with onto waits for the later one that resolved
	// the conflict, and gives it its message.
	waiting := ""
	for _, commit := range work {
		tree, clean, err := s.catchUpWith(ctx, commit, original, onto)
		if err != nil {
			return "", err
		}
		waiting = cmp.Or(waiting, commit)
		if !clean {
			continue
		}
		last, err = s.recommit(ctx, waiting, tree, last)
		if err != nil {
			return "", err
		}
		waiting = ""
	}
	return last, nil
}

// catchUpWith returns the tree that commit would have, had it been made on onto
// in place of original, and whether that is free of conflicts.
func (s *session) catchUpWith(ctx context.Context, commit, original, onto string) (string, bool, error) {
	holdsResult, err := s.repo.Contains(ctx, commit, onto)
	if err != nil {
		return "", false, err
	}
	if holdsResult {
		tree, err := s.repo.Line(ctx, "rev-parse", commit+"^{tree}")
		return tree, true, err
	}
	starts, err := s.startsOf(ctx, commit, []string{original, onto})
	if err != nil {
		return "", false, err
	}
	base, err := s.joinAll(ctx, starts)
	if err != nil {
		return "", false, err
	}
	tree, conflicts, err := s.merger().Combine(ctx, base, onto, commit, merge.WinFiles)
	return tree, len(conflicts) == 0, err
}

// noteUndoneMerges notes a removal for each pull request that was merged, and taken
// out of the base again before the pusher saw it there.
func (s *session) noteUndoneMerges(ctx context.Context, v survey) error {
	outgoing, err := s.commitsOf(ctx, []string{s.repo.Head}, []string{v.base})
	if err != nil {
		return err
	}
	for _, pr := range v.pulls {
		original := pr.GetHead().GetSHA()
		if !github.IsMerged(pr) || !outgoing[original] {
			continue
		}
		undone, err := s.mergeWasUndone(ctx, v, pr)
		if err != nil {
			return err
		}
		if !undone {
			continue
		}
		lost := removal{branch: gitremote.RefName(s.Branch), old: original, new: v.base}
		if err := s.noteRemoval(ctx, lost); err != nil {
			return err
		}
	}
	return nil
}

// mergeWasUndone reports whether the base is known to lack the result of a merged
// pull request. If GitHub names none, only a base with nothing new shows that.
func (s *session) mergeWasUndone(ctx context.Context, v survey, pr *github.PullRequest) (bool, error) {
	result := pr.GetMergeCommitSHA()
	if result == "" {
		return s.repo.Contains(ctx, pr.GetHead().GetSHA(), v.base)
	}
	fetched, err := s.repo.Has(ctx, result)
	if err != nil || !fetched {
		return !fetched, err
	}
	onBase, err := s.repo.Contains(ctx, v.base, result)
	return !onBase, err
}

// resultOf returns a commit of the base that has a merged pull request's changes:
// the one that GitHub names, or a later one that tip holds already. If GitHub names
// none, or the base no longer has it, the base's tip stands in.
func (s *session) resultOf(ctx context.Context, v survey, tip string, pr *github.PullRequest) (string, error) {
	result := pr.GetMergeCommitSHA()
	if result == "" {
		return v.base, nil
	}
	// Git fails for a commit that has not been fetched, which the base cannot hold.
	if onBase, _ := s.repo.Contains(ctx, v.base, result); !onBase {
		return v.base, nil
	}
	held, err := s.newestShared(ctx, tip, v.base)
	if err != nil {
		return "", err
	}
	for _, commit := range held {
		isLater, err := s.repo.Contains(ctx, commit, result)
		if err != nil || isLater {
			return commit, err
		}
	}
	return result, nil
}
