package cli

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"strings"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/text"
)

// progress is a slog.Handler that writes to standard error, for a person.
type progress struct {
	attrs []slog.Attr
	// namesAgents is for a command that is about several agents.
	namesAgents bool
}

func newLogger() *slog.Logger { return slog.New(progress{}) }

func (progress) Enabled(_ context.Context, level slog.Level) bool { return level >= slog.LevelInfo }

func (p progress) WithGroup(string) slog.Handler { return p }

func (p progress) WithAttrs(attrs []slog.Attr) slog.Handler {
	p.attrs = slices.Concat(attrs, p.attrs)
	return p
}

func (p progress) Handle(_ context.Context, record slog.Record) error {
	var details []string
	for _, attr := range slices.Concat(slices.Collect(record.Attrs), p.attrs) {
		if _, isOutcome := attr.Value.Any().(boucle.Outcome); isOutcome {
			return nil // "run" prints the outcome itself
		}
		if attr.Key == "agent" && !p.namesAgents {
			continue
		}
		details = append(details, strings.ReplaceAll(attr.Key, "_", " ")+": "+attr.Value.String())
	}

	line := record.Message
	if record.Level >= slog.LevelWarn {
		line = "warning: " + line
	}
	if len(details) > 0 {
		line += " (" + strings.Join(details, ", ") + ")"
	}
	_, err := fmt.Fprintln(os.Stderr, text.Plain(line))
	return err
}

// warnOfProblems logs the problems that a part has reported outside a run.
func warnOfProblems(it *boucle.Iteration) {
	for _, problem := range it.Snapshot().Problems {
		it.Logger.Warn(problem.Text, "source", problem.Source)
	}
}
