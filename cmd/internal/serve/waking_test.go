package serve

import (
	"context"
	"log/slog"
	"testing"
	"time"

	"github.com/boucle-go/boucle/internal/testkit/agenttest"
	"github.com/boucle-go/boucle/loop/agent"
)

func TestTheServerIsTheWatchdogOnlyOfTheAgentsWhoseIntervalItKeeps(t *testing.T) {
	agenttest.WithFakeClock(t, func(t *testing.T) {
		r := agenttest.New(t, "[schedule]\ninterval = '1h'")
		r.Run("ok")
		watchFor := func(length time.Duration, keepInterval bool) {
			ctx, cancel := context.WithTimeout(t.Context(), length)
			defer cancel()
			s := &Server{opts: Options{KeepInterval: keepInterval, Log: slog.Default()}}
			s.watch(ctx, member{Found: agent.Found{Dir: r.Dir}, Key: "keeper"})
			<-ctx.Done()
		}

		watchFor(time.Hour, true)
		r.Alerted()
		watchFor(2*time.Hour, false)
		r.Alerted()
		watchFor(time.Hour, true)
		r.Alerted("overdue")
	})
}
