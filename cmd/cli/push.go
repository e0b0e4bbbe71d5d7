package cli

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/boucle-go/boucle"
)

var pushListing = listing[boucle.PushResult]{
	header: []string{"REPOSITORY", "RESULT"},
	row:    func(result boucle.PushResult) []string { return []string{result.Name, describePush(result)} },
}

func describePush(result boucle.PushResult) string {
	switch {
	case result.Error != "":
		return "not pushed"
	case result.Sent:
		return strings.TrimSpace(fmt.Sprintf("pushed %.12s %s", result.Commit, result.URL))
	}
	return strings.TrimSpace("nothing to push " + result.URL)
}

func (v *invocation) pushCommand() *cobra.Command {
	return v.newCommand(command{
		use:      "push [NAME]",
		short:    "Verify and push the [[repos]], or one of them",
		examples: []string{"boucle push", "boucle push framework"},
		args:     cobra.MaximumNArgs(1),
		open:     v.open,
		run: func(args []string) error {
			results, pushErr := v.agent.Push(v.ctx, args...)
			if len(results) == 0 {
				return pushErr
			}
			// The repositories that were pushed are listed even if another failed.
			return errors.Join(pushErr, pushListing.show(v, results))
		},
	})
}
