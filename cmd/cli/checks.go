package cli

import (
	"slices"

	"github.com/spf13/cobra"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/cmd/internal/schedule"
)

var findingListing = listing[boucle.Finding]{
	empty:  "Nothing to check.",
	header: []string{"RESULT", "CHECK", "DETAIL"},
	row:    func(f boucle.Finding) []string { return []string{string(f.Level), f.Area, f.Message} },
}

// showFindings prints findings, and fails the command if any is an error.
func (v *invocation) showFindings(findings []boucle.Finding) error {
	if err := findingListing.show(v, findings); err != nil {
		return err
	}
	if slices.ContainsFunc(findings, func(f boucle.Finding) bool { return f.Level == boucle.LevelError }) {
		return exitError(exitFailure)
	}
	return nil
}

func (v *invocation) validateCommand() *cobra.Command {
	return v.newCommand(command{
		use:      "validate",
		short:    "Check the configuration, scripts, memory and repositories, without the network",
		examples: []string{"boucle validate"},
		open:     v.open,
		run:      func([]string) error { return v.showFindings(v.agent.Validate(v.ctx)) },
	})
}

func (v *invocation) doctorCommand() *cobra.Command {
	var loginsOnly bool
	cmd := v.newCommand(command{
		use:      "doctor",
		short:    "Check all that a run needs, and say how to fix it",
		examples: []string{"boucle doctor"},
		open:     v.open,
		run: func([]string) error {
			if loginsOnly {
				return v.showFindings(v.agent.Check(v.ctx, boucle.ScopeLogins))
			}
			return v.showFindings(slices.Concat(v.agent.Doctor(v.ctx), schedule.Check(v.ctx, v.agent)))
		},
	})
	cmd.Flags().BoolVar(&loginsOnly, "logins", false, "check only the models and credentials")
	return cmd
}
