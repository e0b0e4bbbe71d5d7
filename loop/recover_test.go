package loop_test

import (
	"context"
	"os"
	"strings"
	"testing"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
	"github.com/boucle-go/boucle/loop"
)

// runAndKill runs an iteration that leaves the file "half" uncommitted. It then
// goes back to the state that a kill at the given stage would have left.
func (r *rig) runAndKill(stage boucle.Stage) *boucle.Iteration {
	r.t.Helper()
	stateAtKill := testenv.Dir(r.t)
	victim := *r
	victim.LogDir = testenv.Dir(r.t)
	victim.Hooks = []boucle.Hook{boucle.On(stage, func(context.Context, *boucle.Iteration) error {
		return os.CopyFS(stateAtKill, os.DirFS(r.StateDir))
	})}
	r.model.Then(step{Text: "My plan.", Usage: boucle.Usage{CostUSD: 2}})
	it := victim.run("ok")

	r.StateDir = stateAtKill
	testenv.Write(r.t, r.Dir, "half", it.ID)
	return it
}

// runCancelled runs an iteration whose context ends at the given stage or, if
// that is empty, has ended before the start.
func (r *rig) runCancelled(stage boucle.Stage) *boucle.Iteration {
	r.t.Helper()
	ctx, cancel := context.WithCancel(r.t.Context())
	defer cancel()
	if stage == "" {
		cancel()
	}
	cancelled := *r
	cancelled.Hooks = append(cancelled.Hooks, boucle.On(stage, func(context.Context, *boucle.Iteration) error {
		cancel()
		return nil
	}))
	it, err := cancelled.loop().RunOnce(ctx)
	testenv.Fails(r.t, err, "stopped before it had finished")
	testenv.Equal(r.t, "reason", it.Reason, boucle.ReasonInterrupted)
	return it
}

// collectDone returns a hook that keeps each record that reaches the done stage.
func collectDone(records *[]boucle.Record) boucle.Hook {
	return boucle.On(boucle.StageDone, func(_ context.Context, it *boucle.Iteration) error {
		*records = append(*records, it.Snapshot())
		return nil
	})
}

func ids(records []boucle.Record) string {
	var all []string
	for _, rec := range records {
		all = append(all, rec.ID)
	}
	return strings.Join(all, " ")
}

func TestAKilledRunIsRecordedAndItsWorkKept(t *testing.T) {
	r := newRig(t)
	killed := r.runAndKill(boucle.StagePostLLM)
	status, err := r.loop().Status()
	testenv.Must(t, err)
	testenv.Equal(t, "killed", status.Killed.ID, killed.ID)

	var done []boucle.Record
	r.Hooks = []boucle.Hook{collectDone(&done)}
	next := r.run("ok")
	testenv.Equal(t, "done", ids(done), killed.ID+" "+next.ID)
	testenv.Equal(t, "reason", done[0].Reason, boucle.ReasonInterrupted)
	testenv.Equal(t, "cost", done[0].CostUSD, 2)
	testenv.Contains(t, r.git("log", "-1", "--", "half"), "Keep the work of an interrupted iteration", killed.ID)
	testenv.Equal(t, "unfinished", loop.Unfinished(r.StateDir), false)
}

func TestTheCostOfAKilledRunOutlivesAKilledRecovery(t *testing.T) {
	r := newRig(t)
	r.runAndKill(boucle.StagePostLLM)
	r.runAndKill(boucle.StageStart)
	testenv.Equal(t, "cost", r.run("ok").CostUSD, 2)
}

func TestACancelledRunKeepsTheModelsLastWords(t *testing.T) {
	r := newRig(t, step{Text: "My plan."})
	r.run("ok")
	cancelled := r.runCancelled("")
	r.run("ok")
	testenv.Contains(t, r.model.Prompt(), "My plan.", cancelled.ID+": failed (interrupted)")
}

func TestACancelledRunLeavesRecoveryToTheNext(t *testing.T) {
	cases := map[string]struct {
		killAt   boucle.Stage
		cancelAt boucle.Stage
		want     boucle.Outcome // of the killed run
	}{
		"before the first step": {boucle.StagePostLLM, "", boucle.OutcomeFailed},
		"in the start hooks":    {boucle.StagePostLLM, boucle.StageStart, boucle.OutcomeFailed},
		"in the commit":         {boucle.StagePostLLM, boucle.StagePreCommit, boucle.OutcomeFailed},
		"killed once recorded":  {boucle.StageDone, "", boucle.OutcomeOK},
	}
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			killed := r.runAndKill(c.killAt)
			var done []boucle.Record
			r.Hooks = []boucle.Hook{collectDone(&done)}
			first := r.runCancelled(c.cancelAt)
			testenv.Write(t, r.Dir, "more", "for the second run to commit")
			second := r.runCancelled(c.cancelAt)
			testenv.Equal(t, "unfinished before the recovery", loop.Unfinished(r.StateDir), true)

			last := r.run("ok")
			wantDone := []string{first.ID, second.ID, killed.ID, last.ID}
			testenv.Equal(t, "done", ids(done), strings.Join(wantDone, " "))
			testenv.Equal(t, "outcome", done[2].Outcome, c.want)
			testenv.Equal(t, "cost", done[2].CostUSD, 2)
			wantLog := []string{last.ID, second.ID, first.ID, killed.ID}
			testenv.Equal(t, "log", ids(r.records()), strings.Join(wantLog, " "))
			testenv.Contains(t, r.git("log", "-1", "--", "half"), "Keep the work of an interrupted", killed.ID)
			testenv.Contains(t, r.model.Prompt(), "Iteration "+killed.ID)
			testenv.Equal(t, "unfinished afterwards", loop.Unfinished(r.StateDir), false)
		})
	}
}

func TestALateEventDoesNotMakeARunLookKilled(t *testing.T) {
	r := newRig(t)
	r.run("ok")
	r.model.Requests()[0].Report(boucle.Event{Usage: boucle.Usage{CostUSD: 1}})
	testenv.Equal(t, "unfinished", loop.Unfinished(r.StateDir), false)
}
