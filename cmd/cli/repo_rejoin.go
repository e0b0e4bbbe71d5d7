package cli

import (
	"errors"

	"github.com/spf13/cobra"
)

func (v *invocation) rejoinCommand() *cobra.Command {
	return v.newCommand(command{
		use:      "rejoin [NAME]",
		short:    "Go on from a remote whose history was changed",
		examples: []string{"boucle repo rejoin"},
		args:     cobra.MaximumNArgs(1),
		open:     v.open,
		run:      func([]string) error { return errors.ErrUnsupported },
	})
}
