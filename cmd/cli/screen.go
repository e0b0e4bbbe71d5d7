package cli

import (
	"github.com/spf13/cobra"

	"github.com/boucle-go/boucle/contextsrc"
	"github.com/boucle-go/boucle/internal/text"
)

var withheldListing = listing[contextsrc.Withheld]{
	empty:  "Nothing has been withheld.",
	header: []string{"ID", "TEXT"},
	row:    func(w contextsrc.Withheld) []string { return []string{w.ID, text.Line(w.Text, 100)} },
}

func (v *invocation) screenCommand() *cobra.Command {
	return newParent("screen", "Review the text that was withheld from the model",
		v.newCommand(command{
			use:      "list",
			short:    "List it",
			examples: []string{"boucle screen list"},
			open:     v.open,
			run:      v.listWithheld,
		}),
		v.newCommand(command{
			use:      "show ID",
			short:    "Show one piece",
			examples: []string{"boucle screen show 3fa2c1"},
			args:     cobra.ExactArgs(1),
			open:     v.open,
			run:      v.showWithheld,
		}),
		v.newCommand(command{
			use:      "allow ID",
			short:    "Let one piece through from now on",
			examples: []string{"boucle screen allow 3fa2c1"},
			args:     cobra.ExactArgs(1),
			open:     v.open,
			run:      v.allowWithheld,
		}),
		v.newCommand(command{
			use:      "dismiss ID",
			short:    "Keep one piece from the model for good, and take it off the list",
			examples: []string{"boucle screen dismiss 3fa2c1"},
			args:     cobra.ExactArgs(1),
			open:     v.open,
			run:      v.dismissWithheld,
		}),
	)
}

func (v *invocation) listWithheld([]string) error {
	texts, err := v.agent.Withheld(v.ctx)
	if err != nil {
		return err
	}
	return withheldListing.show(v, texts)
}

func (v *invocation) showWithheld(args []string) error {
	withheld, err := v.agent.WithheldText(v.ctx, args[0])
	if err != nil {
		return err
	}
	return v.show(withheld, func() { printf("%s", withheld.Text) })
}

func (v *invocation) allowWithheld(args []string) error {
	withheld, err := v.agent.WithheldText(v.ctx, args[0])
	if err != nil {
		return err
	}
	if err := v.agent.AllowWithheld(v.ctx, withheld); err != nil {
		return err
	}
	return v.say(withheld, "Allowed %s.", withheld.ID)
}

func (v *invocation) dismissWithheld(args []string) error {
	withheld, err := v.agent.WithheldText(v.ctx, args[0])
	if err != nil {
		return err
	}
	if err := v.agent.DismissWithheld(v.ctx, withheld); err != nil {
		return err
	}
	return v.say(withheld, "Dismissed %s.", withheld.ID)
}
