package github

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/hooks/outbox"
	api "github.com/boucle-go/boucle/internal/github"
	"github.com/boucle-go/boucle/internal/text"
)

// The names of the kinds of action.
const (
	kindComment = "github_comment"
	kindReply   = "github_reply"
	kindCreate  = "github_create"
)

const (
	// maxTitleSize and maxTextSize are in characters. GitHub's limits are 256 and 65,536.
	maxTitleSize = 250
	maxTextSize  = 60_000
	// maxReplies is how many comments one iteration is given, and may answer.
	maxReplies = 50
	// clockMargin allows for a clock that is ahead of GitHub's.
	clockMargin = time.Hour
	// maxLookBack bounds the search for an issue that an action may have made, whose file can name any date.
	maxLookBack = 30 * 24 * time.Hour
)

type commentArgs struct {
	Number int    `json:"number" minimum:"1" jsonschema:"of the issue or the pull request"`
	Text   string `json:"text" jsonschema:"Markdown"`
}

type replyArgs struct {
	Comment string `json:"comment" jsonschema:"as the prompt names it, such as 12#discussion_r345"`
	Text    string `json:"text" jsonschema:"Markdown: what you have changed, or why not"`
}

type createArgs struct {
	Title string `json:"title"`
	Text  string `json:"text,omitempty" jsonschema:"Markdown"`
}

// Kinds returns github_comment, github_reply and github_create, which are all automatic. Their
// text can close no issue, and mention nobody but the operators.
func (s *Source) Kinds() []outbox.Kind {
	comment := kindOf(s, kindComment,
		"Comment on an issue or a pull request on GitHub. To answer a comment, use "+kindReply+".",
		checkComment, session.sendComment)
	reply := kindOf(s, kindReply,
		"Answer a comment on GitHub. Each gets one answer, which waits until your work on it has been pushed. "+
			"Until then, another call replaces it.",
		checkReply, session.sendReply)
	reply.IsEarly = isEarly
	reply.MaxPerIteration = maxReplies
	create := kindOf(s, kindCreate,
		"Open an issue on GitHub. It is no task unless an operator labels it.",
		checkCreate, session.sendCreate)
	return []outbox.Kind{comment, reply, create}
}

// kindOf makes a kind whose send looks for the action's marker first, so that a retry is always safe.
func kindOf[Args any](
	s *Source, name, description string,
	check func(Args) (key string, err error),
	send func(session, context.Context, outbox.Action, Args) (string, error),
) outbox.Kind {
	kind := outbox.KindFor[Args](name, description, check, nil)
	kind.Window = outbox.Forever
	kind.Send = func(ctx context.Context, a outbox.Action) (string, error) {
		if _, err := kind.Check(a.Request); err != nil {
			return "", fmt.Errorf("%w: %w", outbox.ErrRefused, err)
		}
		var args Args
		if err := json.Unmarshal(a.Args, &args); err != nil {
			return "", fmt.Errorf("%w: %w", outbox.ErrRefused, err)
		}
		ctx, c, err := s.open(ctx, cmp.Or(boucle.FromContext(ctx), &boucle.Iteration{}))
		if err != nil {
			return "", err
		}
		result, err := send(c.beforeWriting(), ctx, a, args)
		return result, classify(err)
	}
	return kind
}

// classify marks an error of GitHub's that no retry will fix.
func classify(err error) error {
	switch {
	case api.IsGone(err) || api.IsReadOnly(err):
		return fmt.Errorf("%w: %w", outbox.ErrRefused, err)
	case api.Status(err) != http.StatusUnprocessableEntity:
		return err
	case strings.Contains(err.Error(), "pending review"):
		return fmt.Errorf("%w: the owner of the token has begun a review there, and has to submit it first",
			outbox.ErrNotSent)
	case strings.Contains(err.Error(), "too quickly"):
		return api.ErrRateLimit
	}
	return fmt.Errorf("%w: %w", outbox.ErrRefused, err)
}

func checkComment(args commentArgs) (string, error) { return "", checkText(args.Text) }

// checkReply gives the comment as the key, so that it gets one answer.
func checkReply(args replyArgs) (string, error) {
	ref, err := api.ParseRef(args.Comment)
	return ref.String(), errors.Join(err, checkText(args.Text))
}

func checkCreate(args createArgs) (string, error) {
	if strings.TrimSpace(args.Title) == "" {
		return "", errors.New("title is missing")
	}
	if utf8.RuneCountInString(titleOf(args)) > maxTitleSize {
		return "", fmt.Errorf("the title is over the limit of %d characters: shorten it", maxTitleSize)
	}
	return "", checkSize(args.Text)
}

func titleOf(args createArgs) string {
	return api.DefusePlain(text.Plain(strings.Join(strings.Fields(args.Title), " ")))
}

func checkText(words string) error {
	if strings.TrimSpace(words) == "" {
		return errors.New("text is missing")
	}
	return checkSize(words)
}

func checkSize(words string) error {
	if utf8.RuneCountInString(words) > maxTextSize {
		return fmt.Errorf("the text is over the limit of %d characters: shorten it", maxTextSize)
	}
	return nil
}

func (c session) sendComment(ctx context.Context, a outbox.Action, args commentArgs) (string, error) {
	made, err := c.comment(ctx, args.Number, a.ID, args.Text)
	if api.IsGone(err) {
		return "", fmt.Errorf("%s shows no issue or pull request #%d: %w", c.client, args.Number, err)
	}
	return fmt.Sprintf("Commented on #%d %s", args.Number, made.URL), err
}

func (c session) sendReply(ctx context.Context, a outbox.Action, args replyArgs) (string, error) {
	ref, err := api.ParseRef(args.Comment)
	if err != nil {
		return "", err
	}
	list := c.review
	if ref.Kind == api.OnWhole { // it may be on an issue, which has no reviews
		list = c.conversation
	}
	voices, err := list(ctx, ref.Number)
	if err != nil {
		return "", err
	}
	if made, isThere := findPosted(voices, a.ID); isThere {
		return "Answered " + made.URL, nil
	}
	target, err := c.toAnswer(voices, ref)
	if err != nil {
		return "", fmt.Errorf("%w: %w", outbox.ErrRefused, err)
	}
	marker := api.Marker{ID: a.ID, Answers: ref}
	var made api.Comment
	if ref.Kind == api.OnLine {
		made, err = c.client.Reply(ctx, target, c.body(marker, args.Text))
	} else {
		words := "In answer to " + target.URL + "\n\n" + args.Text // only comments on lines have threads
		made, err = c.client.Comment(ctx, ref.Number, c.body(marker, words))
	}
	return "Answered " + made.URL, err
}

// toAnswer returns the comment with the ref, unless it may get no answer.
func (c session) toAnswer(voices []voice, ref api.Ref) (api.Comment, error) {
	i := slices.IndexFunc(voices, func(v voice) bool { return v.Ref == ref })
	switch {
	case i < 0:
		return api.Comment{}, fmt.Errorf("%s has no comment %s: it may have been deleted", c.client, ref)
	case voices[i].isOwn():
		return api.Comment{}, errors.New("that comment is the agent's own")
	case api.IsBot(voices[i].Author) && !c.isOperator(voices[i].Author):
		return api.Comment{}, fmt.Errorf("that comment is by %s, a bot that is no operator", voices[i].Author)
	case slices.ContainsFunc(voices, func(v voice) bool { return v.own.Answers == ref }):
		return api.Comment{}, errors.New("that comment has its answer: say more with a comment on the whole")
	}
	return voices[i].Comment, nil
}

func (c session) sendCreate(ctx context.Context, a outbox.Action, args createArgs) (string, error) {
	// The record of an attempt may have been lost with its machine, so even the first one looks.
	since := time.Now().Add(-min(max(time.Since(a.Created), 0), maxLookBack))
	if !a.Attempted.IsZero() && a.Attempted.Before(since) {
		since = a.Attempted
	}
	recent, err := c.client.ChangedSince(ctx, since.Add(-clockMargin))
	if err != nil {
		return "", err
	}
	for _, issue := range recent {
		marker, err := c.ownMarker(issue.GetUser().GetLogin(), issue.GetBody())
		if err != nil {
			return "", err
		}
		if marker.ID == a.ID {
			return describeCreated(issue), nil
		}
	}
	issue, err := c.client.CreateIssue(ctx, titleOf(args), c.body(api.Marker{ID: a.ID}, args.Text))
	return describeCreated(issue), err
}

func describeCreated(issue *api.Issue) string {
	return fmt.Sprintf("Created #%d %s", issue.GetNumber(), issue.GetHTMLURL())
}
