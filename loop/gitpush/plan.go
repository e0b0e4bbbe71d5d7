package gitpush

import (
	"context"
	"errors"
	"fmt"
	"strings"

	gh "github.com/google/go-github/v60/github"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/commitmsg"
	"github.com/boucle-go/boucle/internal/git"
	"github.com/boucle-go/boucle/internal/text"
)

// maxConflictList bounds the list of conflicting files in a message.
const maxConflictList = 500

var errMoved = errors.New("the remote has commits that this repository lacks")

// A plan is how the local work and the remote come together. Making one changes
// neither the remote nor the work tree.
type plan struct {
	// tip holds both the local work and all that the remote has.
	tip string
	// baseTip is the tip of the remote's Branch, or "" if there is none.
	baseTip string
	// targetBranch is where tip is to go: Branch, or that of a pull request.
	targetBranch string
	// targetTip is what the remote has there, or "" if it has no such branch.
	targetTip string
	// hasWork says that tip has something to offer.
	hasWork bool
	// openPR is the pull request that is open from targetBranch, or nil.
	openPR *gh.PullRequest
}

// makePlan fetches the remote and merges it with the local work. Beside an
// error, it returns what it has learned of the remote.
func (s *session) makePlan(ctx context.Context) (plan, error) {
	branches := []string{s.Branch}
	if s.PullRequest {
		branches = append(branches, s.workBranch())
	}
	tips, err := s.fetch(ctx, branches...)
	if err != nil {
		return plan{}, err
	}
	p := plan{tip: s.repo.Head, baseTip: tips[s.Branch]}

	// An empty remote has no branch to ask a pull into, so the first push is direct.
	if s.PullRequest && p.baseTip != "" {
		p.targetBranch = s.workBranch()
		p.targetTip = tips[p.targetBranch]
		err := s.planPullRequest(ctx, &p)
		return p, err
	}
	p.targetBranch = s.Branch
	p.targetTip = p.baseTip
	if err := s.mergeInto(ctx, &p, p.baseTip); err != nil {
		return p, err
	}
	p.hasWork = p.tip != p.baseTip
	return p, nil
}

// mergeInto makes the plan's tip hold theirs too.
func (s *session) mergeInto(ctx context.Context, p *plan, theirs string) error {
	merged, err := s.merge(ctx, p.tip, theirs)
	if err != nil {
		return err
	}
	p.tip = merged
	return nil
}

// merge returns a commit that holds both, and touches no work tree of the user's.
func (s *session) merge(ctx context.Context, ours, theirs string) (string, error) {
	weAreAhead, err := s.repo.Contains(ctx, ours, theirs)
	if err != nil {
		return "", err
	}
	if weAreAhead {
		return ours, nil
	}
	theyAreAhead, err := s.repo.Contains(ctx, theirs, ours)
	if err != nil {
		return "", err
	}
	if theyAreAhead {
		return theirs, nil
	}
	if s.RefuseMoved {
		return "", fmt.Errorf("%w, and merging is switched off: run git pull in %s", errMoved, s.repo.Top)
	}
	return s.commitMerge(ctx, ours, theirs)
}

// commitMerge makes a merge commit in a scratch checkout.
func (s *session) commitMerge(ctx context.Context, ours, theirs string) (string, error) {
	checkout, err := s.checkout(ctx, ours)
	if err != nil {
		return "", err
	}
	subject := fmt.Sprintf("Merge %s from %s", s.Branch, s.name())
	message := commitmsg.Message(subject, commitmsg.Trailer{Key: commitmsg.IterationKey, Value: s.it.ID})
	if _, err := checkout.Run(ctx, "merge", "-q", "--no-ff", "-m", message, theirs); err != nil {
		return "", s.explainMerge(ctx, checkout, err)
	}
	return checkout.Line(ctx, "rev-parse", "HEAD")
}

// explainMerge asks for a person if a merge failed in a way that will not pass.
func (s *session) explainMerge(ctx context.Context, checkout *git.Repo, mergeErr error) error {
	// If the conflicts cannot be listed, mergeErr is still there to report.
	conflicts, _ := checkout.Names(ctx, "diff", "-z", "--name-only", "--diff-filter=U")
	if len(conflicts) > 0 {
		files := text.Line(strings.Join(conflicts, ", "), maxConflictList)
		return s.askToMerge(fmt.Errorf("the local and the remote changes conflict in %s", files))
	}
	if strings.Contains(mergeErr.Error(), "unrelated histories") {
		return s.askToMerge(mergeErr)
	}
	return mergeErr
}

func (s *session) askToMerge(cause error) error {
	return &boucle.Failure{
		NeedsPerson: true,
		Err: fmt.Errorf("%w. Nothing was changed: in %s, run git merge %s and resolve it",
			cause, s.repo.Top, s.trackingRef(s.Branch)),
	}
}
