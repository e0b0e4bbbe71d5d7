package boucle

import (
	"fmt"
	"log/slog"
	"time"
)

const redacted = "[redacted]"

// A Credential is a secret that prints, logs and marshals as "[redacted]".
type Credential struct {
	_ [0]func() // room to grow: no == and no unkeyed literals

	// Expires is when the secret stops working, or zero if that is not known.
	Expires time.Time

	// A pointer, so that even reflection over an enclosing struct prints
	// only an address.
	secret *string
}

// NewCredential returns a Credential that holds secret.
func NewCredential(secret string, expires time.Time) Credential {
	return Credential{Expires: expires, secret: &secret}
}

// Secret returns the secret itself.
func (c Credential) Secret() string {
	if c.secret == nil {
		return ""
	}
	return *c.secret
}

// Format implements [fmt.Formatter], for every verb.
func (Credential) Format(f fmt.State, _ rune) { fmt.Fprint(f, redacted) }

// LogValue implements [slog.LogValuer].
func (Credential) LogValue() slog.Value { return slog.StringValue(redacted) }

// MarshalText implements [encoding.TextMarshaler].
func (Credential) MarshalText() ([]byte, error) { return []byte(redacted), nil }

// A Rejecter is a [CredentialProvider] that can be told that a service
// refused one of its credentials, so that it does not hand that one out again.
type Rejecter interface {
	Reject(c Credential)
}
