package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/boucle-go/boucle/internal/layout"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
)

const (
	// notify is an alert command that collects the alerts in ~/alerts.
	notify = "cat >> ~/alerts"
	// crontab stands in for the real one, and keeps the table in ~/crontab.
	crontab = `[ $1 = -l ] && exec cat ~/crontab; cat > ~/crontab`
	// personsLine is in the table before Boucle adds its own lines, and must stay there.
	personsLine = "0 3 * * * backup\n"
)

// A cronAgent is an agent that has been scheduled with the stand-in for crontab.
type cronAgent struct {
	*agent
	// job and watchdog are the shell commands of its two lines in the table.
	job      string
	watchdog string
}

// scheduled makes an agent and schedules it. Its folder and its binary have
// names with characters that are special to cron and to the shell.
func scheduled(t *testing.T, model, config string) cronAgent {
	t.Helper()
	a := scripted(t, model, "[alerts]\ncommand = ['notify']\n"+config)

	oddDir := filepath.Join(testenv.Dir(t), "100% it's $here")
	testenv.Must(t, os.Rename(a.dir, oddDir))
	a.dir = oddDir
	oddBinary := oddDir + " boucle"
	testenv.Must(t, exec.Command("cp", a.binary, oddBinary).Run())
	a.binary = oddBinary

	a.program("notify", notify)
	a.program("crontab", crontab)
	testenv.Write(t, a.home, "crontab", personsLine)
	a.boucle("schedule", "--method", "cron", "--interval", "15m")

	lines := strings.Split(testenv.Read(t, a.home, "crontab"), "\n")
	return cronAgent{
		agent:    a,
		job:      cronCommand(t, lines[1]),
		watchdog: cronCommand(t, lines[2]),
	}
}

// cronCommand returns what cron gives the shell for a line of its table.
func cronCommand(t *testing.T, line string) string {
	t.Helper()
	const timeFields = 5
	command := strings.SplitN(line, " ", timeFields+1)[timeFields]
	// Cron would end the command at a percent sign that has no backslash before it.
	testenv.Lacks(t, strings.ReplaceAll(command, `\%`, ""), "%")
	return strings.ReplaceAll(command, `\%`, "%")
}

// runAsCron runs a shell command in an empty environment.
func runAsCron(command string) error {
	cmd := exec.Command("/bin/sh", "-c", command)
	cmd.Env = []string{}
	return cmd.Run()
}

func TestTheWatchdogOutlivesTheBinary(t *testing.T) {
	t.Parallel()
	a := scheduled(t, "echo $$ > work.txt; echo done", "")
	testenv.Must(t, runAsCron(a.job))
	testenv.Must(t, runAsCron(a.watchdog))
	testenv.Equal(t, "outcome", outcome(a.lastRecord()), "ok")
	testenv.Absent(t, a.home, "alerts")

	// The watchdog fails each time, and alerts only once.
	testenv.Must(t, os.Rename(a.binary, a.binary+".gone"))
	testenv.Fails(t, runAsCron(a.job))
	testenv.Fails(t, runAsCron(a.watchdog), "exit status 1")
	testenv.Fails(t, runAsCron(a.watchdog), "exit status 1")
	alerts := testenv.Read(t, a.home, "alerts")
	testenv.Contains(t, alerts, "overdue", a.binary+" is gone", "boucle schedule")
	testenv.Equal(t, "alerts", strings.Count(alerts, "[boucle]"), 1)

	testenv.Must(t, os.Rename(a.binary+".gone", a.binary))
	testenv.Must(t, runAsCron(a.job))
	testenv.Must(t, runAsCron(a.watchdog))
	testenv.Contains(t, testenv.Read(t, a.home, "alerts"), "overdue", "recovered")
}

func TestTheWatchdogOutlivesTheFolder(t *testing.T) {
	t.Parallel()
	a := scheduled(t, "echo done", "")
	testenv.Must(t, runAsCron(a.job))

	testenv.Must(t, os.RemoveAll(a.dir))
	testenv.Fails(t, runAsCron(a.watchdog))
	testenv.Fails(t, runAsCron(a.watchdog))
	testenv.Equal(t, "alerts", strings.Count(testenv.Read(t, a.home, "alerts"), ": gone"), 1)
}

func TestScheduleIsIdempotentAndKeepsSecretsPrivate(t *testing.T) {
	t.Parallel()
	a := scheduled(t, "echo done", "[credentials.late]\ntype = 'env'\nname = 'LATE_API_KEY'")
	a.env = append(a.env, "LATE_API_KEY=made-up-late-key")
	table := testenv.Read(t, a.home, "crontab")

	_, stderr, _ := a.try("schedule", "--interval", "15m")
	testenv.Contains(t, stderr, "in the scheduled job, credential late fails", "--copy-env")
	_, stderr, _ = a.try("schedule", "--copy-env")
	testenv.Equal(t, "warnings", stderr, "")
	testenv.Equal(t, "the table", testenv.Read(t, a.home, "crontab"), table)

	envFile, err := os.Stat(filepath.Join(a.stateDir(), layout.JobEnvFile))
	testenv.Must(t, err)
	testenv.Equal(t, "mode", envFile.Mode(), 0o600)

	// Removing one agent's lines leaves the person's and another agent's.
	other := *a.agent
	other.dir = testenv.Repo(t, "boucle.toml", "")
	other.boucle("schedule", "--method", "cron")
	a.boucle("schedule", "--remove")
	testenv.Contains(t, testenv.Read(t, a.home, "crontab"), personsLine, other.dir, other.dir)
	other.boucle("schedule", "--remove")
	testenv.Equal(t, "the table", testenv.Read(t, a.home, "crontab"), personsLine)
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
	const model = `
echo $$ > ~/started
[ -e ~/hang ] && sleep 600
echo done`
	// The agent is overdue as soon as a run ends, and a run is hung after two seconds.
	const config = `
[schedule]
interval = '1ms'
[loop]
llm_timeout_seconds = 1
[alerts]
command = ['notify']`
	a := scripted(t, model, config)
	a.program("notify", notify)

	// A paused agent is never overdue.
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

	// A frozen run cannot enforce its own time limit.
	testenv.Write(t, a.home, "hang", "")
	frozen := a.start("started")
	testenv.Must(t, frozen.Process.Signal(syscall.SIGSTOP))
	testenv.Eventually(t, "check to call it hung", func() bool {
		stdout, _, code := a.try("check")
		return code == 1 && strings.Contains(stdout, "NOT HEALTHY (hung)")
	})
	testenv.Must(t, frozen.Process.Signal(syscall.SIGCONT))
	testenv.Fails(t, frozen.Wait(), "exit status 1")
	testenv.Equal(t, "outcome", outcome(a.lastRecord()), "failed timeout")
}

func TestAgentsOnOneMachineStartAtDifferentMinutes(t *testing.T) {
	t.Parallel()
	a := newAgent(t, "")
	a.program("crontab", crontab)
	testenv.Write(t, a.home, "crontab", "")
	const agents = 5
	for range agents {
		a.dir = testenv.Repo(t, "boucle.toml", "[llm]\ncommand = ['true']")
		a.boucle("schedule", "--method", "cron", "--interval", "5m")
	}
	minutes := map[string]bool{}
	for line := range strings.Lines(testenv.Read(t, a.home, "crontab")) {
		if strings.Contains(line, "--scheduled") {
			minutes[strings.Fields(line)[0]] = true
		}
	}
	testenv.Equal(t, "different minutes", len(minutes), agents)
}

func TestAJobGetsTheShellsChoiceOfProviderAndNotItsKey(t *testing.T) {
	t.Parallel()
	a := scheduled(t, "echo done", "")
	a.env = append(a.env, "CLAUDE_CODE_USE_BEDROCK=1", "AWS_BEARER_TOKEN_BEDROCK=made-up-bedrock-key")
	_, stderr, _ := a.try("schedule")
	testenv.Contains(t, stderr, "lacks this shell's AWS_BEARER_TOKEN_BEDROCK", "--copy-env")
	testenv.Contains(t, testenv.Read(t, a.stateDir(), layout.JobEnvFile), "CLAUDE_CODE_USE_BEDROCK='1'")
	testenv.Lacks(t, testenv.Read(t, a.stateDir(), layout.JobEnvFile), "made-up-bedrock-key")

	a.env = append(a.env, "CLAUDE_CODE_USE_BEDROCK=")
	_, stderr, _ = a.try("schedule")
	testenv.Contains(t, stderr, "the job sets CLAUDE_CODE_USE_BEDROCK, and this shell does not")
}

func TestARunThatFellOutsideTheHoursIsMadeUpFor(t *testing.T) {
	t.Parallel()
	inThreeDays := time.Now().UTC().AddDate(0, 0, 3).Weekday().String()
	a := scripted(t, "echo done", "[schedule]\ndays = '"+inThreeDays+"'")
	a.boucle("run", "--scheduled", "1d")
	testenv.Equal(t, "outcome", outcome(a.lastRecord()), "skipped off-hours")

	testenv.Contains(t, a.boucle("run", "--ignore-hours"), "ok: iteration")
	a.run("skipped off-hours")

	testenv.Write(t, a.dir, "boucle.toml", "[llm]\ncommand = ['model']")
	a.boucle("run", "--scheduled", "1d")
	testenv.Equal(t, "outcome", outcome(a.lastRecord()), "ok")
}
