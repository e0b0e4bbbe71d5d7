package agent_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/hooks/outbox"
	"github.com/boucle-go/boucle/internal/testkit/agenttest"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
	"github.com/boucle-go/boucle/loop/agent"
	"github.com/boucle-go/boucle/loop/looptest"
)

// doctorOfDamage returns what doctor says of repositories and state.
func doctorOfDamage(t *testing.T, r *agenttest.Rig) string {
	t.Helper()
	return fmt.Sprint(r.Open().Check(t.Context(), boucle.ScopeServices))
}

// runRemoval runs the command rm that the problems of it offer.
func runRemoval(t *testing.T, it *boucle.Iteration) {
	t.Helper()
	command := regexp.MustCompile("`(rm .+?)`").FindStringSubmatch(fmt.Sprint(it.Problems))
	if command == nil {
		t.Fatalf("no command in %v", it.Problems)
	}
	testenv.Must(t, exec.Command("sh", "-c", command[1]).Run())
}

func TestDamagedRepositoriesAreRepairedBeforeTheCall(t *testing.T) {
	t.Parallel()
	for _, file := range []string{"index", "HEAD", "refs/heads/main"} {
		t.Run(file, func(t *testing.T) {
			t.Parallel()
			app := testenv.Repo(t, "main.go", "package main")
			testenv.Git(t, app, "clone", "--bare", ".", app+".git")
			testenv.Git(t, app, "remote", "add", "origin", app+".git")
			r := agenttest.New(t, "[[repos]]\nname = 'app'\nedit = true\npath = '"+app+"'")
			r.Run("ok")
			paths := []string{filepath.Join(r.Dir, ".git", file), filepath.Join(app, ".git", file)}
			for _, path := range paths {
				testenv.Must(t, os.Truncate(path, 0))
			}
			testenv.Contains(t, doctorOfDamage(t, r), paths...)
			testenv.Equal(t, "the file after doctor", testenv.Read(t, paths[0]), "")
			testenv.Absent(t, app, ".git/boucle-suspect")

			r.Run("ok", looptest.Step{Do: func(context.Context, boucle.Request) error {
				testenv.Write(t, app, "work", "1")
				testenv.Write(t, r.Dir, "notes", "1")
				return nil
			}})
			testenv.Contains(t, r.Model.Prompt(), paths...)
			r.Alerted("was rebuilt")
			testenv.Equal(t, "pushed", testenv.Git(t, app+".git", "ls-tree", "--name-only", "main"), "main.go\nwork")
			testenv.Equal(t, "committed", r.Git("diff", "--name-only", "HEAD^"), "notes")
			testenv.Lacks(t, doctorOfDamage(t, r), "has damaged files")
		})
	}
}

func TestNoModelIsCalledInARepositoryBeyondRepair(t *testing.T) {
	t.Parallel()
	r := agenttest.New(t, "")
	testenv.Must(t, os.RemoveAll(filepath.Join(r.Dir, ".git/logs")))
	testenv.Write(t, r.Dir, ".git/refs/heads/main", "")
	it := r.Run("failed commit")
	testenv.Equal(t, "the prompt", it.Prompt, "")
	r.Alerted("refs/heads/main (empty) cannot be rebuilt")

	_, command, _ := strings.Cut(it.Detail, "run: ")
	testenv.Must(t, exec.Command("sh", "-c", command).Run())
	r.Run("ok")
}

func TestHarmlessStateIsStartedAfresh(t *testing.T) {
	t.Parallel()
	r := agenttest.New(t, "")
	r.Run("ok")
	dir := r.Open().Config.StateDir
	files := []string{
		"alert.book", "alert.streak", "boucle.pulls", "llm.waits", "loop.past", "loop.quota", "screen.verdicts",
		"stall", "local/call", "local/leftovers", "local/running", "config/last-good", "guard/held", "schedule/plan",
	}
	for _, file := range files {
		testenv.Write(t, dir, file+".json", "")
	}
	testenv.Contains(t, doctorOfDamage(t, r), files...)

	it := r.Run("ok", agenttest.Writes("work", "1"))
	testenv.Contains(t, fmt.Sprint(it.Problems), files...)
	testenv.Equal(t, "problems", len(it.Problems), len(files))
	testenv.Equal(t, "problems of the next run", fmt.Sprint(r.Run("ok").Problems), "[]")
}

func TestStateThatStopsTheModelFailsSafe(t *testing.T) {
	t.Parallel()
	for file, want := range map[string]string{
		"budget.spend":   "failed hook",
		"guard/baseline": "failed guard",
		"secrets.leaked": "failed state",
	} {
		r := agenttest.New(t, "[budget]\ndaily_usd = 5")
		testenv.Write(t, r.Open().Config.StateDir, file+".json", `{"`)
		r.Run(want)
		r.Alerted(file + ".json is damaged")
		it := r.Run(want)
		testenv.Equal(t, "the prompt", it.Prompt, "")
		runRemoval(t, it)
		r.Run("ok")
	}
}

func TestADamagedPauseLastsUntilResume(t *testing.T) {
	t.Parallel()
	r := agenttest.New(t, "")
	testenv.Must(t, r.Open().Pause(t.Context(), time.Time{}))
	testenv.Write(t, r.Open().Config.StateDir, "loop.pause.json", "")
	r.Run("failed state")
	r.Alerted("loop.pause.json is damaged", "boucle resume")
	r.Run("failed state")
	testenv.Must(t, r.Open().Resume(t.Context()))
	r.Run("ok")
}

func TestADamagedLedgerSendsNothingAndApprovesNothing(t *testing.T) {
	t.Parallel()
	var sent []int
	r := agenttest.New(t, "")
	r.Adjust = func(a *agent.Agent) { a.Outbox.Kinds = []outbox.Kind{orderOil(&sent)} }
	r.Run("ok", agenttest.Calls("order_oil", `{"litres":5}`))
	a := r.Open()
	_, err := a.Approve(t.Context(), actions(t, a)[0])
	testenv.Must(t, err)
	testenv.Write(t, a.Config.StateDir, "outbox.ledger.json", "")

	it, _ := r.Open().RunOnce(t.Context())
	runRemoval(t, it)
	r.Run("ok")
	testenv.Equal(t, "orders", len(sent), 0)
	testenv.Equal(t, "state", actions(t, a)[0].State, outbox.Waiting)
}

func TestAKilledModelsConfigurationIsNotUsedForWantOfAGoodCopy(t *testing.T) {
	t.Parallel()
	r := agenttest.New(t, "[budget]\ndaily_usd = 5")
	a := r.Open()
	it := a.Iteration(t.Context())
	it.ID = "killed"
	testenv.Must(t, a.Guard.Handle(t.Context(), boucle.StageStart, it))
	testenv.Write(t, r.Dir, "boucle.toml", "[budget]\ndaily_usd = 500")
	testenv.Write(t, a.Config.StateDir, "config/last-good.json", "")

	r.Run("failed config")
	r.Run("ok")
	testenv.Equal(t, "the limit", r.Open().Budget.DailyUSD, 5)
}

func TestNoModelIsCalledForARepositoryThatGitCannotRead(t *testing.T) {
	t.Parallel()
	app := testenv.Repo(t, "main.go", "package main")
	tree := testenv.Git(t, app, "rev-parse", "HEAD^{tree}")
	testenv.Must(t, os.Remove(filepath.Join(app, ".git/objects", tree[:2], tree[2:])))
	r := agenttest.New(t, "[[repos]]\nname = 'app'\nedit = true\npath = '"+app+"'")

	testenv.Contains(t, r.Run("failed commit").Detail, "no model is called", "git cannot read "+app)
	testenv.Contains(t, fmt.Sprint(r.Open().Validate(t.Context())), "git cannot read "+app)
}
