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
	// Port is the SMTP port on 127.0.0.1.
	Port int

	webAddress string
}

// StartMailpit starts a Mailpit for the length of the test. See [Missing].
func StartMailpit(t testing.TB) *Mailpit {
	t.Helper()
	smtp := FreePort(t)
	m := &Mailpit{Port: int(netip.MustParseAddrPort(smtp).Port()), webAddress: FreePort(t)}
	dir := Dir(t, "users", MailUser+":"+MailPassword)
	server := exec.CommandContext(t.Context(), Program(t, "mailpit"),
		"--smtp", smtp,
		"--listen", m.webAddress,
		"--database", dir+"/db",
		"--max", "0", // keep every message
		"--smtp-auth-file", dir+"/users",
		"--smtp-auth-allow-insecure",
		"--smtp-disable-rdns",
		"--disable-version-check",
	)
	Must(t, server.Start())
	t.Cleanup(func() { _ = server.Wait() }) // the end of the test's context has killed it
	Eventually(t, "mailpit", func() bool { return m.Inbox() != "" })
	return m
}

// Inbox returns the count of messages and the newest one, as JSON, or "" if
// the server does not answer.
func (m *Mailpit) Inbox() string {
	response, err := http.Get("http://" + m.webAddress + "/api/v1/messages?limit=1")
	if err != nil {
		return ""
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		return ""
	}
	return string(body)
}
