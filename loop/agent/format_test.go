package agent_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/boucle-go/boucle/hooks/outbox"
	"github.com/boucle-go/boucle/internal/testkit/agenttest"
	"github.com/boucle-go/boucle/internal/testkit/standin"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
	"github.com/boucle-go/boucle/loop"
	"github.com/boucle-go/boucle/loop/agent"
)

const format1Holds = `failed 0 1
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
`

// The fixture is what the command wrote in three iterations, with a pause at the end.
func TestFormat1OpensWhole(t *testing.T) {
	t.Setenv("LINEAR_KEY", standin.LinearKey)
	t.Setenv("LATE_KEY", standin.LateKey)
	late := standin.NewLate(t)
	tracker := standin.NewLinear(t)
	r := agenttest.New(t, "")
	r.Dir = testenv.Repo(t)
	stateDir, err := loop.DefaultStateDir(r.Dir)
	testenv.Must(t, err)
	testenv.Must(t, os.CopyFS(r.Dir, os.DirFS("testdata/format-1/agent")))
	testenv.Must(t, os.CopyFS(stateDir, os.DirFS("testdata/format-1/state")))
	r.Adjust = func(a *agent.Agent) {
		a.Linear.APIURL = tracker.URL
		a.Late.APIURL = late.URL
		a.Outbox.Kinds = []outbox.Kind{a.Late.Kind()}
	}

	a := r.Open()
	testenv.Must(t, a.Err)
	testenv.Equal(t, "what it holds", describeStored(t, a), format1Holds)

	r.Run("skipped paused")
	testenv.Must(t, a.Resume(t.Context()))
	testenv.Equal(t, "problems, which is only the withheld text", len(r.Run("ok").Problems), 1)
	testenv.Contains(t, r.Model.Prompt(), "two litres", "the wick broke")
	testenv.Equal(t, "posts", len(late.Posts()), 1)
	testenv.Contains(t, fmt.Sprint(late.Posts()), "Approved news.")
}

// describeStored returns a line for each thing that a's folders hold.
func describeStored(t *testing.T, a *agent.Agent) string {
	t.Helper()
	ctx := t.Context()
	var b strings.Builder
	for _, record := range a.History(agent.HistoryOptions{}) {
		fmt.Fprintln(&b, record.Outcome, record.CostUSD, len(record.Problems))
	}

	entries, err := a.Memory.List(ctx)
	testenv.Must(t, err)
	for _, e := range entries {
		fmt.Fprintln(&b, e.ID, e.Type, e.Tags, e.Confidence, e.TTLDays, e.SupersededBy, e.Content)
	}
	stats, err := a.Memory.Stats(ctx)
	testenv.Must(t, err)
	fmt.Fprintln(&b, "archived, journal, relations:", stats.Archived, stats.Journal, stats.Relations)

	actions, err := a.Actions(ctx)
	testenv.Must(t, err)
	for _, action := range actions {
		fmt.Fprintln(&b, action.Kind, action.State)
	}
	undone, err := a.Undone()
	testenv.Must(t, err)
	for _, change := range undone {
		fmt.Fprintln(&b, change.Path, strings.HasSuffix(testenv.Read(t, change.Copy), "Bash\n"))
	}
	withheld, err := a.Withheld(ctx)
	testenv.Must(t, err)
	fmt.Fprintln(&b, len(withheld), "withheld")

	failures := a.Status(ctx).Failures
	fmt.Fprintln(&b, failures.Count, failures.Reason)
	return b.String()
}

func TestAnAgentOfTheFirstReleaseIsListedWhereverItIs(t *testing.T) {
	home := testenv.Dir(t)
	t.Setenv("HOME", home)
	for _, dir := range []string{home + "/agents/near", testenv.Dir(t) + "/far"} {
		testenv.Must(t, os.CopyFS(dir, os.DirFS("testdata/format-1/agent")))
		stateDir, err := loop.DefaultStateDir(dir)
		testenv.Must(t, err)
		testenv.Must(t, os.CopyFS(stateDir, os.DirFS("testdata/format-1/state")))
		// The log leads to the state, so two copies of the fixture would be one agent.
		testenv.Must(t, os.RemoveAll(dir+"/logs"))
	}

	all := agent.FindAll(nil)
	testenv.Equal(t, "agents", len(all), 2)
	for _, found := range all {
		status := found.Status(t.Context())
		testenv.Equal(t, "the wait", status.Wait.Reason, "paused")
		if strings.Contains(found.StateDir, "/near-") {
			testenv.Equal(t, "the folder", found.Agent.Config.Dir, home+"/agents/near")
		} else {
			testenv.Contains(t, status.Detail, "its folder is not known")
		}
	}
}
