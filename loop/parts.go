package loop

import (
	"context"
	"fmt"
	"log/slog"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/panics"
)

// callPart calls f, which runs code of the user's. It returns a panic there as
// an error, so that the iteration is still recorded.
func callPart(f func() error) error {
	return panics.Catch(func() error {
		err := f()
		if err != nil {
			// The error's methods are the user's code too, and those of a nil
			// pointer panic. Trying them here makes later calls safe.
			_ = err.Error()
			_ = boucle.NeedsPerson(err)
		}
		return err
	})
}

// askPart is [callPart] for code that returns a value, which it may do beside
// an error. After a panic the value is zero.
func askPart[T any](f func() (T, error)) (T, error) {
	var value T
	err := callPart(func() error {
		var err error
		value, err = f()
		return err
	})
	return value, err
}

// askName returns what a part's method gives as its name. If the method panics,
// askName returns fallback beside the error, since a part can work unnamed.
func askName(method func() string, fallback string) (string, error) {
	name, err := askPart(func() (string, error) { return method(), nil })
	if err != nil {
		return fallback, err
	}
	return name, nil
}

// nameOf is [askName] for a part of any kind that may be a [fmt.Stringer].
func nameOf(part any, fallback string) (string, error) {
	stringer, ok := part.(fmt.Stringer)
	if !ok {
		return fallback, nil
	}
	return askName(stringer.String, fallback)
}

// A catchingHandler drops a log line at which the user's handler panics. A
// broken log is no reason to lose an iteration.
type catchingHandler struct{ inner slog.Handler }

func (h catchingHandler) Enabled(ctx context.Context, level slog.Level) bool {
	enabled, _ := askPart(func() (bool, error) { // after a panic this is false
		return h.inner.Enabled(ctx, level), nil
	})
	return enabled
}

func (h catchingHandler) Handle(ctx context.Context, line slog.Record) error {
	return callPart(func() error { return h.inner.Handle(ctx, line) })
}

func (h catchingHandler) WithAttrs(attrs []slog.Attr) slog.Handler {
	return catchingHandler{h.inner.WithAttrs(attrs)}
}

func (h catchingHandler) WithGroup(name string) slog.Handler {
	return catchingHandler{h.inner.WithGroup(name)}
}
