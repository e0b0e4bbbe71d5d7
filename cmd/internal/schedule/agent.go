package schedule

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/atomicfile"
	"github.com/boucle-go/boucle/internal/layout"
	"github.com/boucle-go/boucle/internal/paths"
	"github.com/boucle-go/boucle/internal/storedtime"
	"github.com/boucle-go/boucle/loop/agent"
)

// watchdogDelay is how many minutes after the agent's first start the watchdog's comes.
const watchdogDelay = 3

// A Request says how a person wants an agent scheduled. What it leaves out stays
// as it was installed, or else as the agent's configuration has it.
type Request struct {
	Method   string
	Interval time.Duration
	// Preview says that nothing will be installed, so the machine need have no scheduler.
	Preview bool
}

// A Setup is an agent's two jobs, ready to be installed: one runs it, and the
// watchdog raises the alarm if that stops. Both start the program that is running
// now, so they have whatever parts it gives the agent.
type Setup struct {
	Method   Method
	Interval time.Duration
	// Files are what the scheduler will be given.
	Files []File

	agent  *agent.Agent
	binary string
	minute int
	jobs   []Job
}

// Prepare works out the jobs for a. It changes nothing.
func Prepare(ctx context.Context, a *agent.Agent, request Request) (*Setup, error) {
	if a.Err != nil {
		return nil, a.Err
	}
	installed := a.Plan()
	s := &Setup{agent: a, Interval: cmp.Or(request.Interval, a.Interval)}
	if request.Interval == 0 && installed.Configured == a.Interval {
		s.Interval = installed.Interval // an earlier request holds until the configuration's interval changes
	}
	tick, err := Tick(s.Interval)
	if err != nil {
		return nil, fmt.Errorf("%w: use %s", err, command(a, fmt.Sprint("run --every ", s.Interval)))
	}
	s.Method, err = chooseMethod(ctx, a, request)
	if err != nil {
		return nil, err
	}
	s.binary, err = ownPath(a.Config.Wording.Program)
	if err != nil {
		return nil, err
	}

	s.minute = chooseMinute(a, tick)
	watchdogTick := int(agent.WatchdogInterval / time.Minute)
	runName, watchdogName := jobNames(a.Config.StateDir)
	log := stateFile(a, layout.JobLogFile)
	s.jobs = []Job{{
		Name:   runName,
		Args:   jobArgs(a, s.binary, "run", "--scheduled", fmt.Sprintf("%.0fm", s.Interval.Minutes())),
		Tick:   tick,
		Offset: s.minute,
		Log:    log,
	}, {
		Name:   watchdogName,
		Args:   jobArgs(a, stateFile(a, layout.WatchdogFile), "check", "--watchdog"),
		Tick:   watchdogTick,
		Offset: (s.minute + watchdogDelay) % watchdogTick,
		Log:    log,
	}}
	for _, job := range s.jobs {
		files, err := s.Method.Files(job)
		if err != nil {
			return nil, err
		}
		s.Files = append(s.Files, files...)
	}
	return s, nil
}

func chooseMethod(ctx context.Context, a *agent.Agent, request Request) (Method, error) {
	name := cmp.Or(request.Method, a.Plan().Method)
	if name == "" && isHere(a.Scheduler) { // a configuration travels between machines
		name = a.Scheduler
	}
	method, err := Find(ctx, name)
	if errors.Is(err, ErrNoScheduler) && request.Preview {
		return Find(ctx, "cron")
	}
	if errors.Is(err, ErrNoScheduler) {
		return Method{}, fmt.Errorf("%w: install cron, or keep %s running", err, command(a, "run --every 15m"))
	}
	return method, err
}

// Install installs both jobs, in place of any earlier ones. With copySecrets,
// the jobs also get the logins and credentials in this process's environment. It
// returns what it then finds of the jobs and of the alerts that they rely on.
func (s *Setup) Install(ctx context.Context, copySecrets bool) ([]boucle.Finding, error) {
	if err := s.installJobs(ctx, copySecrets); err != nil {
		return nil, err
	}
	findings := slices.Concat(Check(ctx, s.agent), checkProviderKeys(s.agent), s.agent.CheckAlerts(ctx))
	if err := s.agent.Ping(ctx); err != nil {
		findings = append(findings, boucle.Warning(area, err.Error()))
	}
	return findings, nil
}

func (s *Setup) installJobs(ctx context.Context, copySecrets bool) error {
	if strings.Contains(s.binary, "/go-build") {
		return errors.New(`this program was started by "go run" and will be deleted: ` +
			`install it with "go install", and schedule with that`)
	}
	if err := s.agent.RequirePerson(ctx); err != nil {
		return err
	}
	if other := s.agent.Plan().Program; other != "" && other != s.agent.Config.Wording.Program {
		return fmt.Errorf("the program %q runs this agent, and may give it parts that this one lacks: "+
			"schedule it with that, or first run %s", other, command(s.agent, "schedule --remove"))
	}
	earlierMethod := s.agent.Plan().Method
	unchanged := s.Method.stopsRunningJobs && s.Method.hasAsIs(ctx, s.jobs[0])
	keepsRunJob := unchanged && isRunning(ctx, s.agent)
	if !keepsRunJob {
		if err := awaitIdle(ctx, s.agent, s.Method.Name, earlierMethod); err != nil {
			return err
		}
	}
	if err := s.writeJobFiles(copySecrets); err != nil {
		return err
	}
	for i, job := range s.jobs {
		if i == 0 && keepsRunJob {
			continue
		}
		if err := s.Method.Install(ctx, job); err != nil {
			return err
		}
	}

	planErr := s.agent.SetPlan(ctx, agent.Plan{
		Method:     s.Method.Name,
		Binary:     s.binary,
		Program:    s.agent.Config.Wording.Program,
		Interval:   s.Interval,
		Minute:     s.minute,
		Configured: s.agent.Interval,
		Since:      time.Now(),
	})
	// The new jobs are running, so the old ones have to go even if the plan was not saved.
	_, strayErr := removeStrayJobs(ctx, s.agent)
	if earlierMethod == "" || earlierMethod == s.Method.Name {
		return errors.Join(planErr, strayErr)
	}
	_, earlierErr := removeJobs(ctx, s.agent.Config.StateDir, earlierMethod)
	return errors.Join(planErr, strayErr, earlierErr)
}

// writeJobFiles gives the jobs their variables, and the watchdog its own copy of the program.
func (s *Setup) writeJobFiles(copySecrets bool) error {
	program, err := os.ReadFile(s.binary)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(s.agent.Config.StateDir, 0o700); err != nil {
		return err
	}
	if err := WriteEnv(EnvFile(s.agent), jobVariables(s.agent, copySecrets)); err != nil {
		return err
	}
	return atomicfile.WriteFile(stateFile(s.agent, layout.WatchdogFile), program, atomicfile.Options{Mode: 0o700})
}

// Due tells a job, which may tick faster than its interval, whether to run now.
func Due(a *agent.Agent, interval time.Duration) bool {
	minutes, _ := Tick(interval) // an interval that has no tick is simply waited out
	tick := time.Duration(minutes) * time.Minute
	if tick == interval {
		return true
	}
	l, err := a.Loop()
	if err != nil {
		return true // the run reports it
	}
	status, err := l.Status()
	if err != nil {
		return true
	}
	latest := cmp.Or(status.Running, status.Killed, status.Last)
	if latest == nil {
		return true
	}
	// A run that fell outside the hours is made up for as soon as they begin.
	isPutOff := latest.Reason == boucle.ReasonOffHours && a.Config.Hours.Include(time.Now())
	return isPutOff || storedtime.Age(latest.Started) >= interval-tick/2
}

// TrimLog empties the jobs' log once it has passed a mebibyte. The agent's
// records say all that it does, and are bounded.
func TrimLog(a *agent.Agent) {
	log := stateFile(a, layout.JobLogFile)
	if info, err := os.Stat(log); err == nil && info.Size() > 1<<20 {
		_ = os.Truncate(log, 0) // the next tick tries again
	}
}

// EnvFile returns the path of the file that holds the jobs' variables.
func EnvFile(a *agent.Agent) string { return stateFile(a, layout.JobEnvFile) }

// StateDirOf returns the state folder that holds a job's file of variables. That
// is how the watchdog finds the state of an agent whose folder is gone.
func StateDirOf(envFile string) string { return filepath.Dir(envFile) }

func stateFile(a *agent.Agent, name string) string { return filepath.Join(a.Config.StateDir, name) }

// jobArgs returns the command line with which a job starts binary for a.
func jobArgs(a *agent.Agent, binary string, args ...string) []string {
	return append([]string{binary, "--root", a.Config.Dir, "--env-file", EnvFile(a)}, args...)
}

// ownPath returns the path of this program. It prefers the one that its name
// has on PATH, which outlasts an upgrade that moves a link's target.
func ownPath(name string) (string, error) {
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	onPath, err := exec.LookPath(name)
	if err == nil && filepath.IsAbs(onPath) && paths.Same(onPath, self) {
		return onPath, nil
	}
	return self, nil
}

// command returns a command of the agent's program, in quotes, for a message.
func command(a *agent.Agent, args string) string { return a.Config.Wording.Command(args, args) }
