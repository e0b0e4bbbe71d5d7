package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/boucle-go/boucle/loop/gitpush"
)

func (v *invocation) rejoinCommand() *cobra.Command {
	return v.newCommand(command{
		use:      "rejoin [NAME]",
		short:    "Go on from a remote whose history was changed",
		examples: []string{"boucle repo rejoin", "boucle repo rejoin framework"},
		args:     cobra.MaximumNArgs(1),
		open:     v.open,
		run:      v.rejoin,
	})
}

func (v *invocation) rejoin(names []string) error {
	results, rejoinErr := v.agent.Rejoin(v.ctx, names...)
	if rejoinErr != nil && len(results) == 0 {
		return rejoinErr
	}
	// The repositories that were rejoined are listed even if another failed.
	showErr := v.show(nonNil(results), func() {
		for _, result := range results {
			printRejoined(result)
		}
	})
	return errors.Join(rejoinErr, showErr)
}

func printRejoined(result gitpush.Rejoined) {
	if result.Commit == "" && !result.Recreate {
		printf("%s: nothing to do. It holds nothing that was removed from %s.\n", result.Name, result.Branch)
	}
	if result.Commit != "" {
		printf("%s: rejoined %s, and is now at %.12s. What it had before is kept as %s.\n",
			result.Name, result.Branch, result.Commit, result.Kept)
	}
	for _, file := range result.Conflicts {
		printf("  The remote won in %q. The unpushed version is in %s.\n", file, result.Kept)
	}
	for _, file := range result.EditConflicts {
		printf("  The remote won in %q. The uncommitted version is in %s.\n", file, result.KeptEdits)
	}
	if result.Recreate {
		printf("%s: the next push creates %s on the remote again.\n", result.Name, result.Branch)
	}
}
