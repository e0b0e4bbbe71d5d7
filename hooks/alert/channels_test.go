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

var hostile = alert.Message{Agent: "keeper", Subject: "é\r\nBcc: eve@example.com", Body: "<!channel> $(touch x) \x1b[2J"}

func secret(t *testing.T, value string) credentials.File {
	return credentials.File(testenv.Dir(t, "secret", value) + "/secret")
}

func TestWebhooksKeepTextAsText(t *testing.T) {
	inbox := standin.NewInbox(t)
	for _, format := range []string{"slack", "ntfy"} {
		testenv.Must(t, alert.Webhook{URL: secret(t, inbox.URL+"/topic"), Format: format}.Send(t.Context(), hostile))
	}
	got := inbox.Take()
	var slack struct{ Text string }
	testenv.Must(t, json.Unmarshal([]byte(got[0].Body), &slack))
	testenv.Contains(t, slack.Text, "&lt;!channel&gt;")
	title, err := new(mime.WordDecoder).DecodeHeader(got[1].Header.Get("Title"))
	testenv.Must(t, err)
	testenv.Equal(t, "title", title, "[boucle] keeper: é Bcc: eve@example.com")
	testenv.Lacks(t, slack.Text+got[1].Body, "\x1b")
}

func TestErrorsDoNotShowTheURL(t *testing.T) {
	inbox := standin.NewInbox(t)
	inbox.Fail(standin.Down)
	for _, base := range []string{inbox.URL, "http://" + testenv.FreePort(t), "%"} {
		err := alert.Webhook{URL: secret(t, base+"/private-path")}.Send(t.Context(), hostile)
		testenv.Fails(t, err, "webhook")
		testenv.Lacks(t, err.Error(), "private-path")
	}
}

func TestCommand(t *testing.T) {
	dir := testenv.Dir(t, "notify.sh", `{ echo "$BOUCLE_ALERT_SUBJECT"; cat; } > got`)
	testenv.Must(t, alert.Command{Args: []string{"notify.sh"}, Dir: dir}.Send(t.Context(), hostile))
	testenv.Contains(t, testenv.Read(t, dir, "got"), "[boucle] keeper", "[boucle] keeper", "$(touch x)")
	testenv.Fails(t, alert.Command{Args: []string{"false"}}.Send(t.Context(), hostile), "exit code 1")
}

func TestEmailReachesARealServer(t *testing.T) {
	server := testenv.StartMailpit(t)
	email := alert.Email{Host: "127.0.0.1", Port: server.Port, From: testenv.MailUser, To: []string{"ada@example.com"}, Password: secret(t, "wrong-password")}
	testenv.Fails(t, email.Send(t.Context(), hostile), "STARTTLS")
	email.TLS = "none"
	testenv.Fails(t, email.Send(t.Context(), hostile), "535")
	email.Password = secret(t, testenv.MailPassword)
	testenv.Must(t, email.Send(t.Context(), hostile))
	testenv.Contains(t, server.Inbox(), `"total":1`, "ada@example.com", `"Subject":"[boucle] keeper: é Bcc: eve@example.com"`, "$(touch x)")
	testenv.Lacks(t, server.Inbox(), `"Address":"eve@example.com"`)
}
