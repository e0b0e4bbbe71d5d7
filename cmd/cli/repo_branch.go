package cli

import (
	"strings"

	"github.com/spf13/cobra"
)

func (v *invocation) useBranchCommand() *cobra.Command {
	return v.newCommand(command{
		use:      "use-branch BRANCH",
		short:    "Make the branch that is checked out the agent's own",
		examples: []string{"boucle repo use-branch trunk"},
		args:     cobra.ExactArgs(1),
		open:     v.open,
		run: func(args []string) error {
			folders, err := v.agent.UseBranch(v.ctx, args[0])
			if err != nil {
				return err
			}
			return v.say(folders, "The agent now works on %s, in %s.", args[0], strings.Join(folders, " and "))
		},
	})
}
