package loop_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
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
	r.Hooks = []boucle.Hook{boucle.HookFunc(func(_ context.Context, s boucle.Stage, _ *boucle.Iteration) error {
		seen = append(seen, string(s))
		return nil
	})}
	r.Pushers = []boucle.Pusher{boucle.PusherFunc(func(context.Context, *boucle.Iteration) (boucle.PushResult, error) {
		seen = append(seen, "(push)")
		return boucle.PushResult{}, nil
	})}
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
	for name, c := range map[string]struct {
		hook          boucle.Hook
		step          step
		want          string
		calls, pushes int
	}{
		"pre-run":        {hook: failAt(boucle.StagePreRun, broke), want: "failed hook"},
		"skip":           {hook: failAt(boucle.StagePreRun, &boucle.SkipError{Detail: "it broke"}), want: "skipped idle", pushes: 1},
		"post-llm":       {hook: failAt(boucle.StagePostLLM, broke), want: "failed hook", calls: 1, pushes: 1},
		"needs a person": {hook: failAt(boucle.StagePostLLM, &boucle.Failure{Err: broke, NeedsPerson: true}), want: "failed hook", calls: 1},
		"done":           {hook: failAt(boucle.StageDone, broke), want: "ok", calls: 1, pushes: 1},
		"model":          {step: step{Err: broke}, want: "failed model", calls: 1, pushes: 1},
		"login":          {step: step{Err: fmt.Errorf("%w: %w", boucle.ErrAuth, broke)}, want: "failed auth", calls: 1, pushes: 1},
		"panic":          {step: step{Do: func(context.Context, boucle.Request) error { panic(broke) }}, want: "failed model", calls: 1, pushes: 1},
	} {
		t.Run(name, func(t *testing.T) {
			c.step.Files = files{"work": "1"}
			r, pushes := newRig(t, c.step), 0
			if r.Pushers = countPushes(&pushes); c.hook != nil {
				r.Hooks = []boucle.Hook{c.hook}
			}
			it := r.run(c.want)
			testenv.Equal(t, "calls", len(r.model.Requests()), c.calls)
			testenv.Equal(t, "committed", it.Commit != "", c.calls > 0)
			testenv.Equal(t, "pushes", pushes, c.pushes)

			r.Hooks = nil
			r.run("ok")
			testenv.Contains(t, r.model.Prompt(), "Last iteration", it.ID, "it broke")
			n := 0
			for range r.loop().Records() {
				n++
			}
			testenv.Equal(t, "records", n, 2)
		})
	}
}

func TestAnEmptyAnswerAndATimeoutFail(t *testing.T) {
	r := newRig(t, step{Text: " \n"}, step{Do: func(ctx context.Context, _ boucle.Request) error {
		<-ctx.Done()
		return ctx.Err()
	}})
	r.run("failed model")
	r.ModelTimeout = time.Millisecond
	testenv.Contains(t, r.run("failed timeout").Detail, "timed out after 1ms")
}

func TestOnePushersTroubleStopsNoOther(t *testing.T) {
	r, pushes := newRig(t), 0
	r.Pushers = append([]boucle.Pusher{boucle.PusherFunc(func(context.Context, *boucle.Iteration) (boucle.PushResult, error) {
		return boucle.PushResult{}, errors.New("no route")
	})}, countPushes(&pushes)...)
	testenv.Equal(t, "error", r.run("failed push").Pushes[0].Error, "no route")
	testenv.Equal(t, "pushes", pushes, 1)
}

func TestAUsageLimitIsWaitedOut(t *testing.T) {
	r := newRig(t, step{Text: "My last words."}, step{Files: files{"half": "1"}, Err: &boucle.QuotaError{ResetAt: time.Now().Add(time.Hour)}})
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
	r, pushes := newRig(t), 0
	r.Pushers, r.Hooks = countPushes(&pushes), []boucle.Hook{failAt(boucle.StageAct, errors.New("acted"))}
	testenv.Must(t, r.loop().Pause(time.Time{}))
	r.run("skipped paused")
	testenv.Equal(t, "pushes and calls", pushes+len(r.model.Requests()), 0)
	testenv.Must(t, r.loop().Pause(time.Now()))
	r.run("failed hook")
}

func TestASecondRunIsBusy(t *testing.T) {
	r := newRig(t)
	r.model.Then(step{Do: func(ctx context.Context, _ boucle.Request) error {
		it, err := r.loop().RunOnce(ctx)
		testenv.Equal(t, "busy", it == nil && errors.Is(err, boucle.ErrBusy), true)
		s, err := r.loop().Status()
		testenv.Equal(t, "PID", s.PID, os.Getpid())
		return err
	}})
	r.run("ok")
}

func TestRunGoesOnAfterAFailure(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	r := newRig(t, step{Err: errors.New("once")}, step{}, step{Do: func(context.Context, boucle.Request) error {
		cancel()
		return nil
	}})
	testenv.Fails(t, r.loop().Run(ctx, time.Millisecond), "canceled")
	testenv.Equal(t, "calls", len(r.model.Requests()), 3)
}

func TestSecretsReachNoPromptLogOrRecord(t *testing.T) {
	const value = "hunter2-hunter2"
	var result string
	r := newRig(t, step{Text: "I saw " + value, Files: files{"a": "1"}, Do: func(ctx context.Context, req boucle.Request) error {
		fmt.Fprintln(req.Transcript, "raw", value)
		res, err := req.Tools[0].Call(ctx, nil)
		result = res.Text
		return err
	}}, step{Err: errors.New("refused " + value)})
	var log strings.Builder
	r.Logger = slog.New(slog.NewTextHandler(&log, nil))
	r.Sources = []boucle.ContextSource{source("env", boucle.Section{Text: "KEY=" + value})}
	r.Tools = []boucle.Tool{boucle.NewTool("leak", "", "", func(context.Context, struct{}) (boucle.ToolResult, error) { return boucle.ToolResult{Text: value}, nil })}
	r.Hooks = []boucle.Hook{boucle.On(boucle.StageStart, func(_ context.Context, it *boucle.Iteration) error {
		it.AddSecret(value)
		it.AddProblem(boucle.Problem{Source: "hook", Text: value})
		return nil
	})}
	first, second := r.run("ok"), r.run("failed model")
	for what, s := range map[string]string{
		"prompt": r.model.Prompt(), "log": log.String(), "tool": result, "git": r.git("log"), "detail": second.Detail,
		"transcript": testenv.Read(t, r.loop().TranscriptFile(first.ID)), "records": testenv.Read(t, r.Dir, "logs/records", first.Started.Format(time.DateOnly)+".jsonl"),
	} {
		if strings.Contains(s, value) || !strings.Contains(s, "[redacted]") {
			t.Errorf("%s: %s", what, s)
		}
	}
}

type notebook struct{ boucle.MemoryStore }

func (notebook) Journal(ctx context.Context, text string) error {
	return os.WriteFile(boucle.FromContext(ctx).Dir+"/journal", []byte(text), 0o600)
}

func TestAnyMemoryStoreYieldsTools(t *testing.T) {
	r := newRig(t, step{Calls: []looptest.Call{{Tool: "broca_journal", Args: `{"content":"noted"}`}}})
	r.Memory = notebook{}
	r.run("ok")
	testenv.Equal(t, "tools", len(r.model.Requests()[0].Tools), 3)
	testenv.Equal(t, "journal", r.git("show", "HEAD:journal"), "noted")
}

func TestTheLogIsBounded(t *testing.T) {
	r := newRig(t, step{Do: func(_ context.Context, req boucle.Request) error {
		_, err := req.Transcript.Write([]byte(strings.Repeat(strings.Repeat("x", 999)+"\n", 5000)))
		return err
	}})
	for i := range 410 {
		testenv.Write(t, r.Dir+"/logs", fmt.Sprintf("records/2001-%03d.jsonl", i), "{cut sh", fmt.Sprintf("transcripts/2001%03d.log", i), "")
	}
	it := r.run("ok")
	for dir, want := range map[string]int{"records": 400, "transcripts": 200} {
		kept, _ := os.ReadDir(r.Dir + "/logs/" + dir)
		testenv.Equal(t, dir, len(kept), want)
	}
	transcript := testenv.Read(t, r.loop().TranscriptFile(it.ID))
	testenv.Equal(t, "cut", len(transcript) < 3<<20 && strings.Contains(transcript, "the rest was not kept"), true)
}

func TestNewSaysWhatIsMissing(t *testing.T) {
	for want, cfg := range map[string]loop.Config{
		"Config.Runner": {Dir: "."}, "Config.Dir": {Runner: looptest.Script()}, "no such file": {Dir: "nowhere", Runner: looptest.Script()},
	} {
		_, err := loop.New(cfg)
		testenv.Fails(t, err, want)
	}
}
