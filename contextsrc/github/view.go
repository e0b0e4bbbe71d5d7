package github

import (
	"context"
	"fmt"
	"slices"

	api "github.com/boucle-go/boucle/internal/github"
)

// ownWork takes the place of a task's id for the pull request that the agent keeps open from boucle/AGENT.
const ownWork = ""

// A subject is a piece of work that people can talk about: a task, or [ownWork].
type subject struct {
	task string
	// issue is zero unless the task is an issue.
	issue int
	// branch is empty until there may be a pull request.
	branch string
}

// A view is what GitHub has about a subject. The last one is kept in the cache, so
// that work goes on while GitHub cannot be reached.
type view struct {
	// Pull is the number of its latest pull request, or zero.
	Pull int `json:"pull,omitempty"`
	// Head is the commit that the pull request is at. It is empty unless that is open.
	Head string `json:"head,omitempty"`
	// IsTurnedDown says that the pull request has been closed without a merge.
	IsTurnedDown bool     `json:"is_turned_down,omitempty"`
	Remarks      []remark `json:"remarks,omitempty"`
	// FailingOnBase names the failed checks that are no remarks, since they fail on the base too.
	FailingOnBase []string `json:"failing_on_base,omitempty"`
	// Discussion is what others had written on the issue when the label was put on, unless an
	// operator's comment has followed that. It is then with that comment.
	Discussion string `json:"discussion,omitempty"`

	// Posted has the id of each comment of the agent's on the issue or the pull request as a whole,
	// by the id in its marker.
	Posted map[string]int64 `json:"posted,omitempty"`
	// Reply is the last comment there in which an operator says something. A bot's does not
	// count, since it could let a task that has reached its limit go on for ever.
	Reply reply `json:"reply,omitzero"`
}

type reply struct {
	ID    int64  `json:"id"`
	Words string `json:"words"`
}

func (c session) viewCache(ctx context.Context, sub subject) api.Cached[view] {
	return api.CachedAt[view](ctx, "view", c.client.API, c.client.String(), sub.task, sub.branch)
}

// look returns what GitHub has about a subject, and enters that in the ledger. Beside
// an error it returns the last view, and leaves the ledger's talk as it is.
func (c session) look(ctx context.Context, sub subject) (view, *talk, error) {
	v, lookErr := c.viewCache(ctx, sub).Refresh(func() (view, error) {
		v := view{Posted: map[string]int64{}}
		if err := c.lookAtIssue(ctx, sub.issue, &v); err != nil {
			return view{}, err
		}
		err := c.lookAtPull(ctx, sub.branch, &v)
		return v, err
	})
	l, err := c.update(func(l *ledger) {
		t := l.talkOf(sub)
		if lookErr == nil {
			l.take(sub.task, t, v)
		}
	})
	if err != nil {
		return view{}, newTalk(), err
	}
	return v, l.Talks[sub.task], lookErr
}

func (c session) lookAtIssue(ctx context.Context, number int, v *view) error {
	if number == 0 {
		return nil
	}
	voices, err := c.conversation(ctx, number)
	if err != nil {
		return err
	}
	v.noteExchange(voices)
	v.Discussion, err = c.discussion(ctx, number, voices)
	if err != nil {
		return err
	}
	v.Remarks, err = c.wholeRemarks(ctx, onIssue, voices)
	return err
}

// noteExchange adds to Posted and Reply. The comments on issues and on pull requests have one sequence of ids.
func (v *view) noteExchange(voices []voice) {
	for _, comment := range voices {
		switch {
		case comment.Ref.Kind != api.OnWhole:
		case comment.isOwn():
			v.Posted[comment.own.ID] = comment.Ref.ID
		case comment.Ref.ID < v.Reply.ID:
		case comment.isOperators && !api.IsBot(comment.Author) && comment.ownWords() != "":
			v.Reply = reply{ID: comment.Ref.ID, Words: comment.ownWords()}
		}
	}
}

func (c session) discussion(ctx context.Context, number int, voices []voice) (string, error) {
	found, _ := c.labelledCache(ctx).Load()
	i := slices.IndexFunc(found, func(l labelled) bool { return l.Number == number })
	if i < 0 {
		return "", nil
	}
	for j, v := range slices.Backward(voices) {
		if v.isOperators {
			voices = voices[j+1:]
			break
		}
	}
	return c.asSeenAt(ctx, voices, found[i].LastLabelling(c.label()).At)
}

func (c session) lookAtPull(ctx context.Context, branch string, v *view) error {
	if branch == "" {
		return nil
	}
	recent, err := c.client.PullRequests(ctx, branch, "")
	if err != nil || len(recent) == 0 {
		return err
	}
	pr := recent[0]
	v.Pull = pr.GetNumber()
	if !api.IsOpen(pr) {
		v.IsTurnedDown = !api.IsMerged(pr)
		return nil
	}
	v.Head = pr.GetHead().GetSHA()
	voices, err := c.review(ctx, v.Pull)
	if err != nil {
		return err
	}
	v.noteExchange(voices)
	onWhole, err := c.wholeRemarks(ctx, onPull, voices)
	if err != nil {
		return err
	}
	onLines, err := c.threadRemarks(ctx, pr, voices)
	if err != nil {
		return err
	}
	v.Remarks = slices.Concat(v.Remarks, onWhole, onLines)
	// A person's words must not wait for a permission that only the checks need.
	if err := c.lookAtChecks(ctx, pr, v); err != nil {
		report(c.it, fmt.Errorf("the checks of a pull request could not be read: %w", err))
	}
	return nil
}

// conversation returns the comments on an issue or a pull request as a whole.
func (c session) conversation(ctx context.Context, number int) ([]voice, error) {
	comments, err := c.client.Comments(ctx, number)
	if err != nil {
		return nil, err
	}
	return c.voicesOf(ctx, comments)
}

// review returns the comments of every kind on a pull request.
func (c session) review(ctx context.Context, number int) ([]voice, error) {
	comments, err := c.client.AllComments(ctx, number)
	if err != nil {
		return nil, err
	}
	return c.voicesOf(ctx, comments)
}
