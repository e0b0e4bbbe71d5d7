package inbox

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/hooks/outbox"
	"github.com/boucle-go/boucle/internal/layout"
	"github.com/boucle-go/boucle/internal/storedtime"
	"github.com/boucle-go/boucle/internal/text"
)

const (
	// remindAfter is when a question is posted again.
	remindAfter = 24 * time.Hour
	// longestSend is how long the outbox may take to send an action, which looks uncertain meanwhile.
	longestSend = 5 * time.Minute
	// maxPostsAtOnce keeps a flood of approvals within a chat's limits. The rest follow later.
	maxPostsAtOnce = 15
	// maxShownArgsBytes is the size of the largest action that is shown, and so can be approved.
	maxShownArgsBytes = 12_000
	// maxKeptMessageIDs is for how many of a question's messages a reply is recognised.
	maxKeptMessageIDs = 100
	tokenLetters      = 10
)

// The commands that buttons give. Each is followed by "_" and a token.
const (
	chooseCommand  = "choose"
	approveCommand = "approve"
	rejectCommand  = "reject"
)

// A posted stands for one version of a question or an approval in the chat. It is saved
// before its message is sent, so a button always has one, and dropped once that version no
// longer waits. A crash between the sending and the next save repeats the message.
type posted struct {
	// Item is the id of the question or the action.
	Item string `json:"item"`
	// Version stands for the action's content and state. It is empty for a question.
	Version string `json:"version,omitempty"`
	// Token is in the commands of its buttons. It is random, so that no model can put a
	// command that approves one thing into the text of another.
	Token string `json:"token"`
	// Messages has the ids of its messages.
	Messages []string `json:"messages,omitempty"`
	// Sent is when it was last posted.
	Sent time.Time `json:"sent,omitzero"`
}

func (p posted) command(name string) string { return "/" + name + "_" + p.Token }

// A subject is a question or an approval that belongs in the chat.
type subject struct {
	item, version string
	// repeats says that it is posted again each day.
	repeats bool
	// compose returns its message.
	compose func(posted) Post
}

func (s subject) matches(p posted) bool { return p.Item == s.item && p.Version == s.version }

func (s subject) isDue(p posted) bool {
	return p.Sent.IsZero() || s.repeats && storedtime.Age(p.Sent) >= remindAfter
}

// postDue posts each question and approval that is not in the chat, or is due a reminder.
func (b *Inbox) postDue(ctx context.Context, it *boucle.Iteration) error {
	return alone(ctx, it, layout.ChatPostLock, func() error {
		// Approvals that cannot be read keep no question back, and lose their buttons.
		actions, listErr := b.waitingActions(it)
		var subjects []subject
		var posts []posted
		err := update(it.State, func(l *ledger) error {
			subjects = subjectsOf(it, l.openQuestions(it), actions)
			l.Posts = postsFor(subjects, l.Posts)
			posts = l.Posts
			return nil
		})
		if err != nil {
			return err
		}
		return errors.Join(listErr, b.postEach(ctx, it, subjects, posts))
	})
}

// postsFor returns a posted for each subject: the old one if there is one, or else a new one.
func postsFor(subjects []subject, old []posted) []posted {
	var posts []posted
	for _, s := range subjects {
		if i := slices.IndexFunc(old, s.matches); i >= 0 {
			posts = append(posts, old[i])
		} else {
			posts = append(posts, posted{Item: s.item, Version: s.version, Token: randomWord(tokenLetters)})
		}
	}
	return posts
}

// postEach stops at the first error, since the chat is then likely to refuse the rest too.
func (b *Inbox) postEach(ctx context.Context, it *boucle.Iteration, subjects []subject, posts []posted) error {
	count := 0
	for i, s := range subjects {
		if !s.isDue(posts[i]) || count == maxPostsAtOnce || ctx.Err() != nil {
			continue
		}
		count++
		ids, err := b.post(ctx, s.compose(posts[i]))
		if err != nil {
			return err
		}
		if err := markSent(it.State, posts[i].Token, ids); err != nil {
			return err
		}
	}
	return nil
}

func markSent(state *boucle.State, token string, ids []string) error {
	return update(state, func(l *ledger) error {
		for i, p := range l.Posts {
			if p.Token == token {
				all := slices.Concat(p.Messages, ids)
				l.Posts[i].Messages = all[max(0, len(all)-maxKeptMessageIDs):]
				l.Posts[i].Sent = time.Now().UTC()
			}
		}
		return nil
	})
}

func (b *Inbox) waitingActions(it *boucle.Iteration) ([]outbox.Action, error) {
	if b.Approvals == nil {
		return nil, nil
	}
	actions, err := b.Approvals.List(it)
	return slices.DeleteFunc(actions, func(a outbox.Action) bool {
		mayBeOnItsWay := a.State == outbox.Uncertain && storedtime.Age(a.Attempted) < longestSend
		return !a.State.WaitsForPerson() || mayBeOnItsWay
	}), err
}

func subjectsOf(it *boucle.Iteration, questions []Question, actions []outbox.Action) []subject {
	var subjects []subject
	for _, question := range questions {
		compose := func(p posted) Post { return questionPost(it.Agent, question, p) }
		subjects = append(subjects, subject{item: question.ID, repeats: true, compose: compose})
	}
	for _, action := range actions {
		compose := func(p posted) Post { return approvalPost(it, action, p) }
		subjects = append(subjects, subject{item: action.ID, version: versionOf(action), compose: compose})
	}
	return subjects
}

// versionOf has the state too, since approving an action that may have been sent means sending it again.
func versionOf(action outbox.Action) string { return string(action.State) + " " + action.Digest() }

// questionHeading finds the question's id at the start of what [questionPost] makes.
var questionHeading = regexp.MustCompile(`^.* asks \((\w+)\):\n`)

func questionPost(agent string, question Question, p posted) Post {
	heading := fmt.Sprintf("%s asks (%s):", agent, question.ID)
	if !p.Sent.IsZero() {
		heading = "Reminder: " + heading
	}
	post := Post{Text: heading + "\n\n" + text.Plain(question.describe()) + "\n\nTo answer, reply to this message."}
	for i, choice := range question.Choices {
		command := fmt.Sprintf("%s_%d", p.command(chooseCommand), i+1)
		post.Buttons = append(post.Buttons, Button{Label: choice, Command: command})
	}
	return post
}

func approvalPost(it *boucle.Iteration, action outbox.Action, p posted) Post {
	approve := Button{Label: "Approve", Command: p.command(approveCommand)}
	reject := Button{Label: "Reject", Command: p.command(rejectCommand)}
	heading := "wants your approval for"
	switch action.State {
	case outbox.Uncertain:
		heading = "cannot tell whether it has sent"
		approve.Label = "Send again"
	case outbox.Manual:
		heading = "needs you to carry out"
		reject.Label = "Close it"
	}

	content := showArgs(action)
	if !fitsChat(action) {
		show := it.Wording.Command("actions show "+action.ID, "outbox.Outbox.List")
		content = "It is too long to show here, and so to approve. Read it with " + show + "."
	}
	post := Post{Buttons: []Button{approve, reject}}
	if action.State == outbox.Manual || !fitsChat(action) {
		post.Buttons = []Button{reject}
	}
	paragraphs := []string{fmt.Sprintf("%s %s this %s (%s):", it.Agent, heading, action.Kind, action.ID), content}
	if action.Detail != "" {
		paragraphs = append(paragraphs, action.Detail)
	}
	post.Text = text.Plain(strings.Join(paragraphs, "\n\n"))
	return post
}

func fitsChat(action outbox.Action) bool { return len(action.Args) <= maxShownArgsBytes }

// showArgs returns all of an action's arguments as JSON, in which no text can pose as another field.
func showArgs(action outbox.Action) string {
	var indented bytes.Buffer
	if err := json.Indent(&indented, action.Args, "", "  "); err != nil {
		return string(action.Args)
	}
	return indented.String()
}
