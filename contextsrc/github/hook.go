package github

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/boucle-go/boucle"
	api "github.com/boucle-go/boucle/internal/github"
	"github.com/boucle-go/boucle/internal/gitremote"
	"github.com/boucle-go/boucle/loop/tasks"
)

// maxRounds is how often the agent is woken for its own pull request, which has no task's
// limits, before an operator has to speak again.
const maxRounds = tasks.DefaultMaxIterations

// Handle implements [boucle.Hook]. Trouble with GitHub fails no iteration.
func (s *Source) Handle(ctx context.Context, stage boucle.Stage, it *boucle.Iteration) error {
	ctx, c, err := s.open(ctx, it)
	if err != nil {
		return err
	}
	switch {
	case stage == boucle.StageAdmit && s.OwnPullRequest:
		report(it, c.wakeForFeedback(ctx))
	case stage == boucle.StagePostLLM:
		defuseCommitMessage(it)
		report(it, c.markRead())
	case stage == boucle.StageAct && s.OwnPullRequest:
		report(it, c.respondOnOwn(ctx))
	}
	return nil
}

// defuseCommitMessage is needed since a commit that reaches the default branch closes issues as a pull request does.
func defuseCommitMessage(it *boucle.Iteration) {
	words := cmp.Or(it.CommitMessage, it.Snapshot().Answer)
	if defused := api.DefusePlain(words); defused != words {
		it.CommitMessage = defused
	}
}

// markRead notes which remarks and refusals were in a prompt that the model has answered.
func (c session) markRead() error {
	sizes := c.it.Snapshot().Sizes
	wasShown := func(title string) bool {
		return slices.ContainsFunc(sizes, func(size boucle.SectionSize) bool {
			return size.Source == partName && size.Title == title && size.Tokens > 0
		})
	}
	if c.it.ModelErr != nil {
		return nil
	}
	_, err := c.update(func(l *ledger) {
		for _, t := range l.Talks {
			t.markRead(wasShown)
		}
		for i, r := range l.Refusals {
			l.Refusals[i].IsTold = r.IsTold || wasShown(titleOfRefusal(r))
		}
	})
	return err
}

func (t *talk) markRead(wasShown func(title string) bool) {
	isRound, hasNewWords := false, false
	for key, p := range t.Remarks {
		if !wasShown(titleOfRemark(p.Kind, key)) {
			continue
		}
		isRound = true
		if p.Stage == unread {
			hasNewWords = hasNewWords || p.Kind == onPull
			p.Stage = read
			t.Remarks[key] = p
		}
	}
	if hasNewWords {
		t.Rounds = 0
	}
	if isRound {
		t.Rounds++
	}
}

func (c session) ownSubject() subject {
	return subject{task: ownWork, branch: gitremote.WorkBranch(c.it.Agent)}
}

// wakeForFeedback keeps an idle agent from skipping the model while its own pull request has feedback.
func (c session) wakeForFeedback(ctx context.Context) error {
	v, t, err := c.look(ctx, c.ownSubject())
	if err != nil {
		return fmt.Errorf("the feedback on the agent's pull request could not be read: %w", err)
	}
	fixHasFailed := t.has(v, read, onPull, failedCheck) && c.it.Previous != nil &&
		c.it.Previous.Reason == boucle.ReasonVerify
	needsAnotherTry := fixHasFailed || t.has(v, unread, failedCheck)
	if t.has(v, unread, onPull) || needsAnotherTry && t.Rounds < maxRounds {
		c.it.Woken = true
		return nil
	}
	if !needsAnotherTry {
		return nil
	}
	return &boucle.Failure{
		Err: fmt.Errorf("a check of pull request #%d still fails after %d tries, and no longer wakes the agent: "+
			"tell it on the pull request what to do", v.Pull, maxRounds),
		NeedsPerson: true,
	}
}

// respondOnOwn is [Source.Respond] for the agent's own pull request.
func (c session) respondOnOwn(ctx context.Context) error {
	sub := c.ownSubject()
	var settleErr error
	if len(c.it.Unlanded) == 0 {
		v, _ := c.viewCache(ctx, sub).Load()
		settleErr = c.settle(sub, c.pushedCommit(v.Pull), "")
	}
	postErr := c.postAll(ctx, c.basePosts(ctx, sub))
	return errors.Join(settleErr, postErr, c.matchReplies())
}

// pushedCommit returns the tip of the agent's pull request, as this iteration has left it, or "".
func (c session) pushedCommit(pull int) string {
	for _, push := range c.it.Snapshot().Pushes {
		if strings.HasSuffix(push.URL, fmt.Sprintf("/pull/%d", pull)) {
			return push.Commit
		}
	}
	return ""
}
