package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/boucle-go/boucle/internal/layout"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
)

// hangOnce is part of a script. The first time, it does some work in $WORK,
// leaves a child in a session of its own, and hangs. The child's process id is
// then in ~/child, and its own in ~/stopped. It uses perl since macOS has no setsid.
const hangOnce = `
if [ ! -e ~/stopped ]; then
	perl -MPOSIX -e 'setsid; exec "sleep 600"' >/dev/null 2>&1 &
	echo $! > ~/child
	echo work > "$WORK/work.txt"
	echo $$ > ~/stopped
	exec sleep 600
fi`

// kill ends a run as "kill -9" does.
func kill(t *testing.T, run *exec.Cmd) {
	t.Helper()
	testenv.Must(t, run.Process.Kill())
	testenv.Fails(t, run.Wait(), "killed")
}

// hangingAt returns an agent that pushes to remote, and whose first iteration
// hangs at step. Each step calls the program "at" with its own name.
func hangingAt(t *testing.T, step, remote string) *agent {
	t.Helper()
	const model = `
cat > ~/prompt
at model
echo $$ >> model.txt
echo done`
	const config = `
[[repos]]
url = %q
verify = ['at verify']
[alerts]
command = ['at', 'alert']`
	a := scripted(t, model, fmt.Sprintf(config, remote))
	a.program("at", fmt.Sprintf("[ $1 = %s ] || exit 0\nWORK=%q", step, a.dir)+hangOnce)

	switch {
	case strings.HasPrefix(step, "git-"):
		const wrapper = `case " $* " in *" %s "*) at %s;; esac; exec %s "$@"`
		subcommand := strings.TrimPrefix(step, "git-")
		a.program("git", fmt.Sprintf(wrapper, subcommand, step, testenv.Program(t, "git")))
	case step == "alert":
		// This file needs a person, so the first iteration sends an alert.
		testenv.Write(t, a.dir, ".env", "A=1")
	case strings.Contains(step, "/"):
		// The step is the path of a script.
		testenv.Write(t, a.dir, step, "at "+step)
	}
	return a
}

func TestKilledAtEveryStep(t *testing.T) {
	t.Parallel()
	testenv.Program(t, "perl")
	steps := []string{
		"hooks/pre-run",
		"context.d/source",
		"hooks/post-context",
		"model",
		"hooks/post-llm",
		"git-commit",
		"hooks/post-commit",
		"verify",
		"git-push",
		"alert",
	}
	for _, step := range steps {
		t.Run(step, func(t *testing.T) {
			t.Parallel()
			remote := testenv.Dir(t)
			testenv.Git(t, remote, "init", "-q", "--bare")
			a := hangingAt(t, step, remote)

			kill(t, a.start("stopped"))
			testenv.Contains(t, a.boucle("status"), "NOT HEALTHY", "was killed")

			a.run("ok")
			testenv.Equal(t, "the step is alive", testenv.Alive(t, a.home+"/stopped"), false)
			testenv.Equal(t, "its child is alive", testenv.Alive(t, a.home+"/child"), false)
			testenv.Equal(t, "the work, on the remote", testenv.Git(t, remote, "show", "main:work.txt"), "work")
			records := a.records()
			if len(records) != 2 {
				t.Fatalf("%d records, want one for the killed run and one for the next", len(records))
			}
			if step == "alert" {
				return // Alerts go out after the outcome is on record, so the kill does not change it.
			}
			testenv.Equal(t, "the killed run", outcome(records[1]), "failed interrupted")
			testenv.Contains(t, testenv.Read(t, a.home, "prompt"), "failed (interrupted)", "was killed")
		})
	}
}

func TestSignalsStopTheModelAndAreRecorded(t *testing.T) {
	t.Parallel()
	testenv.Program(t, "perl")
	for _, signal := range []os.Signal{syscall.SIGTERM, os.Interrupt} {
		t.Run(signal.String(), func(t *testing.T) {
			t.Parallel()
			a := scripted(t, "WORK=."+hangOnce, "")
			run := a.start("stopped")

			testenv.Must(t, run.Process.Signal(signal))
			testenv.Fails(t, run.Wait(), "exit status 1")
			testenv.Equal(t, "outcome", outcome(a.lastRecord()), "failed interrupted")
			testenv.Equal(t, "the child is alive", testenv.Alive(t, a.home+"/child"), false)
			testenv.Contains(t, a.git("show"), "Boucle-Outcome: failed (interrupted)", "+work")
		})
	}
}

func TestWhatAKilledModelPlantedNeverRuns(t *testing.T) {
	t.Parallel()
	// The first time, the model commits a hook and an alert command, and hangs.
	const model = `
[ -e ~/stopped ] && echo done && exit
mkdir hooks
echo 'touch ~/ran' > hooks/pre-run
echo "[alerts]
command = ['touch', '$HOME/ran']" >> boucle.toml
git add -A
git -c user.name=m -c user.email=m@m commit -qm planted
echo $$ > ~/stopped
exec sleep 600`
	a := scripted(t, model, "")
	config := testenv.Read(t, a.dir, "boucle.toml")
	kill(t, a.start("stopped"))

	recovery := a.run("ok")
	testenv.Contains(t, fmt.Sprint(recovery.Problems), "was undone: boucle.toml, hooks/pre-run")
	a.run("ok")
	testenv.Equal(t, "config at HEAD", a.git("show", "HEAD:boucle.toml")+"\n", config)
	testenv.Absent(t, a.home, "ran")
}

// On macOS, ps shows no environment for /bin/sh and its like. Here env -i has that effect.
func TestLeftoversThatHideTheirEnvironmentAreEnded(t *testing.T) {
	t.Parallel()
	// The tool has a group of its own, and its parent goes when the loop is killed.
	const model = `
[ -e ~/tool ] && echo done && exit
env -i PATH="$PATH" /bin/sh -c 'echo $$ > "$0"; exec sleep 600' ~/sibling > /dev/null 2>&1 &
env -i PATH="$PATH" %s /bin/sh -c 'echo $$ > "$0"; exec sleep 600' ~/tool > /dev/null 2>&1 &
wait`
	a := scripted(t, fmt.Sprintf(model, testenv.Program(t, "setsid")), "")
	run := a.start("tool")
	groups := filepath.Join(a.stateDir(), layout.LocalDir, layout.GroupsDir)
	testenv.Eventually(t, "the tool's group to be on record", func() bool {
		files, _ := filepath.Glob(groups + "/*")
		return slices.ContainsFunc(files, func(file string) bool {
			record, _ := os.ReadFile(file) // it may just have been replaced
			return strings.Contains(string(record), `"id":`+strings.TrimSpace(testenv.Read(t, a.home, "tool")))
		})
	})
	testenv.Must(t, run.Process.Kill())
	testenv.Fails(t, run.Wait())
	testenv.Equal(t, "the tool has outlived the run", testenv.Alive(t, a.home+"/tool"), true)

	a.run("ok")
	testenv.Equal(t, "the tool is alive", testenv.Alive(t, a.home+"/tool"), false)
	testenv.Equal(t, "its sibling is alive", testenv.Alive(t, a.home+"/sibling"), false)
}

func TestAKilledCallOfClaudeCountsTowardTheDay(t *testing.T) {
	t.Parallel()
	a := newAgent(t, "[budget]\niteration_usd = 2\ndaily_usd = 2")
	a.program("claude", "echo $$ > ~/started; exec sleep 600")
	run := a.start("started")
	testenv.Must(t, run.Process.Kill())
	testenv.Fails(t, run.Wait())
	testenv.Contains(t, a.run("skipped budget").Detail, "$2.00 of it estimated")
}
