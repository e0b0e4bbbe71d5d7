package alert_test

import (
	"encoding/json"
	"mime"
	"testing"

	"github.com/boucle-go/boucle/credentials"
	"github.com/boucle-go/boucle/hooks/alert"
	"github.com/boucle-go/boucle/internal/testkit/standin"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
)

// hostile would add a mail header, page a Slack channel, run a command and
// clear a terminal, if a channel took it for more than text.
var hostile = alert.Message{
	Agent:   "keeper",
	Subject: "é\r\nBcc: eve@example.com",
	Body:    "<!channel> $(touch x) \x1b[2J",
}

func secret(t *testing.T, value string) credentials.File {
	return credentials.File(testenv.Dir(t, "secret", value) + "/secret")
}

func TestWebhooksKeepTextAsText(t *testing.T) {
	inbox := standin.NewInbox(t)
	for _, format := range []string{"slack", "ntfy"} {
		webhook := alert.Webhook{URL: secret(t, inbox.URL+"/topic"), Format: format}
		testenv.Must(t, webhook.Send(t.Context(), hostile))
	}
	deliveries := inbox.Take()

	var slack struct{ Text string }
	testenv.Must(t, json.Unmarshal([]byte(deliveries[0].Body), &slack))
	testenv.Contains(t, slack.Text, "&lt;!channel&gt;")
	testenv.Lacks(t, slack.Text, "\x1b")

	ntfy := deliveries[1]
	title, err := new(mime.WordDecoder).DecodeHeader(ntfy.Header.Get("Title"))
	testenv.Must(t, err)
	testenv.Equal(t, "title", title, "[boucle] keeper: é Bcc: eve@example.com")
	testenv.Lacks(t, ntfy.Body, "\x1b")
}

func TestErrorsDoNotShowTheURL(t *testing.T) {
	inbox := standin.NewInbox(t)
	inbox.Fail(standin.Down)
	nobodyListens := "http://" + testenv.FreePort(t)
	notAURL := "%"
	for _, base := range []string{inbox.URL, nobodyListens, notAURL} {
		webhook := alert.Webhook{URL: secret(t, base+"/private-path")}
		err := webhook.Send(t.Context(), hostile)
		testenv.Fails(t, err, "webhook")
		testenv.Lacks(t, err.Error(), "private-path")
	}
}

func TestCommand(t *testing.T) {
	dir := testenv.Dir(t, "notify.sh", `{ echo "$BOUCLE_ALERT_SUBJECT"; cat; } > got`)
	notify := alert.Command{Args: []string{"notify.sh"}, Dir: dir}
	testenv.Must(t, notify.Send(t.Context(), hostile))
	testenv.Contains(t, testenv.Read(t, dir, "got"), "[boucle] keeper", "[boucle] keeper", "$(touch x)")

	failing := alert.Command{Args: []string{"false"}}
	testenv.Fails(t, failing.Send(t.Context(), hostile), "exit code 1")
}

func TestEmailReachesARealServer(t *testing.T) {
	server := testenv.StartMailpit(t)
	email := alert.Email{
		Host:     "127.0.0.1",
		Port:     server.Port,
		From:     testenv.MailUser,
		To:       []string{"ada@example.com"},
		Password: secret(t, "wrong-password"),
	}
	testenv.Fails(t, email.Send(t.Context(), hostile), "STARTTLS")

	email.TLS = "none"
	testenv.Fails(t, email.Send(t.Context(), hostile), "535") // the login is refused

	email.Password = secret(t, testenv.MailPassword)
	testenv.Must(t, email.Send(t.Context(), hostile))
	inbox := server.Inbox()
	testenv.Contains(t, inbox,
		`"total":1`,
		"ada@example.com",
		`"Subject":"[boucle] keeper: é Bcc: eve@example.com"`,
		"$(touch x)",
	)
	testenv.Lacks(t, inbox, `"Address":"eve@example.com"`)
}
