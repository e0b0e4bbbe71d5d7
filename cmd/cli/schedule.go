package cli

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/google/renameio/v2"
	"github.com/spf13/cobra"

	"github.com/boucle-go/boucle/cmd/internal/schedule"
	"github.com/boucle-go/boucle/internal/proc"
)

// watchMinutes is how often the watchdog runs.
const watchMinutes = 10

func (a *app) stateFile(name string) string { return filepath.Join(a.Config.StateDir, name) }

// jobNames returns the names of the agent's job and its watchdog's.
func (a *app) jobNames() []string {
	folder := strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' || '0' <= r && r <= '9' {
			return r
		}
		return '-'
	}, strings.ToLower(filepath.Base(a.it.Dir)))
	name := fmt.Sprintf("boucle-%.30s-%.4x", folder, sha256.Sum256([]byte(a.it.Dir)))
	return []string{name, name + "-watchdog"}
}

func (a *app) jobArgs(binary string, args ...string) []string {
	return append([]string{binary, "--root", a.it.Dir, "--env-file", a.stateFile("env")}, args...)
}

func (a *app) jobs(binary string, interval time.Duration) ([]schedule.Job, error) {
	tick, err := schedule.Tick(interval)
	names, log := a.jobNames(), a.stateFile("schedule.log")
	return []schedule.Job{
		{Name: names[0], Args: a.jobArgs(binary, "run", "--scheduled", fmt.Sprintf("%.0fm", interval.Minutes())), Tick: tick, Log: log},
		{Name: names[1], Args: a.jobArgs(a.stateFile("watchdog"), "check", "--watchdog"), Tick: watchMinutes, Offset: 3, Log: log},
	}, err
}

// due tells a job that ticks faster than its interval whether to run.
func (a *app) due(interval time.Duration) bool {
	if info, err := os.Stat(a.stateFile("schedule.log")); err == nil && info.Size() > 1<<20 {
		_ = os.Truncate(a.stateFile("schedule.log"), 0) // the records say it all, and are bounded
	}
	minutes, _ := schedule.Tick(interval)
	tick := time.Duration(minutes) * time.Minute
	s, err := a.loop.Status()
	last := cmp.Or(s.Running, s.Killed, s.Last)
	return err != nil || last == nil || tick == interval || time.Since(last.Started).Abs() >= interval-tick/2
}

// ownPath prefers the name on PATH, which outlasts an upgrade that moves its target.
func ownPath() (string, error) {
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	if onPath, err := exec.LookPath("boucle"); err == nil && filepath.IsAbs(onPath) {
		a, _ := os.Stat(onPath)
		if b, _ := os.Stat(self); a != nil && b != nil && os.SameFile(a, b) {
			return onPath, nil
		}
	}
	return self, nil
}

type scheduleFlags struct {
	method                 string
	interval               duration
	print, remove, copyEnv bool
}

func (a *app) scheduleCmd() *cobra.Command {
	var f scheduleFlags
	c := a.onAnyAgent("schedule", "Install the agent and its watchdog with launchd, systemd or cron",
		"boucle schedule --interval 15m\nboucle schedule --method cron --print\nboucle schedule --remove", cobra.NoArgs, func([]string) error {
			if f.remove {
				return a.unschedule(cmp.Or(f.method, a.plan().Method))
			}
			if a.Err != nil {
				return a.Err
			}
			return a.schedule(f)
		})
	c.Flags().StringVar(&f.method, "method", "", "launchd, systemd or cron (default: what this machine has)")
	c.Flags().VarP(&f.interval, "interval", "i", "how often to run (default: as before, or [schedule] interval)")
	c.Flags().BoolVar(&f.print, "print", false, "print what would be installed, and install nothing")
	c.Flags().BoolVar(&f.remove, "remove", false, "remove both jobs")
	c.Flags().BoolVar(&f.copyEnv, "copy-env", false, "also copy the logins and credentials in this environment to the job's private file")
	c.MarkFlagsMutuallyExclusive("print", "remove")
	return c
}

func (a *app) schedule(f scheduleFlags) error {
	before, interval := a.plan(), cmp.Or(f.interval.Duration, a.Interval)
	if f.interval.Duration == 0 && before.Configured == a.Interval {
		interval = before.Interval // an earlier --interval holds until the configuration's changes
	}
	if f.method != "" {
		if _, err := schedule.Find(a.ctx, f.method); err != nil {
			return usageError{err}
		}
	}
	method, err := schedule.Find(a.ctx, cmp.Or(f.method, before.Method, schedule.IfHere(a.Scheduler)))
	if err != nil && f.print {
		method, err = schedule.Find(a.ctx, "cron")
	}
	binary, pathErr := ownPath()
	jobs, tickErr := a.jobs(binary, interval)
	if err := cmp.Or(tickErr, err, pathErr); err != nil {
		return err
	}
	var files []schedule.File
	for _, j := range jobs {
		more, err := method.Files(j)
		if files = append(files, more...); err != nil {
			return err
		}
	}
	if f.print {
		return show(a, files, func() {
			for _, file := range files {
				a.log.Info("# " + file.Path)
				a.printf("%s", file.Content)
			}
			a.log.Info(`Nothing was installed. These jobs need the variables and the watchdog that "boucle schedule" writes.`)
		})
	}
	if strings.Contains(binary, "/go-build") {
		return errors.New(`this program was started by "go run" and will be deleted: install it with "go install ./cmd/boucle", and schedule with that`)
	}
	if err := a.onlyPerson(); err != nil {
		return err
	}
	if err := a.writeJobFiles(binary, f.copyEnv); err != nil {
		return err
	}
	for _, j := range jobs {
		if err := method.Install(a.ctx, j); err != nil {
			return err
		}
	}
	if before.Method != "" && before.Method != method.Name {
		err = a.removeJobs(before.Method)
	}
	if err = errors.Join(err, a.changePlan(func(p *plan) {
		*p = plan{Method: method.Name, Binary: binary, Interval: interval, Configured: a.Interval, Since: time.Now()}
	})); err != nil {
		return err
	}
	if err := a.Alerts.SendPing(a.ctx); err != nil {
		a.log.Warn(err.Error())
	}
	for _, found := range slices.Concat(a.checkSchedule(), a.checkAlerts()) {
		if found.Level != levelOK {
			a.log.Warn(found.Message)
		}
	}
	return say(a, files, "Scheduled with %s every %s, with a watchdog. The jobs' variables are in %s.", method.Name, short(interval), a.stateFile("env"))
}

// writeJobFiles gives the jobs their variables, and the watchdog its own program.
func (a *app) writeJobFiles(binary string, withSecrets bool) error {
	program, err := os.ReadFile(binary)
	if err := cmp.Or(err, os.MkdirAll(a.Config.StateDir, 0o700)); err != nil {
		return err
	}
	names := []string{"CLAUDE_CONFIG_DIR", "CODEX_HOME"}
	if withSecrets {
		names = slices.Concat(names, a.EnvNames, []string{"CLAUDE_CODE_OAUTH_TOKEN", "ANTHROPIC_BASE_URL"})
	}
	vars := map[string]string{}
	for _, kv := range proc.Env(names...) {
		// These belong to this terminal or login, and would not outlast it.
		if name, value, _ := strings.Cut(kv, "="); name != "TERM" && name != "TMPDIR" && !strings.HasPrefix(name, "XDG_SESSION") {
			vars[name] = value
		}
	}
	return errors.Join(schedule.WriteEnv(a.stateFile("env"), vars), renameio.WriteFile(a.stateFile("watchdog"), program, 0o700))
}

func (a *app) removeJobs(methodName string) error {
	method, err := schedule.Find(a.ctx, methodName)
	for _, name := range a.jobNames() {
		if err == nil {
			err = method.Remove(a.ctx, name)
		}
	}
	return err
}

func (a *app) unschedule(method string) error {
	if err := a.onlyPerson(); err != nil {
		return err
	}
	if err := a.removeJobs(method); err != nil {
		return err
	}
	if err := errors.Join(a.plans().Delete(planKey), os.RemoveAll(a.stateFile("watchdog"))); err != nil {
		return err
	}
	return say(a, struct{}{}, "The agent is not scheduled any more.")
}
