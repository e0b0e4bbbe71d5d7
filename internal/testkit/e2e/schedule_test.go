package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/boucle-go/boucle/internal/testkit/testenv"
)

// scheduled installs an agent with a stand-in crontab, and returns functions
// that start its two lines as cron would, in an empty environment.
func scheduled(t *testing.T, model, config string) (a *agent, job, watchdog func() error) {
	a = scripted(t, model, "[alerts]\ncommand = ['notify']\n"+config)
	odd := filepath.Join(testenv.Dir(t), "100% it's $here")
	testenv.Must(t, os.Rename(a.dir, odd))
	a.dir = odd
	testenv.Must(t, exec.Command("cp", a.binary, odd+" boucle").Run())
	a.binary = odd + " boucle"
	a.program("notify", "cat >> ~/alerts")
	a.program("crontab", `[ $1 = -l ] && exec cat ~/crontab; cat > ~/crontab`)
	testenv.Write(t, a.home, "crontab", "0 3 * * * backup\n")
	a.boucle("schedule", "--method", "cron", "--interval", "15m")
	line := func(n int) func() error {
		command := strings.SplitN(strings.Split(testenv.Read(t, a.home, "crontab"), "\n")[n], " ", 6)[5]
		testenv.Lacks(t, strings.ReplaceAll(command, `\%`, ""), "%")
		return func() error {
			cmd := exec.Command("/bin/sh", "-c", strings.ReplaceAll(command, `\%`, "%"))
			cmd.Env = []string{}
			return cmd.Run()
		}
	}
	return a, line(1), line(2)
}

func TestTheWatchdogOutlivesTheBinary(t *testing.T) {
	t.Parallel()
	a, job, watchdog := scheduled(t, "echo $$ > work.txt; echo done", "")
	testenv.Must(t, job())
	testenv.Must(t, watchdog())
	testenv.Equal(t, "outcome", outcome(a.records()[0]), "ok")
	testenv.Equal(t, "alerts", testenv.Read(t, a.home, "alerts"), "")

	testenv.Must(t, os.Rename(a.binary, a.binary+".gone"))
	testenv.Fails(t, job())
	testenv.Fails(t, watchdog(), "exit status 1")
	testenv.Fails(t, watchdog(), "exit status 1")
	alerts := testenv.Read(t, a.home, "alerts")
	testenv.Contains(t, alerts, "overdue", a.binary+" is gone", "boucle schedule")
	testenv.Equal(t, "alerts", strings.Count(alerts, "[boucle]"), 1)

	testenv.Must(t, os.Rename(a.binary+".gone", a.binary))
	testenv.Must(t, job())
	testenv.Must(t, watchdog())
	testenv.Contains(t, testenv.Read(t, a.home, "alerts"), "overdue", "recovered")
}

func TestScheduleIsIdempotentAndKeepsSecretsPrivate(t *testing.T) {
	t.Parallel()
	a, _, _ := scheduled(t, "echo done", "[credentials.late]\ntype = 'env'\nname = 'LATE_API_KEY'")
	a.env = append(a.env, "LATE_API_KEY=made-up-late-key")
	table := testenv.Read(t, a.home, "crontab")
	_, stderr, _ := a.try("schedule", "--interval", "15m")
	testenv.Contains(t, stderr, "in the scheduled job, credential late fails", "--copy-env")
	_, stderr, _ = a.try("schedule", "--copy-env")
	testenv.Equal(t, "warnings", stderr, "")
	testenv.Equal(t, "the table", testenv.Read(t, a.home, "crontab"), table)
	info, err := os.Stat(a.stateDir() + "/env")
	testenv.Must(t, err)
	testenv.Equal(t, "mode", info.Mode(), 0o600)

	other := *a
	other.dir = testenv.Repo(t, "boucle.toml", "")
	other.boucle("schedule", "--method", "cron")
	a.boucle("schedule", "--remove")
	testenv.Contains(t, testenv.Read(t, a.home, "crontab"), "0 3 * * * backup\n", other.dir, other.dir)
	other.boucle("schedule", "--remove")
	testenv.Equal(t, "the table", testenv.Read(t, a.home, "crontab"), "0 3 * * * backup\n")
}

func TestAnOddIntervalRunsOnlyWhenDue(t *testing.T) {
	t.Parallel()
	a := scripted(t, "echo done", "")
	a.boucle("run", "--scheduled", "45m")
	a.boucle("run", "--scheduled", "45m")
	testenv.Equal(t, "records", len(a.records()), 1)
}

func TestCheckNoticesOverdueAndHung(t *testing.T) {
	t.Parallel()
	a := scripted(t, `echo $$ > ~/started; [ -e ~/hang ] && sleep 600; echo done`,
		"[schedule]\ninterval = '1ms'\n[loop]\nllm_timeout_seconds = 1\n[alerts]\ncommand = ['notify']")
	a.program("notify", "cat >> ~/alerts")
	a.boucle("pause")
	a.run("skipped paused")
	testenv.Contains(t, a.boucle("check"), "healthy (paused)")
	a.boucle("resume")
	for range 2 {
		stdout, _, code := a.try("check")
		testenv.Contains(t, stdout, "NOT HEALTHY (overdue)")
		testenv.Equal(t, "exit code", code, 1)
	}
	testenv.Equal(t, "alerts", strings.Count(testenv.Read(t, a.home, "alerts"), "[boucle]"), 1)
	testenv.Contains(t, a.boucle("status"), "NOT HEALTHY (overdue)")

	testenv.Write(t, a.home, "hang", "")
	frozen := a.start("started")
	testenv.Must(t, frozen.Process.Signal(syscall.SIGSTOP))
	testenv.Eventually(t, "check to call it hung", func() bool {
		stdout, _, code := a.try("check")
		return code == 1 && strings.Contains(stdout, "NOT HEALTHY (hung)")
	})
	testenv.Must(t, frozen.Process.Signal(syscall.SIGCONT))
	testenv.Fails(t, frozen.Wait(), "exit status 1")
	testenv.Equal(t, "outcome", outcome(a.records()[0]), "failed timeout")
}

func TestTheWatchdogOutlivesTheFolder(t *testing.T) {
	t.Parallel()
	a, job, watchdog := scheduled(t, "echo done", "")
	testenv.Must(t, job())
	testenv.Must(t, os.RemoveAll(a.dir))
	testenv.Fails(t, watchdog())
	testenv.Fails(t, watchdog())
	testenv.Equal(t, "alerts", strings.Count(testenv.Read(t, a.home, "alerts"), ": gone"), 1)
}
