package github

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/hooks/inbox"
	api "github.com/boucle-go/boucle/internal/github"
	"github.com/boucle-go/boucle/internal/gitremote"
	"github.com/boucle-go/boucle/loop/tasks"
)

// maxRounds is how often the agent is woken for its own pull request, which has no task's
// limits, before a person has to speak again.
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
		api.DefuseCommitMessage(it)
		report(it, c.afterCall())
	case stage == boucle.StageAct && s.OwnPullRequest:
		report(it, c.respondOnOwn(ctx))
	}
	return nil
}

// afterCall notes which remarks and refusals were in a prompt that the model has answered.
func (c session) afterCall() error {
	rec := c.it.Snapshot()
	wasShown := func(title string) bool {
		return slices.ContainsFunc(rec.Sizes, func(size boucle.SectionSize) bool {
			return size.Source == partName && size.Title == title && size.Tokens > 0
		})
	}
	// A call that has failed at no cost may be tried again for nothing.
	if c.it.ModelErr != nil && rec.Usage == (boucle.Usage{}) {
		return nil
	}
	questions, err := c.Inbox.Questions(c.it)
	if err != nil {
		return err
	}
	_, err = c.update(func(l *ledger) {
		for _, t := range l.Talks {
			t.countRound(wasShown, questions, c.it.ID)
		}
		if c.it.ModelErr == nil {
			l.markRead(wasShown)
		}
	})
	return err
}

// countRound counts an iteration that has had any of a talk's remarks, and notes what that has asked.
func (t *talk) countRound(wasShown func(title string) bool, open []inbox.Question, iteration string) {
	isRound := false
	for key, p := range t.Remarks {
		isRound = isRound || wasShown(titleOfRemark(p.Kind, key))
	}
	var asked []string
	for _, q := range open {
		if slices.Contains(t.Asked, q.ID) || isRound && q.Iteration == iteration {
			asked = append(asked, q.ID)
		}
	}
	t.Asked = asked
	if isRound {
		t.Rounds++
	}
}

func (l *ledger) markRead(wasShown func(title string) bool) {
	for _, t := range l.Talks {
		for key, p := range t.Remarks {
			if p.Stage != unread || !wasShown(titleOfRemark(p.Kind, key)) {
				continue
			}
			p.Stage = read
			t.Remarks[key] = p
			if p.Kind == onPull && !p.IsBots {
				t.Rounds = 1
			}
		}
	}
	for i, r := range l.Refusals {
		l.Refusals[i].IsTold = r.IsTold || wasShown(titleOfRefusal(r))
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
	report(c.it, c.takeAnswers(ownWork, t, v.Reply))
	fixHasFailed := t.has(v, read, onPull, failedCheck) && c.it.Previous != nil &&
		c.it.Previous.Reason == boucle.ReasonVerify
	needsAnotherTry := fixHasFailed || t.has(v, unread, onPull, failedCheck)
	hasPersonsWords := slices.ContainsFunc(v.Remarks, func(r remark) bool {
		return r.Kind == onPull && !r.IsBots && t.Remarks[r.Key].Stage == unread
	})
	if hasPersonsWords || needsAnotherTry && t.Rounds < maxRounds {
		c.it.Woken = true
		return nil
	}
	if !needsAnotherTry {
		return nil
	}
	return &boucle.Failure{
		Err: fmt.Errorf("pull request #%d has had %d rounds for checks and bots, and no longer wakes the agent: "+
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
	posts, questionsErr := c.postsFor(ctx, sub)
	postErr := c.postAll(ctx, posts)
	return errors.Join(settleErr, questionsErr, postErr, c.matchReplies())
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
