package e2e

import (
	"fmt"
	"net/http"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/testkit/agenttest"
	"github.com/boucle-go/boucle/internal/testkit/standin"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
)

func newRemote(t *testing.T) string {
	t.Helper()
	remote := testenv.Dir(t)
	testenv.Git(t, remote, "init", "-q", "--bare")
	return remote
}

func TestStopKeepsTheWorkAndPushesNothing(t *testing.T) {
	t.Parallel()
	testenv.Program(t, "perl")
	for step, shown := range map[string]string{"model": "calling the model", "verify": "at verify"} {
		t.Run(step, func(t *testing.T) {
			t.Parallel()
			remote := newRemote(t)
			a := hangingAt(t, step, remote)
			run := a.start("stopped")
			testenv.Contains(t, a.boucle("status"), "Step:", shown)

			// The queued run would push the work at once.
			testenv.Contains(t, a.boucle("tell", "--now", "Hold on."), "queued")
			testenv.Contains(t, a.boucle("stop"), "Stopped iteration", "boucle undo")
			testenv.Must(t, run.Wait())
			testenv.Equal(t, "records", len(a.records()), 1)
			testenv.Equal(t, "outcome", outcome(a.lastRecord()), "skipped stopped")
			testenv.Equal(t, "the child is alive", testenv.Alive(t, a.home+"/child"), false)
			testenv.Equal(t, "the remote's branches", testenv.Git(t, remote, "branch"), "")
			testenv.Lacks(t, a.boucle("status"), "NOT HEALTHY")
			testenv.Absent(t, a.dir, ".boucle-failures.json")
			testenv.Contains(t, a.boucle("stop"), "No iteration is running")

			a.run("ok")
			testenv.Contains(t, testenv.Read(t, a.home, "prompt"), "Hold on.")
			testenv.Equal(t, "the work, on the remote", testenv.Git(t, remote, "show", "main:work.txt"), "work")
		})
	}
}

func TestTellNowQueuesOneRunBehindTheOneInProgress(t *testing.T) {
	t.Parallel()
	const model = `cat > ~/prompt; echo yes > ~/started; until [ -e ~/go ]; do sleep 0.05; done; echo done`
	a := scripted(t, model, "")
	run := a.start("started")
	a.boucle("tell", "--now", "The first.")
	a.boucle("tell", "--now", "The second.")
	testenv.Write(t, a.home, "go", "")
	testenv.Must(t, run.Wait())
	testenv.Equal(t, "records", len(a.records()), 2)
	testenv.Contains(t, testenv.Read(t, a.home, "prompt"), "The first.", "The second.")
}

func TestAMessageOutlastsAKillAndReachesOneFinishedIteration(t *testing.T) {
	t.Parallel()
	testenv.Program(t, "perl")
	// The alerts go out after the iteration is on record as finished.
	for step, wantAgain := range map[string]bool{"model": true, "verify": true, "alert": false} {
		t.Run(step, func(t *testing.T) {
			t.Parallel()
			a := hangingAt(t, step, newRemote(t))
			a.boucle("tell", "Polish the lens.")
			kill(t, a.start("stopped"))
			testenv.Contains(t, testenv.Read(t, a.home, "prompt"), "Polish the lens.")

			a.run("ok")
			prompt := testenv.Read(t, a.home, "prompt")
			testenv.Equal(t, "told again", strings.Contains(prompt, "Polish the lens."), wantAgain)
			a.run("ok")
			testenv.Lacks(t, testenv.Read(t, a.home, "prompt"), "Polish the lens.")
		})
	}
}

func TestUndoOfAKilledRunLeavesWhatAPersonWroteSince(t *testing.T) {
	t.Parallel()
	testenv.Program(t, "perl")
	a := hangingAt(t, "model", newRemote(t))
	a.boucle("pause")
	a.run("skipped paused")
	a.boucle("resume")
	time.Sleep(500 * time.Millisecond) // so that this earlier run's signs of life cannot pass for the next one's
	kill(t, a.start("stopped"))
	time.Sleep(500 * time.Millisecond) // a run's last sign of life is a moment before its death
	testenv.Write(t, a.dir, "goals/later.md", "A person's.")

	_, stderr, _ := a.try("undo", "last", "Not that.")
	testenv.Contains(t, stderr, "nothing to undo")
	a.boucle("pause")
	a.run("skipped paused")
	a.boucle("undo", "last", "Not that.")
	testenv.Equal(t, "files", a.git("ls-files", "work.txt", "goals/later.md"), "goals/later.md")
}

func TestARepeatingAgentListensBetweenRunsAndWaitsAfterAStop(t *testing.T) {
	t.Parallel()
	tg := standin.NewTelegram(t)
	config := tg.Config() + agenttest.Secret(t, "telegram", standin.TelegramToken)
	a := scripted(t, "echo yes >> ~/started; exec sleep 600", config)
	const interval = 4 * time.Second
	run := a.start("started", "--every", interval.String())
	time.Sleep(interval) // the next run is then due

	tg.Say("/stop")
	testenv.Eventually(t, "the stop", func() bool { return len(a.records()) > 0 })
	tg.Say("/pause")
	testenv.Eventually(t, "the pause", func() bool {
		_, found := tg.Find("Paused until")
		return found
	})
	testenv.Equal(t, "outcome", outcome(a.records()[len(a.records())-1]), "skipped stopped")
	testenv.Equal(t, "calls", testenv.Read(t, a.home, "started"), "yes\n")
	kill(t, run)
}

func TestAnUpdateTakesEffectOnceWhereverTheRunIsKilled(t *testing.T) {
	t.Parallel()
	// The requests are for the update, for the reply, and to confirm the update.
	for request := range 3 {
		t.Run(fmt.Sprint("at request ", request+1), func(t *testing.T) {
			t.Parallel()
			tg := standin.NewTelegram(t)
			config := tg.Config() + agenttest.Secret(t, "telegram", standin.TelegramToken)
			a := scripted(t, "cat >> ~/prompts; echo done", config)
			tg.Say("Polish the lens.")

			started := make(chan *exec.Cmd, 1)
			seen := 0
			tg.Inject(func(*http.Request, []byte) standin.Fault {
				seen++
				if seen != request+1 {
					return standin.None
				}
				_ = (<-started).Process.Kill() // the test checks how it ended
				return standin.Down
			})
			run := a.command("run")
			a.background(run)
			started <- run
			testenv.Fails(t, run.Wait(), "killed")

			a.run("ok")
			a.run("ok")
			testenv.Equal(t, "times told", strings.Count(testenv.Read(t, a.home, "prompts"), "Polish the lens."), 1)
			testenv.Equal(t, "unconfirmed", tg.Unconfirmed(), 0)
			testenv.Equal(t, "the killed run", a.records()[2].Reason, boucle.ReasonInterrupted)
		})
	}
}
