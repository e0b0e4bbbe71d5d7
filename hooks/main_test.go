package hooks_test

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

// githubToken has the form of a token, and is none.
var githubToken = "ghp_" + strings.Repeat("a1", 18)

type step = looptest.Step

// do returns a step that calls f.
func do(f func()) step {
	return step{Do: func(context.Context, boucle.Request) error {
		f()
		return nil
	}}
}

// commitFiles writes and commits files, given as name, content, name, content…
func commitFiles(t *testing.T, dir string, files ...string) {
	t.Helper()
	testenv.Write(t, dir, files...)
	testenv.Git(t, dir, "add", "-A")
	testenv.Git(t, dir, "commit", "-m", "Change "+files[0])
}

func emptyRemote(t *testing.T) string {
	t.Helper()
	remote := testenv.Dir(t)
	testenv.Git(t, remote, "init", "--bare")
	return remote
}

func cloneOf(t *testing.T, remote string) string {
	t.Helper()
	clone := testenv.Dir(t)
	testenv.Git(t, clone, "clone", remote, ".")
	return clone
}

// A handMade is an agent as a user of the library makes one, with a Pusher of
// that user's own.
type handMade struct {
	loop.Config
	t *testing.T
	// pushes counts the calls of the Pusher.
	pushes int
}

func newHandMade(t *testing.T, dir string, hooks ...boucle.Hook) *handMade {
	agent := &handMade{t: t}
	countPush := func(context.Context, *boucle.Iteration) (boucle.PushResult, error) {
		agent.pushes++
		return boucle.PushResult{Name: "own", Sent: true}, nil
	}
	agent.Config = loop.Config{
		Dir:      dir,
		StateDir: testenv.Dir(t),
		Hooks:    hooks,
		Pushers:  []boucle.Pusher{boucle.PusherFunc(countPush)},
		Logger:   slog.New(slog.DiscardHandler),
	}
	return agent
}

// run runs an iteration, which must end as want, such as "ok" or "failed push".
func (a *handMade) run(want string, steps ...step) *boucle.Iteration {
	a.t.Helper()
	a.Runner = looptest.Script(steps...)
	l, err := loop.New(a.Config)
	testenv.Must(a.t, err)
	it, err := l.RunOnce(a.t.Context())
	if it == nil {
		a.t.Fatalf("no iteration: %v", err)
	}
	if got := strings.TrimSpace(string(it.Outcome) + " " + string(it.Reason)); got != want {
		a.t.Fatalf("want %s, got %s: %v", want, got, err)
	}
	return it
}

// modelCommits returns a step in which the model commits files itself.
func (a *handMade) modelCommits(files ...string) step {
	return do(func() { commitFiles(a.t, a.Dir, files...) })
}

// refusesPush runs an iteration whose Pusher must not be called, and checks the reason given.
func (a *handMade) refusesPush(model step, parts ...string) *boucle.Iteration {
	a.t.Helper()
	before := a.pushes
	it := a.run("failed push", model)
	testenv.Equal(a.t, "calls of the pusher", a.pushes, before)
	testenv.Contains(a.t, it.Detail, parts...)
	return it
}

// allowsPush runs an iteration whose Pusher must be called.
func (a *handMade) allowsPush(steps ...step) {
	a.t.Helper()
	before := a.pushes
	a.run("ok", steps...)
	testenv.Equal(a.t, "calls of the pusher", a.pushes, before+1)
}
