package loop_test

import (
	"context"
	"log/slog"
	"os"
	"os/exec"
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

// A rig is an agent in a new repository, with a scripted model. A test may
// change its Config between runs, since each run makes a new Loop, as a new
// process would.
type rig struct {
	loop.Config
	t     *testing.T
	model *looptest.Runner
}

// newRig returns a rig whose model takes the given steps, and makes t parallel.
func newRig(t *testing.T, steps ...step) *rig {
	t.Parallel()
	model := looptest.Script(steps...)
	cfg := loop.Config{
		Dir:      testenv.Repo(t),
		StateDir: testenv.Dir(t),
		Runner:   model,
		Logger:   slog.New(slog.DiscardHandler),
	}
	return &rig{Config: cfg, t: t, model: model}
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
	if it == nil {
		r.t.Fatalf("want %s, got no iteration: %v", want, err)
	}
	got := strings.TrimSpace(string(it.Outcome) + " " + string(it.Reason))
	if got != want {
		r.t.Fatalf("want %s, got %+v, %v", want, it.Snapshot(), err)
	}
	if wantErr := strings.HasPrefix(want, "failed"); wantErr != (err != nil) {
		r.t.Fatalf("the iteration ended as %s, and its error is %v", got, err)
	}
	return it
}

// records returns what the log holds, newest first.
func (r *rig) records() []boucle.Record {
	r.t.Helper()
	var records []boucle.Record
	for rec, err := range r.loop().Records() {
		testenv.Must(r.t, err)
		records = append(records, rec)
	}
	return records
}

// git runs git in the agent folder.
func (r *rig) git(args ...string) string {
	r.t.Helper()
	return testenv.Git(r.t, r.Dir, args...)
}

// source returns a source that always gives the same sections.
func source(name string, sections ...boucle.Section) boucle.ContextSource {
	return boucle.SourceFunc(name, func(context.Context, *boucle.Iteration) ([]boucle.Section, error) {
		return sections, nil
	})
}

// failAt returns a hook that returns err at one stage.
func failAt(stage boucle.Stage, err error) boucle.Hook {
	return boucle.On(stage, func(context.Context, *boucle.Iteration) error { return err })
}

// leakInProblem returns a hook that declares a secret, and puts it in a problem.
func leakInProblem(secret string) boucle.Hook {
	return boucle.On(boucle.StageStart, func(_ context.Context, it *boucle.Iteration) error {
		it.AddSecret(secret)
		it.AddProblem(boucle.Problem{Source: "hook", Text: secret})
		return nil
	})
}

// countingPusher returns a pusher that only counts its calls.
func countingPusher(calls *int) boucle.Pusher {
	return boucle.PusherFunc(func(context.Context, *boucle.Iteration) (boucle.PushResult, error) {
		*calls++
		return boucle.PushResult{Name: "counted"}, nil
	})
}

// shell returns what a model does that runs a shell script in dir, with the
// variables that the loop asks for.
func shell(t *testing.T, dir, script string) func(context.Context, boucle.Request) error {
	return func(ctx context.Context, req boucle.Request) error {
		cmd := exec.CommandContext(ctx, "sh", "-ec", script)
		cmd.Dir = dir
		cmd.Env = append(os.Environ(), req.Env...)
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Errorf("the model's script %q failed: %v\n%s", script, err, out)
		}
		return nil
	}
}

// problems returns an iteration's problems, a line each, with a mark on those that raise an alert.
func problems(it *boucle.Iteration) string {
	var lines strings.Builder
	for _, problem := range it.Problems {
		if problem.NeedsPerson {
			lines.WriteString("(needs a person) ")
		}
		lines.WriteString(problem.Text + "\n")
	}
	return lines.String()
}

// keptRef returns the one ref with a label that the loop has kept in dir.
func keptRef(t *testing.T, dir, label string) string {
	t.Helper()
	refs := strings.Fields(testenv.Git(t, dir, "for-each-ref", "--format=%(refname)", "refs/boucle-kept/"+label+"-*"))
	if len(refs) != 1 {
		t.Fatalf("want one kept ref for %s, got %q", label, refs)
	}
	return refs[0]
}

// runUntilKilled runs an iteration in which some part calls runtime.Goexit. Only
// the locks are then given up, as the kernel would.
func (r *rig) runUntilKilled() {
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		_, _ = r.loop().RunOnce(r.t.Context()) // it never returns
	}()
	<-ended
}
