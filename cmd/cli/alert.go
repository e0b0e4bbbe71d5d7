package cli

import (
	"cmp"
	"strings"

	"github.com/spf13/cobra"
)

func (v *invocation) alertCommand() *cobra.Command {
	return newParent("alert", "Try the alert channels, or send through them",
		v.newCommand(command{
			use:      "test",
			short:    "Send a test through every channel",
			examples: []string{"boucle alert test"},
			open:     v.open,
			run:      v.testAlerts,
		}),
		v.newCommand(command{
			use:   "send SUBJECT [BODY]",
			short: "Send a message of your own, as from a script",
			examples: []string{
				`boucle alert send "The backup failed"`,
				`tail backup.log | boucle alert send "The backup failed" -`,
			},
			args: cobra.RangeArgs(1, 2),
			open: v.open,
			run:  v.sendAlert,
		}),
	)
}

func (v *invocation) testAlerts([]string) error {
	findings, err := v.agent.TestAlerts(v.ctx)
	if err != nil {
		return err
	}
	return v.showFindings(findings)
}

// sendAlert makes a subject without a body the body too, since a title is cut to one short line.
func (v *invocation) sendAlert(args []string) error {
	words, err := v.wordsOf(args[0])
	if err != nil {
		return err
	}
	body, err := v.textOf(argOr(args, 1, ""))
	if err != nil {
		return err
	}
	subject, _, _ := strings.Cut(strings.TrimSpace(words), "\n")
	if err := v.agent.SendAlert(v.ctx, subject, cmp.Or(body, words)); err != nil {
		return err
	}
	return v.say(nothing, "Sent.")
}
