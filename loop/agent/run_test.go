package agent_test

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/testkit/agenttest"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
	"github.com/boucle-go/boucle/loop"
	"github.com/boucle-go/boucle/loop/agent"
	"github.com/boucle-go/boucle/loop/looptest"
)

// withModel returns options that give an agent a scripted model, and no log.
func withModel(model *looptest.Runner) agent.Options {
	return agent.Options{Customize: func(a *agent.Agent) error {
		a.Config.Runner = model
		a.Config.Logger = slog.New(slog.DiscardHandler)
		return nil
	}}
}

func outcome(it *boucle.Iteration) string {
	if it == nil {
		return "none"
	}
	return strings.TrimSpace(string(it.Outcome) + " " + string(it.Reason))
}

func TestRunFollowsTheFolder(t *testing.T) {
	dir := testenv.Repo(t, "boucle.toml", "[[[")
	afterEach := []func(){
		func() { testenv.Write(t, dir, "boucle.toml", "", "system-prompt.md", "first") },
		func() { testenv.Write(t, dir, "system-prompt.md", "second") },
		func() { testenv.Write(t, dir, "boucle.toml", "[[[") },
		func() { testenv.Must(t, os.Rename(dir, dir+".away")) },
		func() {
			testenv.Must(t, os.Rename(dir+".away", dir))
			testenv.Write(t, dir, "boucle.toml", "")
		},
	}
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	model := looptest.Script()
	var outcomes []string

	err := agent.Run(ctx, dir, &agent.RunOptions{
		Options:  withModel(model),
		Interval: time.Millisecond,
		OnIteration: func(it *boucle.Iteration, _ error) {
			outcomes = append(outcomes, outcome(it))
			if len(outcomes) > len(afterEach) {
				stop()
				return
			}
			afterEach[len(outcomes)-1]()
		},
	})

	testenv.Equal(t, "cancelled", errors.Is(err, context.Canceled), true)
	testenv.Equal(t, "outcomes", strings.Join(outcomes, ", "), "failed config, ok, ok, failed config, none, ok")
	testenv.Equal(t, "first identity", model.Requests()[0].System, "first")
	testenv.Equal(t, "second identity", model.Requests()[1].System, "second")
}

func TestRunKeepsToTheIntervalInTheFile(t *testing.T) {
	agenttest.WithFakeClock(t, func(t *testing.T) {
		dir := testenv.Repo(t, "boucle.toml", "schedule.interval = '2h'")
		ctx, stop := context.WithCancel(t.Context())
		defer stop()
		var starts []time.Time
		opts := &agent.RunOptions{Options: withModel(looptest.Script())}
		opts.OnIteration = func(it *boucle.Iteration, err error) {
			testenv.Must(t, err)
			starts = append(starts, it.Started)
			testenv.Write(t, dir, "boucle.toml", "schedule.interval = '5m'")
			if len(starts) == 3 {
				stop()
			}
		}

		testenv.Fails(t, agent.Run(ctx, dir, opts), "canceled")

		testenv.Equal(t, "first wait", starts[1].Sub(starts[0]).Round(time.Minute), 2*time.Hour)
		testenv.Equal(t, "second wait", starts[2].Sub(starts[1]).Round(time.Minute), 5*time.Minute)
	})
}

func TestRunRefusesAFolderThatIsNoAgent(t *testing.T) {
	testenv.Fails(t, agent.Run(t.Context(), testenv.Dir(t), nil), "boucle init")
}

func TestAConfigLoadedWhileBrokenDoesNotFailForEver(t *testing.T) {
	r := agenttest.New(t, "")
	good := testenv.Read(t, r.Dir, "boucle.toml")
	r.Run("ok")
	testenv.Write(t, r.Dir, "boucle.toml", "[[[")
	l, err := loop.New(r.Open().Config)
	testenv.Must(t, err)

	_, err = l.RunOnce(t.Context())
	testenv.Fails(t, err, "boucle.toml: line 1")

	testenv.Write(t, r.Dir, "boucle.toml", good)
	_, err = l.RunOnce(t.Context())
	testenv.Must(t, err)

	// The parts were not made from this file, so they must not run under it.
	testenv.Write(t, r.Dir, "boucle.toml", "budget.daily_usd = 1\n"+good)
	_, err = l.RunOnce(t.Context())
	testenv.Fails(t, err, "has been fixed since", "agent.Run")
}

func TestAFailedCustomizeIsRecordedAndCallsNoModel(t *testing.T) {
	for want, fail := range map[string]func() error{
		"no oil gauge": func() error { return errors.New("no oil gauge") },
		"panic: boom":  func() error { panic("boom") },
	} {
		model := looptest.Script()
		opts := agent.Options{Customize: func(a *agent.Agent) error {
			testenv.Must(t, withModel(model).Customize(a))
			return fail()
		}}
		a, err := agent.Open(testenv.Repo(t, "boucle.toml", ""), &opts)
		testenv.Must(t, err)

		it, err := a.RunOnce(t.Context())

		testenv.Fails(t, err, want)
		testenv.Equal(t, "outcome", outcome(it), "failed config")
		testenv.Equal(t, "model calls", len(model.Requests()), 0)
		testenv.Contains(t, a.Status(t.Context()).Summary(), "NOT HEALTHY (failing)", want)
	}
}

func TestAnAgentThatCouldNotBeCustomizedSendsNothingAndShowsNoSecret(t *testing.T) {
	t.Setenv("GAUGE_TOKEN", "made-up-gauge-token")
	pushed := false
	opts := &agent.Options{Customize: func(a *agent.Agent) error {
		push := func(context.Context, *boucle.Iteration) (boucle.PushResult, error) {
			pushed = true
			return boucle.PushResult{}, nil
		}
		a.Config.Pushers = []boucle.Pusher{boucle.PusherFunc(push)}
		return errors.New("the gauge refused made-up-gauge-token")
	}}
	a, err := agent.Open(testenv.Repo(t, "boucle.toml", ""), opts)
	testenv.Must(t, err)

	_, err = a.Push(t.Context())
	testenv.Fails(t, err, "the gauge refused [redacted]")
	testenv.Equal(t, "pushed", pushed, false)

	health, err := a.CheckHealth(t.Context())
	testenv.Must(t, err)
	testenv.Equal(t, "health", health.Detail, "the gauge refused [redacted]")
}

func TestRunFollowsALinkThatIsPointedElsewhere(t *testing.T) {
	link := filepath.Join(testenv.Dir(t), "current")
	testenv.Must(t, os.Symlink(testenv.Repo(t, "boucle.toml", "agent.name = 'blue'"), link))
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	var names []string
	opts := &agent.RunOptions{Options: withModel(looptest.Script()), Interval: time.Millisecond}
	opts.OnIteration = func(it *boucle.Iteration, err error) {
		testenv.Must(t, err)
		names = append(names, it.Agent)
		if len(names) == 2 {
			stop()
		}
		testenv.Must(t, os.Remove(link))
		testenv.Must(t, os.Symlink(testenv.Repo(t, "boucle.toml", "agent.name = 'green'"), link))
	}

	testenv.Fails(t, agent.Run(ctx, link, opts), "canceled")

	testenv.Equal(t, "agents", strings.Join(names, " "), "blue green")
}
