package cli

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/history"
	"github.com/boucle-go/boucle/internal/text"
	"github.com/boucle-go/boucle/loop/agent"
)

func (v *invocation) stopCommand() *cobra.Command {
	return v.newCommand(command{
		use:      "stop",
		short:    "End the running iteration, and keep its work without pushing it",
		examples: []string{"boucle stop"},
		open:     v.open,
		run: func([]string) error {
			record, err := v.agent.Stop(v.ctx)
			if err != nil {
				return err
			}
			if record == nil {
				return v.say(record, "No iteration is running.")
			}
			return v.show(record, func() { v.printStopped(*record) })
		},
	})
}

func (v *invocation) printStopped(record boucle.Record) {
	if record.Reason != boucle.ReasonStopped {
		printf("Iteration %s has ended by itself, as %s.\n", record.ID, history.Outcome(record))
		return
	}
	printf("Stopped iteration %s.\n", record.ID)
	for _, push := range record.Pushes {
		if push.Sent {
			printf("It had already pushed %s.\n", push.Name)
		}
	}
	if len(record.Changes) > 0 {
		printf("Its work is kept: %s. The next run goes on from there, and pushes it.\n", history.Commits(record))
		printf("To take it back, run: %s undo %s \"why\"\n", v.opts.Name, record.ID)
	}
	printf("To keep the next iteration from starting, run: %s pause\n", v.opts.Name)
}

func (v *invocation) undoCommand() *cobra.Command {
	var keep []string
	cmd := v.newCommand(command{
		use:   "undo ID|last [WHY]",
		short: "Revert an iteration's commits, and tell the agent why",
		examples: []string{
			`boucle undo last "The old wording was right."`,
			`boucle undo 7f3k2a5c "We do not use that library." --keep memory`,
		},
		args: cobra.RangeArgs(1, 2),
		open: v.open,
		run: func(args []string) error {
			why, err := v.textOf(argOr(args, 1, ""))
			if err != nil {
				return err
			}
			result, err := v.agent.Undo(v.ctx, args[0], agent.UndoOptions{Why: why, Keep: keep})
			if err != nil && len(result.Reverts) == 0 {
				return err
			}
			return errors.Join(err, v.show(result, func() { printUndone(result) }))
		},
	})
	cmd.Flags().StringArrayVar(&keep, "keep", nil,
		"a file, folder or `pattern` to leave as it is, from the top of its work tree; may be repeated")
	return cmd
}

func printUndone(result agent.UndoResult) {
	const maxWhat = 200
	var t table
	t.addField("Iteration", "%s", result.Iteration)
	for _, revert := range result.Reverts {
		t.addField("Reverted", "%s, by commit %.7s: %s", revert.Tree, revert.Commit, strings.Join(revert.Paths, ", "))
	}
	for _, tree := range slices.Sorted(maps.Keys(result.Kept)) {
		t.addField("Kept", "%s: %s", tree, strings.Join(result.Kept[tree], ", "))
	}
	for _, action := range result.Withdrawn {
		t.addField("Withdrawn", "%s %s: %s", action.Kind, action.ID, text.Line(string(action.Args), maxWhat))
	}
	for _, action := range result.Irreversible {
		what := text.Line(cmp.Or(action.Detail, string(action.Args)), maxWhat)
		t.addField("Cannot be taken back", "%s %s (%s): %s", action.Kind, action.ID, action.State, what)
	}
	for _, what := range result.Progress {
		t.addField("Cannot be taken back", "%s", what)
	}
	t.print()
	closing := "The agent is told in its next iteration"
	if len(result.Reverts) > 0 {
		closing += ", which also pushes the new commits"
	}
	printf("%s.\n", closing)
}
