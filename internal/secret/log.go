package secret

import (
	"context"
	"log/slog"
)

// Logger returns a logger that redacts what it passes on to l.
func Logger(l *slog.Logger, known func() []string) *slog.Logger {
	return slog.New(handler{l.Handler(), known})
}

type handler struct {
	slog.Handler
	known func() []string
}

func (h handler) Handle(ctx context.Context, r slog.Record) error {
	clean := slog.NewRecord(r.Time, r.Level, Redact(r.Message, h.known()), r.PC)
	r.Attrs(func(a slog.Attr) bool {
		clean.AddAttrs(h.redact(a))
		return true
	})
	return h.Handler.Handle(ctx, clean)
}

func (h handler) WithAttrs(attrs []slog.Attr) slog.Handler {
	clean := make([]slog.Attr, len(attrs))
	for i, a := range attrs {
		clean[i] = h.redact(a)
	}
	return handler{h.Handler.WithAttrs(clean), h.known}
}

func (h handler) WithGroup(name string) slog.Handler {
	return handler{h.Handler.WithGroup(name), h.known}
}

func (h handler) redact(a slog.Attr) slog.Attr {
	s := a.Value.Resolve().String()
	if clean := Redact(s, h.known()); clean != s {
		return slog.String(a.Key, clean)
	}
	return a
}
