package agent_test

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/boucle-go/boucle/hooks/alert"
	"github.com/boucle-go/boucle/hooks/outbox"
	"github.com/boucle-go/boucle/internal/testkit/agenttest"
	"github.com/boucle-go/boucle/internal/testkit/standin"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
	"github.com/boucle-go/boucle/loop"
	"github.com/boucle-go/boucle/loop/agent"
)

// The fixture is what the command wrote in three iterations, with a pause at the end.
func TestFormat1OpensWhole(t *testing.T) {
	t.Setenv("LINEAR_KEY", standin.LinearKey)
	t.Setenv("LATE_KEY", standin.LateKey)
	r, late, tracker := agenttest.New(t, ""), standin.NewLate(t), standin.NewLinear(t)
	r.Dir = testenv.Repo(t)
	stateDir, err := loop.DefaultStateDir(r.Dir)
	testenv.Must(t, errors.Join(err, os.CopyFS(r.Dir, os.DirFS("testdata/format-1/agent")), os.CopyFS(stateDir, os.DirFS("testdata/format-1/state"))))
	r.Adjust = func(a *agent.Agent) {
		a.Linear.APIURL, a.Late.APIURL = tracker.URL, late.URL
		a.Outbox.Kinds = []outbox.Kind{a.Late.Kind()}
	}
	a, ctx := r.Open(), t.Context()
	it := a.Iteration(ctx)
	l, err := loop.New(a.Config)
	testenv.Must(t, errors.Join(err, a.Err))

	var got strings.Builder
	note := func(err error, values ...any) {
		testenv.Must(t, err)
		fmt.Fprintln(&got, values...)
	}
	for rec, err := range l.Records() {
		note(err, rec.Outcome, rec.CostUSD, len(rec.Problems))
	}
	entries, err := a.Memory.List(ctx)
	for _, e := range entries {
		note(err, e.ID, e.Type, e.Tags, e.Confidence, e.TTLDays, e.SupersededBy, e.Content)
	}
	stats, err := a.Memory.Stats(ctx)
	note(err, "archived, journal, relations:", stats.Archived, stats.Journal, stats.Relations)
	actions, err := a.Outbox.List(it)
	for _, action := range actions {
		note(err, action.Kind, action.State)
	}
	undone, err := a.Guard.Undone()
	note(err, undone[0].Path, strings.HasSuffix(testenv.Read(t, undone[0].Copy), "Bash\n"))
	withheld, err := a.Screen.Withheld()
	note(err, len(withheld), "withheld")
	failures, err := alert.ReadFailures(it.State, r.Dir)
	note(err, failures.Count, failures.Reason)
	testenv.Equal(t, "what it holds", got.String(), `failed 0 1
ok 0.25 4
ok 0.25 1
oil technical [fuel lamp] 0.9 30  The lighthouse burns two litres a night.
old-oil fact [] 0.3 0 oil The lighthouse burns three litres a night.
wick fact [] 0.8 0  Trim it daily.
archived, journal, relations: 1 1 1
post approved
post waiting
linear_comment sent
allowed-tools.txt true
1 withheld
1 model
`)

	r.Run("skipped paused")
	testenv.Must(t, l.Resume())
	testenv.Equal(t, "problems, which is only the withheld text", len(r.Run("ok").Problems), 1)
	testenv.Contains(t, r.Model.Prompt(), "two litres", "the wick broke")
	testenv.Contains(t, fmt.Sprint(len(late.Posts()), late.Posts()), "1 [", "Approved news.")
}
