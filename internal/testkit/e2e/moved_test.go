package e2e

import (
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/boucle-go/boucle/internal/testkit/testenv"
	"github.com/boucle-go/boucle/internal/text"
)

// move renames the agent's folder, and returns its old path.
func (a *agent) move(t *testing.T) string {
	t.Helper()
	old := a.dir
	a.dir = filepath.Join(testenv.Dir(t), "moved")
	testenv.Must(t, os.Rename(old, a.dir))
	return old
}

func TestSchedulingAMovedAgentReplacesItsJobs(t *testing.T) {
	t.Parallel()
	a := scheduled(t, "echo done", "")
	testenv.Must(t, runAsCron(a.job))
	// Jobs that the first release installed are found under the name that it gave them.
	testenv.Contains(t, a.job, fmt.Sprintf("# boucle-100--it-s--here-%.4x", sha256.Sum256([]byte(a.dir))))
	old := a.move(t)

	testenv.Contains(t, a.boucle("status"), "not scheduled", "the schedule points at the agent's old path, "+old)
	doctor, _, code := a.try("doctor")
	testenv.Contains(t, doctor, "the schedule points at the agent's old path, "+old)
	testenv.Equal(t, "doctor's exit code", code, 1)
	testenv.Fails(t, runAsCron(a.watchdog))
	testenv.Contains(t, testenv.Read(t, a.home, "alerts"), "gone", "If you moved the agent")

	a.boucle("schedule")
	lines := strings.Split(strings.TrimSpace(testenv.Read(t, a.home, "crontab")), "\n")
	testenv.Equal(t, "lines", len(lines), 3)
	testenv.Must(t, runAsCron(cronCommand(t, lines[1])))
	testenv.Must(t, runAsCron(cronCommand(t, lines[2])))
	testenv.Equal(t, "records", len(a.records()), 2)
	testenv.Lacks(t, a.boucle("status"), "old path")
}

func TestRemovingAScheduleSaysWhatItRemoved(t *testing.T) {
	t.Parallel()
	a := scheduled(t, "echo done", "")
	table := testenv.Read(t, a.home, "crontab")

	copied := *a.agent
	copied.dir = filepath.Join(testenv.Dir(t), "copy")
	testenv.Must(t, exec.Command("cp", "-Rp", a.dir, copied.dir).Run())
	testenv.Contains(t, copied.boucle("schedule", "--remove"), "Nothing was removed")
	testenv.Equal(t, "the table", testenv.Read(t, a.home, "crontab"), table)

	a.move(t)
	testenv.Contains(t, a.boucle("schedule", "--remove"), "Removed boucle-", "-watchdog")
	testenv.Equal(t, "the table", testenv.Read(t, a.home, "crontab"), personsLine)
}

func TestTheJobsOfADeletedAgentCanBeRemoved(t *testing.T) {
	t.Parallel()
	a := scheduled(t, "echo done", "")
	old := a.dir
	testenv.Must(t, os.RemoveAll(old))
	a.dir = testenv.Dir(t)

	testenv.Fails(t, runAsCron(a.watchdog))
	testenv.Contains(t, testenv.Read(t, a.home, "alerts"), "gone", "--root "+text.ShellWord(old)+" schedule --remove")
	testenv.Contains(t, a.boucle("--root", old, "schedule", "--remove"), "Removed boucle-")
	testenv.Equal(t, "the table", testenv.Read(t, a.home, "crontab"), personsLine)
}

func TestOldJobsDoNotRunANewAgentAtTheirPath(t *testing.T) {
	t.Parallel()
	a := scheduled(t, "echo done", "")
	testenv.Must(t, runAsCron(a.job))
	newcomer := *a.agent
	a.move(t)
	a.boucle("--root", newcomer.dir, "init")

	testenv.Fails(t, runAsCron(a.job))
	testenv.Absent(t, newcomer.dir, "logs")
	testenv.Fails(t, runAsCron(a.watchdog))
	testenv.Contains(t, testenv.Read(t, a.home, "alerts"), "now holds another agent")

	newcomer.try("schedule", "--method", "cron")
	testenv.Equal(t, "lines", strings.Count(testenv.Read(t, a.home, "crontab"), "\n"), 3)
}
