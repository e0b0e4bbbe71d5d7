package secret

import (
	"context"
	"log/slog"
)

// Logger returns a logger that redacts what it passes on to l. It calls known
// each time, since more values become known as credentials are fetched.
func Logger(l *slog.Logger, known func() []string) *slog.Logger {
	return slog.New(redactingHandler{next: l.Handler(), known: known})
}

// A redactingHandler masks the secrets in a record's message and attributes.
type redactingHandler struct {
	next  slog.Handler
	known func() []string
}

func (h redactingHandler) Enabled(ctx context.Context, level slog.Level) bool {
	return h.next.Enabled(ctx, level)
}

func (h redactingHandler) Handle(ctx context.Context, r slog.Record) error {
	message := Redact(r.Message, h.known())
	redacted := slog.NewRecord(r.Time, r.Level, message, r.PC)
	for attr := range r.Attrs {
		redacted.AddAttrs(h.redact(attr))
	}
	return h.next.Handle(ctx, redacted)
}

func (h redactingHandler) WithAttrs(attrs []slog.Attr) slog.Handler {
	redacted := make([]slog.Attr, len(attrs))
	for i, attr := range attrs {
		redacted[i] = h.redact(attr)
	}
	return redactingHandler{next: h.next.WithAttrs(redacted), known: h.known}
}

func (h redactingHandler) WithGroup(name string) slog.Handler {
	return redactingHandler{next: h.next.WithGroup(name), known: h.known}
}

// redact turns an attribute that holds a secret into a string without it. Any
// other attribute keeps its type.
func (h redactingHandler) redact(attr slog.Attr) slog.Attr {
	value := attr.Value.Resolve().String()
	redacted := Redact(value, h.known())
	if redacted == value {
		return attr
	}
	return slog.String(attr.Key, redacted)
}
