package cli

import (
	"cmp"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/boucle-go/boucle/internal/paths"
	"github.com/boucle-go/boucle/loop/agent"
)

func (v *invocation) initCommand() *cobra.Command {
	var name string
	cmd := v.newCommand(command{
		use:   "init [NAME]",
		short: "Make an agent folder, overwriting nothing",
		examples: []string{
			"boucle init                  # here",
			"boucle init --name scout     # here, under that name",
			"boucle --root scout init     # in a new folder",
		},
		args: cobra.MaximumNArgs(1),
		run:  func(args []string) error { return v.initAgent(cmp.Or(name, argOr(args, 0, ""))) },
	})
	cmd.Flags().StringVarP(&name, "name", "n", "", "the agent's name (default: the folder's)")
	return cmd
}

func (v *invocation) initAgent(name string) error {
	dir, err := filepath.Abs(paths.Expand(v.root))
	if err != nil {
		return err
	}
	created, err := agent.Init(v.ctx, dir, name)
	if err != nil {
		return err
	}
	return v.show(nonNil(created), func() {
		if len(created) == 0 {
			printf("%s is an agent folder already: nothing was changed.\n", dir)
			return
		}
		for _, file := range created {
			printf("Created %s\n", file)
		}
		next := v.withOwnName(`write a goal in goals/, check with "boucle doctor", then "boucle run"`)
		printf("\nNext, in %s: %s.\n", dir, next)
	})
}
