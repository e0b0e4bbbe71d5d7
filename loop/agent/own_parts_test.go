package agent_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/contextsrc"
	"github.com/boucle-go/boucle/hooks/alert"
	"github.com/boucle-go/boucle/internal/testkit/agenttest"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
	"github.com/boucle-go/boucle/loop/agent"
	"github.com/boucle-go/boucle/loop/llm"
	"github.com/boucle-go/boucle/loop/looptest"
)

// A gauge is a user's own part. It is a source and a hook, and has every optional method.
type gauge struct {
	resets int
	limit  time.Duration
}

func (*gauge) Name() string { return "gauge" }

func (*gauge) Gather(context.Context, *boucle.Iteration) ([]boucle.Section, error) { return nil, nil }

func (*gauge) Handle(context.Context, boucle.Stage, *boucle.Iteration) error { return nil }

func (*gauge) SelfCheck(_ context.Context, scope boucle.Scope, it *boucle.Iteration) []boucle.Finding {
	it.AddSecret("the-gauge-key")
	return []boucle.Finding{boucle.Warning("gauge", fmt.Sprintf("looked at %s with the-gauge-key", scope))}
}

func (g *gauge) Reset(*boucle.State) error {
	g.resets++
	return nil
}

func (g *gauge) TimeLimit(*boucle.Iteration) time.Duration { return g.limit }

// A checkedRunner is a user's own runner that can check itself.
type checkedRunner struct {
	*looptest.Runner
	*gauge
}

func lines(findings []boucle.Finding) string {
	var b strings.Builder
	for _, f := range findings {
		fmt.Fprintf(&b, "%s %s: %s\n", f.Level, f.Area, f.Message)
	}
	return b.String()
}

func TestDoctorChecksTheRunnerThatIsUsed(t *testing.T) {
	r := agenttest.New(t, "llm.command = ['no-such-model']")
	configured, err := agent.Open(r.Dir, nil)
	testenv.Must(t, err)
	testenv.Contains(t, lines(configured.Doctor(t.Context())), "error model no-such-model")

	swapped := r.Open()
	testenv.Lacks(t, lines(swapped.Doctor(t.Context())), "no-such-model", "error ")

	swapped.Config.Runner = llm.Fallback{Runners: []boucle.LLMRunner{
		checkedRunner{r.Model, &gauge{}},
		configured.Config.Runner,
	}}
	testenv.Contains(t, lines(swapped.Doctor(t.Context())),
		"warning gauge: looked at logins", "warning model no-such-model")
}

func TestEachCheckAsksAnOwnPartOnceForItsScopes(t *testing.T) {
	a := agenttest.New(t, "").Open()
	part := &gauge{}
	a.Config.Hooks = append(a.Config.Hooks, part)
	a.Config.Sources = append(a.Config.Sources, contextsrc.Screen{Source: part})

	validated := lines(a.Validate(t.Context()))
	testenv.Contains(t, validated, "looked at files with [redacted]")
	testenv.Equal(t, "findings of validate", strings.Count(validated, "looked at"), 1)

	diagnosed := lines(a.Doctor(t.Context()))
	testenv.Contains(t, diagnosed, "looked at files", "looked at logins", "looked at services")
	testenv.Equal(t, "findings of doctor", strings.Count(diagnosed, "looked at"), 3)

	testenv.Equal(t, "warnings", fmt.Sprint(a.Status(t.Context()).Warnings), "[looked at status with [redacted]]")
}

type panickingCheck struct{ *gauge }

func (panickingCheck) SelfCheck(context.Context, boucle.Scope, *boucle.Iteration) []boucle.Finding {
	panic("boom")
}

func TestAPanicInACheckIsAFinding(t *testing.T) {
	a := agenttest.New(t, "").Open()
	a.Config.Hooks = append(a.Config.Hooks, panickingCheck{})
	testenv.Contains(t, lines(a.Validate(t.Context())), "ok config", "error check: panic: boom")
}

func TestResumeResetsOwnPartsWhereverTheyAre(t *testing.T) {
	r := agenttest.New(t, "")
	a := r.Open()
	hook, source, runner := &gauge{}, &gauge{}, &gauge{}
	a.Config.Hooks = append(a.Config.Hooks, hook)
	a.Config.Sources = append(a.Config.Sources, contextsrc.Screen{Source: source})
	a.Config.Runner = llm.Fallback{Runners: []boucle.LLMRunner{checkedRunner{r.Model, runner}}}

	testenv.Must(t, a.Resume(t.Context()))

	testenv.Equal(t, "resets", [3]int{hook.resets, source.resets, runner.resets}, [3]int{1, 1, 1})
}

func TestAnOwnPartsTimeLimitPutsOffTheVerdictOfHung(t *testing.T) {
	r := agenttest.New(t, "")
	var without, with agent.Health
	r.Run("ok", looptest.Step{Do: func(context.Context, boucle.Request) error {
		watcher := r.Open()
		watcher.Config.ModelTimeout = time.Nanosecond
		without = watcher.Status(t.Context()).Health
		watcher.Config.Hooks = append(watcher.Config.Hooks, &gauge{limit: time.Hour})
		with = watcher.Status(t.Context()).Health
		return nil
	}})
	testenv.Equal(t, "without the part", without.State, agent.HealthHung)
	testenv.Equal(t, "with it", with.State, agent.HealthRunning)
}

func TestAFailureShowsWithoutAnAlerter(t *testing.T) {
	r := agenttest.New(t, "")
	r.Adjust = func(a *agent.Agent) { a.Config.Hooks = nil }
	r.Run("failed model", looptest.Step{Err: errors.New("the wick broke")})

	a := r.Open()
	testenv.Contains(t, a.Status(t.Context()).Summary(), "NOT HEALTHY (failing)", "the wick broke")
	testenv.Contains(t, lines(a.Doctor(t.Context())), "warning alerts: nobody is told")
}

func TestAlertsOutsideARunUseAnOwnAlerter(t *testing.T) {
	a, err := agent.Open(testenv.Repo(t, "boucle.toml", "schedule.interval = '1ns'"), &agent.Options{Program: "keeper"})
	testenv.Must(t, err)
	var received []string
	channel := alert.ChannelFunc(func(_ context.Context, m alert.Message) error {
		received = append(received, m.String())
		return nil
	})
	a.Config.Hooks = append(a.Config.Hooks, alert.Alerter{Channels: []alert.Channel{channel}})

	findings, err := a.TestAlerts(t.Context())
	testenv.Must(t, err)
	testenv.Equal(t, "findings", lines(findings), "ok channel 1: delivered\n")
	testenv.Lacks(t, lines(a.Doctor(t.Context())), "nobody is told")

	for range 3 { // the first starts the clock, and the last must not repeat the alert
		_, err := a.CheckHealth(t.Context())
		testenv.Must(t, err)
	}
	testenv.Equal(t, "alerts", len(received), 2)
	testenv.Contains(t, fmt.Sprint(received), "test", "overdue", `see "keeper doctor"`)
}

func TestTheWatchdogGivesAMachineThatHasWokenOneTurn(t *testing.T) {
	agenttest.WithFakeClock(t, func(t *testing.T) {
		r := agenttest.New(t, "schedule.interval = '15m'")
		watch := func(want agent.HealthState) {
			t.Helper()
			health, err := r.Open().Watchdog(t.Context())
			testenv.Must(t, err)
			testenv.Equal(t, "health", health.State, want)
		}
		r.Run("ok")
		watch(agent.HealthOK)

		time.Sleep(8 * time.Hour)
		watch(agent.HealthWaiting)
		r.Alerted()

		time.Sleep(agent.WatchdogInterval)
		watch(agent.HealthOverdue)
		r.Alerted("overdue")

		r.Run("ok")
		watch(agent.HealthOK)
		r.Alerted("recovered")
	})
}

func TestPushByHandChecksCommitsForAnOwnPusher(t *testing.T) {
	r := agenttest.New(t, "")
	pushes := 0
	r.Adjust = func(a *agent.Agent) {
		push := func(context.Context, *boucle.Iteration) (boucle.PushResult, error) {
			pushes++
			return boucle.PushResult{Name: "shelf", Sent: true}, nil
		}
		a.Config.Pushers = append(a.Config.Pushers, boucle.PusherFunc(push))
	}
	r.Run("ok")
	results, err := r.Open().Push(t.Context())
	testenv.Must(t, err)
	testenv.Equal(t, "sent", results[0].Sent, true)

	testenv.Write(t, r.Dir, ".env", "A=b")
	r.Git("add", ".env")
	r.Git("commit", "-m", "Oops")
	_, err = r.Open().Push(t.Context())

	testenv.Fails(t, err, ".env", "[security] allow_secrets")
	testenv.Equal(t, "pushes", pushes, 2)
}

func TestWhatIsSpentOutsideARunCountsTowardTheBudget(t *testing.T) {
	r := agenttest.New(t, "budget.daily_usd = 1")
	costly := func(ctx context.Context, _ struct{}) (boucle.ToolResult, error) {
		boucle.FromContext(ctx).AddUsage(boucle.Usage{CostUSD: 0.25})
		return boucle.ToolResult{}, errors.New("no answer")
	}
	a := r.Open()
	a.Config.Tools = append(a.Config.Tools, boucle.NewTool("costly", "Costs money.", `{"type":"object"}`, costly))
	tools, err := a.Tools()
	testenv.Must(t, err)

	_, err = tools[len(tools)-1].Call(t.Context(), json.RawMessage(`{}`))
	testenv.Fails(t, err, "no answer")
	testenv.Must(t, a.Charge(t.Context(), boucle.Usage{CostUSD: 0.75}))
	testenv.Fails(t, a.Charge(t.Context(), boucle.Usage{CostUSD: -100}), "negative")

	testenv.Equal(t, "spent", a.Status(t.Context()).Today.CostUSD, 1)
	testenv.Contains(t, r.Run("skipped budget").Detail, "[budget] daily_usd")
}

func TestASwappedRunnerChairsThePanel(t *testing.T) {
	chair := looptest.Script(looptest.Step{Text: "They agree."})
	opts := &agent.Options{Customize: func(a *agent.Agent) error {
		a.Config.Runner = chair
		a.Panel.Models = []boucle.LLMRunner{looptest.Script(looptest.Step{Text: "Cotton."})}
		return nil
	}}
	a, err := agent.Open(testenv.Repo(t, "boucle.toml", "llm.command = ['no-such-model']"), opts)
	testenv.Must(t, err)
	testenv.Equal(t, "the model's tool", a.Config.Tools[0].Name, "consult")

	advice, err := a.Consult(t.Context(), llm.Question{Text: "Which wick?", Synthesize: true})

	testenv.Must(t, err)
	testenv.Contains(t, advice.String(), "Cotton.", "They agree.")
}
