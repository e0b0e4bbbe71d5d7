package loop_test

import (
	"context"
	"errors"
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
)

func TestOnlyTheLastLogLineHasATypedOutcome(t *testing.T) {
	r := newRig(t, step{Err: errors.New("it broke")})
	markOutcome := func(_ []string, attr slog.Attr) slog.Attr {
		if outcome, ok := attr.Value.Any().(boucle.Outcome); ok {
			return slog.String(attr.Key, "typed-"+string(outcome))
		}
		return attr
	}
	var log strings.Builder
	r.Logger = slog.New(slog.NewTextHandler(&log, &slog.HandlerOptions{ReplaceAttr: markOutcome}))
	r.run("failed model")

	lines := strings.Split(strings.TrimSpace(log.String()), "\n")
	testenv.Contains(t, lines[len(lines)-1], "iteration failed", "outcome=typed-failed")
	testenv.Equal(t, "typed outcomes", strings.Count(log.String(), "typed-"), 1)
}

// A cancellingWriter keeps what it is given, and then calls cancel.
type cancellingWriter struct {
	strings.Builder
	cancel context.CancelFunc
}

func (w *cancellingWriter) Write(p []byte) (int, error) {
	defer w.cancel()
	return w.Builder.Write(p)
}

func TestEveryLogLineNamesTheAgent(t *testing.T) {
	r := newRig(t)
	r.Name = "gardener"
	var log strings.Builder
	r.Logger = slog.New(slog.NewTextHandler(&log, nil))

	// A second loop finds the agent busy, which it logs outside any iteration.
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	busyLog := &cancellingWriter{cancel: cancel}
	second := *r
	second.Logger = slog.New(slog.NewTextHandler(busyLog, nil))
	r.Hooks = []boucle.Hook{boucle.On(boucle.StageStart, func(_ context.Context, it *boucle.Iteration) error {
		it.Logger.Info("from a hook")
		testenv.Fails(t, second.loop().Run(ctx, time.Hour), "canceled")
		return nil
	})}
	r.run("ok")

	all := busyLog.String() + log.String()
	testenv.Contains(t, all, "no iteration", "from a hook", "calling the model", "iteration ok")
	for line := range strings.Lines(all) {
		testenv.Equal(t, "names in "+line, strings.Count(line, "agent=gardener"), 1)
	}
}
