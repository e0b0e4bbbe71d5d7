// Package telegram lets a person talk with an agent through a Telegram bot.
//
// A [Bot] is an [inbox.Chat]. It polls, so it needs no public address. It obeys only its
// operators, in one chat, and passes on nobody else's words.
//
// Telegram keeps a message for the bot for a day, but a press of a button only for two and
// a half minutes, and an agent that runs on a schedule looks less often than that. So each
// button's command is also in the text of its message, where a tap sends it as a message.
//
// Give each agent a bot of its own, since Telegram hands an update to whoever asks first.
// This package is tested only against a stand-in for the Bot API.
package telegram

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"unicode/utf16"

	"github.com/go-telegram/bot"
	"github.com/go-telegram/bot/models"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/hooks/inbox"
	"github.com/boucle-go/boucle/internal/setting"
)

// DefaultAPIURL is Telegram's own server.
const DefaultAPIURL = "https://api.telegram.org"

// maxMessageUnits is Telegram's limit on a message. It is counted in UTF-16 code units here,
// which is the stricter way.
const maxMessageUnits = 4096

// A Bot is one bot in one chat. Credential, ChatID and Operators are required. Without the
// last two, [Bot.SelfCheck] helps to find them.
type Bot struct {
	_ [0]func() // room to grow: no == and no unkeyed literals

	// Credential gives the token that @BotFather has issued.
	Credential boucle.CredentialProvider
	// ChatID is the chat in which the agent talks. That of a private chat is the user's id.
	ChatID int64
	// Operators are the ids of the users who are obeyed there.
	Operators []int64
	// APIURL defaults to [DefaultAPIURL].
	APIURL string
}

var (
	_ inbox.Chat     = Bot{}
	_ boucle.Checker = Bot{}
)

// String returns "telegram".
func (Bot) String() string { return "telegram" }

// Post implements [inbox.Chat]. The buttons go under the last message.
func (b Bot) Post(ctx context.Context, p inbox.Post) ([]string, error) {
	if b.ChatID == 0 {
		return nil, b.errNotSetUp(ctx)
	}
	parts := split(p.Text+describeButtons(p.Buttons), maxMessageUnits)
	if len(parts) == 0 {
		return nil, errors.New("telegram: the message is empty")
	}
	var ids []string
	for i, part := range parts {
		// With no parse mode, nothing in the text is markup. A preview would have
		// Telegram fetch any address that a model has written.
		params := &bot.SendMessageParams{
			ChatID:             b.ChatID,
			Text:               part,
			LinkPreviewOptions: &models.LinkPreviewOptions{IsDisabled: bot.True()},
		}
		if i == len(parts)-1 && len(p.Buttons) > 0 {
			params.ReplyMarkup = keyboard(p.Buttons)
		}
		err := b.call(ctx, func(c client) error {
			sent, err := c.SendMessage(ctx, params)
			if err != nil {
				return err
			}
			ids = append(ids, b.messageID(sent.ID))
			return nil
		})
		if err != nil {
			return ids, err
		}
	}
	return ids, nil
}

// messageID has the chat too, since each chat numbers its messages for itself.
func (b Bot) messageID(number int) string { return fmt.Sprintf("%d/%d", b.ChatID, number) }

func (b Bot) errNotSetUp(ctx context.Context) error {
	wording := setting.Wording(ctx)
	return fmt.Errorf("telegram: set %s and %s: send the bot a message, and find both with %s",
		wording.Setting(setting.TelegramChatID), wording.Setting(setting.TelegramOperators),
		wording.Command("auth status", "telegram.Bot.SelfCheck"))
}

func describeButtons(buttons []inbox.Button) string {
	if len(buttons) == 0 {
		return ""
	}
	lines := []string{"\n\nA button works only if the agent looks within 2 minutes. These commands keep for a day:"}
	for _, button := range buttons {
		lines = append(lines, button.Command+" "+button.Label)
	}
	return strings.Join(lines, "\n")
}

// keyboard gives each button a row, so that a long label is not cut.
func keyboard(buttons []inbox.Button) models.InlineKeyboardMarkup {
	var rows [][]models.InlineKeyboardButton
	for _, button := range buttons {
		rows = append(rows, []models.InlineKeyboardButton{{Text: button.Label, CallbackData: button.Command}})
	}
	return models.InlineKeyboardMarkup{InlineKeyboard: rows}
}

// split cuts s into valid parts of at most limit UTF-16 code units. It leaves out those
// that are blank, which Telegram refuses.
func split(s string, limit int) []string {
	var parts []string
	for rest := strings.ToValidUTF8(s, "\uFFFD"); rest != ""; {
		end := partEnd(rest, limit)
		if part := rest[:end]; strings.TrimSpace(part) != "" {
			parts = append(parts, part)
		}
		rest = rest[end:]
	}
	return parts
}

// partEnd returns where the first part of s ends: after a line or else a word, if one ends
// in the second half of the room.
func partEnd(s string, limit int) int {
	units := 0
	for i, r := range s {
		units += utf16.RuneLen(r)
		if units <= limit {
			continue
		}
		for _, separator := range []string{"\n", " "} {
			if at := strings.LastIndex(s[:i], separator); at > i/2 {
				return at + 1
			}
		}
		return i
	}
	return len(s)
}
