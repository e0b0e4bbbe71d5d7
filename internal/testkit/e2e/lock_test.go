package e2e

import (
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/boucle-go/boucle/internal/testkit/testenv"
)

// An exit is how one start of "boucle run" ended.
type exit struct {
	code   int
	stderr string
}

// race starts that many runs at once, and waits for them all.
func (a *agent) race(runs int) []exit {
	exits := make([]exit, runs)
	var wg sync.WaitGroup
	for i := range exits {
		wg.Go(func() {
			_, stderr, code := a.try("run")
			exits[i] = exit{code: code, stderr: stderr}
		})
	}
	wg.Wait()
	return exits
}

// raceRounds returns how often the starts race. Each round costs a whole
// iteration, so only a full run looks for the rarest orderings.
func raceRounds() int {
	if os.Getenv("BOUCLE_TEST_ALL") != "" {
		return 200
	}
	return 20
}

func TestSimultaneousStartsNeverOverlap(t *testing.T) {
	t.Parallel()
	// The model's mkdir fails if another model is between its mkdir and its rmdir.
	const model = `
mkdir ~/inside || echo overlap >> ~/overlaps
echo $$ >> ~/calls
sleep 0.01
rmdir ~/inside
echo done`
	a := scripted(t, model, "[loop]\nstall_after = 0")

	rounds := raceRounds()
	var won, lost int
	for range rounds {
		for _, run := range a.race(3) {
			if run.code == 0 {
				won++
				continue
			}
			lost++
			testenv.Equal(t, "the loser's exit code", run.code, 1)
			testenv.Contains(t, run.stderr, "already running", "process", "holds the lock")
		}
	}

	testenv.Absent(t, a.home, "overlaps")
	testenv.Absent(t, a.dir, ".boucle-failures.json")
	testenv.Equal(t, "model calls", strings.Count(testenv.Read(t, a.home, "calls"), "\n"), won)
	testenv.Equal(t, "records", len(a.records()), won)
	if won < rounds {
		t.Errorf("%d starts won in %d rounds, want at least one in each", won, rounds)
	}
	if lost == 0 {
		t.Error("no start lost, so none raced")
	}
}

func TestTheLockFileOnlyInforms(t *testing.T) {
	t.Parallel()
	a := scripted(t, waitForGo+"echo done", "", ".gitignore", "logs/")

	// The file names a live process that is no run, which must stop nothing.
	testenv.Write(t, a.dir, ".boucle.lock", fmt.Sprintln(os.Getpid()))
	first := a.start("started")
	testenv.Equal(t, "lock file", testenv.Read(t, a.dir, ".boucle.lock"), fmt.Sprintln(first.Process.Pid))

	// The lock holds without the file.
	a.git("clean", "-fdx")
	testenv.Absent(t, a.dir, ".boucle.lock")
	_, stderr, code := a.try("run")
	testenv.Equal(t, "exit code", code, 1)
	testenv.Contains(t, stderr, fmt.Sprint("process ", first.Process.Pid))
	testenv.Contains(t, a.boucle("status"), "healthy (running)")
	a.boucle("memory", "journal", "Commands do not wait for the lock.")

	testenv.Write(t, a.home, "go", "")
	testenv.Must(t, first.Wait())
	a.run("ok")
}
