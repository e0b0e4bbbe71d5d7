package cli

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/boucle-go/boucle/hooks/outbox"
	"github.com/boucle-go/boucle/internal/text"
)

var actionListing = listing[outbox.Action]{
	empty:  "No actions.",
	header: []string{"ID", "KIND", "STATE", "WHAT"},
	row: func(action outbox.Action) []string {
		what := text.Line(cmp.Or(action.Detail, string(action.Args)), 80)
		return []string{action.ID, action.Kind, string(action.State), what}
	},
}

func (v *invocation) actionsCommand() *cobra.Command {
	return newParent("actions", "Review what the agent wants to send",
		v.newCommand(command{
			use:      "list",
			short:    "List what waits, and what ended in the last 30 days",
			examples: []string{"boucle actions list"},
			open:     v.open,
			run:      v.listActions,
		}),
		v.newCommand(command{
			use:      "show ID",
			short:    "Show one in full",
			examples: []string{"boucle actions show 3fa2c1d0"},
			args:     cobra.ExactArgs(1),
			open:     v.open,
			run:      v.showAction,
		}),
		v.newCommand(command{
			use:      "approve ID",
			short:    "Let one go out with the next run, exactly as it is now",
			examples: []string{"boucle actions approve 3fa2c1d0"},
			args:     cobra.ExactArgs(1),
			open:     v.open,
			run:      v.approveAction,
		}),
		v.newCommand(command{
			use:      "reject ID [REASON]",
			short:    "End one, and tell the model why",
			examples: []string{"boucle actions reject 3fa2c1d0"},
			args:     cobra.RangeArgs(1, 2),
			open:     v.open,
			run:      v.rejectAction,
		}),
	)
}

func (v *invocation) listActions([]string) error {
	actions, err := v.agent.Actions(v.ctx)
	if err != nil {
		return err
	}
	return actionListing.show(v, actions)
}

func (v *invocation) showAction(args []string) error {
	action, err := v.agent.Action(v.ctx, args[0])
	if err != nil {
		return err
	}
	if err := v.agent.NoteShown(v.ctx, action); err != nil {
		return err
	}
	return v.printAction(action)
}

func (v *invocation) approveAction(args []string) error {
	action, err := v.agent.Action(v.ctx, args[0])
	if err != nil {
		return err
	}
	approved, err := v.agent.Approve(v.ctx, action)
	if err != nil {
		return err
	}
	return v.printAction(approved)
}

func (v *invocation) rejectAction(args []string) error {
	action, err := v.agent.Action(v.ctx, args[0])
	if err != nil {
		return err
	}
	rejected, err := v.agent.Reject(v.ctx, action, argOr(args, 1, ""))
	if err != nil {
		return err
	}
	return v.say(rejected, "Rejected %s.", rejected.ID)
}

func (v *invocation) printAction(action outbox.Action) error {
	var args strings.Builder
	if err := writeJSON(&args, action.Args); err != nil {
		return err
	}
	return v.show(action, func() {
		printf("%s %s is %s. %s\n%s", action.Kind, action.ID, action.State, action.Detail, args.String())
	})
}

// afterPushHelp describes the flag of that name, which each command that acts has.
const afterPushHelp = "inside an iteration, wait until its work is pushed"

// act takes an action for a person, or queues it inside an iteration, and says which.
func act[Args any](v *invocation, kind string, args Args, afterPush bool) error {
	raw, err := json.Marshal(args)
	if err != nil {
		return err
	}
	action, err := v.agent.Act(v.ctx, outbox.Request{Kind: kind, Args: raw, AfterPush: afterPush})
	if err != nil {
		return err
	}
	if action.State == outbox.Sent {
		return v.say(action, "%s", action.Detail)
	}
	queued := fmt.Sprintf("Queued as %s (%s). %s", action.ID, action.State, action.Detail)
	return v.say(action, "%s", strings.TrimSpace(queued))
}

func errNotSetUp(table string) error {
	return fmt.Errorf("this is not set up: set [%s] credential in boucle.toml", table)
}
