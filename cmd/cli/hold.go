package cli

import (
	"cmp"

	"github.com/spf13/cobra"

	"github.com/boucle-go/boucle/internal/humantime"
)

const noHold = "There is no hold."

func (v *invocation) holdCommand() *cobra.Command {
	return newParent("hold", "Review work that is held back until a person has looked at it",
		v.newCommand(command{
			use:      "show",
			short:    "Say why the work is held",
			examples: []string{"boucle hold show"},
			open:     v.open,
			run:      v.showHold,
		}),
		v.newCommand(command{
			use:      "lift",
			short:    "Let the agent go on, and send what waits",
			examples: []string{"boucle hold lift"},
			open:     v.open,
			run:      v.liftHold,
		}),
	)
}

func (v *invocation) showHold([]string) error {
	hold, err := v.agent.Hold()
	if err != nil {
		return err
	}
	if hold == nil {
		return v.say(hold, noHold)
	}
	return v.show(hold, func() {
		var t table
		if !hold.Since.IsZero() {
			t.addField("Held since", "%s", humantime.Relative(hold.Since))
		}
		t.addField("Iteration", "%s", cmp.Or(hold.Iteration, "unknown"))
		t.addField("Why", "%s", hold.Detail)
		t.addField("To go on", "%s", v.withOwnName(`look at the work, take out what must not be published, `+
			`and run "boucle hold lift"`))
		t.print()
	})
}

func (v *invocation) liftHold([]string) error {
	hold, err := v.agent.LiftHold(v.ctx)
	if err != nil {
		return err
	}
	if hold == nil {
		return v.say(hold, noHold)
	}
	return v.say(hold, "Lifted the hold. The next run sends what waits.")
}
