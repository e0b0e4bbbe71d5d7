package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/cmd/internal/schedule"
	"github.com/boucle-go/boucle/internal/humantime"
	"github.com/boucle-go/boucle/internal/paths"
)

type scheduleFlags struct {
	method   string
	interval durationFlag
	print    bool
	remove   bool
	copyEnv  bool
}

func (v *invocation) scheduleCommand() *cobra.Command {
	var f scheduleFlags
	cmd := v.newCommand(command{
		use:   "schedule",
		short: "Install the agent and its watchdog with launchd, systemd or cron",
		examples: []string{
			"boucle schedule --interval 15m",
			"boucle schedule --method cron --print",
			"boucle schedule --remove",
		},
		open: func() error {
			if f.remove {
				return v.openForRemoval()
			}
			return v.open()
		},
		run: func([]string) error {
			if f.remove {
				return v.removeSchedule(f.method)
			}
			return v.schedule(f)
		},
	})
	flags := cmd.Flags()
	flags.StringVar(&f.method, "method", "", "launchd, systemd or cron (default: what this machine has)")
	flags.VarP(&f.interval, "interval", "i", "how often to run (default: as before, or [schedule] interval)")
	flags.BoolVar(&f.print, "print", false, "print what would be installed, and install nothing")
	flags.BoolVar(&f.remove, "remove", false, "remove both jobs")
	flags.BoolVar(&f.copyEnv, "copy-env", false,
		"also copy the logins and credentials in this environment to the job's private file")
	cmd.MarkFlagsMutuallyExclusive("print", "remove")
	return cmd
}

func (v *invocation) schedule(f scheduleFlags) error {
	if f.method != "" {
		if _, err := schedule.Find(v.ctx, f.method); err != nil {
			return usageError{err}
		}
	}
	request := schedule.Request{Method: f.method, Interval: f.interval.Duration, Preview: f.print}
	setup, err := schedule.Prepare(v.ctx, v.agent, request)
	if err != nil {
		return err
	}
	if f.print {
		return v.show(setup.Files, func() { v.printJobFiles(setup.Files) })
	}

	findings, err := setup.Install(v.ctx, f.copyEnv)
	if err != nil {
		return err
	}
	for _, finding := range findings {
		if finding.Level != boucle.LevelOK {
			v.log.Warn(finding.Message)
		}
	}
	return v.say(setup.Files, "Scheduled with %s every %s, with a watchdog. The jobs' variables are in %s.",
		setup.Method.Name, humantime.Duration(setup.Interval), schedule.EnvFile(v.agent))
}

func (v *invocation) printJobFiles(files []schedule.File) {
	for _, file := range files {
		v.log.Info("# " + file.Path)
		printf("%s", file.Content)
	}
	v.log.Info(v.withOwnName(
		`Nothing was installed. These jobs need the variables and the watchdog that "boucle schedule" writes.`))
}

// openForRemoval also opens an agent whose folder is gone, if jobs still start there.
func (v *invocation) openForRemoval() error {
	openErr := v.open()
	if openErr == nil || v.root == "" {
		return openErr
	}
	gone, scheduled := schedule.AgentAt(paths.Expand(v.root))
	if !scheduled {
		return openErr
	}
	v.agent = gone
	return nil
}

func (v *invocation) removeSchedule(method string) error {
	removed, err := schedule.Remove(v.ctx, v.agent, method)
	if err != nil {
		return err
	}
	result := struct {
		Removed []string `json:"removed"`
	}{removed}
	if len(removed) == 0 {
		return v.say(result, "Nothing was removed: no job of this agent's was found. "+
			"If it was scheduled at another path, run %s.", v.withOwnName(`"boucle --root OLD-PATH schedule --remove"`))
	}
	return v.say(result, "The agent is not scheduled any more. Removed %s.", strings.Join(removed, " and "))
}
