package e2e

import (
	"bufio"
	"io"
	"strings"
	"testing"

	"github.com/boucle-go/boucle/internal/testkit/testenv"
)

// launchctl stands in for the real one. As there, bootstrap is refused for a while after
// bootout, and bootout kills the job's process, whose id the test puts in ~/job.pid.
const launchctl = `
mkdir -p ~/loaded; cd ~/loaded
case $1 in
print) test -e "${2##*/}";;
bootout)
	name=${2##*/}
	rm "$name" || exit 3
	echo 2 > "$name.clearing"
	case $name in *-watchdog) ;; *) [ ! -e ~/job.pid ] || kill $(cat ~/job.pid);; esac; true;;
bootstrap)
	name=$(basename "$3" .plist)
	left=$(cat "$name.clearing" 2> /dev/null || echo 0)
	if [ $left -gt 0 ]; then
		echo $((left - 1)) > "$name.clearing"
		echo "Bootstrap failed: 5: Input/output error" >&2; exit 5
	fi
	cp "$3" "$name";;
esac`

func TestReschedulingWithLaunchdLeavesAJobAndKillsNoIteration(t *testing.T) {
	t.Parallel()
	a := scripted(t, "echo $PPID > ~/job.pid; until [ -e ~/go ]; do sleep 0.05; done; rm ~/job.pid; echo done", "")
	a.program("launchctl", launchctl)
	a.boucle("schedule", "--method", "launchd", "--interval", "15m")
	job := a.start("job.pid")

	// A job that is to stay as it is need not be touched.
	a.boucle("schedule")

	// One that changes waits for the iteration.
	change := a.command("schedule", "--interval", "30m")
	var progress strings.Builder
	stderr, err := change.StderrPipe()
	testenv.Must(t, err)
	a.background(change)
	line, err := bufio.NewReader(stderr).ReadString('\n')
	testenv.Must(t, err)
	testenv.Contains(t, line, "waiting for the iteration")
	testenv.Write(t, a.home, "go", "")
	testenv.Must(t, job.Wait())
	_, err = io.Copy(&progress, stderr)
	testenv.Must(t, err)
	if err := change.Wait(); err != nil {
		t.Fatalf("%v: %s", err, progress.String())
	}

	testenv.Equal(t, "outcome", outcome(a.lastRecord()), "ok")
	testenv.Contains(t, a.boucle("doctor"), "launchd runs it every 30m")
}
