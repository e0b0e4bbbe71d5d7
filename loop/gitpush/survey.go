package gitpush

import (
	"context"
	"fmt"
	"slices"

	"github.com/boucle-go/boucle/internal/github"
	"github.com/boucle-go/boucle/internal/gitremote"
)

// A survey is what the remote has at one moment. The repository has the commits
// of base, of work and of the latest pull request.
type survey struct {
	// heads has the tip of every branch.
	heads map[string]string
	// base is the tip of Branch, or "" if there is none.
	base string
	// viaPullRequest says that the work goes to the work branch. An empty remote
	// has no branch to ask a pull into, so the first push is direct.
	viaPullRequest bool
	// work is the tip of the work branch, or "" if there is none.
	work string
	// pulls holds the work branch's latest pull requests, newest first.
	pulls []*github.PullRequest
	// workIsSpent says that all that the work branch holds has been merged.
	workIsSpent bool
}

// liveWork returns the tip of the work branch, if that has anything to give.
func (v survey) liveWork() string {
	if v.workIsSpent {
		return ""
	}
	return v.work
}

// lastWork returns the tip that the work branch has, or had when its last pull
// request was closed. It is usual to delete the branch then.
func (v survey) lastWork() string {
	if v.work != "" || len(v.pulls) == 0 {
		return v.work
	}
	return v.pulls[0].GetHead().GetSHA()
}

func (v survey) openPull() *github.PullRequest {
	if i := slices.IndexFunc(v.pulls, github.IsOpen); i >= 0 {
		return v.pulls[i]
	}
	return nil
}

// mergedHeads returns the tips of the pull requests that were merged.
func (v survey) mergedHeads() []string {
	var heads []string
	for _, pr := range v.pulls {
		if github.IsMerged(pr) {
			heads = append(heads, pr.GetHead().GetSHA())
		}
	}
	return heads
}

// survey asks the remote what it has, and brings the commits. It changes no ref.
func (s *session) survey(ctx context.Context) (survey, error) {
	if err := s.readConfig(ctx); err != nil {
		return survey{}, err
	}
	if err := s.readNotes(ctx); err != nil {
		return survey{}, err
	}
	// The pull requests are listed first, so that the base has each that is listed
	// as merged. If the remote cannot be reached at all, git explains that better.
	var pulls []*github.PullRequest
	var listErr error
	if s.PullRequest {
		pulls, listErr = s.remote().PullRequests(ctx, s.workBranch(), s.Branch)
	}
	heads, err := s.remote().Branches(ctx)
	if err != nil {
		return survey{}, err
	}
	v := survey{heads: heads, base: heads[s.Branch]}
	if err := s.fetchCommit(ctx, v.base, "refs/heads/"+s.Branch); err != nil {
		return survey{}, err
	}
	if !s.PullRequest || v.base == "" {
		return v, nil
	}
	if listErr != nil {
		return survey{}, listErr
	}
	v.viaPullRequest = true
	v.work = heads[s.workBranch()]
	v.pulls = pulls
	err = s.surveyWork(ctx, &v)
	return v, err
}

// surveyWork completes a survey with the work branch.
func (s *session) surveyWork(ctx context.Context, v *survey) error {
	if err := s.fetchCommit(ctx, v.work, "refs/heads/"+s.workBranch()); err != nil {
		return err
	}
	if v.openPull() != nil && v.work == "" {
		return fmt.Errorf("%w: the branch of %s has just been deleted", gitremote.ErrMoved, v.openPull().GetHTMLURL())
	}
	if v.openPull() != nil || len(v.pulls) == 0 {
		return nil
	}
	if err := s.fetchPullRequest(ctx, v.pulls[0]); err != nil {
		return err
	}
	unmerged, err := s.commitsOf(ctx, []string{v.work}, append(v.mergedHeads(), v.base))
	v.workIsSpent = len(unmerged) == 0
	return err
}

func (s *session) fetchPullRequest(ctx context.Context, pr *github.PullRequest) error {
	return s.fetchCommit(ctx, pr.GetHead().GetSHA(), fmt.Sprintf("refs/pull/%d/head", pr.GetNumber()))
}

// accept notes what a survey found as the state from which later changes count.
// The removals come first, since the earlier state is the only sign of them.
func (s *session) accept(ctx context.Context, v survey) error {
	if err := s.noteRemovals(ctx, v); err != nil {
		return err
	}
	if err := s.track(ctx, s.Branch, v.base); err != nil {
		return err
	}
	return s.track(ctx, s.workBranch(), v.work)
}
