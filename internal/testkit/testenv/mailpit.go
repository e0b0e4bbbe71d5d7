package testenv

import (
	"io"
	"net/http"
	"net/netip"
	"os/exec"
	"testing"
)

// The one login that a Mailpit takes.
const (
	MailUser     = "agent@example.com"
	MailPassword = "made-up-password"
)

// A Mailpit is a real SMTP server on loopback, without TLS.
type Mailpit struct {
	Port int
	web  string
}

// StartMailpit starts one for the length of the test. See [Missing].
func StartMailpit(t testing.TB) *Mailpit {
	t.Helper()
	smtp, dir := FreePort(t), Dir(t, "users", MailUser+":"+MailPassword)
	m := &Mailpit{Port: int(netip.MustParseAddrPort(smtp).Port()), web: FreePort(t)}
	server := exec.CommandContext(t.Context(), Program(t, "mailpit"), "--smtp", smtp, "--listen", m.web, "--database", dir+"/db", "--max", "0",
		"--smtp-auth-file", dir+"/users", "--smtp-auth-allow-insecure", "--smtp-disable-rdns", "--disable-version-check")
	Must(t, server.Start())
	t.Cleanup(func() { _ = server.Wait() })
	Eventually(t, "mailpit", func() bool { return m.Inbox() != "" })
	return m
}

// Inbox returns the count of messages and the newest one, as JSON, or "" if
// the server does not answer.
func (m *Mailpit) Inbox() string {
	res, err := http.Get("http://" + m.web + "/api/v1/messages?limit=1")
	if err != nil {
		return ""
	}
	defer res.Body.Close()
	body, _ := io.ReadAll(res.Body)
	return string(body)
}
