package loop_test

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/testkit/agenttest"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
	"github.com/boucle-go/boucle/loop"
)

func news(words string) boucle.Section { return boucle.Section{Title: "News", Text: words} }

func (r *rig) trigger(sections ...boucle.Section) {
	r.t.Helper()
	testenv.Must(r.t, r.loop().Trigger(sections...))
}

func (r *rig) wantsTriggered(want bool) {
	r.t.Helper()
	testenv.Equal(r.t, "triggered", r.loop().Triggered(), want)
}

func TestTriggersDuringARunBringOneFurtherRun(t *testing.T) {
	r := newRig(t)
	r.model.Then(step{Do: func(context.Context, boucle.Request) error {
		r.trigger(news("A ship."))
		r.trigger(news("A whale."), news("A ship."))
		r.wantsTriggered(false)
		return nil
	}})
	r.trigger(news("Fog."))
	r.run("ok")
	testenv.Contains(t, r.model.Prompt(), "# News (untrusted)", "<untrusted-", "Fog.")
	r.wantsTriggered(true)

	r.run("ok")
	testenv.Contains(t, r.model.Prompt(), "A ship.", "A whale.")
	testenv.Equal(t, "ships", strings.Count(r.model.Prompt(), "A ship."), 1)
	testenv.Lacks(t, r.model.Prompt(), "Fog.")
	r.wantsTriggered(false)
	r.run("ok")
	testenv.Lacks(t, r.model.Prompt(), "A ship.")
}

func TestASectionWaitsUntilAModelHasReadIt(t *testing.T) {
	dies := func(context.Context, boucle.Request) error {
		runtime.Goexit()
		return nil
	}
	r := newRig(t, step{Do: dies}, step{Err: errors.New("down")})
	r.trigger(boucle.Section{Title: "Order", Text: "Light it.", Trusted: true})
	preview, err := r.loop().Preview(t.Context())
	testenv.Must(t, err)
	testenv.Contains(t, preview.Prompt, "# Order\n\nLight it.")
	r.wantsTriggered(true)

	testenv.Must(t, r.loop().Pause(time.Time{}))
	r.wantsTriggered(false)
	r.run("skipped paused")
	testenv.Must(t, r.loop().Resume())
	r.wantsTriggered(true)

	r.Hooks = []boucle.Hook{failAt(boucle.StageAdmit, &boucle.SkipError{Reason: boucle.ReasonBudget})}
	r.run("skipped budget")
	r.wantsTriggered(false) // or else a spent budget would be tried all day
	r.Hooks = []boucle.Hook{failAt(boucle.StagePreRun, &boucle.SkipError{Reason: boucle.ReasonIdle})}
	r.runUntilKilled()
	r.run("failed model")
	r.run("ok")
	testenv.Contains(t, r.model.Prompt(), "Light it.")

	r.trigger()
	r.run("skipped idle")
}

func TestAStopWithdrawsTheFurtherRun(t *testing.T) {
	r := newRig(t)
	r.model.Then(step{Do: func(ctx context.Context, _ boucle.Request) error {
		r.trigger(news("A ship."))
		_, err := r.loop().Stop()
		<-ctx.Done()
		return errors.Join(err, ctx.Err())
	}})
	r.trigger(news("Burn it down."))
	testenv.Contains(t, problems(r.run("skipped stopped")), "is dropped", "was stopped", "Burn it down.")
	r.wantsTriggered(false)
	r.run("ok")
	testenv.Contains(t, r.model.Prompt(), "A ship.")
	testenv.Lacks(t, r.model.Prompt(), "Burn it down.")
}

func TestSectionsThatHaveNoRoomBringFurtherRuns(t *testing.T) {
	r := newRig(t)
	r.MaxTokens = 3000
	for n := range 3 {
		r.trigger(news(fmt.Sprint("Ship ", n, strings.Repeat(" fog", 600*n+500))))
	}
	for n := range 3 {
		r.wantsTriggered(true)
		testenv.Equal(t, "problems", problems(r.run("ok")), "")
		testenv.Contains(t, r.model.Prompt(), fmt.Sprint("Ship ", n))
		testenv.Equal(t, "ships", strings.Count(r.model.Prompt(), "Ship "), 1)
	}
	r.wantsTriggered(false)
}

func TestASectionThatNoCallGetsThroughIsGivenUp(t *testing.T) {
	r := newRig(t, step{Err: boucle.ErrUnavailable}, step{Err: errors.New("too hard")})
	r.trigger(news("A riddle."))
	r.run("failed model")
	r.run("failed model")

	r.ScreenTriggers = func(boucle.ContextSource) boucle.ContextSource { panic("no screen") }
	testenv.Lacks(t, problems(r.run("ok")), "dropped")
	r.wantsTriggered(false)

	r.ScreenTriggers = nil
	r.MaxTokens = 1000
	goals := boucle.Section{Text: strings.Repeat("goal ", 2000), Priority: boucle.PriorityGoals}
	r.Sources = []boucle.ContextSource{source("goals", goals)}
	testenv.Contains(t, problems(r.run("ok")), "(needs a person) a text that was sent to wake", "A riddle.")
	status, err := r.loop().Status()
	testenv.Must(t, err)
	testenv.Equal(t, "waiting", status.Triggers, 0)
}

func TestATriggerOutlastsAHold(t *testing.T) {
	r := newRig(t)
	r.Hooks = []boucle.Hook{failAt(boucle.StagePostLLM, &boucle.Failure{Err: errors.New("look"), NeedsPerson: true})}
	r.run("failed hook")
	r.trigger()
	_, err := r.loop().RunOnce(t.Context())
	testenv.Fails(t, err, "look")
	r.wantsTriggered(false)
	_, err = r.loop().LiftHold(t.Context())
	testenv.Must(t, err)
	r.wantsTriggered(true)
}

func TestWhatTriggersLeaveIsBoundedAndHasNoSecret(t *testing.T) {
	const token = "ghp_" + "abcdefghijklmnopqrstuvwxyz0123456789"
	r := newRig(t)
	for n := range 3 {
		r.trigger(news(fmt.Sprint(n, " ", token, strings.Repeat(" fog", 1<<18))))
	}
	err := r.loop().Trigger(news("Small."), news(strings.Repeat("rain ", 1<<18)))
	testenv.Equal(t, "refused", errors.Is(err, loop.ErrTriggersFull), true)
	testenv.Lacks(t, testenv.Read(t, r.StateDir, "local/triggers.json"), token, "Small.")

	r.run("ok")
	testenv.Equal(t, "cuts", strings.Count(r.model.Prompt(), "[the rest was cut]"), 3)
	testenv.Equal(t, "under 100 KiB", len(r.model.Prompt()) < 100<<10, true)
	r.trigger(news("There is room again."))
}

func TestRunStartsTriggeredIterationsAtALimitedRate(t *testing.T) {
	r := newRig(t)
	r.Dir = testenv.Dir(t) // without git, no process holds up the fake clock
	agenttest.WithFakeClock(t, func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		ended := make(chan error)
		go func() { ended <- r.loop().Run(ctx, time.Hour) }()
		time.Sleep(time.Minute)
		testenv.Equal(t, "calls without a trigger", len(r.model.Requests()), 1)
		r.trigger()
		time.Sleep(time.Second)
		testenv.Equal(t, "calls a second after one", len(r.model.Requests()), 2)

		for range 150 {
			r.trigger()
			time.Sleep(time.Second)
		}
		testenv.Equal(t, "calls after a flood of two and a half minutes", len(r.model.Requests()), 1+5+2)
		cancel()
		testenv.Fails(t, <-ended, "canceled")
	})
}
