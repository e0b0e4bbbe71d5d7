package telegram_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/hooks/inbox"
	"github.com/boucle-go/boucle/hooks/inbox/telegram"
	"github.com/boucle-go/boucle/internal/testkit/standin"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
)

const (
	operator = standin.TelegramOperator
	stranger = standin.TelegramStranger
	group    = standin.TelegramGroup
)

// A token is a credential that never changes.
type token string

func (t token) Credential(context.Context) (boucle.Credential, error) {
	return boucle.NewCredential(string(t), time.Time{}), nil
}

// fields are those of the API's Message.
type fields = map[string]any

func newBot(t *testing.T) (telegram.Bot, *standin.Telegram) {
	t.Helper()
	tg := standin.NewTelegram(t)
	bot := telegram.Bot{
		Credential: token(standin.TelegramToken),
		ChatID:     operator,
		Operators:  []int64{operator},
		APIURL:     tg.URL + "/",
	}
	return bot, tg
}

func receive(t *testing.T, bot telegram.Bot) []inbox.Update {
	t.Helper()
	var updates []inbox.Update
	err := bot.Receive(t.Context(), 0, func(u inbox.Update) error {
		updates = append(updates, u)
		return nil
	})
	testenv.Must(t, err)
	return updates
}

func texts(updates []inbox.Update) string {
	var all []string
	for _, u := range updates {
		all = append(all, u.Text)
	}
	return fmt.Sprintf("%q", all)
}

func ignore(inbox.Update) error { return nil }

func TestAnyTextArrivesWholeAndAsText(t *testing.T) {
	t.Parallel()
	bot, tg := newBot(t)
	piece := rapid.SampledFrom([]string{"a", "é", "😀", " ", "\n", "word ", "*_[<b>`", "\xff", "--boundary\r\n"})
	run := rapid.Custom(func(t *rapid.T) string {
		return strings.Repeat(piece.Draw(t, "piece"), rapid.IntRange(1, 5000).Draw(t, "times"))
	})
	withoutSpace := func(s string) string { return strings.Join(strings.Fields(s), "") }
	rapid.Check(t, func(rt *rapid.T) {
		text := "Start" + strings.Join(rapid.SliceOfN(run, 0, 3).Draw(rt, "runs"), "")
		ids, err := bot.Post(t.Context(), inbox.Post{Text: text})
		if err != nil {
			rt.Fatal(err)
		}
		messages := tg.Take()
		var arrived strings.Builder
		for _, m := range messages {
			arrived.WriteString(m.Text)
		}
		want := withoutSpace(strings.ToValidUTF8(text, "\uFFFD"))
		if len(ids) != len(messages) || withoutSpace(arrived.String()) != want {
			rt.Fatalf("%d ids for %d messages, with %q", len(ids), len(messages), arrived.String())
		}
	})
}

func TestALongPostHasItsButtonsLastAndTakesRepliesToAnyPart(t *testing.T) {
	t.Parallel()
	bot, tg := newBot(t)
	buttons := []inbox.Button{{Label: "Go", Command: "/go_1"}}
	post := inbox.Post{Text: strings.Repeat("A whole line.\n", 400), Buttons: buttons}
	ids, err := bot.Post(t.Context(), post)
	testenv.Must(t, err)
	messages := tg.Take()
	testenv.Equal(t, "messages", len(messages), 2)
	testenv.Equal(t, "the first ends with a line", strings.HasSuffix(messages[0].Text, "line."), true)
	testenv.Equal(t, "buttons of the first", len(messages[0].Buttons), 0)
	testenv.Contains(t, messages[1].Text, "/go_1 Go")

	tg.Reply(messages[0], "Yes.")
	tg.Press(operator, messages[1], "Go")
	tg.Pass(time.Minute) // it is too late to stop the spinner, which is no error
	updates := receive(t, bot)
	testenv.Equal(t, "texts", texts(updates), `["Yes." "/go_1"]`)
	testenv.Equal(t, "replied to", updates[0].ReplyTo, ids[0])
	testenv.Equal(t, "quoted", updates[0].Quoted, messages[0].Text)
}

func TestOnlyAnOperatorsOwnWordsInTheChatArePassedOn(t *testing.T) {
	t.Parallel()
	bot, tg := newBot(t)
	bot.ChatID = group
	_, err := bot.Post(t.Context(), inbox.Post{Text: "Well?", Buttons: []inbox.Button{{Label: "Go", Command: "/go_1"}}})
	testenv.Must(t, err)
	posted := tg.Take()[0]

	tg.Write(stranger, group, fields{"text": "A stranger in the group."})
	tg.Write(stranger, stranger, fields{"text": "A stranger alone."})
	tg.Press(stranger, posted, "Go")
	tg.Say("The operator in another chat.")
	tg.Write(operator, group, fields{"text": "/stop@other_bot"})
	tg.Write(operator, group, fields{"pinned_message": fields{"text": "A notice."}})
	testenv.Equal(t, "from others", texts(receive(t, bot)), "[]")
	testenv.Equal(t, "replies", len(tg.Take()), 0)
	testenv.Equal(t, "unconfirmed", tg.Unconfirmed(), 0)

	tg.Write(operator, group, fields{"text": "Forwarded.", "forward_origin": fields{"type": "of a later release"}})
	tg.Write(operator, group, fields{"text": "Through a bot.", "via_bot": fields{"id": 1}})
	tg.Write(operator, group, fields{"photo": []fields{{}}, "caption": "A picture."})
	strangers := fields{"text": "A stranger's.", "from": fields{"id": 1}}
	tg.Write(operator, group, fields{"text": "Mine.", "reply_to_message": strangers})
	tg.Write(operator, group, fields{"text": "/pause@KEEPER_bot 2h"})
	updates := receive(t, bot)
	testenv.Equal(t, "from the operator", texts(updates), `["" "" "" "Mine." "/pause 2h"]`)
	testenv.Lacks(t, fmt.Sprint(updates), "stranger")

	bot.ChatID = operator
	tg.Edit("Edited.")
	testenv.Equal(t, "an edit", texts(receive(t, bot)), `[""]`)
}

func TestAnUpdateComesAgainUntilItIsHandled(t *testing.T) {
	t.Parallel()
	bot, tg := newBot(t)
	for range 250 {
		tg.Write(stranger, stranger, fields{"text": "Spam."})
	}
	tg.Say("Mine.")
	diskFull := errors.New("the disk is full")
	var refused inbox.Update
	err := bot.Receive(t.Context(), 0, func(u inbox.Update) error {
		refused = u
		return diskFull
	})
	testenv.Equal(t, "the handler's error", errors.Is(err, diskFull), true)

	updates := receive(t, bot)
	testenv.Equal(t, "texts", texts(updates), `["Mine."]`)
	testenv.Equal(t, "id", updates[0].ID, refused.ID)
	testenv.Equal(t, "afterwards", texts(receive(t, bot)), "[]")

	tg.Pass(8 * 24 * time.Hour)
	tg.Say("With a lower number.")
	testenv.Equal(t, "after a quiet week", texts(receive(t, bot)), `["With a lower number."]`)
}

func TestReceiveWaitsForAnUpdate(t *testing.T) {
	t.Parallel()
	bot, tg := newBot(t)
	time.AfterFunc(100*time.Millisecond, func() { tg.Say("Late.") })
	var got string
	err := bot.Receive(t.Context(), time.Minute, func(u inbox.Update) error {
		got = u.Text
		return nil
	})
	testenv.Must(t, err)
	testenv.Equal(t, "text", got, "Late.")
}

func TestASecondPollerEndsTheWaitOfTheFirst(t *testing.T) {
	t.Parallel()
	bot, _ := newBot(t)
	errs := make(chan error, 2)
	for range 2 {
		go func() { errs <- bot.Receive(t.Context(), time.Minute, ignore) }()
	}
	testenv.Fails(t, <-errs, "another program or agent is polling the same bot", "409")
}

func TestAShortRateLimitIsSatOut(t *testing.T) {
	t.Parallel()
	bot, tg := newBot(t)
	tg.FailOnce("sendMessage", standin.RateLimit)
	_, err := bot.Post(t.Context(), inbox.Post{Text: "Once."})
	testenv.Must(t, err)
	testenv.Equal(t, "messages", len(tg.Take()), 1)
}

func TestErrorsSayWhatToDoAndHoldNoToken(t *testing.T) {
	t.Parallel()
	quoting := func(format string) string {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			w.WriteHeader(http.StatusBadGateway)
			fmt.Fprintf(w, format, url.QueryEscape(r.URL.Path)+" "+r.URL.Path)
		}))
		t.Cleanup(server.Close)
		return server.URL
	}
	type setup = func(*telegram.Bot, *standin.Telegram)
	at := func(address string) setup { return func(b *telegram.Bot, _ *standin.Telegram) { b.APIURL = address } }
	with := func(value string) setup {
		return func(b *telegram.Bot, _ *standin.Telegram) { b.Credential = token(value) }
	}
	cases := map[string]struct {
		setup       setup
		want        string
		needsPerson bool
	}{
		"wrong token":  {with(standin.TelegramToken + "x"), "token was refused", true},
		"half a token": {with("AAstandinstandinstandinstandinstand"), "token was refused", true},
		"a sentence":   {with("Your token: " + standin.TelegramToken), "the token alone", true},
		"no server":    {at("http://" + testenv.FreePort(t)), "refused", false},
		"bad address":  {at("http://127.0.0.1:port"), "telegram", false},
		"a gateway":    {at(quoting("<html>%s</html>")), "not the Bot API's", false},
		"a proxy":      {at(quoting(`{"ok":false,"error_code":502,"description":"No way to %s"}`)), "No way", false},
		"webhook":      {func(_ *telegram.Bot, tg *standin.Telegram) { tg.Webhook = true }, "deleteWebhook", true},
		"blocked":      {func(_ *telegram.Bot, tg *standin.Telegram) { tg.Blocked = true }, "unblock", true},
		"wrong chat":   {func(b *telegram.Bot, _ *standin.Telegram) { b.ChatID = 1 }, "send it /start", true},
		"new group id": {
			setup: func(b *telegram.Bot, tg *standin.Telegram) {
				b.ChatID = group
				tg.MigratedTo = -1009
			},
			want:        "to -1009",
			needsPerson: true,
		},
	}
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			bot, tg := newBot(t)
			tg.Do(func() { c.setup(&bot, tg) })
			_, postErr := bot.Post(t.Context(), inbox.Post{Text: "Hello."})
			err := errors.Join(postErr, bot.Receive(t.Context(), 0, ignore))
			testenv.Fails(t, err, c.want)
			testenv.Equal(t, "needs a person", boucle.NeedsPerson(err), c.needsPerson)
			testenv.Lacks(t, fmt.Sprintf("%v %+v", err, err), "standinstandin")
		})
	}
}

func TestSelfCheckFindsBothIdsAndConfirmsNothing(t *testing.T) {
	t.Parallel()
	ready, tg := newBot(t)
	bot := telegram.Bot{Credential: ready.Credential, APIURL: ready.APIURL}
	check := func() string { return fmt.Sprint(bot.SelfCheck(t.Context(), boucle.ScopeLogins, &boucle.Iteration{})) }
	testenv.Contains(t, check(), "@keeper_bot", "send /start to @keeper_bot")

	tg.Write(operator, group, fields{"text": "Words that no finding quotes."})
	testenv.Fails(t, bot.Receive(t.Context(), 0, ignore), "SelfCheck")
	testenv.Contains(t, check(), `"User 4242"`, "= -100200300", "= [4242]")
	testenv.Lacks(t, check(), "no finding quotes")
	testenv.Equal(t, "unconfirmed", tg.Unconfirmed(), 1)
}
