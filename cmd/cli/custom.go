package cli

import (
	"context"
	"flag"
	"slices"

	"github.com/spf13/cobra"

	"github.com/boucle-go/boucle/loop/agent"
)

// A Command is one that a program adds. It has the flags --root, --json and
// --env-file, as the built-in commands do.
type Command struct {
	_ [0]func() // room to grow: no == and no unkeyed literals

	// Use is the command's name and the form of its arguments, such as "order LITRES".
	Use string
	// Short is its line in the list of commands.
	Short string
	// Example holds whole command lines, one to a line.
	Example string
	// Flags, if set, declares the command's own flags.
	Flags func(*flag.FlagSet)
	// Run does the work, and is required. For a mistake in the arguments, it
	// returns an error from [Usagef].
	Run func(ctx context.Context, call *Call) error
}

// A Call is one use of a [Command].
type Call struct {
	// Args are the arguments, without the flags.
	Args []string

	invocation *invocation
}

// Agent opens the agent that the built-in commands would use, with the program's
// own parts. It fails if there is none, or if its configuration cannot be used.
func (c *Call) Agent() (*agent.Agent, error) {
	if err := c.invocation.openSound(); err != nil {
		return nil, err
	}
	return c.invocation.agent, nil
}

// Print prints the command's result: value as JSON if --json was given, and
// otherwise the words, as a line that cannot command the terminal.
func (c *Call) Print(value any, words string) error {
	return c.invocation.say(value, "%s", words)
}

// addCustomCommands adds the program's own commands to root.
func (v *invocation) addCustomCommands(root *cobra.Command) {
	for _, custom := range v.opts.Commands {
		cmd := v.newCommand(command{
			use:   custom.Use,
			short: custom.Short,
			args:  cobra.ArbitraryArgs,
			run: func(args []string) error {
				return custom.Run(v.ctx, &Call{Args: args, invocation: v})
			},
		})
		cmd.Example = indent(custom.Example)
		if custom.Flags != nil {
			flags := flag.NewFlagSet(cmd.Name(), flag.ContinueOnError)
			custom.Flags(flags)
			cmd.Flags().AddGoFlagSet(flags)
		}

		if i := slices.IndexFunc(root.Commands(), named(cmd.Name())); i >= 0 {
			replaced := root.Commands()[i]
			cmd.GroupID = replaced.GroupID
			root.RemoveCommand(replaced)
		} else {
			cmd.GroupID = groupCustom
			addGroupOnce(root, groupCustom, "This program's own (a plugin of the same name wins):")
		}
		root.AddCommand(cmd)
	}
}
