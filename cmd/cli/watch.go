package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/boucle-go/boucle/cmd/internal/schedule"
	"github.com/boucle-go/boucle/loop/agent"
)

func (v *invocation) checkCommand() *cobra.Command {
	var watchdog bool
	cmd := v.newCommand(command{
		use:      "check",
		short:    "Alert, and exit 1, if the agent is overdue or hung",
		examples: []string{"boucle check"},
		run: func([]string) error {
			if watchdog {
				return v.watchdog()
			}
			return v.check()
		},
	})
	cmd.Flags().BoolVar(&watchdog, "watchdog", false, "print only trouble, and allow for a machine that has just woken")
	return cmd
}

func (v *invocation) check() error {
	if err := v.open(); err != nil {
		return err
	}
	return v.showHealth(v.agent.CheckHealth(v.ctx))
}

func (v *invocation) watchdog() error {
	if err := v.open(); err != nil {
		return errors.Join(err, v.alertGone(v.root, err))
	}
	if err := schedule.CheckOwnJob(v.agent, v.envFile); err != nil {
		// The state folder stands in for the agent's, whose path leads to the other agent's settings.
		return errors.Join(err, v.alertGone(schedule.StateDirOf(v.envFile), err))
	}
	health, err := v.agent.Watchdog(v.ctx)
	if !health.Silent() {
		return err
	}
	return v.showHealth(health, err)
}

// showHealth prints the health, which is known even if watching met with an error.
func (v *invocation) showHealth(health agent.Health, watchErr error) error {
	if err := errors.Join(watchErr, v.say(health, "%s", health.Summary())); err != nil {
		return err
	}
	if health.Silent() {
		return exitError(exitFailure)
	}
	return nil
}

// alertGone opens an agent whose folder is gone from its state folder, to say so.
func (v *invocation) alertGone(dir string, cause error) error {
	opts := v.agentOptions()
	opts.StateDir = schedule.StateDirOf(v.envFile)
	gone, err := agent.Open(dir, &opts)
	if err != nil {
		return err
	}
	return gone.AlertGone(v.ctx, cause)
}
