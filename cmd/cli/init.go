package cli

import (
	"cmp"
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/boucle-go/boucle/internal/paths"
	"github.com/boucle-go/boucle/internal/text"
	"github.com/boucle-go/boucle/loop/agent"
)

func (v *invocation) initCommand() *cobra.Command {
	var name, repo string
	cmd := v.newCommand(command{
		use:   "init [NAME]",
		short: "Make an agent folder, overwriting nothing",
		examples: []string{
			"boucle init                  # here",
			"boucle init --name scout     # here, under that name",
			"boucle --root scout init     # in a new folder",
			"boucle --root scout init --repo ~/code/app   # to work through tasks in that repository",
		},
		args: cobra.MaximumNArgs(1),
		run:  func(args []string) error { return v.initAgent(cmp.Or(name, argOr(args, 0, "")), repo) },
	})
	cmd.Flags().StringVarP(&name, "name", "n", "", "the agent's name (default: the folder's)")
	cmd.Flags().StringVar(&repo, "repo", "", "the `URL` or folder of a repository, in which each task gets a branch")
	return cmd
}

func (v *invocation) initAgent(name, repo string) error {
	dir, err := filepath.Abs(paths.Expand(v.root))
	if err != nil {
		return err
	}
	project, isInProject := agent.EnclosingProject(v.ctx, dir)
	var created []string
	if repo == "" {
		created, err = agent.Init(v.ctx, dir, name)
	} else {
		created, err = agent.InitForRepo(v.ctx, dir, name, repo)
	}
	if err != nil {
		return err
	}
	if isInProject {
		v.warnOfProject(dir, project, repo)
	}
	return v.show(nonNil(created), func() {
		if len(created) == 0 {
			printf("%s is an agent folder already: nothing was changed.\n", dir)
			return
		}
		for _, file := range created {
			printf("Created %s\n", file)
		}
		next := `write a goal in goals/, check with "boucle doctor", then "boucle run"`
		if repo != "" {
			next = `look over the verify lines in boucle.toml, add work with "boucle tasks add", ` +
				`check with "boucle doctor", then "boucle run"`
		}
		printf("\nNext, in %s: %s.\n", dir, v.withOwnName(next))
	})
}

func (v *invocation) warnOfProject(dir, project, repo string) {
	warning := fmt.Sprintf("this is inside an existing project, and each run will commit everything in %s "+
		"to the branch that is checked out, your own unfinished work too", dir)
	if repo == "" {
		warning += fmt.Sprintf(". To have an agent work on the project, on branches of its own, "+
			"delete the new files and run: %s --root %s init --repo %s",
			v.opts.Name, text.ShellWord(project+"-agent"), text.ShellWord(project))
	}
	v.log.Warn(warning)
}
