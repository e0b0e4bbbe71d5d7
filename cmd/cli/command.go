package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"
)

// A command describes one built-in command.
type command struct {
	use, short string
	// examples are whole command lines, in which "boucle" stands for the program.
	examples []string
	// args checks the number of arguments. The default allows none.
	args cobra.PositionalArgs
	// open, if set, gets what the command needs, such as [invocation.open].
	open func() error
	run  func(args []string) error
}

// newCommand makes a cobra command. An error from before it has started is one of usage.
func (v *invocation) newCommand(c command) *cobra.Command {
	return &cobra.Command{
		Use:     c.use,
		Short:   c.short,
		Example: v.examples(c.examples...),
		Args:    explainArgs(c.args),
		RunE: func(_ *cobra.Command, args []string) error {
			v.started = true
			v.loadEnvFile()
			if c.open != nil {
				if err := c.open(); err != nil {
					return err
				}
			}
			return c.run(args)
		},
	}
}

// explainArgs adds the command's form to the error for a wrong number of arguments.
func explainArgs(check cobra.PositionalArgs) cobra.PositionalArgs {
	if check == nil {
		return cobra.NoArgs
	}
	return func(cmd *cobra.Command, args []string) error {
		if err := check(cmd, args); err != nil {
			return fmt.Errorf("%w; the form is: %s, with quotes around text that has spaces", err, cmd.Use)
		}
		return nil
	}
}

// newParent makes a command of commands, whose help has an example of each.
func newParent(name, short string, children ...*cobra.Command) *cobra.Command {
	const maxExamples = 6
	var names, examples []string
	for _, child := range children {
		firstExample, _, _ := strings.Cut(child.Example, "\n")
		names = append(names, child.Name())
		examples = append(examples, firstExample)
	}
	parent := &cobra.Command{
		Use:                        name,
		Short:                      short,
		Example:                    strings.Join(examples[:min(len(examples), maxExamples)], "\n"),
		Args:                       cobra.ArbitraryArgs,
		SuggestionsMinimumDistance: 2,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) > 0 {
				if similar := cmd.SuggestionsFor(args[0]); len(similar) > 0 {
					return fmt.Errorf("%s has no command %q: did you mean %s?", name, args[0], similar[0])
				}
			}
			return fmt.Errorf("%s needs a command: %s", name, strings.Join(names, ", "))
		},
	}
	parent.AddCommand(children...)
	return parent
}

// examples lays out command lines for help.
func (v *invocation) examples(lines ...string) string {
	return indent(v.withOwnName(strings.Join(lines, "\n")))
}

// withOwnName puts the program's name into the commands in s. It is only for
// this package's own words, and never for a user's text.
func (v *invocation) withOwnName(s string) string {
	return strings.ReplaceAll(s, "boucle ", v.opts.Name+" ")
}

func indent(lines string) string {
	if lines == "" {
		return ""
	}
	return "  " + strings.ReplaceAll(lines, "\n", "\n  ")
}

// argOr returns args[i], or fallback if there is none.
func argOr(args []string, i int, fallback string) string {
	if i < len(args) {
		return args[i]
	}
	return fallback
}
