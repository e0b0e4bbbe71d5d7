package telegram

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strings"
	"time"

	"github.com/go-telegram/bot"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/auth"
	"github.com/boucle-go/boucle/internal/pace"
	"github.com/boucle-go/boucle/internal/secret"
	"github.com/boucle-go/boucle/internal/setting"
	"github.com/boucle-go/boucle/internal/text"
	"github.com/boucle-go/boucle/internal/web"
)

const (
	// requestTimeout bounds a request, beyond the time for which it asks Telegram to wait.
	requestTimeout = 15 * time.Second
	// maxRetryAfter is the longest wait for a rate limit that is sat out, and maxTries is how often.
	maxRetryAfter = 10 * time.Second
	maxTries      = 3
	// maxDescriptionBytes is how much of Telegram's words an error quotes.
	maxDescriptionBytes = 200
)

// tokenForm is what can stand in a URL's path as it is.
var tokenForm = regexp.MustCompile(`^[\w:.-]+$`)

// A client calls the Bot API with one token.
type client struct {
	*bot.Bot
	// address is followed by a method's name. It holds the token.
	address string
}

// call gives f a client, and words its error for a person, without the token.
func (b Bot) call(ctx context.Context, f func(client) error) error {
	if b.Credential == nil {
		return errors.New("telegram: Bot.Credential is required")
	}
	err := auth.Use(ctx, b.Credential, func(credential boucle.Credential) error {
		token := credential.Secret()
		c, err := b.newClient(token)
		if err != nil {
			return err
		}
		// Whatever answers at the address may quote it, with the colon escaped.
		_, secretPart, _ := strings.Cut(token, ":")
		return secret.RedactError(explain(ctx, f(c)), []string{token, cmp.Or(secretPart, token)})
	})
	if err != nil {
		return fmt.Errorf("telegram: %w", err)
	}
	return nil
}

func (b Bot) newClient(token string) (client, error) {
	if !tokenForm.MatchString(token) {
		return client{}, fmt.Errorf("%w: the credential has to hold the token alone, as @BotFather gives it",
			boucle.ErrAuth)
	}
	server := strings.TrimRight(cmp.Or(b.APIURL, DefaultAPIURL), "/")
	library, err := bot.New(token,
		bot.WithServerURL(server),
		bot.WithSkipGetMe(),
		bot.WithHTTPClient(requestTimeout, transport{}),
	)
	return client{Bot: library, address: server + "/bot" + token + "/"}, err
}

// A transport sends the library's requests with [send], so that all errors are of one kind.
type transport struct{}

func (transport) Do(request *http.Request) (*http.Response, error) {
	body, err := io.ReadAll(request.Body)
	if err != nil {
		return nil, err
	}
	reply, err := send(request.Context(), request.URL.String(), request.Header, body, requestTimeout)
	if err != nil {
		return nil, transportError{err}
	}
	return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(bytes.NewReader(reply))}, nil
}

// A transportError marks the part of the library's error that is worth showing.
type transportError struct{ error }

// send posts a request, and returns the body of a reply that says that all went well. It
// sits out a short rate limit. Its errors never hold the address.
func send(ctx context.Context, address string, header http.Header, body []byte, timeout time.Duration) ([]byte, error) {
	for tries := 1; ; tries++ {
		reply, err := web.Do(ctx, http.MethodPost, address, header, body, timeout)
		if err != nil {
			return nil, err
		}
		refusal := readRefusal(reply)
		if refusal == nil {
			return reply.Body, nil
		}
		wait := refusal.retryAfter()
		if wait <= 0 || wait > maxRetryAfter || tries == maxTries {
			return nil, refusal
		}
		if !pace.Sleep(ctx, wait) {
			return nil, refusal
		}
	}
}

// A refusal is a reply that does not say that all went well.
type refusal struct {
	OK          bool   `json:"ok"`
	Code        int    `json:"error_code"`
	Description string `json:"description"`
	Parameters  struct {
		RetryAfter int   `json:"retry_after"`
		NewChatID  int64 `json:"migrate_to_chat_id"`
	} `json:"parameters"`
}

// readRefusal returns nil for a reply that is none.
func readRefusal(reply web.Reply) *refusal {
	var r refusal
	if err := json.Unmarshal(reply.Body, &r); err != nil {
		// The reply is a gateway's, so its status says nothing of the token or the chat.
		return &refusal{Description: fmt.Sprintf("the answer, with status %d, is not the Bot API's", reply.Status)}
	}
	if r.OK {
		return nil
	}
	r.Description = cmp.Or(r.Description, fmt.Sprintf("status %d", reply.Status))
	return &r
}

func (r *refusal) retryAfter() time.Duration {
	return time.Duration(r.Parameters.RetryAfter) * time.Second
}

func (r *refusal) Error() string {
	// The cut may not split a token in two, which redaction would then miss.
	description, _, _ := strings.Cut(r.Description, "/bot")
	return text.Line(description, maxDescriptionBytes)
}

// explain adds to an error what a person can do about it. The error may be nil.
func explain(ctx context.Context, err error) error {
	if inner, ok := errors.AsType[transportError](err); ok {
		err = inner.error
	}
	r, isRefusal := errors.AsType[*refusal](err)
	if !isRefusal {
		return err
	}
	chatSetting := setting.Wording(ctx).Setting(setting.TelegramChatID)
	switch {
	case r.Code == http.StatusUnauthorized, r.Code == http.StatusNotFound:
		return fmt.Errorf("%w: the bot's token was refused (%w): give the credential the token from @BotFather",
			boucle.ErrAuth, r)
	case r.Code == http.StatusConflict && strings.Contains(strings.ToLower(r.Description), "webhook"):
		return askPerson(r, "the bot has a webhook, so it cannot be polled: give this agent a bot of its own, "+
			"or remove the webhook with the Bot API's deleteWebhook")
	case r.Code == http.StatusConflict:
		return askPerson(r, "another program or agent is polling the same bot, and takes messages that are meant "+
			"for this one: stop it, or give each agent a bot of its own")
	case r.Parameters.NewChatID != 0:
		return askPerson(r, fmt.Sprintf("the group has a new id: set %s to %d", chatSetting, r.Parameters.NewChatID))
	case r.Code == http.StatusForbidden, strings.Contains(r.Description, "chat not found"):
		return askPerson(r, "the bot may not write in that chat: "+
			"send it /start there, or unblock it, and check "+chatSetting)
	}
	return r
}

func askPerson(r *refusal, advice string) error {
	return &boucle.Failure{NeedsPerson: true, Err: fmt.Errorf("%s (%d %w)", advice, r.Code, r)}
}
