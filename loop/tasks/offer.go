package tasks

import (
	"context"
	"fmt"
	"net/url"
	"strings"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/github"
)

// offer puts a claimed task in review, whose branch has been verified and pushed.
func (t *turn) offer(ctx context.Context, id string, p pair, result *boucle.PushResult) error {
	isCleared, err := t.getOpinion(ctx, id, p)
	if err != nil || !isCleared || t.isReviewFullFor(t.ledger.Tasks[id]) {
		return err
	}
	e := t.ledger.Tasks[id]
	if e == nil || e.Claim == nil {
		return nil
	}
	account := describeWork(e, p.Repo)
	pull, err := p.openPullRequest(ctx, github.Offer{
		Head:  e.Branch,
		Base:  e.Work.Base,
		Title: github.DefusePlain(e.Claim.Title),
		Body:  bodyOfOffer(e, account, t.it.Agent),
	})
	if err != nil {
		return fmt.Errorf("its branch is on the remote, but has no pull request yet: %w", err)
	}
	result.URL = pull.GetHTMLURL()
	return t.changeClaimed(id, func(l *ledger, e *entry) {
		e.URL = pull.GetHTMLURL()
		l.notify(subjectOfOffer(e), e.Claim.Title+"\n\n"+describeBranch(e)+"\n\n"+account)
		e.State = Review
		e.Commit = p.tip
		e.Summary = e.Claim.Summary
		e.OfferedAs = e.Claim.Title
		e.Claim = nil
		e.Instructions = nil
		e.Reported = ""
	})
}

func subjectOfOffer(e *entry) string {
	if e.wasOffered() {
		return fmt.Sprintf("task %s is ready for review again: %s", e.ID, e.Claim.Title)
	}
	return fmt.Sprintf("task %s is ready for review: %s", e.ID, e.Claim.Title)
}

func describeBranch(e *entry) string {
	line := fmt.Sprintf("The task %s is on the branch %s in %s, to be merged into %s.",
		e.ID, e.Branch, e.Repo, e.Work.Base)
	return strings.TrimSpace(line + "\n" + e.URL)
}

// describeWork returns the model's summary, and how the work has been checked, as Markdown.
func describeWork(e *entry, repo Repo) string {
	checks := "No checks are set up, so none was run."
	if len(repo.Verify) > 0 {
		checks = "These checks passed:\n\n" + indent(strings.Join(repo.Verify, "\n"))
	}
	paragraphs := []string{e.Claim.Summary, checks, e.Opinion.Verdict}
	return strings.TrimSpace(strings.Join(paragraphs, "\n\n"))
}

// indent makes a block of Markdown in which nothing is markup.
func indent(lines string) string { return "    " + strings.ReplaceAll(lines, "\n", "\n    ") }

// bodyOfOffer starts with the line that closes the task's issue, since markup that the model leaves open would hide it.
func bodyOfOffer(e *entry, account, agent string) string {
	words := github.Defuse(account+"\n\n"+describeOrigin(e, agent), nil)
	return strings.TrimSpace(e.Closing + "\n\n" + words)
}

func describeOrigin(e *entry, agent string) string {
	origin := fmt.Sprintf("The Boucle agent %s did this for its task %s.", agent, e.ID)
	if strings.Contains(e.Link, "://") {
		origin += " " + e.Link
	}
	return origin
}

// openPullRequest opens one, or brings the open one up to date. It returns nil if the remote is no GitHub.
func (c *clone) openPullRequest(ctx context.Context, offer github.Offer) (*github.PullRequest, error) {
	if c.Credential == nil {
		return nil, nil
	}
	client, err := c.remote(c.git, offer.Head).API()
	if err != nil {
		return nil, err
	}
	recent, err := client.PullRequests(ctx, offer.Head, offer.Base)
	if c.hasNoPullRequests(err) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	if len(recent) > 0 && github.IsOpen(recent[0]) {
		return recent[0], client.EditPullRequest(ctx, recent[0], offer)
	}
	return client.OpenPullRequest(ctx, offer)
}

// hasNoPullRequests reports whether an error of the API means that the remote is no GitHub.
func (r Repo) hasNoPullRequests(err error) bool { return github.IsGone(err) && !r.isKnownAsGitHub() }

func (r Repo) isKnownAsGitHub() bool {
	address, err := url.Parse(r.URL)
	if err != nil {
		return false
	}
	return r.APIURL != "" || address.Host == "github.com" || strings.HasSuffix(address.Host, ".ghe.com")
}
