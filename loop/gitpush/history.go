package gitpush

import (
	"context"
	"slices"
	"strings"

	"github.com/boucle-go/boucle/internal/git"
)

// A set holds commits, paths or lines.
type set map[string]bool

func (a set) meets(b set) bool {
	for member := range a {
		if b[member] {
			return true
		}
	}
	return false
}

// distinct returns the commits that are not empty, each once.
func distinct(commits ...string) []string {
	sorted := slices.Compact(slices.Sorted(slices.Values(commits)))
	return slices.DeleteFunc(sorted, func(commit string) bool { return commit == "" })
}

// commitsOf returns the history of tips, less that of except. It ignores a
// commit that is empty, or that the repository does not have.
func (s *session) commitsOf(ctx context.Context, tips, except []string) (set, error) {
	tips = slices.DeleteFunc(distinct(tips...), func(tip string) bool { return slices.Contains(except, tip) })
	if len(tips) == 0 {
		return nil, nil
	}
	input := git.Range(strings.Join(tips, "\n"), except)
	out, err := s.repo.Feed(ctx, input, "rev-list", "--ignore-missing", "--stdin")
	if err != nil {
		return nil, err
	}
	commits := set{}
	for commit := range strings.FieldsSeq(out) {
		commits[commit] = true
	}
	return commits, nil
}

// shares reports whether tip and one of others have a commit in common that is
// not in the history of except.
func (s *session) shares(ctx context.Context, tip string, others, except []string) (bool, error) {
	theirs, err := s.commitsOf(ctx, others, except)
	if err != nil || len(theirs) == 0 {
		return false, err
	}
	ours, err := s.commitsOf(ctx, []string{tip}, except)
	return ours.meets(theirs), err
}

// newestShared returns the newest commits that tip has in common with any of others.
func (s *session) newestShared(ctx context.Context, tip string, others ...string) ([]string, error) {
	others = distinct(others...)
	if len(others) == 0 {
		return nil, nil
	}
	out, err := s.repo.Run(ctx, slices.Concat([]string{"merge-base", "--all", tip}, others)...)
	if git.ExitCode(err) == 1 {
		return nil, nil
	}
	return strings.Fields(out), err
}

// forkPoint returns where two histories part, or the empty tree if they are unrelated.
func (s *session) forkPoint(ctx context.Context, a, b string) (string, error) {
	shared, err := s.newestShared(ctx, a, b)
	if err != nil {
		return "", err
	}
	if len(shared) == 0 {
		return s.emptyTree(ctx)
	}
	return shared[0], nil
}

func (s *session) emptyTree(ctx context.Context) (string, error) { return s.repo.Line(ctx, "mktree") }
