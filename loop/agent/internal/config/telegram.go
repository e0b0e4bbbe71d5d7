package config

import (
	"errors"
	"strconv"
	"strings"
)

// Telegram is the [telegram] table.
type Telegram struct {
	Credential string      `toml:"credential"`
	ChatID     TelegramID  `toml:"chat_id"`
	Operators  TelegramIDs `toml:"operators"`
	APIURL     string      `toml:"api_url"`
}

// A TelegramID is the number of a user or a chat, with or without quotes.
type TelegramID int64

// errNoID does not repeat the value, since that may be a token that was pasted in.
var errNoID = errors.New("expected a number, such as 123456, and no name: " +
	`leave the key out, send the bot a message, and the command "auth status" shows it`)

// UnmarshalTOML implements toml.Unmarshaler.
func (id *TelegramID) UnmarshalTOML(v any) error {
	switch v := v.(type) {
	case int64:
		*id = TelegramID(v)
		return nil
	case string:
		number, err := strconv.ParseInt(strings.TrimSpace(v), 10, 64)
		if err != nil {
			return errNoID
		}
		*id = TelegramID(number)
		return nil
	}
	return errNoID
}

// TelegramIDs is a list of [TelegramID], one of them, or one string of them with commas between.
type TelegramIDs []int64

// UnmarshalTOML implements toml.Unmarshaler.
func (ids *TelegramIDs) UnmarshalTOML(v any) error {
	var items []any
	switch v := v.(type) {
	case []any:
		items = v
	case string:
		for _, item := range Split(v) {
			items = append(items, item)
		}
	default:
		items = []any{v}
	}
	for _, item := range items {
		var id TelegramID
		if err := id.UnmarshalTOML(item); err != nil {
			return err
		}
		*ids = append(*ids, int64(id))
	}
	return nil
}

func (v *validator) checkTelegram() {
	table := v.Telegram
	v.checkCredentialName("telegram.credential", table.Credential)
	if table.Credential == "" && (table.ChatID != 0 || len(table.Operators) > 0) {
		v.failf("[telegram] needs credential, the NAME of a [credentials.NAME] table with the bot's token")
	}
	for _, id := range table.Operators {
		if id <= 0 {
			v.failf("telegram.operators has %d, which is no user's id: a group's id belongs in telegram.chat_id", id)
		}
	}
}
