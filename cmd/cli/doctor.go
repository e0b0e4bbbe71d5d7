package cli

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/boucle-go/boucle/cmd/internal/schedule"
	"github.com/boucle-go/boucle/contextsrc"
	"github.com/boucle-go/boucle/hooks/alert"
	"github.com/boucle-go/boucle/internal/config"
	"github.com/boucle-go/boucle/internal/git"
	"github.com/boucle-go/boucle/internal/paths"
	"github.com/boucle-go/boucle/internal/proc"
	"github.com/boucle-go/boucle/internal/script"
	"github.com/boucle-go/boucle/internal/secret"
	"github.com/boucle-go/boucle/internal/textfile"
	"github.com/boucle-go/boucle/loop/llm"
)

const (
	levelOK      = "ok"
	levelWarning = "warning"
	levelError   = "error"
)

// A finding says what was checked and, unless it is ok, how to mend it.
type finding struct {
	Level   string `json:"level"`
	Area    string `json:"area"`
	Message string `json:"message"`
}

func judge(area string, err error, ok string) finding {
	if err != nil {
		return finding{levelError, area, err.Error()}
	}
	return finding{levelOK, area, ok}
}

func (a *app) showFindings(findings []finding) error {
	for i, f := range findings {
		findings[i].Message = secret.Redact(f.Message, a.secrets())
	}
	err := list(a, findings, "Nothing to check.", "RESULT CHECK DETAIL", func(f finding) []string { return []string{f.Level, f.Area, f.Message} })
	if err == nil && slices.ContainsFunc(findings, func(f finding) bool { return f.Level == levelError }) {
		return exit(1)
	}
	return err
}

func (a *app) validateCmd() *cobra.Command {
	return a.onAnyAgent("validate", "Check the configuration, scripts and memory, without the network", "boucle validate", cobra.NoArgs, func([]string) error {
		return a.showFindings(a.checkFiles())
	})
}

func (a *app) doctorCmd() *cobra.Command {
	var logins bool
	c := a.onAnyAgent("doctor", "Check all that a run needs, and say how to mend it", "boucle doctor", cobra.NoArgs, func([]string) error {
		if logins {
			return a.showFindings(slices.Concat(a.checkModels(), a.checkCredentials()))
		}
		return a.showFindings(slices.Concat(a.checkFiles(), a.checkModels(), a.checkGit(), a.checkCredentials(), a.checkSchedule(), a.checkAlerts()))
	})
	c.Flags().BoolVar(&logins, "logins", false, "check only the models and credentials")
	return c
}

func (a *app) checkFiles() []finding {
	// During a run the agent comes from the last good copy, so read the file itself.
	source, err := textfile.Read(filepath.Join(a.it.Dir, config.FileName))
	var warnings []string
	if err == nil {
		if _, warnings, err = config.Parse(source); err != nil {
			err = fmt.Errorf("%s: %w", config.FileName, err)
		}
	}
	found := []finding{judge("config", cmp.Or(err, a.Err), config.FileName+" is valid")}
	for _, w := range slices.Compact(slices.Sorted(slices.Values(slices.Concat(warnings, a.Warnings, []string{a.StateFile.Warning(a.it.Dir)})))) {
		if w != "" {
			found = append(found, finding{levelWarning, "config", w})
		}
	}
	if goals, err := (contextsrc.Goals{}).Gather(a.ctx, a.it); err != nil {
		found = append(found, judge("goals", err, ""))
	} else if goals[0].Title == "Goals" {
		found = append(found, finding{levelWarning, "goals", "there are none: write one in goals/NAME.md"})
	}
	if found = append(found, a.checkScripts()...); a.Memory == nil {
		return found
	}
	problems, err := a.Memory.Validate(a.ctx)
	if err == nil && len(problems) > 0 {
		return append(found, finding{levelWarning, "memory", fmt.Sprintf(`%d problems, such as %s; see "boucle memory validate"`, len(problems), problems[0])})
	}
	return append(found, judge("memory", err, "every entry can be read"))
}

func (a *app) checkScripts() (found []finding) {
	n := 0
	for _, dir := range []string{a.ContextScripts.Dir, a.HookScripts.Dir, "plugins"} {
		scripts, err := script.List(paths.In(a.it.Dir, dir))
		if err != nil {
			found = append(found, judge("scripts", err, ""))
		}
		for _, s := range scripts {
			n++
			argv, cleanup, err := s.Command()
			if cleanup(); err == nil {
				program := argv[0]
				if filepath.Base(program) == "env" {
					program = arg(strings.Fields(strings.TrimPrefix(argv[1], "-S")), 0, program)
				}
				if _, missing := exec.LookPath(program); missing != nil && !strings.HasPrefix(program, "-") && !strings.Contains(program, "=") {
					err = fmt.Errorf("%s needs %s: install that, or mend the script's first line", s.Path, program)
				}
			}
			if err != nil {
				found = append(found, judge("scripts", err, ""))
			} else if dir == a.HookScripts.Dir && !slices.Contains([]string{"pre-run", "post-context", "post-llm", "post-commit"}, strings.ToLower(s.Name)) {
				found = append(found, finding{levelWarning, "scripts", s.Path + " is never run: a hook is named pre-run, post-context, post-llm or post-commit"})
			}
		}
	}
	if found == nil {
		return []finding{{levelOK, "scripts", fmt.Sprintf("%d found, each with its interpreter", n)}}
	}
	return found
}

func (a *app) checkModels() (found []finding) {
	models := slices.Clone(a.Models)
	for _, m := range a.Panel.Models {
		if cli, ok := m.(*llm.CLI); ok {
			models = append(models, cli)
		}
	}
	for i, m := range models {
		f := judge("model "+m.String(), m.Check(a.ctx, a.it.Dir), m.Program()+" is there, and reports no missing login")
		if i > 0 && f.Level == levelError { // the agent runs without these
			f.Level = levelWarning
		}
		found = append(found, f)
	}
	return found
}

func (a *app) checkGit() (found []finding) {
	if _, err := exec.LookPath("git"); err != nil {
		return []finding{{levelError, "git", "git was not found: install it, or mend PATH"}}
	}
	dirs := []string{a.it.Dir}
	for _, p := range a.Pushers {
		if !slices.Contains(dirs, p.Dir) {
			dirs = append(dirs, p.Dir)
		}
	}
	for i, dir := range dirs {
		repo, err := git.Open(a.ctx, dir)
		if err == nil {
			err = repo.Settled()
		}
		f := judge("git", err, dir+" is in a repository")
		if errors.Is(err, git.ErrNoRepo) {
			if f.Message += ", so nothing there is committed: run git init in it"; i == 0 {
				f.Level = levelWarning
			}
		}
		found = append(found, f)
	}
	for _, p := range a.Pushers {
		found = append(found, judge("remote "+p.Name, p.Check(a.ctx), "can be read"))
	}
	return found
}

func (a *app) checkSchedule() []finding {
	p := a.plan()
	if p.Method == "" && p.Interval > 0 {
		return []finding{{levelWarning, "schedule", `it was last run by "boucle run --every", which nothing restarts or watches: see "boucle schedule"`}}
	}
	if p.Method == "" {
		return []finding{{levelWarning, "schedule", `nothing is scheduled: run "boucle schedule"`}}
	}
	method, err := schedule.Find(a.ctx, p.Method)
	for _, name := range a.jobNames() {
		if err == nil && !method.Installed(a.ctx, name) {
			err = fmt.Errorf("%s has no job %s", p.Method, name)
		}
	}
	for _, program := range []string{p.Binary, a.stateFile("watchdog")} {
		if _, missing := os.Stat(program); err == nil && missing != nil {
			err = fmt.Errorf("%s is gone", program)
		}
	}
	if err != nil {
		return []finding{{levelError, "schedule", err.Error() + `: run "boucle schedule" again`}}
	}
	found := []finding{{levelOK, "schedule", p.Method + " runs it every " + short(p.Interval)}}
	if u, err := user.Current(); err == nil && p.Method == "systemd" {
		if _, err := os.Stat("/var/lib/systemd/linger/" + u.Username); err != nil {
			found = append(found, finding{levelWarning, "schedule", `the jobs stop when you log out: run "loginctl enable-linger"`})
		}
	}
	// The job has only its file's variables, so ask it what it will lack.
	out, err := proc.Output(a.ctx, proc.Cmd{Args: a.jobArgs(p.Binary, "doctor", "--logins", "--json"), Env: []string{}, Timeout: 5 * time.Minute}, 1<<20)
	var there []finding
	if json.Unmarshal([]byte(out), &there) != nil {
		return append(found, finding{levelError, "schedule", fmt.Sprintf("the scheduled command does not start: %v", err)})
	}
	for _, f := range there {
		if f.Level != levelOK {
			found = append(found, finding{f.Level, "schedule", fmt.Sprintf(
				`in the scheduled job, %s fails: %s. The job's variables are in %s; "boucle schedule --copy-env" adds this shell's`, f.Area, f.Message, a.stateFile("env"))})
		}
	}
	return found
}

func (a *app) checkAlerts() []finding {
	if len(a.Alerts.Channels) == 0 {
		return []finding{{levelWarning, "alerts", "nobody is told when the agent fails or stops: set up a channel under [alerts]"}}
	}
	for _, channel := range a.Alerts.Channels {
		if c, ok := channel.(alert.Command); ok {
			_, cleanup, err := script.Resolve(c.Dir, c.Args)
			if cleanup(); err != nil {
				return []finding{judge("alerts", fmt.Errorf("[alerts] command: %w", err), "")}
			}
		}
	}
	return []finding{{levelOK, "alerts", fmt.Sprintf(`channels: %d; try them with "boucle alert test"`, len(a.Alerts.Channels))}}
}

func (a *app) alertCmd() *cobra.Command {
	return group("alert", "Try the alert channels", a.onAgent("test", "Send a test through every channel", "boucle alert test", cobra.NoArgs, func([]string) error {
		var found []finding
		a.dropAlteredChannels()
		for _, c := range a.Alerts.Channels {
			err := c.Send(a.ctx, alert.Message{Agent: a.it.Agent, Subject: "test", Body: "This is a test. Alerts about " + a.it.Dir + " will arrive this way."})
			found = append(found, judge(strings.ToLower(strings.TrimPrefix(fmt.Sprintf("%T", c), "alert.")), err, "delivered"))
		}
		if a.Alerts.Ping != nil {
			found = append(found, judge("ping", a.Alerts.SendPing(a.ctx), "delivered"))
		}
		if found == nil {
			return errors.New("there is no channel: set [alerts] command, [alerts.email] or [alerts.webhook]")
		}
		return a.showFindings(found)
	}))
}
