package gitpush

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/commitmsg"
	"github.com/boucle-go/boucle/internal/github"
	"github.com/boucle-go/boucle/internal/text"
)

// The bounds on a pull request. GitHub takes a body of 65,536 characters.
const (
	maxTitle          = 200
	maxCommitsListed  = 40
	maxMessageInOffer = 1000
)

// The part of a pull request's body between these marks is the agent's. A person may write around it.
const (
	accountStart = "<!-- boucle-commits -->"
	accountEnd   = "<!-- /boucle-commits -->"
)

// pullRequestIntro was the whole body in the first release.
const pullRequestIntro = "Opened by a Boucle agent. Its later work is added here until this is merged or closed."

// openPullRequest opens one from the work branch, and returns its address.
func (s *session) openPullRequest(ctx context.Context, p plan) (string, error) {
	subject, err := s.repo.Line(ctx, "log", "-1", "--no-merges", "--format=%s", p.tip)
	if err != nil {
		return "", err
	}
	account, err := s.describeCommits(ctx, p)
	if err != nil {
		return "", err
	}
	client, err := s.remote().API()
	if err != nil {
		return "", err
	}
	created, err := client.OpenPullRequest(ctx, github.Offer{
		Head:  s.workBranch(),
		Base:  s.Branch,
		Title: github.DefusePlain(text.Line(cmp.Or(commitmsg.Summary(subject), s.workBranch()), maxTitle)),
		Body:  account,
	})
	return created.GetHTMLURL(), err
}

// updatePullRequest has the open one describe its commits. The work has been pushed, so a failure is only a problem.
func (s *session) updatePullRequest(ctx context.Context, p plan) {
	if err := s.replaceAccount(ctx, p); err != nil {
		s.it.AddProblem(boucle.Problem{
			Source:      "push",
			Text:        fmt.Sprintf("the description of %s is out of date: %v", p.openPR.GetHTMLURL(), err),
			ForOperator: true,
		})
	}
}

func (s *session) replaceAccount(ctx context.Context, p plan) error {
	body := p.openPR.GetBody()
	if body == pullRequestIntro {
		body = accountStart + accountEnd
	}
	before, rest, hasStart := strings.Cut(body, accountStart)
	end := strings.LastIndex(rest, accountEnd)
	if !hasStart || end < 0 {
		return nil // a person has written their own
	}
	account, err := s.describeCommits(ctx, p)
	if err != nil {
		return err
	}
	client, err := s.remote().API()
	if err != nil {
		return err
	}
	offer := github.Offer{Title: p.openPR.GetTitle(), Body: before + account + rest[end+len(accountEnd):]}
	return client.EditPullRequest(ctx, p.openPR, offer)
}

// describeCommits returns the agent's part of the body, which lists the latest commits, oldest first.
func (s *session) describeCommits(ctx context.Context, p plan) (string, error) {
	log, err := s.repo.Run(ctx, "log", "-z", "--no-merges", "--reverse", "--format=%h %B", p.tip, "--not", p.baseTip)
	if err != nil {
		return "", err
	}
	var closings, items []string
	for commit := range strings.SplitSeq(strings.TrimSuffix(log, "\x00"), "\x00") {
		id, message, _ := strings.Cut(commit, " ")
		if closing := s.closingOf(message); closing != "" && !slices.Contains(closings, closing) {
			closings = append(closings, closing)
		}
		words := strings.TrimSpace(commitmsg.WithoutTrailers(commitmsg.Summary(message)))
		words = text.Plain(text.Head(words, maxMessageInOffer))
		items = append(items, "- "+id+" "+strings.ReplaceAll(words, "\n", "\n  "))
	}
	if left := len(items) - maxCommitsListed; left > 0 {
		items = append([]string{fmt.Sprintf("- %d earlier commits", left)}, items[left:]...)
	}
	list := github.Defuse(strings.Join(items, "\n"), nil)
	return strings.Join(slices.Concat([]string{accountStart}, closings, []string{pullRequestIntro, list, accountEnd}),
		"\n\n"), nil
}

// closingOf returns the line that closes the issue of a commit's task, or "".
func (s *session) closingOf(message string) string {
	for line := range strings.Lines(message) {
		if task, isTrailer := strings.CutPrefix(line, commitmsg.TaskKey+": "); isTrailer && s.Closing != nil {
			return s.Closing(s.it, strings.TrimSpace(task))
		}
	}
	return ""
}
