package cli

import "github.com/spf13/cobra"

func (v *invocation) authCommand() *cobra.Command {
	return newParent("auth", "Check credentials, get a token, or log in",
		v.newCommand(command{
			use:      "status",
			short:    "Say what works, until when, and how to fix the rest",
			examples: []string{"boucle auth status"},
			open:     v.openSound,
			run:      func([]string) error { return v.showFindings(v.agent.CheckCredentials(v.ctx)) },
		}),
		v.newCommand(command{
			use:      "token NAME",
			short:    "Print a credential, for your own scripts",
			examples: []string{"GH_TOKEN=$(boucle auth token github) gh pr list"},
			args:     cobra.ExactArgs(1),
			open:     v.open,
			run:      v.printToken,
		}),
		v.newCommand(command{
			use:      "login NAME",
			short:    "Log in to Linear through a browser",
			examples: []string{"boucle auth login linear"},
			args:     cobra.ExactArgs(1),
			open:     v.open,
			run:      v.login,
		}),
	)
}

func (v *invocation) printToken(args []string) error {
	credential, err := v.agent.Credential(v.ctx, args[0])
	if err != nil {
		return err
	}
	return v.say(credential.Secret(), "%s", credential.Secret())
}

func (v *invocation) login(args []string) error {
	err := v.agent.Login(v.ctx, args[0], func(address string) {
		v.log.Info("Open this address in a browser on this machine:\n" + address)
	})
	if err != nil {
		return err
	}
	return v.say(nothing, "Logged in.")
}
