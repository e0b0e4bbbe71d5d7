package gitpush

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/google/go-github/v60/github"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/text"
)

var errMoved = errors.New("the remote has commits that this repository lacks")

// A plan is how the local work and the remote come together.
type plan struct {
	// tip holds both the local work and all that the remote has.
	tip string
	// base is the tip of the remote's Branch, or "" if there is none.
	base   string
	target struct{ branch, commit string }
	// wanted says that tip has something to offer.
	wanted bool
	open   *github.PullRequest
}

func (s *session) plan(ctx context.Context) (p plan, err error) {
	branches := []string{s.Branch}
	if s.PullRequest {
		branches = append(branches, s.workBranch())
	}
	tips, err := s.fetch(ctx, branches...)
	if err != nil {
		return p, err
	}
	p.tip, p.base = s.repo.Head, tips[s.Branch]
	if s.PullRequest && p.base != "" { // an empty remote has no branch to ask a pull into
		p.target.branch, p.target.commit = s.workBranch(), tips[s.workBranch()]
		return p, s.planPullRequest(ctx, &p)
	}
	p.target.branch, p.target.commit = s.Branch, p.base
	p.tip, err = s.merge(ctx, p.tip, p.base)
	p.wanted = p.tip != p.base
	return p, err
}

// merge returns a commit that holds both, and touches no work tree of the user's.
func (s *session) merge(ctx context.Context, ours, theirs string) (string, error) {
	if ok, err := s.repo.Holds(ctx, ours, theirs); ok || err != nil {
		return ours, err
	}
	if ok, err := s.repo.Holds(ctx, theirs, ours); ok || err != nil {
		return theirs, err
	}
	if s.RefuseMoved {
		return ours, fmt.Errorf("%w, and merging is switched off: run git pull in %s", errMoved, s.repo.Top)
	}
	work, err := s.checkout(ctx, ours)
	if err != nil {
		return ours, err
	}
	message := fmt.Sprintf("Merge %s from %s\n\nBoucle-Iteration: %s", s.Branch, s.name(), s.it.ID)
	if _, err = work.Run(ctx, "merge", "-q", "--no-ff", "-m", message, theirs); err == nil {
		return work.Line(ctx, "rev-parse", "HEAD")
	}
	if conflicts, _ := work.Names(ctx, "diff", "-z", "--name-only", "--diff-filter=U"); len(conflicts) > 0 {
		err = fmt.Errorf("the local and the remote changes conflict in %s", text.Line(strings.Join(conflicts, ", "), 500))
	} else if !strings.Contains(err.Error(), "unrelated histories") {
		return ours, err
	}
	return ours, &boucle.Failure{NeedsPerson: true, Err: fmt.Errorf(
		"%w. Nothing was changed: in %s, run git merge %s%s and resolve it", err, s.repo.Top, s.refs(), refName(s.Branch))}
}
