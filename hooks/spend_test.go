package hooks_test

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/testkit/agenttest"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
)

func TestTheDailyBudget(t *testing.T) {
	t.Parallel()
	r := agenttest.New(t, "[budget]\niteration_usd = 2\ndaily_usd = 3")
	r.Run("failed model", step{Usage: boucle.Usage{CostUSD: 2}, Err: errors.New("broke")})
	r.Run("ok", step{Usage: boucle.Usage{CostUSD: 1}})
	testenv.Equal(t, "the limit passed on", r.Model.Requests()[0].MaxCostUSD, 2)
	for range 3 {
		r.Run("skipped budget")
	}
	r.Alerted("$3.00 spent today, of $3.00")
	r.Age(24 * time.Hour)
	r.Run("ok")
}

func TestAModelWithNoPrice(t *testing.T) {
	t.Parallel()
	r := agenttest.New(t, "[budget]\ndaily_usd = 3")
	testenv.Contains(t, fmt.Sprint(r.Run("ok", step{Usage: boucle.Usage{InputTokens: 900, OutputTokens: 100, Unpriced: true}}).Problems), "set daily_tokens")
	testenv.Write(t, r.Dir, "boucle.toml", "[budget]\ndaily_tokens = 1000")
	testenv.Contains(t, r.Run("skipped budget").Detail, "1000 tokens used today")
}

func TestAStalledAgentBacksOff(t *testing.T) {
	t.Parallel()
	r := agenttest.New(t, "", "goals/a.md", "Goal.", "context.d/clock", "echo $BOUCLE_ITERATION")
	idle := func(n int) {
		for i := range n {
			busywork := agenttest.Calls("broca_journal", `{"content":"Thought about it."}`)
			busywork.Files = map[string]string{"memory/HOT.md": fmt.Sprint(time.Now(), i)}
			r.Run("ok", busywork)
		}
	}
	idle(5)
	r.Alerted("5 iterations in a row made no progress")
	r.Run("skipped stalled")

	testenv.Write(t, r.Dir, "goals/a.md", "A new goal.")
	idle(1) // committing the goal is progress
	testenv.Contains(t, r.Model.Prompt(), "changed nothing but the journal")
	idle(5)
	r.Run("skipped stalled")
	r.Age(5 * time.Hour)
	r.Run("ok", do(func() {
		testenv.Write(t, r.Dir, "work", "1")
		r.Git("add", "work")
		r.Git("commit", "-m", "The model's own")
	}))
	idle(4)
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
