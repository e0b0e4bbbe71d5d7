package gitpush

import (
	"context"
	"fmt"
	"strings"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/commitmsg"
	"github.com/boucle-go/boucle/internal/git"
	"github.com/boucle-go/boucle/internal/github"
	"github.com/boucle-go/boucle/internal/gitremote"
	"github.com/boucle-go/boucle/internal/text"
)

// maxConflictList bounds the list of conflicting files in a message.
const maxConflictList = 500

// A plan is how the local work and the remote come together. Making one changes
// neither the remote nor the work tree.
//
// The tip always holds baseTip. It holds targetTip too, unless that is a work
// branch which was merged or rejoined. No other branch is ever replaced.
type plan struct {
	// tip holds both the local work and all that the remote has.
	tip string
	// rebuilt says that tip has HEAD's work in other commits, and so does not hold HEAD.
	rebuilt bool
	// baseTip is the tip of the remote's Branch, or "" if there is none.
	baseTip string
	// targetBranch is where tip is to go: Branch, or that of a pull request.
	targetBranch string
	// targetTip is what the remote has there, or "" if it has no such branch.
	targetTip string
	// hasWork says that tip has something to offer.
	hasWork bool
	// openPR is the pull request that is open from targetBranch, or nil.
	openPR *github.PullRequest
}

// makePlan fetches the remote and merges it with the local work. Beside an
// error, it returns what it has learned of the remote.
func (s *session) makePlan(ctx context.Context) (plan, error) {
	v, err := s.survey(ctx)
	if err != nil {
		return plan{}, err
	}
	p := plan{tip: s.repo.Head, baseTip: v.base, targetBranch: s.Branch, targetTip: v.base}
	if v.viaPullRequest {
		p.targetBranch = s.workBranch()
		p.targetTip = v.work
		p.openPR = v.openPull()
	}
	if err := s.accept(ctx, v); err != nil {
		return p, err
	}
	if err := s.checkHistory(ctx, v); err != nil {
		return p, err
	}
	if v.viaPullRequest {
		err := s.planPullRequest(ctx, v, &p)
		return p, err
	}
	if err := s.mergeInto(ctx, &p, p.baseTip, s.Branch); err != nil {
		return p, err
	}
	p.hasWork = p.tip != p.baseTip
	return p, nil
}

// mergeInto makes the plan's tip hold theirs too, which comes from a remote branch.
func (s *session) mergeInto(ctx context.Context, p *plan, theirs, branch string) error {
	merged, err := s.merge(ctx, p.tip, theirs, branch)
	if err != nil {
		return err
	}
	p.tip = merged
	return nil
}

// merge returns a commit that holds both, and touches no work tree of the user's.
func (s *session) merge(ctx context.Context, ours, theirs, branch string) (string, error) {
	weAreAhead, err := s.repo.Contains(ctx, ours, theirs)
	if err != nil {
		return "", err
	}
	if weAreAhead {
		return ours, nil
	}
	ours, err = s.takeBack(ctx, ours, theirs, branch)
	if err != nil {
		return "", err
	}
	theyAreAhead, err := s.repo.Contains(ctx, theirs, ours)
	if err != nil {
		return "", err
	}
	if theyAreAhead {
		return theirs, nil
	}
	nothingIsNew, err := s.repo.Contains(ctx, ours, theirs)
	if err != nil || nothingIsNew {
		return ours, err
	}
	if s.RefuseMoved {
		return "", fmt.Errorf("%w, and merging is switched off: run git pull in %s", gitremote.ErrMoved, s.repo.Top)
	}
	return s.commitMerge(ctx, ours, theirs, branch)
}

func (s *session) mergeMessage(subject string) string {
	return commitmsg.Message(subject, commitmsg.Trailer{Key: commitmsg.IterationKey, Value: s.it.ID})
}

// commitMerge makes a merge commit in a scratch checkout.
func (s *session) commitMerge(ctx context.Context, ours, theirs, branch string) (string, error) {
	checkout, err := s.scratch("merge")
	if err != nil {
		return "", err
	}
	checkout.Env = append(checkout.Env, gitremote.NoLFSFilter...)
	if _, err := checkout.Run(ctx, "checkout", "-q", "--detach", ours); err != nil {
		return "", err
	}
	message := s.mergeMessage(fmt.Sprintf("Merge %s from %s", branch, s.name()))
	if _, err := checkout.Run(ctx, "merge", "-q", "--no-ff", "-m", message, theirs); err != nil {
		return "", s.explainMerge(ctx, checkout, err, branch)
	}
	return checkout.Line(ctx, "rev-parse", "HEAD")
}

// explainMerge asks for a person if a merge failed in a way that will not pass.
func (s *session) explainMerge(ctx context.Context, checkout *git.Repo, mergeErr error, branch string) error {
	// If the conflicts cannot be listed, mergeErr is still there to report.
	conflicts, _ := checkout.Names(ctx, "diff", "-z", "--name-only", "--diff-filter=U")
	if len(conflicts) > 0 {
		files := text.Line(strings.Join(conflicts, ", "), maxConflictList)
		return s.askToMerge(fmt.Errorf("the local and the remote changes conflict in %s", files), s.trackingRef(branch))
	}
	if strings.Contains(mergeErr.Error(), "unrelated histories") {
		return s.askToMerge(mergeErr, "--allow-unrelated-histories "+s.trackingRef(branch))
	}
	return mergeErr
}

func (s *session) askToMerge(cause error, args string) error {
	return &boucle.Failure{
		NeedsPerson: true,
		Err: fmt.Errorf("%w. Nothing was changed: in %s, run git merge %s and resolve it",
			cause, s.repo.Top, args),
	}
}
