package agent_test

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/hooks/outbox"
	"github.com/boucle-go/boucle/internal/layout"
	"github.com/boucle-go/boucle/internal/testkit/agenttest"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
	"github.com/boucle-go/boucle/loop/agent"
	"github.com/boucle-go/boucle/loop/looptest"
)

type order struct {
	Litres int `json:"litres"`
}

// orderOil returns a user's own kind of action, which notes each order in sent.
func orderOil(sent *[]int) outbox.Kind {
	send := func(_ context.Context, _ string, o order) (string, error) {
		*sent = append(*sent, o.Litres)
		return "Ordered.", nil
	}
	kind := outbox.KindFor("order_oil", "Orders oil.", nil, send)
	kind.NeedsApproval = true
	return kind
}

func actions(t *testing.T, a *agent.Agent) []outbox.Action {
	t.Helper()
	list, err := a.Actions(t.Context())
	testenv.Must(t, err)
	return list
}

func TestAnOwnActionIsApproved(t *testing.T) {
	for name, add := range map[string]func(*agent.Agent, outbox.Kind){
		"to the agent's outbox": func(a *agent.Agent, kind outbox.Kind) {
			a.Outbox.Kinds = append(a.Outbox.Kinds, kind)
		},
		"to the agent's outbox, which a hook wraps": func(a *agent.Agent, kind outbox.Kind) {
			a.Outbox.Kinds = append(a.Outbox.Kinds, kind)
			i := slices.IndexFunc(a.Config.Hooks, func(hook boucle.Hook) bool { return hook == a.Outbox })
			a.Config.Hooks[i] = boucle.HookFunc(a.Outbox.Handle)
		},
		"in an outbox of its own": func(a *agent.Agent, kind outbox.Kind) {
			a.Config.Hooks = append(a.Config.Hooks, outbox.Outbox{Kinds: []outbox.Kind{kind}})
		},
	} {
		t.Run(name, func(t *testing.T) {
			var sent []int
			r := agenttest.New(t, "")
			r.Adjust = func(a *agent.Agent) { add(a, orderOil(&sent)) }
			r.Run("ok", agenttest.Calls("order_oil", `{"litres":5}`))
			a := r.Open()
			action := actions(t, a)[0]
			testenv.Equal(t, "state", action.State, outbox.Waiting)
			testenv.Contains(t, fmt.Sprint(a.Status(t.Context()).Warnings), "an action waits for you")

			_, err := a.Approve(t.Context(), action)
			testenv.Must(t, err)
			r.Run("ok")

			testenv.Equal(t, "orders", fmt.Sprint(sent), "[5]")
		})
	}
}

func TestTheFileHasTheLastWordOnAnOwnAction(t *testing.T) {
	opts := &agent.Options{Customize: func(a *agent.Agent) error {
		a.Outbox.Kinds = append(a.Outbox.Kinds, orderOil(nil))
		return nil
	}}
	a, err := agent.Open(testenv.Dir(t, "boucle.toml", "outbox.automatic = ['order_*']"), opts)
	testenv.Must(t, err)
	testenv.Must(t, a.Err)
	testenv.Equal(t, "needs approval", a.Outbox.Kinds[0].NeedsApproval, false)
}

func TestNothingIsApprovedThatChangedSinceItWasShown(t *testing.T) {
	r := agenttest.New(t, "")
	r.Adjust = func(a *agent.Agent) { a.Outbox.Kinds = []outbox.Kind{orderOil(nil)} }
	r.Run("ok", agenttest.Calls("order_oil", `{"litres":5}`, "order_oil", `{"litres":6}`))
	a := r.Open()
	shown := actions(t, a)
	for _, action := range shown {
		testenv.Must(t, a.NoteShown(t.Context(), action))
	}
	file := filepath.Join("actions", shown[0].ID+".json")
	testenv.Write(t, r.Dir, file, strings.Replace(testenv.Read(t, r.Dir, file), `"litres": 5`, `"litres": 500`, 1))
	edited, err := a.Action(t.Context(), shown[0].ID[:8])
	testenv.Must(t, err)

	_, err = a.Approve(t.Context(), shown[1])
	testenv.Must(t, err)
	_, err = a.Approve(t.Context(), shown[0])
	testenv.Fails(t, err, "has changed")
	_, err = a.Approve(t.Context(), edited)
	testenv.Fails(t, err, "has changed since you looked")

	testenv.Must(t, a.NoteShown(t.Context(), edited))
	_, err = a.Approve(t.Context(), edited)
	testenv.Must(t, err)
}

func TestShowingAnActionRepairsADamagedListOfWhatWasShown(t *testing.T) {
	for _, damage := range []string{"{", "null"} {
		r := agenttest.New(t, "")
		r.Adjust = func(a *agent.Agent) { a.Outbox.Kinds = []outbox.Kind{orderOil(nil)} }
		r.Run("ok", agenttest.Calls("order_oil", `{"litres":5}`))
		a := r.Open()
		testenv.Write(t, a.Config.StateDir, filepath.Join(layout.OperatorDir, layout.ShownKey+".json"), damage)
		action := actions(t, a)[0]

		testenv.Must(t, a.NoteShown(t.Context(), action))
		_, err := a.Approve(t.Context(), action)
		testenv.Must(t, err)
	}
}

func TestAPersonsDecisionsAreRefusedInsideAnIteration(t *testing.T) {
	var sent []int
	r := agenttest.New(t, "")
	r.Adjust = func(a *agent.Agent) { a.Outbox.Kinds = []outbox.Kind{orderOil(&sent)} }
	request := outbox.Request{Kind: "order_oil", Args: []byte(`{"litres":5}`)}

	r.Run("ok", looptest.Step{Do: func(ctx context.Context, _ boucle.Request) error {
		a := r.Open()
		action, err := a.Act(ctx, request)
		testenv.Must(t, err)
		testenv.Equal(t, "state", action.State, outbox.Waiting)

		refusals := map[string]error{"pause": a.Pause(ctx, time.Time{}), "resume": a.Resume(ctx)}
		_, refusals["approve"] = a.Approve(ctx, action)
		_, refusals["reject"] = a.Reject(ctx, action, "")
		_, refusals["accept"] = a.AcceptUndone(ctx)
		_, refusals["discard"] = a.DiscardUndone(ctx)
		_, refusals["withheld"] = a.Withheld(ctx)
		refusals["plan"] = a.SetPlan(ctx, agent.Plan{})
		for decision, err := range refusals {
			testenv.Equal(t, decision+" is refused", errors.Is(err, agent.ErrNotAPerson), true)
		}

		// The process that runs the loop may serve a person at the same time.
		return a.RequirePerson(t.Context())
	}})
	testenv.Equal(t, "orders before a person acts", len(sent), 0)

	action, err := r.Open().Act(t.Context(), request)
	testenv.Must(t, err)
	testenv.Equal(t, "state", action.State, outbox.Sent)
	testenv.Equal(t, "orders", fmt.Sprint(sent), "[5]")
}
