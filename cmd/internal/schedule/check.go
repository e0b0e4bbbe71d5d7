package schedule

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/claudeenv"
	"github.com/boucle-go/boucle/internal/humantime"
	"github.com/boucle-go/boucle/internal/layout"
	"github.com/boucle-go/boucle/internal/proc"
	"github.com/boucle-go/boucle/internal/secret"
	"github.com/boucle-go/boucle/loop/agent"
)

const area = "schedule"

// Check says whether the agent's jobs are installed, and will work.
func Check(ctx context.Context, a *agent.Agent) []boucle.Finding {
	plan := a.Plan()
	if plan.Method == "" && plan.Interval > 0 {
		message := fmt.Sprintf("it was last run by %s, which nothing restarts or watches: see %s",
			command(a, "run --every"), command(a, "schedule"))
		return []boucle.Finding{boucle.Warning(area, message)}
	}
	if plan.Method == "" {
		return []boucle.Finding{boucle.Warning(area, "nothing is scheduled: run "+command(a, "schedule"))}
	}
	if err := a.ScheduledElsewhere(); err != nil {
		return []boucle.Finding{boucle.Checked(area, err, "")}
	}
	if err := checkInstalled(ctx, a, plan); err != nil {
		return []boucle.Finding{boucle.Checked(area, fmt.Errorf("%w: run %s again", err, command(a, "schedule")), "")}
	}
	findings := []boucle.Finding{
		boucle.Checked(area, nil, plan.Method+" runs it every "+humantime.Duration(plan.Interval)),
	}
	if plan.Method == "systemd" && stopsAtLogout() {
		const message = `the jobs stop when you log out: run "loginctl enable-linger"`
		findings = append(findings, boucle.Warning(area, message))
	}
	return append(findings, checkLoginsInJob(ctx, a, plan)...)
}

// checkInstalled returns an error if a job, or the program that it starts, is missing.
func checkInstalled(ctx context.Context, a *agent.Agent, plan agent.Plan) error {
	method, err := Find(ctx, plan.Method)
	if err != nil {
		return err
	}
	runName, watchdogName := jobNames(a.Config.StateDir)
	for _, name := range []string{runName, watchdogName} {
		if !method.Installed(ctx, name) {
			return fmt.Errorf("%s has no job %s", plan.Method, name)
		}
	}
	for _, program := range []string{plan.Binary, stateFile(a, layout.WatchdogFile)} {
		if !exists(program) {
			return fmt.Errorf("%s is gone", program)
		}
	}
	return nil
}

// checkLoginsInJob starts the scheduled program as a job would, with only the
// variables in its file, and returns what it lacks there.
func checkLoginsInJob(ctx context.Context, a *agent.Agent, plan agent.Plan) []boucle.Finding {
	doctor := proc.Cmd{
		Args:    jobArgs(a, plan.Binary, "doctor", "--logins", "--json"),
		Env:     []string{},
		Timeout: 5 * time.Minute,
	}
	// It exits 1 when it finds an error, so its output decides whether it ran.
	output, runErr := proc.Output(ctx, doctor, 1<<20)
	var inJob []boucle.Finding
	if err := json.Unmarshal([]byte(output), &inJob); err != nil {
		if runErr != nil {
			err = runErr
		}
		err = fmt.Errorf("the scheduled command does not start: %w", err)
		return []boucle.Finding{boucle.Checked(area, secret.RedactError(err, a.Iteration(ctx).Secrets()), "")}
	}
	var findings []boucle.Finding
	for _, f := range inJob {
		if f.Level == boucle.LevelOK {
			continue
		}
		message := fmt.Sprintf(
			"in the scheduled job, %s fails: %s. The job's variables are in %s; %s adds this shell's",
			f.Area, f.Message, EnvFile(a), command(a, "schedule --copy-env"))
		findings = append(findings, boucle.Finding{Level: f.Level, Area: area, Message: message})
	}
	return findings
}

// checkProviderKeys warns of a key for Claude's provider that this shell has and the job
// lacks. The job's own check cannot tell, since a cloud has other ways to log in.
// It also warns of a provider that only the job has. A person may have put that there, so it stays.
func checkProviderKeys(a *agent.Agent) []boucle.Finding {
	inJob, _ := ReadEnv(EnvFile(a)) // a line that cannot be read counts as missing
	provider := claudeenv.Chosen(os.Getenv)
	var findings []boucle.Finding
	for _, name := range provider.Keys {
		if os.Getenv(name) != "" && inJob[name] == "" {
			message := fmt.Sprintf("the job lacks this shell's %s, which %s may need: %s adds it",
				name, provider.Name, command(a, "schedule --copy-env"))
			findings = append(findings, boucle.Warning(area, message))
		}
	}
	for _, name := range claudeenv.Switches() {
		if claudeenv.IsOn(name, inJob[name]) && os.Getenv(name) == "" {
			message := fmt.Sprintf("the job sets %s, and this shell does not: "+
				"remove it from %s if you have changed provider", name, EnvFile(a))
			findings = append(findings, boucle.Warning(area, message))
		}
	}
	return findings
}
