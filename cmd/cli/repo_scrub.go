package cli

import (
	"errors"

	"github.com/spf13/cobra"
)

func (v *invocation) scrubCommand() *cobra.Command {
	return v.newCommand(command{
		use:      "scrub [NAME]",
		short:    "Rebuild the unpushed commits without secrets and large files",
		examples: []string{"boucle repo scrub"},
		args:     cobra.MaximumNArgs(1),
		open:     v.open,
		run:      func([]string) error { return errors.ErrUnsupported },
	})
}
