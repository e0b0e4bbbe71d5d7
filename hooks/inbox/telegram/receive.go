package telegram

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/go-telegram/bot"

	"github.com/boucle-go/boucle/hooks/inbox"
)

// maxPages bounds one call of Receive, since anyone can write to a bot. A page has 100 updates.
const maxPages = 20

// An update has only the fields that are read. The library's type refuses a whole update
// for one part of a kind that is newer than the library.
type update struct {
	ID      int64    `json:"update_id"`
	Message *message `json:"message"`
	Edited  *message `json:"edited_message"`
	Press   *press   `json:"callback_query"`
}

type message struct {
	ID      int      `json:"message_id"`
	From    user     `json:"from"`
	Chat    chat     `json:"chat"`
	Text    string   `json:"text"`
	ReplyTo *message `json:"reply_to_message"`
	// ForwardOrigin, ForwardDate and ViaBot show that the sender did not write the text.
	ForwardOrigin *struct{} `json:"forward_origin"`
	ForwardDate   int64     `json:"forward_date"`
	ViaBot        *user     `json:"via_bot"`
	// The rest show that the sender has posted something other than text.
	Photo    []struct{} `json:"photo"`
	Voice    *struct{}  `json:"voice"`
	Document *struct{}  `json:"document"`
	Caption  string     `json:"caption"`
}

type press struct {
	ID      string  `json:"id"`
	From    user    `json:"from"`
	Message message `json:"message"`
	Data    string  `json:"data"`
}

type user struct {
	ID        int64  `json:"id"`
	FirstName string `json:"first_name"`
	Username  string `json:"username"`
}

type chat struct {
	ID int64 `json:"id"`
}

// Receive implements [inbox.Chat]. It confirms an update to Telegram only after handle has taken it.
//
// It keeps no offset between calls, and starts from the oldest update that is not confirmed.
// After a quiet week Telegram numbers updates anew, and an old offset could then confirm some unread.
func (b Bot) Receive(ctx context.Context, wait time.Duration, handle func(inbox.Update) error) error {
	if b.ChatID == 0 || len(b.Operators) == 0 {
		return b.errNotSetUp(ctx) // the updates stay with Telegram, where SelfCheck finds the ids
	}
	var offset int64
	for range maxPages {
		updates, err := b.getUpdates(ctx, offset, wait)
		if err != nil || len(updates) == 0 {
			return err
		}
		for _, u := range updates {
			if err := b.pass(ctx, u, handle); err != nil {
				return err
			}
			offset = u.ID + 1
		}
		wait = 0
	}
	return nil
}

// getUpdates confirms the updates before offset, and returns the next ones. The library has
// no call for that, but only a loop that never returns, and confirms what has not been stored.
func (b Bot) getUpdates(ctx context.Context, offset int64, wait time.Duration) ([]update, error) {
	request, err := json.Marshal(struct {
		Offset  int64    `json:"offset,omitempty"`
		Timeout int      `json:"timeout"`
		Kinds   []string `json:"allowed_updates"`
	}{
		Offset:  offset,
		Timeout: int(wait.Seconds()),
		Kinds:   []string{"message", "edited_message", "callback_query"},
	})
	if err != nil {
		return nil, err
	}
	var reply struct {
		Result []update `json:"result"`
	}
	err = b.call(ctx, func(c client) error {
		header := http.Header{"Content-Type": {"application/json"}}
		body, err := send(ctx, c.address+"getUpdates", header, request, wait+requestTimeout)
		if err != nil {
			return err
		}
		return json.Unmarshal(body, &reply)
	})
	return reply.Result, err
}

// sender returns who is behind an update, and in which chat. Both are zero for an update of another kind.
func (u update) sender() (user, chat) {
	switch {
	case u.Message != nil:
		return u.Message.From, u.Message.Chat
	case u.Edited != nil:
		return u.Edited.From, u.Edited.Chat
	case u.Press != nil:
		return u.Press.From, u.Press.Message.Chat
	}
	return user{}, chat{}
}

func (b Bot) obeys(from user, in chat) bool {
	return in.ID == b.ChatID && slices.Contains(b.Operators, from.ID)
}

// pass gives an operator's update to handle, and drops anyone else's without a word.
func (b Bot) pass(ctx context.Context, u update, handle func(inbox.Update) error) error {
	if !b.obeys(u.sender()) {
		return nil
	}
	switch {
	case u.Press != nil:
		if err := handle(inbox.Update{ID: fmt.Sprintf("%d/%s", u.ID, u.Press.ID), Text: u.Press.Data}); err != nil {
			return err
		}
		b.acknowledge(ctx, u.Press)
		return nil
	case u.Edited != nil:
		return handle(inbox.Update{ID: fmt.Sprintf("%d/%d", u.ID, u.Edited.ID)})
	}
	return b.passMessage(ctx, u, handle)
}

func (b Bot) passMessage(ctx context.Context, u update, handle func(inbox.Update) error) error {
	m := u.Message
	if m.Text == "" && !m.hasAttachment() {
		return nil // it is a notice, such as that of a pinned message
	}
	passed := inbox.Update{ID: fmt.Sprintf("%d/%d", u.ID, m.ID)}
	if m.ReplyTo != nil {
		quoted, err := b.ownText(ctx, m.ReplyTo)
		if err != nil {
			return err
		}
		passed.ReplyTo = b.messageID(m.ReplyTo.ID)
		passed.Quoted = quoted
	}
	if m.ForwardOrigin != nil || m.ForwardDate != 0 || m.ViaBot != nil {
		return handle(passed)
	}
	words, isForThisBot, err := b.withoutBotName(ctx, m.Text)
	if err != nil || !isForThisBot {
		return err
	}
	passed.Text = words
	return handle(passed)
}

// ownText returns the text of a message if this bot has sent it, and otherwise "".
func (b Bot) ownText(ctx context.Context, m *message) (string, error) {
	name, err := b.username(ctx)
	if err != nil || m.From.Username != name {
		return "", err
	}
	return m.Text, nil
}

func (m *message) hasAttachment() bool {
	return len(m.Photo) > 0 || m.Voice != nil || m.Document != nil || m.Caption != ""
}

// addressedCommand is the form that a command has in a group, such as "/status@some_bot".
var addressedCommand = regexp.MustCompile(`^(/\w+)@(\w+)`)

// withoutBotName takes the bot's name out of a command, and reports whether it is this bot's.
func (b Bot) withoutBotName(ctx context.Context, words string) (string, bool, error) {
	match := addressedCommand.FindStringSubmatch(words)
	if match == nil {
		return words, true, nil
	}
	name, err := b.username(ctx)
	if err != nil {
		return "", false, err
	}
	return match[1] + strings.TrimPrefix(words, match[0]), strings.EqualFold(match[2], name), nil
}

func (b Bot) username(ctx context.Context) (string, error) {
	var name string
	err := b.call(ctx, func(c client) error {
		me, err := c.GetMe(ctx)
		if err != nil {
			return err
		}
		name = me.Username
		return nil
	})
	return name, err
}

// acknowledge stops the button's spinner. Telegram refuses that after some seconds, and the
// reply in the chat says what happened, so the error is ignored.
func (b Bot) acknowledge(ctx context.Context, p *press) {
	_ = b.call(ctx, func(c client) error {
		_, err := c.AnswerCallbackQuery(ctx, &bot.AnswerCallbackQueryParams{CallbackQueryID: p.ID})
		return err
	})
}
