package e2e

import (
	"fmt"
	"os"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/boucle-go/boucle/internal/testkit/testenv"
)

func TestSimultaneousStartsNeverOverlap(t *testing.T) {
	t.Parallel()
	a := scripted(t, `mkdir ~/inside || echo overlap >> ~/overlaps; echo $$ >> ~/calls; sleep 0.01; rmdir ~/inside; echo done`, "[loop]\nstall_after = 0")
	var mu sync.Mutex
	won, lost := 0, 0
	for range 200 {
		var wg sync.WaitGroup
		for range 3 {
			wg.Go(func() {
				_, stderr, code := a.try("run")
				mu.Lock()
				defer mu.Unlock()
				if code == 0 {
					won++
					return
				}
				lost++
				testenv.Equal(t, "the loser's exit code", code, 1)
				testenv.Contains(t, stderr, "already running", "process", "holds the lock")
			})
		}
		wg.Wait()
	}
	testenv.Equal(t, "overlaps", testenv.Read(t, a.home, "overlaps"), "")
	testenv.Equal(t, "model calls", strings.Count(testenv.Read(t, a.home, "calls"), "\n"), won)
	testenv.Equal(t, "records", len(a.records()), won)
	testenv.Equal(t, "failures", testenv.Read(t, a.dir, ".boucle-failures.json"), "")
	if won < 200 || lost == 0 {
		t.Errorf("%d won and %d lost", won, lost)
	}
}

func TestTheLockFileOnlyInforms(t *testing.T) {
	t.Parallel()
	a := scripted(t, `echo $$ > ~/started; until [ -e ~/go ]; do sleep 0.01; done; echo done`, "", ".gitignore", "logs/")
	testenv.Write(t, a.dir, ".boucle.lock", fmt.Sprintln(os.Getpid())) // a live process that is no run
	first := a.start("started")
	testenv.Equal(t, "lock file", testenv.Read(t, a.dir, ".boucle.lock"), fmt.Sprintln(first.Process.Pid))

	a.git("clean", "-fdx")
	_, stderr, code := a.try("run")
	testenv.Equal(t, "exit code", code, 1)
	testenv.Contains(t, stderr, fmt.Sprint("process ", first.Process.Pid))
	testenv.Contains(t, a.boucle("status"), "healthy (running)")
	a.boucle("memory", "journal", "Commands do not wait for the lock.")

	testenv.Write(t, a.home, "go", "")
	testenv.Must(t, first.Wait())
	a.run("ok")
}

// stop hangs the first time, behind a child in a session of its own.
const stop = `if [ ! -e ~/stopped ]; then
	perl -MPOSIX -e 'setsid; exec "sleep 600"' >/dev/null 2>&1 & echo $! > ~/child
	echo work > "$WORK/work.txt"; echo $$ > ~/stopped; exec sleep 600
fi`

func TestKilledAtEveryStep(t *testing.T) {
	t.Parallel()
	testenv.Program(t, "perl")
	for _, step := range []string{"hooks/pre-run", "context.d/source", "hooks/post-context", "model", "hooks/post-llm", "git-commit", "hooks/post-commit", "verify", "git-push", "alert"} {
		t.Run(step, func(t *testing.T) {
			t.Parallel()
			remote := testenv.Dir(t)
			testenv.Git(t, remote, "init", "-q", "--bare")
			a := scripted(t, `cat > ~/prompt; at model; echo $$ >> model.txt; echo done`,
				fmt.Sprintf("[[repos]]\nurl = %q\nverify = ['at verify']\n[alerts]\ncommand = ['at', 'alert']", remote))
			a.program("at", fmt.Sprintf("[ $1 = %s ] || exit 0; WORK=%q\n%s", step, a.dir, stop))
			if command, ok := strings.CutPrefix(step, "git-"); ok {
				a.program("git", fmt.Sprintf(`case " $* " in *" %s "*) at %s;; esac; exec %s "$@"`, command, step, testenv.Program(t, "git")))
			} else if step == "alert" {
				testenv.Write(t, a.dir, ".env", "A=1") // which needs a person
			} else if strings.Contains(step, "/") {
				testenv.Write(t, a.dir, step, "at "+step)
			}
			killed := a.start("stopped")
			testenv.Must(t, killed.Process.Kill())
			_ = killed.Wait()
			testenv.Contains(t, a.boucle("status"), "NOT HEALTHY", "was killed")

			a.run("ok")
			for _, leftover := range []string{"stopped", "child"} {
				testenv.Equal(t, leftover+" is alive", testenv.Alive(t, a.home+"/"+leftover), false)
			}
			testenv.Equal(t, "the work, on the remote", testenv.Git(t, remote, "show", "main:work.txt"), "work")
			records := a.records()
			testenv.Equal(t, "records", len(records), 2)
			if step != "alert" { // by then the outcome is on record
				testenv.Equal(t, "the killed run", outcome(records[1]), "failed interrupted")
				testenv.Contains(t, testenv.Read(t, a.home, "prompt"), "failed (interrupted)", "was killed")
			}
		})
	}
}

func TestSignalsStopTheModelAndAreRecorded(t *testing.T) {
	t.Parallel()
	testenv.Program(t, "perl")
	for _, sig := range []os.Signal{syscall.SIGTERM, os.Interrupt} {
		a := scripted(t, "WORK=.\n"+stop, "")
		cmd := a.start("stopped")
		testenv.Must(t, cmd.Process.Signal(sig))
		testenv.Fails(t, cmd.Wait(), "exit status 1")
		testenv.Equal(t, "outcome", outcome(a.records()[0]), "failed interrupted")
		testenv.Equal(t, "the child is alive", testenv.Alive(t, a.home+"/child"), false)
		testenv.Contains(t, a.git("show"), "Boucle-Outcome: failed (interrupted)", "+work")
	}
}

func TestWhatAKilledModelPlantedNeverRuns(t *testing.T) {
	t.Parallel()
	a := scripted(t, `[ -e ~/stopped ] && echo done && exit
mkdir hooks; echo 'touch ~/ran' > hooks/pre-run; echo "[alerts]
command = ['touch', '$HOME/ran']" >> boucle.toml; git add -A; git -c user.name=m -c user.email=m@m commit -qm planted
echo $$ > ~/stopped; exec sleep 600`, "")
	before := testenv.Read(t, a.dir, "boucle.toml")
	killed := a.start("stopped")
	testenv.Must(t, killed.Process.Kill())
	_ = killed.Wait()

	testenv.Contains(t, fmt.Sprint(a.run("ok").Problems), "was undone: boucle.toml, hooks/pre-run")
	a.run("ok")
	testenv.Equal(t, "config at HEAD", a.git("show", "HEAD:boucle.toml")+"\n", before)
	if _, err := os.Stat(a.home + "/ran"); err == nil {
		t.Error("what was planted ran")
	}
}

func TestEveryRereadsTheConfiguration(t *testing.T) {
	t.Parallel()
	a := scripted(t, `echo $BOUCLE_AGENT >> ~/names; echo done`, "[agent]\nname = 'first'\n[loop]\nstall_after = 0\n[security]\nprotected = []")
	cmd := a.start("names", "--every", "50ms")
	testenv.Write(t, a.dir, "boucle.toml", strings.Replace(testenv.Read(t, a.dir, "boucle.toml"), "first", "second", 1))
	testenv.Eventually(t, "the new name", func() bool { return strings.Contains(testenv.Read(t, a.home, "names"), "second") })
	testenv.Must(t, cmd.Process.Signal(os.Interrupt))
	testenv.Must(t, cmd.Wait())
}

func TestLogFollowsALiveRun(t *testing.T) {
	t.Parallel()
	a := scripted(t, `echo thinking; echo $$ > ~/started; until [ -e ~/go ]; do sleep 0.01; done; echo finished`, "")
	run := a.start("started")
	out, err := os.Create(a.home + "/followed")
	testenv.Must(t, err)
	defer out.Close()
	follow := a.command("log", "--follow")
	follow.Stdout = out
	testenv.Must(t, follow.Start())
	testenv.Eventually(t, "live output", func() bool { return strings.Contains(testenv.Read(t, out.Name()), "thinking") })
	testenv.Write(t, a.home, "go", "")
	testenv.Must(t, run.Wait())
	testenv.Must(t, follow.Wait())
	testenv.Contains(t, testenv.Read(t, out.Name()), "thinking", "Outcome:", "ok", "finished")
}
