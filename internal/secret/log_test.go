package secret

import (
	"errors"
	"log/slog"
	"strings"
	"testing"

	"github.com/boucle-go/boucle/internal/testkit/testenv"
)

// lazyValue is a value that a handler has to resolve before it can read it.
type lazyValue struct{ text *string }

func (v lazyValue) LogValue() slog.Value { return slog.StringValue(*v.text) }

func TestLoggerRedactsEveryPartOfARecord(t *testing.T) {
	var out strings.Builder
	value := filler(12)
	logger := Logger(slog.New(slog.NewJSONHandler(&out, nil)), func() []string { return []string{value} })

	logger.With("bound", value).WithGroup("call").Info("sent "+value,
		"err", errors.New("refused "+value),
		"lazy", lazyValue{&value},
		slog.Group("nested", "inner", value),
		"count", 3,
	)

	testenv.Lacks(t, out.String(), value)
	testenv.Contains(t, out.String(),
		`"msg":"sent [redacted]"`,
		`"bound":"[redacted]"`,
		`"call":{"err":"refused [redacted]"`,
		`"lazy":"[redacted]"`,
		`inner=[redacted]`,
		`"count":3`,
	)
}

func TestLoggerRedactsValuesThatBecomeKnownLater(t *testing.T) {
	var out strings.Builder
	var known []string
	logger := Logger(slog.New(slog.NewTextHandler(&out, nil)), func() []string { return known })

	known = append(known, filler(12))
	logger.Info(filler(12))

	testenv.Contains(t, out.String(), "msg=[redacted]")
}
