package outbox

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/linearapi"
	"github.com/boucle-go/boucle/internal/setting"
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

// The arguments of the four kinds. The command line queues an empty string for
// what a person left out, so every optional argument has to allow one.
type (
	linearComment struct {
		Issue   string `json:"issue" jsonschema:"such as BOU-55"`
		Text    string `json:"text"`
		ReplyTo string `json:"reply_to,omitempty"`
	}
	linearCreate struct {
		Title       string `json:"title"`
		Description string `json:"description,omitempty"`
		Assignee    string `json:"assignee,omitempty" jsonschema:"a name or e-mail address"`
		Team        string `json:"team,omitempty"`
	}
	linearMove struct {
		Issue string `json:"issue" jsonschema:"such as BOU-55"`
		State string `json:"state"`
	}
	linearDismiss struct {
		Comment string `json:"comment" jsonschema:"its id"`
	}
)

// Kinds returns linear_comment, linear_create, linear_move and linear_dismiss,
// which are all automatic.
func (l Linear) Kinds() []Kind {
	kinds := []Kind{
		KindFor("linear_comment",
			"Comment on a Linear issue. To answer a comment, give its id as reply_to: each gets one answer.",
			checkComment, l.comment),
		KindFor("linear_create",
			"Create a Linear issue, as when you need something from a person.",
			l.checkCreate, l.create),
		KindFor("linear_move",
			"Move a Linear issue to a state, such as Done.",
			checkMove, l.move),
		KindFor("linear_dismiss",
			"Mark a Linear comment as needing no answer.",
			checkDismiss, l.dismiss),
	}
	for i := range kinds {
		kinds[i].Window = Forever
	}
	return kinds
}

// Each check below returns all that is wrong, so that one more try can fix it all.

// checkComment gives the comment that is answered as the key, so that it gets one answer.
func checkComment(args linearComment) (string, error) {
	var key string
	var replyToErr error
	if args.ReplyTo != "" {
		key, replyToErr = linearapi.CommentID(args.ReplyTo)
	}
	return key, errors.Join(replyToErr, checkIssue(args.Issue), requireText("text", args.Text))
}

func (l Linear) checkCreate(args linearCreate) (string, error) {
	teamArg := "team (or " + l.Wording.Setting(setting.LinearTeam) + ")"
	return "", errors.Join(requireText("title", args.Title), requireText(teamArg, cmp.Or(args.Team, l.Team)))
}

func checkMove(args linearMove) (string, error) {
	return "", errors.Join(checkIssue(args.Issue), requireText("state", args.State))
}

func checkDismiss(args linearDismiss) (string, error) {
	_, err := linearapi.CommentID(args.Comment)
	return "", err
}

// issueIdentifier matches what people call an issue, such as BOU-55.
var issueIdentifier = regexp.MustCompile(`^[A-Za-z0-9]+-\d+$`)

// checkIssue accepts an identifier, or a UUID such as comments have too.
func checkIssue(issue string) error {
	if issueIdentifier.MatchString(issue) {
		return nil
	}
	if _, err := linearapi.CommentID(issue); err != nil {
		return fmt.Errorf("%.60q names no issue: give one such as BOU-55", issue)
	}
	return nil
}
