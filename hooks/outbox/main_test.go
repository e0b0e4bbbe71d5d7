package outbox_test

import (
	"context"
	"encoding/json"
	"os"
	"testing"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/hooks/outbox"
	"github.com/boucle-go/boucle/internal/testkit/agenttest"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
	"github.com/boucle-go/boucle/loop/agent"
	"github.com/boucle-go/boucle/loop/looptest"
)

func TestMain(m *testing.M) { os.Exit(testenv.Main(m)) }

// someID is an action's id, and someFile is where that action would be queued.
const (
	someID   = "7d1c0e52-93b4-4c7e-8a1f-0b6f2d9e4a31"
	someFile = "actions/" + someID + ".json"
)

// A bell is a service, which takes actions of the kind "ring".
type bell struct {
	kind outbox.Kind
	// errs are what the first sends return, in turn.
	errs []error
	// sends holds the action's id for each send so far.
	sends []string
}

type ringArgs struct{ Tune string }

// addBell gives the agent a bell. The test may change its kind before a run.
func addBell(r *agenttest.Rig) *bell {
	b := &bell{}
	b.kind = outbox.NewKind("ring", "Rings.", `{"type":"object"}`, nil, b.send)
	r.Adjust = func(a *agent.Agent) { a.Outbox.Kinds = append(a.Outbox.Kinds, b.kind) }
	return b
}

func (b *bell) send(_ context.Context, id string, args ringArgs) (string, error) {
	earlier := len(b.sends)
	b.sends = append(b.sends, id)
	if earlier < len(b.errs) {
		return "", b.errs[earlier]
	}
	return "Rang " + args.Tune, nil
}

func ring(tune string) looptest.Step { return agenttest.Calls("ring", `{"tune":"`+tune+`"}`) }

func listActions(t *testing.T, r *agenttest.Rig) []outbox.Action {
	t.Helper()
	a := r.Open()
	actions, err := a.Outbox.List(a.Iteration(t.Context()))
	testenv.Must(t, err)
	return actions
}

func firstAction(t *testing.T, r *agenttest.Rig) outbox.Action {
	t.Helper()
	actions := listActions(t, r)
	if len(actions) == 0 {
		t.Fatal("there is no action")
	}
	return actions[0]
}

func approve(t *testing.T, r *agenttest.Rig, action outbox.Action) error {
	a := r.Open()
	return a.Outbox.Approve(a.Iteration(t.Context()), action)
}

// newIteration returns what a program needs to use an Outbox with no loop.
func newIteration(t *testing.T, files ...string) *boucle.Iteration {
	return &boucle.Iteration{Dir: testenv.Dir(t, files...), State: boucle.NewState(t.TempDir())}
}

func request(kind, args string) outbox.Request {
	return outbox.Request{Kind: kind, Args: json.RawMessage(args)}
}

// actionFile returns the content of a file that is written straight into the queue.
func actionFile(kind, args string) string { return `{"kind":"` + kind + `","args":` + args + `}` }
