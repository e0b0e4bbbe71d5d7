package cli

import (
	"cmp"
	"errors"

	"github.com/spf13/cobra"

	"github.com/boucle-go/boucle/hooks"
)

const noUndoneChange = "No change waits for review."

func (v *invocation) guardCommand() *cobra.Command {
	return newParent("guard", "Review the changes to protected files that were undone",
		v.newCommand(command{
			use:      "show [PATH...]",
			short:    "Show each as a diff",
			examples: []string{"boucle guard show"},
			args:     cobra.ArbitraryArgs,
			open:     v.open,
			run:      v.showUndone,
		}),
		v.newCommand(command{
			use:      "accept [PATH...]",
			short:    "Make them again",
			examples: []string{"boucle guard accept boucle.toml"},
			args:     cobra.ArbitraryArgs,
			open:     v.open,
			run: func(paths []string) error {
				accepted, err := v.agent.AcceptUndone(v.ctx, paths...)
				return v.showDecided("restored", accepted, err)
			},
		}),
		v.newCommand(command{
			use:      "discard [PATH...]",
			short:    "Forget them",
			examples: []string{"boucle guard discard boucle.toml"},
			args:     cobra.ArbitraryArgs,
			open:     v.open,
			run: func(paths []string) error {
				discarded, err := v.agent.DiscardUndone(v.ctx, paths...)
				return v.showDecided("discarded", discarded, err)
			},
		}),
	)
}

func (v *invocation) showUndone(paths []string) error {
	changes, err := v.agent.Undone(paths...)
	if err != nil {
		return err
	}
	if v.json || len(changes) == 0 {
		return v.say(changes, noUndoneChange)
	}
	for _, change := range changes {
		diff, err := v.agent.UndoneDiff(v.ctx, change)
		if err != nil {
			return err
		}
		printf("%s in %s, changed during iteration %s:\n%s\n",
			change.Path, change.Tree, change.Iteration, cmp.Or(diff, "(the same text)\n"))
	}
	return nil
}

// showDecided lists the changes that were decided, even if others could not be.
func (v *invocation) showDecided(result string, changes []hooks.Undone, decideErr error) error {
	if decideErr != nil && len(changes) == 0 {
		return decideErr
	}
	decided := listing[hooks.Undone]{
		empty:  noUndoneChange,
		header: []string{"RESULT", "TREE", "PATH"},
		row:    func(change hooks.Undone) []string { return []string{result, change.Tree, change.Path} },
	}
	return errors.Join(decideErr, decided.show(v, changes))
}
