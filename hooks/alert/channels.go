package alert

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"mime"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/wneessen/go-mail"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/proc"
	"github.com/boucle-go/boucle/internal/script"
	"github.com/boucle-go/boucle/internal/text"
	"github.com/boucle-go/boucle/internal/web"
)

const timeout = 30 * time.Second

// Command is a [Channel] that runs a program with the message on its standard
// input, and the title in $BOUCLE_ALERT_SUBJECT. Exit code 0 means delivered.
type Command struct {
	// Args is the program and its arguments. A script needs no execute bit.
	Args []string
	// Dir is where it runs, and where a script is looked for.
	Dir string
}

// Send implements [Channel].
func (c Command) Send(ctx context.Context, m Message) error {
	if len(c.Args) == 0 {
		return errors.New("alert: the command is empty")
	}
	args, cleanup, err := script.Resolve(c.Dir, c.Args)
	defer cleanup()
	if err == nil {
		_, err = proc.Output(ctx, proc.Cmd{
			Args: args, Dir: c.Dir, Stdin: strings.NewReader(m.String()), Timeout: timeout,
			Env: append(os.Environ(), "BOUCLE_ALERT_SUBJECT="+m.Title()),
		}, 0)
	}
	return from(c.Args[0], err)
}

func from(channel string, err error) error {
	if err != nil {
		return fmt.Errorf("%s: %w", channel, err)
	}
	return nil
}

// Webhook is a [Channel] that posts to a URL.
type Webhook struct {
	_ [0]func() // room to grow: no == and no unkeyed literals

	// URL gives the address, which is a secret.
	URL boucle.CredentialProvider
	// Format is "slack", "ntfy" or the default "json", which posts a [Message].
	Format string
}

// Send implements [Channel].
func (w Webhook) Send(ctx context.Context, m Message) (err error) {
	header := http.Header{"Content-Type": {"application/json"}}
	var body []byte
	switch w.Format {
	case "", "json":
		body, err = json.Marshal(m)
	case "slack": // unescaped, "<!channel>" would page everyone
		body, err = json.Marshal(map[string]string{"text": strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;").Replace(m.String())})
	case "ntfy": // longer text would become an attachment
		header, body = http.Header{"Title": {mime.BEncoding.Encode("utf-8", m.Title())}}, []byte(text.Head(text.Plain(m.Body), 4000))
	default:
		err = fmt.Errorf("the format %q is not json, slack or ntfy", w.Format)
	}
	if err == nil {
		_, err = post(ctx, w.URL, "", header, body)
	}
	return from("webhook", err)
}

func post(ctx context.Context, address boucle.CredentialProvider, suffix string, header http.Header, body []byte) (string, error) {
	c, err := address.Credential(ctx)
	if err != nil {
		return "", err
	}
	u, err := url.Parse(c.Secret())
	if err != nil {
		u = &url.URL{} // the error would show the secret
	}
	if suffix != "" {
		u = u.JoinPath(suffix)
	}
	reply, err := web.Do(ctx, http.MethodPost, u.String(), header, body, timeout)
	said := text.Line(string(reply.Body), 200)
	if len(u.Path) > 1 {
		said = strings.ReplaceAll(said, u.Path[1:], "…")
	}
	if err == nil && reply.Status/100 != 2 {
		err = fmt.Errorf("%s answered %d %s: check the URL", u.Host, reply.Status, said)
	}
	return said, err
}

// SendPing tells the service at Ping, if there is one, that the agent is well.
// A new check stays silent until its first ping.
func (a Alerter) SendPing(ctx context.Context) error { return a.ping(ctx, false) }

func (a Alerter) ping(ctx context.Context, failing bool) error {
	if a.Ping == nil {
		return nil
	}
	said, err := post(ctx, a.Ping, map[bool]string{true: "fail"}[failing], http.Header{}, nil)
	if err == nil && strings.HasPrefix(said, "OK (") { // as in "OK (not found)"
		err = fmt.Errorf("the answer was %q: check the URL", said)
	}
	return from("ping", err)
}

// Email is a [Channel] that sends plain text over SMTP.
type Email struct {
	// Host is the server.
	Host string
	// Port defaults to 587, or 465 with implicit TLS.
	Port int
	// TLS is "starttls", "implicit" or "none". The default is "implicit" on
	// port 465, and otherwise "starttls", which is then required.
	TLS string
	// From and To are addresses.
	From string
	To   []string
	// Username defaults to From.
	Username string
	// Password is nil for a server that needs no login.
	Password boucle.CredentialProvider
}

// Send implements [Channel].
func (e Email) Send(ctx context.Context, m Message) error { return from("e-mail", e.send(ctx, m)) }

func (e Email) send(ctx context.Context, m Message) error {
	msg := mail.NewMsg()
	if err := errors.Join(msg.From(e.From), msg.To(e.To...)); err != nil {
		return err
	}
	msg.Subject(m.Title())
	msg.SetBodyString(mail.TypeTextPlain, text.Plain(m.Body))
	options := []mail.Option{mail.WithTimeout(timeout), mail.WithPort(cmp.Or(e.Port, 587))}
	if e.TLS == "implicit" || e.TLS == "" && e.Port == 465 {
		options = append(options, mail.WithSSL(), mail.WithPort(cmp.Or(e.Port, 465)))
	}
	auth := mail.SMTPAuthAutoDiscover
	if e.TLS == "none" {
		// Plain text is refused unless the server is on this machine.
		options, auth = append(options, mail.WithTLSPolicy(mail.NoTLS)), mail.SMTPAuthPlain
	}
	if e.Password != nil {
		password, err := e.Password.Credential(ctx)
		if err != nil {
			return err
		}
		options = append(options, mail.WithSMTPAuth(auth), mail.WithUsername(cmp.Or(e.Username, e.From)), mail.WithPassword(password.Secret()))
	}
	client, err := mail.NewClient(e.Host, options...)
	if err != nil {
		return err
	}
	return client.DialAndSendWithContext(ctx, msg)
}
