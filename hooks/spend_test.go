package hooks_test

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/testkit/agenttest"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
	"github.com/boucle-go/boucle/loop/looptest"
)

func TestTheDailyBudget(t *testing.T) {
	t.Parallel()
	agenttest.WithFakeClock(t, func(t *testing.T) {
		// The day's spend starts anew at midnight, so keep clear of it.
		noonTomorrow := time.Now().UTC().Truncate(24 * time.Hour).Add(36 * time.Hour)
		time.Sleep(time.Until(noonTomorrow))

		r := agenttest.New(t, "[budget]\niteration_usd = 2\ndaily_usd = 3")
		r.Run("failed model", looptest.Step{Usage: boucle.Usage{CostUSD: 2}, Err: errors.New("broke")})
		r.Run("ok", looptest.Step{Usage: boucle.Usage{CostUSD: 1}})
		testenv.Equal(t, "the limit passed on", r.Model.Requests()[0].MaxCostUSD, 2)
		for range 3 {
			r.Run("skipped budget")
		}
		r.Alerted("$3.00 spent today, of $3.00")

		time.Sleep(24 * time.Hour)
		r.Run("ok")
	})
}

func TestAModelWithNoPrice(t *testing.T) {
	t.Parallel()
	r := agenttest.New(t, "[budget]\ndaily_usd = 3")
	unpriced := boucle.Usage{InputTokens: 900, OutputTokens: 100, Unpriced: true}
	it := r.Run("ok", looptest.Step{Usage: unpriced})
	testenv.Contains(t, fmt.Sprint(it.Problems), "set daily_tokens")

	testenv.Write(t, r.Dir, "boucle.toml", "[budget]\ndaily_tokens = 1000")
	it = r.Run("skipped budget")
	testenv.Contains(t, it.Detail, "1000 tokens used today")
}

func TestAStalledAgentBacksOff(t *testing.T) {
	t.Parallel()
	agenttest.WithFakeClock(t, func(t *testing.T) {
		r := agenttest.New(t, "", "goals/a.md", "Goal.", "context.d/clock", "echo $BOUCLE_ITERATION")
		runBusywork := func(iterations int) {
			for i := range iterations {
				busywork := agenttest.Calls("broca_journal", `{"content":"Thought about it."}`)
				busywork.Files = map[string]string{"memory/HOT.md": fmt.Sprint(time.Now(), i)}
				r.Run("ok", busywork)
			}
		}
		runBusywork(5)
		r.Alerted("5 iterations in a row made no progress")
		r.Run("skipped stalled")

		testenv.Write(t, r.Dir, "goals/a.md", "A new goal.")
		runBusywork(1) // a new goal starts the count again
		testenv.Contains(t, r.Model.Prompt(), "changed nothing but the journal")
		runBusywork(5)
		r.Run("skipped stalled")

		time.Sleep(5 * time.Hour)
		commitWork := func(context.Context, boucle.Request) error {
			testenv.Write(t, r.Dir, "work", "1")
			r.Git("add", "work")
			r.Git("commit", "-m", "The model's own")
			return nil
		}
		r.Run("ok", looptest.Step{Do: commitWork})
		runBusywork(4)
	})
}

func TestARareChangeWakesAStalledAgent(t *testing.T) {
	t.Parallel()
	news := testenv.Dir(t)
	r := agenttest.New(t, "", "context.d/news", "cat "+news+"/today")
	for _, today := range []string{"a", "b", "b", "c", "d"} {
		testenv.Write(t, news, "today", today)
		r.Run("ok")
	}
	r.Run("skipped stalled")

	testenv.Write(t, news, "today", "The lamp is out.")
	r.Run("ok")
}

func TestFruitlessFailuresBackOffAndTheEndIsAnnounced(t *testing.T) {
	t.Parallel()
	r := agenttest.New(t, "[loop]\nstall_after = 2\n[alerts]\nafter_failures = 9")
	paidFailure := looptest.Step{Err: errors.New("broke"), Usage: boucle.Usage{CostUSD: 1}}

	// A refusal costs nothing, so the agent goes on as soon as that ends.
	for range 3 {
		r.Run("failed model", looptest.Step{Err: boucle.ErrUnavailable})
	}
	r.Run("failed model", paidFailure)
	r.Run("ok", agenttest.Writes("memory/cold.md", "All done."))
	r.Alerted("2 iterations in a row made no progress", "boucle resume")
	r.Run("skipped stalled")

	// A change of the settings may be the fix, and is worth one call.
	testenv.Write(t, r.Dir, "system-prompt.md", "Try harder.")
	r.Run("failed model", paidFailure)
	r.Run("skipped stalled")
	r.Alerted()

	testenv.Must(t, r.Open().Resume(t.Context()))
	r.Run("ok", agenttest.Writes("work", "1"))
	r.Alerted("recovered from a stall")
	r.Run("ok", agenttest.Writes("work", "2"))
	r.Alerted()
}

func TestProgressThatIsNoCommit(t *testing.T) {
	t.Parallel()
	r := agenttest.New(t, "[loop]\nstall_after = 1",
		"plugins/close.sh", `echo "closed ticket $1" >> "$BOUCLE_PROGRESS_FILE"`)
	it := r.Run("ok", agenttest.Calls("plugin_close", `{"args":["7"]}`))
	testenv.Equal(t, "progress", fmt.Sprint(it.Progress), "[closed ticket 7]")
	r.Run("ok", looptest.Step{Do: func(ctx context.Context, _ boucle.Request) error {
		boucle.FromContext(ctx).AddProgress("watered the plants")
		return nil
	}})
	r.Run("ok")
	r.Run("skipped stalled")
}

func TestAnEstimateCountsTowardTheDay(t *testing.T) {
	t.Parallel()
	r := agenttest.New(t, "[budget]\ndaily_usd = 3")
	cutOff := looptest.Step{Err: context.DeadlineExceeded, Usage: boucle.Usage{Unpriced: true, EstimatedUSD: 2}}
	r.Run("failed timeout", cutOff)
	r.Run("ok", looptest.Step{Usage: boucle.Usage{CostUSD: 1}})
	testenv.Contains(t, r.Run("skipped budget").Detail, "about $3.00 ($2.00 of it estimated) spent today")
}
