package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/boucle-go/boucle"
)

func (v *invocation) scrubCommand() *cobra.Command {
	return v.newCommand(command{
		use:      "scrub [NAME]",
		short:    "Rebuild the unpushed commits without secrets, large files and conflict markers",
		examples: []string{"boucle repo scrub", "boucle repo scrub framework"},
		args:     cobra.MaximumNArgs(1),
		open:     v.open,
		run: func(args []string) error {
			results, scrubErr := v.agent.Scrub(v.ctx, args...)
			if scrubErr != nil && len(results) == 0 {
				return scrubErr
			}
			// The repositories that were scrubbed are shown even if another failed.
			showErr := v.show(nonNil(results), func() {
				for _, result := range results {
					printScrubbed(result)
				}
			})
			return errors.Join(scrubErr, showErr)
		},
	})
}

func printScrubbed(result boucle.ScrubResult) {
	if result.Rebuilt == 0 {
		printf("%s: the unpushed commits hold no secret, large file or conflict markers.\n", result.Name)
		return
	}
	printf("%s: rebuilt %d of the unpushed commits, without:\n", result.Name, result.Rebuilt)
	for _, removed := range result.Removed {
		printf("  %s\n", removed)
	}
	printf("The files on disk are as they were, and the old commits are in %s.\n", result.Kept)
	printf("The next run pushes the rest.\n")
}
