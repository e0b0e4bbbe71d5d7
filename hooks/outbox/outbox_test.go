package outbox_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/boucle-go/boucle/hooks/outbox"
	"github.com/boucle-go/boucle/internal/testkit/agenttest"
	"github.com/boucle-go/boucle/internal/testkit/standin"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
	"github.com/boucle-go/boucle/loop/agent"
	"github.com/boucle-go/boucle/loop/looptest"
)

type bell struct{ Tune string }

// bells offers the kind "ring", whose sends return the errors given, in turn.
func bells(r *agenttest.Rig, change func(*outbox.Kind), errs ...error) (ids *[]string) {
	ids = new([]string)
	kind := outbox.NewKind("ring", "Rings.", `{"type":"object"}`, nil, func(_ context.Context, id string, b bell) (string, error) {
		if *ids = append(*ids, id); len(*ids) <= len(errs) {
			return "", errs[len(*ids)-1]
		}
		return "Rang " + b.Tune, nil
	})
	if change != nil {
		change(&kind)
	}
	r.Adjust = func(a *agent.Agent) { a.Outbox.Kinds = append(a.Outbox.Kinds, kind) }
	return ids
}

func ring(tune string) looptest.Step { return agenttest.Calls("ring", `{"tune":"`+tune+`"}`) }

func actions(t *testing.T, r *agenttest.Rig) []outbox.Action {
	t.Helper()
	a := r.Open()
	list, err := a.Outbox.List(a.Iteration(t.Context()))
	testenv.Must(t, err)
	return list
}

func approve(t *testing.T, r *agenttest.Rig, action outbox.Action) error {
	a := r.Open()
	return a.Outbox.Approve(a.Iteration(t.Context()), action)
}

func TestAResultIsCommittedAndToldOnce(t *testing.T) {
	t.Parallel()
	r := agenttest.New(t, "", "actions/note.md", "Ask about oil.")
	ids := bells(r, nil)
	r.Run("ok", agenttest.Calls("ring", `{"tune":"noon"}`, "ring", `{ "tune": "noon" }`))
	testenv.Equal(t, "sends", len(*ids), 1)
	testenv.Contains(t, r.Git("show", "HEAD:actions/done/"+(*ids)[0]+".json"), `"state": "sent"`, "Rang noon")
	testenv.Equal(t, "status", r.Git("status", "--short"), "")
	r.Run("ok")
	testenv.Contains(t, r.Model.Prompt(), "Ask about oil.", "sent (ring)", "Rang noon")
	r.Run("ok")
	testenv.Lacks(t, r.Model.Prompt(), "Rang noon")
}

func TestAnApprovalIsBoundToTheContent(t *testing.T) {
	t.Parallel()
	r := agenttest.New(t, "")
	ids := bells(r, func(k *outbox.Kind) { k.NeedsApproval = true })
	r.Run("ok", ring("noon"))
	r.Run("ok")
	seen := actions(t, r)[0]
	r.Alerted("waits for approval", seen.ID)
	testenv.Must(t, approve(t, r, seen))

	file := "actions/" + seen.ID + ".json"
	r.Run("ok", agenttest.Writes(file, strings.Replace(testenv.Read(t, r.Dir, file), `"noon"`, `"alarm"}, "state": "approved", "x": {"y": 1`, 1)))
	testenv.Equal(t, "sends", len(*ids), 0)
	testenv.Contains(t, actions(t, r)[0].Detail, "changed since it was approved")
	testenv.Fails(t, approve(t, r, seen), "look at it again")

	testenv.Must(t, approve(t, r, actions(t, r)[0]))
	r.Run("ok")
	r.Run("ok", agenttest.Writes(file, r.Git("show", "HEAD~:"+file))) // putting the file back repeats nothing
	testenv.Equal(t, "sends", len(*ids), 1)
}

func TestWhatBecomesOfAFailedSend(t *testing.T) {
	lost := errors.New("the reply was lost")
	for name, c := range map[string]struct {
		err    error
		window time.Duration
		sends  int
		state  outbox.State
	}{
		"a safe repeat":   {lost, time.Hour, 2, outbox.Sent},
		"no safe repeat":  {lost, 0, 1, outbox.Uncertain},
		"surely not sent": {outbox.ErrNotSent, 0, 2, outbox.Sent},
		"refused":         {outbox.ErrRefused, time.Hour, 1, outbox.Failed},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := agenttest.New(t, "")
			ids := bells(r, func(k *outbox.Kind) { k.Window = c.window }, c.err)
			r.Run("ok", ring("noon"))
			r.Run("ok")
			testenv.Contains(t, r.Model.Prompt(), c.err.Error())
			r.Run("ok")
			testenv.Equal(t, "sends", len(*ids), c.sends)
			testenv.Equal(t, "ids", len(slices.Compact(slices.Clone(*ids))), 1)
			testenv.Equal(t, "state", actions(t, r)[0].State, c.state)
			if c.state == outbox.Uncertain {
				r.Alerted("may or may not have been sent")
				testenv.Must(t, approve(t, r, actions(t, r)[0]))
				r.Run("ok")
				testenv.Equal(t, "sends", len(*ids), 2)
			}
		})
	}
}

func TestAnActionMayWaitForThePush(t *testing.T) {
	t.Parallel()
	remote := testenv.Dir(t)
	testenv.Git(t, remote, "init", "--bare")
	r := agenttest.New(t, "[[repos]]\nurl = '"+remote+"'\nverify = ['test -e good']")
	ids := bells(r, nil)
	r.Run("failed verify", agenttest.Calls("ring", `{"tune":"now"}`, "ring", `{"tune":"later","after_push":true}`))
	testenv.Equal(t, "sends", len(*ids), 1)
	r.Run("ok", agenttest.Writes("good", ""))
	testenv.Contains(t, testenv.Git(t, remote, "show", "main:actions/done/"+(*ids)[1]+".json"), "Rang later")
}

func TestRequestsAreCheckedAtOnce(t *testing.T) {
	t.Parallel()
	r := agenttest.New(t, "[outbox]\nmax_per_iteration = 1"+agenttest.Secret(t, "own", "the-agents-own"))
	ids := bells(r, nil)
	testenv.Contains(t, r.Run("failed model", ring("the-agents-own")).Detail, "holds one of the agent's credentials")
	testenv.Contains(t, r.Run("failed model", agenttest.Calls("ring", `{"volume":11}`)).Detail, "volume")
	testenv.Contains(t, r.Run("failed model", agenttest.Calls("ring", `{"tune":"a"}`, "ring", `{"tune":"b"}`)).Detail, "limit of 1")
	r.Run("ok", agenttest.Writes("actions/7d1c0e52-93b4-4c7e-8a1f-0b6f2d9e4a31.json", "{oops"))
	testenv.Equal(t, "state", actions(t, r)[0].State, outbox.Invalid)
	testenv.Equal(t, "sends", len(*ids), 1)
}

func TestADeadServiceHoldsUpNoOtherKind(t *testing.T) {
	r, late := withLate(t, "[outbox]\nmax_per_iteration = 1\nautomatic = ['post']")
	ids := bells(r, nil)
	late.Fail(standin.RateLimit)
	r.Run("ok", agenttest.Calls("post", `{"to":["x"],"text":"Stuck."}`))
	r.Run("ok", ring("noon"))
	testenv.Equal(t, "sends", len(*ids), 1)
}
