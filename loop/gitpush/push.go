package gitpush

import (
	"context"
	"errors"
	"fmt"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/gitremote"
)

// push makes one attempt to send the work, and fills in result as far as it gets.
func (s *session) push(ctx context.Context, result *boucle.PushResult) error {
	if s.repo.Head == "" {
		return nil
	}
	plan, err := s.makePlan(ctx)
	// A plan that failed half way still says where the remote stands.
	result.Commit = plan.targetTip
	result.URL = plan.openPR.GetHTMLURL()
	if err != nil {
		return err
	}
	if !plan.hasWork {
		// An agent that is being skipped has not pulled, so it catches up here.
		// If something is in the way, the next pull says what.
		_ = s.moveTo(ctx, plan)
		return nil
	}
	if plan.tip != plan.targetTip {
		if err := s.checkAndSend(ctx, plan); err != nil {
			return err
		}
		result.Commit = plan.tip
		result.Sent = true
		s.catchUp(ctx, plan)
	}
	if plan.targetBranch == s.Branch {
		return nil
	}
	if plan.openPR != nil {
		s.updatePullRequest(ctx, plan)
		return nil
	}
	url, err := s.openPullRequest(ctx, plan)
	if err != nil {
		return err
	}
	result.URL = url
	return nil
}

func (s *session) checkAndSend(ctx context.Context, p plan) error {
	push := gitremote.Push{
		Commit:  p.tip,
		Branch:  p.targetBranch,
		OldTip:  p.targetTip,
		BaseTip: p.baseTip,
		// Where a repository that was not surveyed stands is not known.
		WithoutLease: s.endpoint.pushesElsewhere || s.endpoint.hasMirrors,
	}
	if err := s.remote().Scan(ctx, push, s.scanOptions()); err != nil {
		return err
	}
	if err := s.verify(ctx, p.tip); err != nil {
		return err
	}
	if len(s.Verify) > 0 {
		s.it.ReportStep("sending " + s.name())
	}
	if err := s.remote().UploadLFS(ctx, push); err != nil {
		return err
	}
	if p.targetBranch != s.Branch {
		if err := s.confirmPullRequest(ctx, p); err != nil {
			return err
		}
	}
	return s.remote().Send(ctx, push)
}

// catchUp brings the repository up to what was sent. The push has succeeded, so
// each step is tried whatever became of the others, and a failure is only a problem.
func (s *session) catchUp(ctx context.Context, p plan) {
	trackErr := s.track(context.WithoutCancel(ctx), p.targetBranch, p.tip)
	ageErr := s.ageRemovals(ctx)
	moveErr := s.moveTo(ctx, p)
	if err := errors.Join(trackErr, ageErr, moveErr); err != nil {
		s.it.AddProblem(boucle.Problem{
			Source: "pull",
			Text:   fmt.Sprintf("%s was pushed, but not brought up to date: %v", s.name(), err),
		})
	}
}
