package github

// This file follows the pull request that the agent keeps open from boucle/AGENT, for which no queue calls.

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/gitremote"
	"github.com/boucle-go/boucle/loop/tasks"
)

// maxRounds is how often the agent is woken for its own pull request, which has no task's
// limits, before a person has to speak again.
const maxRounds = tasks.DefaultMaxIterations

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
