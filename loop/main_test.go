package loop_test

import (
	"context"
	"log/slog"
	"os"
	"strings"
	"testing"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
	"github.com/boucle-go/boucle/loop"
	"github.com/boucle-go/boucle/loop/looptest"
)

func TestMain(m *testing.M) { os.Exit(testenv.Main(m)) }

type (
	step  = looptest.Step
	files = map[string]string
)

// A rig makes a new Loop for each run, as a new process would.
type rig struct {
	loop.Config
	t     *testing.T
	model *looptest.Runner
}

func newRig(t *testing.T, steps ...step) *rig {
	t.Parallel()
	model := looptest.Script(steps...)
	return &rig{loop.Config{Dir: testenv.Repo(t), StateDir: testenv.Dir(t), Runner: model, Logger: slog.New(slog.DiscardHandler)}, t, model}
}

func (r *rig) loop() *loop.Loop {
	r.t.Helper()
	l, err := loop.New(r.Config)
	testenv.Must(r.t, err)
	return l
}

// run runs an iteration, which must end as want, such as "ok" or "failed hook".
func (r *rig) run(want string) *boucle.Iteration {
	r.t.Helper()
	it, err := r.loop().RunOnce(r.t.Context())
	if it == nil || strings.TrimSpace(string(it.Outcome)+" "+string(it.Reason)) != want || (err != nil) != strings.HasPrefix(want, "failed") {
		r.t.Fatalf("want %s, got %+v, %v", want, it, err)
	}
	return it
}

func (r *rig) git(args ...string) string {
	r.t.Helper()
	return testenv.Git(r.t, r.Dir, args...)
}

func source(name string, sections ...boucle.Section) boucle.ContextSource {
	return boucle.SourceFunc(name, func(context.Context, *boucle.Iteration) ([]boucle.Section, error) { return sections, nil })
}

func failAt(stage boucle.Stage, err error) boucle.Hook {
	return boucle.On(stage, func(context.Context, *boucle.Iteration) error { return err })
}

func countPushes(n *int) []boucle.Pusher {
	return []boucle.Pusher{boucle.PusherFunc(func(context.Context, *boucle.Iteration) (boucle.PushResult, error) {
		*n++
		return boucle.PushResult{Name: "counted"}, nil
	})}
}
