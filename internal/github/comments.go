package github

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/google/go-github/v60/github"
)

// A Comment is one of any kind.
type Comment struct {
	Ref    Ref
	NodeID string
	// Author is empty if the account has been deleted.
	Author string
	Body   string
	URL    string
	// Created is when others could first see it, and Updated when it last changed. GitHub does
	// not tell the latter of a review, so there it is zero.
	Created, Updated time.Time
	// Verdict is that of a review, such as "CHANGES_REQUESTED".
	Verdict string
	// Thread is set for a comment on a line.
	Thread Thread
}

// A Thread is where the comments on a line stand.
type Thread struct {
	// Root is the id of its first comment.
	Root int64
	// Place names the file and the lines.
	Place string
	// Hunk is the diff up to the last of those lines, as it was when the thread began.
	Hunk string
}

// Comments returns the conversation of an issue or a pull request, oldest first.
func (c Client) Comments(ctx context.Context, number int) ([]Comment, error) {
	found, err := listArray[*github.IssueComment](ctx, c, c.path("issues", strconv.Itoa(number), "comments"), nil)
	var comments []Comment
	for _, comment := range found {
		comments = append(comments, commentOnWhole(number, comment))
	}
	return comments, err
}

func commentOnWhole(number int, comment *github.IssueComment) Comment {
	return Comment{
		Ref:     Ref{Number: number, Kind: OnWhole, ID: comment.GetID()},
		NodeID:  comment.GetNodeID(),
		Author:  comment.GetUser().GetLogin(),
		Body:    comment.GetBody(),
		URL:     comment.GetHTMLURL(),
		Created: comment.GetCreatedAt().Time,
		Updated: comment.GetUpdatedAt().Time,
	}
}

// AllComments returns the conversation of a pull request, its reviews and the comments on its lines, oldest first.
func (c Client) AllComments(ctx context.Context, number int) ([]Comment, error) {
	comments, err := c.Comments(ctx, number)
	if err != nil {
		return nil, err
	}
	pull := strconv.Itoa(number)
	// The lines are read first, so that each draft among them has its review in the list.
	onLines, err := listArray[*github.PullRequestComment](ctx, c, c.path("pulls", pull, "comments"), nil)
	if err != nil {
		return nil, err
	}
	reviews, err := listArray[*github.PullRequestReview](ctx, c, c.path("pulls", pull, "reviews"), nil)
	if err != nil {
		return nil, err
	}
	reviewByID := map[int64]*github.PullRequestReview{}
	for _, review := range reviews {
		reviewByID[review.GetID()] = review
		if !isDraft(review) {
			comments = append(comments, summaryOf(number, review))
		}
	}
	for _, found := range onLines {
		review := reviewByID[found.GetPullRequestReviewID()]
		comment := commentOnLine(number, found)
		if review.GetSubmittedAt().After(comment.Created) {
			comment.Created = review.GetSubmittedAt().Time
		}
		if !isDraft(review) {
			comments = append(comments, comment)
		}
	}
	slices.SortStableFunc(comments, func(a, b Comment) int { return a.Created.Compare(b.Created) })
	return comments, nil
}

// isDraft reports whether a review is still being written. Only its author's token shows it.
func isDraft(review *github.PullRequestReview) bool { return review.GetState() == "PENDING" }

func summaryOf(number int, review *github.PullRequestReview) Comment {
	return Comment{
		Ref:     Ref{Number: number, Kind: Review, ID: review.GetID()},
		NodeID:  review.GetNodeID(),
		Author:  review.GetUser().GetLogin(),
		Body:    review.GetBody(),
		URL:     review.GetHTMLURL(),
		Created: review.GetSubmittedAt().Time,
		Verdict: review.GetState(),
	}
}

func commentOnLine(number int, comment *github.PullRequestComment) Comment {
	return Comment{
		Ref:     Ref{Number: number, Kind: OnLine, ID: comment.GetID()},
		NodeID:  comment.GetNodeID(),
		Author:  comment.GetUser().GetLogin(),
		Body:    comment.GetBody(),
		URL:     comment.GetHTMLURL(),
		Created: comment.GetCreatedAt().Time,
		Updated: comment.GetUpdatedAt().Time,
		Thread: Thread{
			Root:  cmp.Or(comment.GetInReplyTo(), comment.GetID()),
			Place: placeOf(comment),
			Hunk:  comment.GetDiffHunk(),
		},
	}
}

func placeOf(comment *github.PullRequestComment) string {
	first, last := comment.GetStartLine(), comment.GetLine()
	note := ""
	if last == 0 {
		first, last = comment.GetOriginalStartLine(), comment.GetOriginalLine()
		note = " of an earlier version (those lines have changed since)"
	}
	if comment.GetSide() == "LEFT" {
		note = " as it is on the base branch"
	}
	switch {
	case last == 0 || comment.GetSubjectType() == "file":
		return comment.GetPath() + ", as a whole"
	case first == 0 || first == last:
		return fmt.Sprintf("%s, line %d%s", comment.GetPath(), last, note)
	}
	return fmt.Sprintf("%s, lines %d to %d%s", comment.GetPath(), first, last, note)
}

// Comment adds to the conversation of an issue or a pull request.
func (c Client) Comment(ctx context.Context, number int, body string) (Comment, error) {
	var created *github.IssueComment
	err := c.call(ctx, func(client *github.Client) error {
		var err error
		created, _, err = client.Issues.CreateComment(ctx, c.Owner, c.Name, number, &github.IssueComment{Body: &body})
		return err
	})
	return commentOnWhole(number, created), err
}

// Reply adds to the thread of a comment on a line.
func (c Client) Reply(ctx context.Context, to Comment, body string) (Comment, error) {
	// GitHub takes no reply to a reply.
	address := c.path("pulls", strconv.Itoa(to.Ref.Number), "comments", fmt.Sprint(to.Thread.Root), "replies")
	var created *github.PullRequestComment
	err := c.call(ctx, func(client *github.Client) error {
		req, err := client.NewRequest(http.MethodPost, address, &github.PullRequestComment{Body: &body})
		if err != nil {
			return err
		}
		_, err = client.Do(ctx, req, &created)
		return err
	})
	return commentOnLine(to.Ref.Number, created), err
}
