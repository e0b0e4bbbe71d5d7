package loop_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
	"github.com/boucle-go/boucle/loop"
	"github.com/boucle-go/boucle/loop/looptest"
)

func TestStagesComeInOrder(t *testing.T) {
	r := newRig(t, step{Files: files{"a": "1"}})
	var seen []string
	hook := func(_ context.Context, stage boucle.Stage, _ *boucle.Iteration) error {
		seen = append(seen, string(stage))
		return nil
	}
	push := func(context.Context, *boucle.Iteration) (boucle.PushResult, error) {
		seen = append(seen, "(push)")
		return boucle.PushResult{}, nil
	}
	r.Hooks = []boucle.Hook{boucle.HookFunc(hook)}
	r.Pushers = []boucle.Pusher{boucle.PusherFunc(push)}

	// The first iteration changes a file, and the second none.
	for _, want := range []string{
		"start admit pre-run post-context post-llm pre-commit post-commit (push) act done",
		"start admit pre-run post-context post-llm (push) act done",
	} {
		seen = nil
		r.run("ok")
		testenv.Equal(t, "stages", strings.Join(seen, " "), want)
	}
}

func TestEveryFailureIsOneOutcome(t *testing.T) {
	broke := errors.New("it broke")
	cases := map[string]struct {
		hook   boucle.Hook
		step   step
		want   string
		calls  int
		pushes int
	}{
		"pre-run": {
			hook: failAt(boucle.StagePreRun, broke),
			want: "failed hook",
		},
		"skip": {
			hook:   failAt(boucle.StagePreRun, &boucle.SkipError{Detail: "it broke"}),
			want:   "skipped idle",
			pushes: 1,
		},
		"post-llm": {
			hook:   failAt(boucle.StagePostLLM, broke),
			want:   "failed hook",
			calls:  1,
			pushes: 1,
		},
		"needs a person": {
			hook:  failAt(boucle.StagePostLLM, &boucle.Failure{Err: broke, NeedsPerson: true}),
			want:  "failed hook",
			calls: 1,
		},
		"done": {
			hook:   failAt(boucle.StageDone, broke),
			want:   "ok",
			calls:  1,
			pushes: 1,
		},
		"model": {
			step:   step{Err: broke},
			want:   "failed model",
			calls:  1,
			pushes: 1,
		},
		"login": {
			step:   step{Err: fmt.Errorf("%w: %w", boucle.ErrAuth, broke)},
			want:   "failed auth",
			calls:  1,
			pushes: 1,
		},
		"panic": {
			step:   step{Do: func(context.Context, boucle.Request) error { panic(broke) }},
			want:   "failed model",
			calls:  1,
			pushes: 1,
		},
	}
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			c.step.Files = files{"work": "1"}
			r := newRig(t, c.step)
			pushes := 0
			r.Pushers = []boucle.Pusher{countingPusher(&pushes)}
			if c.hook != nil {
				r.Hooks = []boucle.Hook{c.hook}
			}
			it := r.run(c.want)
			testenv.Equal(t, "calls", len(r.model.Requests()), c.calls)
			testenv.Equal(t, "committed", it.Commit != "", c.calls > 0)
			testenv.Equal(t, "pushes", pushes, c.pushes)

			r.Hooks = nil
			_, err := r.loop().LiftHold(t.Context())
			testenv.Must(t, err)
			r.run("ok")
			testenv.Contains(t, r.model.Prompt(), "Last iteration", it.ID, "it broke")
			testenv.Equal(t, "records", len(r.records()), 2)
		})
	}
}

func TestAnEmptyAnswerAndATimeoutFail(t *testing.T) {
	hang := func(ctx context.Context, _ boucle.Request) error {
		<-ctx.Done()
		return ctx.Err()
	}
	r := newRig(t, step{Text: " \n"}, step{Do: hang})
	r.run("failed model")
	r.ModelTimeout = time.Millisecond
	testenv.Contains(t, r.run("failed timeout").Detail, "timed out after 1ms")
}

func TestOnePushersTroubleStopsNoOther(t *testing.T) {
	r := newRig(t)
	fail := func(context.Context, *boucle.Iteration) (boucle.PushResult, error) {
		return boucle.PushResult{}, errors.New("no route")
	}
	pushes := 0
	r.Pushers = []boucle.Pusher{boucle.PusherFunc(fail), countingPusher(&pushes)}
	testenv.Equal(t, "error", r.run("failed push").Pushes[0].Error, "no route")
	testenv.Equal(t, "pushes", pushes, 1)
}

func TestAUsageLimitIsWaitedOut(t *testing.T) {
	r := newRig(t,
		step{Text: "My last words."},
		step{Files: files{"half": "1"}, Err: &boucle.QuotaError{ResetAt: time.Now().Add(time.Hour)}},
	)
	r.run("ok")
	testenv.Equal(t, "half-done work is kept", r.run("skipped quota").Commit != "", true)
	for range 10 {
		r.run("skipped quota")
	}
	testenv.Equal(t, "calls", len(r.model.Requests()), 2)

	testenv.Must(t, r.loop().Resume())
	r.model.Then(step{Err: &boucle.QuotaError{ResetAt: time.Now().Add(-time.Second)}})
	r.run("skipped quota")
	r.run("ok")
	testenv.Contains(t, r.model.Prompt(), "My last words.", "skipped (quota)")
}

func TestAPausedAgentSendsNothing(t *testing.T) {
	r := newRig(t)
	pushes := 0
	r.Pushers = []boucle.Pusher{countingPusher(&pushes)}
	r.Hooks = []boucle.Hook{failAt(boucle.StageAct, errors.New("acted"))}
	testenv.Must(t, r.loop().Pause(time.Time{}))
	r.run("skipped paused")
	testenv.Equal(t, "pushes", pushes, 0)
	testenv.Equal(t, "calls", len(r.model.Requests()), 0)

	// This pause has ended by the next run, which therefore reaches the act stage.
	testenv.Must(t, r.loop().Pause(time.Now()))
	r.run("failed hook")
}

func TestASecondRunIsBusy(t *testing.T) {
	r := newRig(t)
	r.model.Then(step{Do: func(ctx context.Context, _ boucle.Request) error {
		it, err := r.loop().RunOnce(ctx)
		testenv.Equal(t, "iteration", it, nil)
		testenv.Equal(t, "busy", errors.Is(err, boucle.ErrBusy), true)

		status, err := r.loop().Status()
		testenv.Equal(t, "PID", status.PID, os.Getpid())
		return err
	}})
	r.run("ok")
}

func TestRunGoesOnAfterAFailure(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	stop := func(context.Context, boucle.Request) error {
		cancel()
		return nil
	}
	r := newRig(t, step{Err: errors.New("once")}, step{}, step{Do: stop})
	testenv.Fails(t, r.loop().Run(ctx, time.Millisecond), "canceled")
	testenv.Equal(t, "calls", len(r.model.Requests()), 3)
}

func TestNewSaysWhatIsMissing(t *testing.T) {
	configs := map[string]loop.Config{
		"Config.Runner": {Dir: "."},
		"Config.Dir":    {Runner: looptest.Script()},
		"no such file":  {Dir: "nowhere", Runner: looptest.Script()},
	}
	for want, cfg := range configs {
		_, err := loop.New(cfg)
		testenv.Fails(t, err, want)
	}
}
