package cli

import (
	"github.com/spf13/cobra"

	"github.com/boucle-go/boucle/internal/textfile"
	"github.com/boucle-go/boucle/loop/llm"
)

func (v *invocation) consultCommand() *cobra.Command {
	var file string
	var synthesize bool
	cmd := v.newCommand(command{
		use:      "consult [QUESTION]",
		short:    "Ask the [consult] models for advice",
		examples: []string{`boucle consult "Is SQLite enough for this?"`, "boucle consult -f plan.md --synthesize"},
		args:     cobra.MaximumNArgs(1),
		open:     v.open,
		run: func(args []string) error {
			question, err := v.question(args, file)
			if err != nil {
				return err
			}
			advice, err := v.agent.Consult(v.ctx, llm.Question{Text: question, Synthesize: synthesize})
			if err != nil {
				return err
			}
			return v.show(advice, func() { printf("%s", advice) })
		},
	})
	cmd.Flags().StringVarP(&file, "file", "f", "", "read the question from a file")
	cmd.Flags().BoolVar(&synthesize, "synthesize", false, "have the agent's model set out where they agree and differ")
	return cmd
}

// question returns the argument and then the file. Given neither, it reads standard input.
func (v *invocation) question(args []string, file string) (string, error) {
	if file == "" {
		return v.textOf(argOr(args, 0, fromStdin))
	}
	content, err := textfile.Read(file)
	if err != nil {
		return "", err
	}
	if len(args) == 0 {
		return content, nil
	}
	return args[0] + "\n\n" + content, nil
}
