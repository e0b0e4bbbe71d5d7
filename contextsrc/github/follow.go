package github

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/boucle-go/boucle"
	api "github.com/boucle-go/boucle/internal/github"
	"github.com/boucle-go/boucle/loop/tasks"
)

// subjectOf returns what can be said about a task on GitHub, and whether there is anything.
func (s *Source) subjectOf(status tasks.Status) (subject, bool) {
	sub := subject{task: status.ID}
	if status.Source == partName {
		sub.issue = api.IssueOfTask(status.ID)
	}
	if status.URL != "" && strings.EqualFold(status.Repo, s.Repo) {
		sub.branch = status.Branch
	}
	return sub, sub.issue != 0 || sub.branch != ""
}

// Feedback implements [tasks.Follower]. It also lets the operators' replies answer the tasks' questions.
func (s *Source) Feedback(ctx context.Context, it *boucle.Iteration, all []tasks.Status) ([]string, error) {
	ctx, c, err := s.open(ctx, it)
	if err != nil {
		return nil, err
	}
	// One outage fails every look, and is one problem.
	firstErr := c.forgetEnded(ctx, all)
	var ids []string
	for _, status := range all {
		sub, ok := s.subjectOf(status)
		if !ok || status.State == tasks.Open {
			continue
		}
		v, t, err := c.look(ctx, sub)
		if err != nil {
			firstErr = cmp.Or(firstErr, err)
			continue
		}
		report(it, c.takeAnswers(status.ID, t, v.Reply))
		// A task that is being worked on gets its failed checks with its next turn.
		if t.has(v, unread, onIssue, onPull) || status.State == tasks.Review && t.has(v, unread, failedCheck) {
			ids = append(ids, status.ID)
		}
	}
	return ids, firstErr
}

func isAmong(all []tasks.Status, id string) bool {
	return slices.ContainsFunc(all, func(status tasks.Status) bool { return status.ID == id })
}

// forgetEnded takes a last look at the pull request of each task that has ended, and drops its talk.
func (c session) forgetEnded(ctx context.Context, live []tasks.Status) error {
	l, err := loadLedger(c.it.State)
	if err != nil {
		return err
	}
	for _, id := range slices.Sorted(maps.Keys(l.Talks)) {
		if id == ownWork || isAmong(live, id) {
			continue
		}
		if _, _, err := c.look(ctx, subject{task: id, branch: l.Talks[id].Branch}); err != nil {
			return err
		}
		if _, err := c.update(func(l *ledger) { l.dropTalk(id) }); err != nil {
			return err
		}
	}
	return nil
}

// takeAnswers lets an operator's reply answer each question of a task that was posted before it.
func (c session) takeAnswers(task string, t *talk, latest reply) error {
	if latest.ID == 0 || c.it.DryRun {
		return nil
	}
	questions, err := c.questionsOf(task, t)
	if err != nil {
		return err
	}
	for _, question := range questions {
		posted := t.Posted[c.questionID(question)]
		if posted == 0 || posted > latest.ID {
			continue
		}
		if _, err := c.Inbox.Answer(c.it, question.ID, answerIn(latest.Words, question.Choices)); err != nil {
			return &boucle.Failure{
				Err:         fmt.Errorf("the reply on GitHub does not answer question %s: %w", question.ID, err),
				NeedsPerson: true,
			}
		}
	}
	return nil
}

// answerIn returns a reply with the choice in place of a first line that is its number.
func answerIn(words string, choices []string) string {
	first, rest, _ := strings.Cut(words, "\n")
	number, err := strconv.Atoi(strings.Trim(first, " ."))
	if err != nil || number < 1 || number > len(choices) || slices.Contains(choices, first) {
		return words
	}
	return choices[number-1] + "\n" + rest
}

// Respond implements [tasks.Follower]. It posts the tasks' questions, and lets the answers
// go out for each task that is in review again.
func (s *Source) Respond(ctx context.Context, it *boucle.Iteration, all []tasks.Status) error {
	ctx, c, err := s.open(ctx, it)
	if err != nil {
		return err
	}
	var posts []post
	var errs []error
	for _, status := range all {
		sub, ok := s.subjectOf(status)
		if !ok || status.State == tasks.Open {
			continue
		}
		if status.State == tasks.Review {
			errs = append(errs, c.settle(sub, status.Commit, status.Summary))
		}
		more, err := c.postsFor(ctx, sub)
		errs = append(errs, err)
		posts = append(posts, more...)
	}
	posts = append(posts, c.labelPosts(ctx, all)...)
	errs = append(errs, c.postAll(ctx, posts))
	return errors.Join(append(errs, c.matchReplies())...)
}
