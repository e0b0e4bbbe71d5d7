package cli

import (
	"context"
	"flag"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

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
	// Flags, if set, declares the command's own flags. They are typed with two
	// dashes, or with one if their name is a single letter other than r and h.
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
		cmd := v.customCommand(custom)
		cmd.GroupID = groupCustom
		for _, builtIn := range slices.Clone(root.Commands()) {
			builtIn.Aliases = slices.DeleteFunc(builtIn.Aliases, func(alias string) bool { return alias == cmd.Name() })
			if builtIn.Name() == cmd.Name() {
				cmd.GroupID = builtIn.GroupID
				root.RemoveCommand(builtIn)
			}
		}
		if cmd.GroupID == groupCustom {
			addGroupOnce(root, groupCustom, "This program's own (a plugin of the same name wins):")
		}
		root.AddCommand(cmd)
	}
}

func (v *invocation) customCommand(custom Command) *cobra.Command {
	cmd := v.newCommand(command{
		use:   custom.Use,
		short: custom.Short,
		args:  cobra.ArbitraryArgs,
		run: func(args []string) error {
			// The agent is opened first, so that the command's context collects
			// its secrets. If that fails, Call.Agent says so when it is asked.
			_ = v.open()
			return custom.Run(v.ctx, &Call{Args: args, invocation: v})
		},
	})
	cmd.Example = indent(custom.Example)
	if custom.Flags == nil {
		return cmd
	}
	declared := flag.NewFlagSet(cmd.Name(), flag.ContinueOnError)
	custom.Flags(declared)
	declared.VisitAll(func(f *flag.Flag) {
		converted := pflag.PFlagFromGoFlag(f)
		if f.Name == "r" || f.Name == "h" { // -r and -h are --root and --help
			converted.Shorthand = ""
		}
		cmd.Flags().AddFlag(converted)
	})
	return cmd
}
