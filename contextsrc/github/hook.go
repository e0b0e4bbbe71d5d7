package github

import (
	"context"
	"slices"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/hooks/inbox"
	api "github.com/boucle-go/boucle/internal/github"
)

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
		report(it, c.afterCall())
		api.DefuseCommitMessage(it)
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
		if c.OwnPullRequest && api.IssueOfTask(rec.Task) != 0 {
			// The queue gives the commit a message when the model has called its task finished.
			l.noteFinished(rec.Task, c.it.CommitMessage != "")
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
