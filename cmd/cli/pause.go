package cli

import (
	"time"

	"github.com/spf13/cobra"

	"github.com/boucle-go/boucle/internal/humantime"
)

func (v *invocation) pauseCommand() *cobra.Command {
	return v.newCommand(command{
		use:      "pause [DURATION]",
		short:    "Stop model calls, pushes and actions, from the next iteration",
		examples: []string{"boucle pause", "boucle pause 2h"},
		args:     cobra.MaximumNArgs(1),
		open:     v.open,
		run:      v.pause,
	})
}

func (v *invocation) pause(args []string) error {
	var until time.Time
	end := v.withOwnName(`"boucle resume"`)
	if len(args) > 0 {
		length, err := humantime.ParseDuration(args[0])
		if err != nil {
			return usageError{err}
		}
		until = time.Now().Add(length)
		end = humantime.Relative(until)
	}
	if err := v.agent.Pause(v.ctx, until); err != nil {
		return err
	}
	status := v.agent.Status(v.ctx)
	if status.Running != nil {
		v.log.Info(v.withOwnName(`the iteration in progress will finish first, unless you run "boucle stop"`),
			"process", status.PID)
	}
	return v.say(status.Wait, "Paused until %s.", end)
}

func (v *invocation) resumeCommand() *cobra.Command {
	return v.newCommand(command{
		use:      "resume",
		short:    "End a pause, a stall, or a wait for a usage limit or for goals",
		examples: []string{"boucle resume"},
		open:     v.open,
		run: func([]string) error {
			if err := v.agent.Resume(v.ctx); err != nil {
				return err
			}
			return v.say(nothing, "Resumed.")
		},
	})
}
