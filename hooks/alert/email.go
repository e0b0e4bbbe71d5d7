package alert

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/wneessen/go-mail"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/text"
)

// The usual ports on which a mail server takes messages.
const (
	startTLSPort    = 587
	implicitTLSPort = 465
)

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
func (e Email) Send(ctx context.Context, m Message) error {
	if err := e.send(ctx, m); err != nil {
		return fmt.Errorf("e-mail: %w", err)
	}
	return nil
}

func (e Email) send(ctx context.Context, m Message) error {
	email, err := e.compose(m)
	if err != nil {
		return err
	}
	login, err := e.loginOptions(ctx)
	if err != nil {
		return err
	}
	client, err := mail.NewClient(e.Host, append(e.connectionOptions(), login...)...)
	if err != nil {
		return err
	}
	return client.DialAndSendWithContext(ctx, email)
}

func (e Email) compose(m Message) (*mail.Msg, error) {
	email := mail.NewMsg()
	// Both are checked, so that one error names every field to fix.
	fromErr := email.From(e.From)
	toErr := email.To(e.To...)
	if err := errors.Join(fromErr, toErr); err != nil {
		return nil, err
	}
	email.Subject(m.Title())
	email.SetBodyString(mail.TypeTextPlain, text.Plain(m.Body))
	return email, nil
}

func (e Email) connectionOptions() []mail.Option {
	options := []mail.Option{mail.WithTimeout(sendTimeout)}
	defaultPort := startTLSPort
	switch {
	case e.TLS == "implicit", e.TLS == "" && e.Port == implicitTLSPort:
		options = append(options, mail.WithSSL())
		defaultPort = implicitTLSPort
	case e.TLS == "none":
		options = append(options, mail.WithTLSPolicy(mail.NoTLS))
	}
	return append(options, mail.WithPort(cmp.Or(e.Port, defaultPort)))
}

func (e Email) loginOptions(ctx context.Context) ([]mail.Option, error) {
	if e.Password == nil {
		return nil, nil
	}
	password, err := e.Password.Credential(ctx)
	if err != nil {
		return nil, err
	}
	method := mail.SMTPAuthAutoDiscover
	if e.TLS == "none" {
		// With this method, a password in plain text is refused unless the
		// server is on this machine.
		method = mail.SMTPAuthPlain
	}
	return []mail.Option{
		mail.WithSMTPAuth(method),
		mail.WithUsername(cmp.Or(e.Username, e.From)),
		mail.WithPassword(password.Secret()),
	}, nil
}
