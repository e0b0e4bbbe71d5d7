package outbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/linearapi"
	"github.com/boucle-go/boucle/internal/paths"
	"github.com/boucle-go/boucle/internal/setting"
	"github.com/boucle-go/boucle/lock"
)

func (l Linear) client() linearapi.Client {
	return linearapi.Client{
		URL:             l.APIURL,
		Credential:      l.Credential,
		CredentialField: setting.LinearActionsCredential,
	}
}

// classifyLinear marks an error of Linear's that no retry will fix.
func classifyLinear(err error) error {
	if errors.Is(err, linearapi.ErrRefused) {
		return withClass(err, ErrRefused)
	}
	return err
}

// comment writes a comment whose id is the action's, so a repeat adds nothing.
func (l Linear) comment(ctx context.Context, id string, args linearComment) (string, error) {
	if args.ReplyTo != "" {
		return l.reply(ctx, id, args)
	}
	comment, err := l.client().CreateComment(ctx, id, args.Issue, "", args.Text)
	if err != nil {
		return "", classifyLinear(err)
	}
	return commentResult(args.Issue, comment), nil
}

// reply answers a comment in its thread, and lists that comment as answered.
func (l Linear) reply(ctx context.Context, id string, args linearComment) (string, error) {
	targetID, err := linearapi.CommentID(args.ReplyTo)
	if err != nil {
		return "", withClass(err, ErrRefused)
	}
	target, err := l.client().Comment(ctx, targetID)
	if err != nil {
		return "", classifyLinear(err)
	}
	issue := target.Issue
	if !strings.EqualFold(args.Issue, issue.Identifier) && !strings.EqualFold(args.Issue, issue.ID) {
		return "", fmt.Errorf("%w: that comment is on %s, not %s", ErrRefused, issue.Identifier, args.Issue)
	}

	parentID := cmp.Or(target.ParentID, target.ID) // threads are one level deep
	comment, err := l.client().CreateComment(ctx, id, issue.ID, parentID, args.Text)
	if err != nil {
		return "", classifyLinear(err)
	}
	if err := l.markReplied(ctx, targetID); err != nil {
		return "", err
	}
	return commentResult(args.Issue, comment), nil
}

// commentResult says where a comment went. One that has been deleted has no URL.
func commentResult(issue string, comment linearapi.Comment) string {
	return strings.TrimSpace("Commented on " + issue + " " + comment.URL)
}

// create makes an issue whose id is the action's, so a repeat adds nothing.
func (l Linear) create(ctx context.Context, id string, args linearCreate) (string, error) {
	teamID, err := l.client().TeamID(ctx, cmp.Or(args.Team, l.Team))
	if err != nil {
		return "", classifyLinear(err)
	}
	assigneeID := ""
	if args.Assignee != "" {
		assigneeID, err = l.client().UserID(ctx, args.Assignee)
		if err != nil {
			return "", classifyLinear(err)
		}
	}
	issue, err := l.client().CreateIssue(ctx, id, teamID, assigneeID, args.Title, args.Description)
	if err != nil {
		return "", classifyLinear(err)
	}
	return "Created " + issue.Identifier + " " + issue.URL, nil
}

func (l Linear) move(ctx context.Context, _ string, args linearMove) (string, error) {
	stateID, err := l.client().StateID(ctx, args.Issue, args.State)
	if err != nil {
		return "", classifyLinear(err)
	}
	if err := l.client().Move(ctx, args.Issue, stateID); err != nil {
		return "", classifyLinear(err)
	}
	return "Moved " + args.Issue + " to " + args.State, nil
}

func (l Linear) dismiss(ctx context.Context, _ string, args linearDismiss) (string, error) {
	if err := l.markReplied(ctx, args.Comment); err != nil {
		return "", err
	}
	return "Dismissed " + args.Comment, nil
}

// markReplied lists a comment as answered, and has the loop commit the list.
func (l Linear) markReplied(ctx context.Context, commentID string) error {
	file := paths.In(l.AgentDir, cmp.Or(l.RepliedFile, linearapi.DefaultRepliedFile))
	if it := boucle.FromContext(ctx); it != nil {
		if receipt, err := filepath.Rel(l.AgentDir, file); err == nil {
			it.Receipts = append(it.Receipts, receipt)
		}
	}

	// A person's command may write the list at the same time as the loop.
	lockDir, err := linearapi.RepliedLock(file)
	if err != nil {
		return err
	}
	repliedLock, err := lock.Wait(ctx, lockDir)
	if err != nil {
		return err
	}
	defer repliedLock.Release()
	return linearapi.MarkReplied(file, commentID)
}
