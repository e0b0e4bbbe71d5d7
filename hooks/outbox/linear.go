package outbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/linearapi"
	"github.com/boucle-go/boucle/internal/paths"
)

// Linear makes the kinds that write to Linear. Credential and AgentDir are required.
type Linear struct {
	_ [0]func() // room to grow: no == and no unkeyed literals

	// Credential gives an OAuth token or a personal API key.
	Credential boucle.CredentialProvider
	// APIURL defaults to Linear's.
	APIURL string
	// Team is the key of the team in which issues are created, such as "BOU".
	Team string
	// AgentDir is the agent folder.
	AgentDir string
	// RepliedFile lists the answered comments, and is relative to AgentDir. The
	// default is memory/replied-comments.json.
	RepliedFile string
	// Wording says how a refused action names Team. The default is that Go field.
	Wording boucle.Wording
}

type linearComment struct {
	Issue   string `json:"issue"`
	Text    string `json:"text"`
	ReplyTo string `json:"reply_to"`
}

type linearCreate struct {
	Title       string `json:"title"`
	Description string `json:"description"`
	Assignee    string `json:"assignee"`
	Team        string `json:"team"`
}

type linearMove struct {
	Issue string `json:"issue"`
	State string `json:"state"`
}

type linearDismiss struct {
	Comment string `json:"comment"`
}

// Kinds returns linear_comment, linear_create, linear_move and linear_dismiss,
// which are all automatic.
func (l Linear) Kinds() []Kind {
	const issue = `"issue":{"type":"string","description":"such as BOU-55"}`
	kinds := []Kind{
		NewKind("linear_comment", "Comment on a Linear issue. To answer a comment, give its id as reply_to: each gets one answer.",
			`{"type":"object","required":["issue","text"],"properties":{`+issue+`,"text":{"type":"string"},"reply_to":{"type":"string"}}}`,
			func(a linearComment) (key string, err error) {
				if a.ReplyTo != "" {
					key, err = linearapi.CommentID(a.ReplyTo)
				}
				return key, errors.Join(err, checkIssue(a.Issue), required("text", a.Text))
			}, l.comment),
		NewKind("linear_create", "Create a Linear issue, as when you need something from a person.",
			`{"type":"object","required":["title"],"properties":{"title":{"type":"string"},"description":{"type":"string"},"assignee":{"type":"string","description":"a name or e-mail address"},"team":{"type":"string"}}}`,
			func(a linearCreate) (string, error) {
				return "", errors.Join(required("title", a.Title), required("team (or [linear] team)", cmp.Or(a.Team, l.Team)))
			}, l.create),
		NewKind("linear_move", "Move a Linear issue to a state, such as Done.",
			`{"type":"object","required":["issue","state"],"properties":{`+issue+`,"state":{"type":"string"}}}`,
			func(a linearMove) (string, error) {
				return "", errors.Join(checkIssue(a.Issue), required("state", a.State))
			}, l.move),
		NewKind("linear_dismiss", "Mark a Linear comment as needing no answer.",
			`{"type":"object","required":["comment"],"properties":{"comment":{"type":"string","description":"its id"}}}`,
			func(a linearDismiss) (string, error) {
				_, err := linearapi.CommentID(a.Comment)
				return "", err
			},
			func(ctx context.Context, _ string, a linearDismiss) (string, error) {
				return "Dismissed " + a.Comment, l.markReplied(ctx, a.Comment)
			}),
	}
	for i := range kinds {
		kinds[i].Window = Forever
	}
	return kinds
}

func required(name, value string) error {
	if strings.TrimSpace(value) == "" {
		return fmt.Errorf("%s is missing", name)
	}
	return nil
}

func checkIssue(id string) error {
	if _, err := linearapi.CommentID(id); err != nil && !regexp.MustCompile(`^[A-Za-z0-9]+-\d+$`).MatchString(id) {
		return fmt.Errorf("%.60q names no issue: give one such as BOU-55", id)
	}
	return nil
}

func (l Linear) client() linearapi.Client {
	return linearapi.Client{URL: l.APIURL, Credential: l.Credential}
}

// final marks an error of Linear's that no retry will mend.
func final(err error) error {
	if errors.Is(err, linearapi.ErrRefused) {
		return marked{err, ErrRefused}
	}
	return err
}

// marked gives an error a class, and keeps its text.
type marked struct {
	error
	class error
}

func (m marked) Unwrap() []error { return []error{m.error, m.class} }

func (l Linear) markReplied(ctx context.Context, id string) error {
	file := paths.In(l.AgentDir, cmp.Or(l.RepliedFile, linearapi.DefaultRepliedFile))
	if it := boucle.FromContext(ctx); it != nil {
		if rel, err := filepath.Rel(l.AgentDir, file); err == nil {
			it.Receipts = append(it.Receipts, rel)
		}
	}
	return linearapi.MarkReplied(ctx, file, id)
}

func (l Linear) comment(ctx context.Context, id string, a linearComment) (string, error) {
	issue, parent := a.Issue, ""
	if a.ReplyTo != "" {
		replyTo, _ := linearapi.CommentID(a.ReplyTo) // it has been checked
		target, err := l.client().Comment(ctx, replyTo)
		if err != nil {
			return "", final(err)
		}
		if !strings.EqualFold(issue, target.Issue.Identifier) && !strings.EqualFold(issue, target.Issue.ID) {
			return "", fmt.Errorf("%w: that comment is on %s, not %s", ErrRefused, target.Issue.Identifier, issue)
		}
		issue, parent = target.Issue.ID, cmp.Or(target.ParentID, target.ID) // threads are one level deep
	}
	comment, err := l.client().CreateComment(ctx, id, issue, parent, a.Text)
	if err == nil && a.ReplyTo != "" {
		err = l.markReplied(ctx, a.ReplyTo)
	}
	return strings.TrimSpace("Commented on " + a.Issue + " " + comment.URL), final(err)
}

func (l Linear) create(ctx context.Context, id string, a linearCreate) (string, error) {
	team, err := l.client().TeamID(ctx, cmp.Or(a.Team, l.Team))
	assignee := ""
	if err == nil && a.Assignee != "" {
		assignee, err = l.client().UserID(ctx, a.Assignee)
	}
	if err != nil {
		return "", final(err)
	}
	issue, err := l.client().CreateIssue(ctx, id, team, assignee, a.Title, a.Description)
	return "Created " + issue.Identifier + " " + issue.URL, final(err)
}

func (l Linear) move(ctx context.Context, _ string, a linearMove) (string, error) {
	state, err := l.client().StateID(ctx, a.Issue, a.State)
	if err == nil {
		err = l.client().Move(ctx, a.Issue, state)
	}
	return "Moved " + a.Issue + " to " + a.State, final(err)
}
