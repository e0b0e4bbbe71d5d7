package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/boucle-go/boucle/internal/humantime"
	"github.com/boucle-go/boucle/internal/text"
	"github.com/boucle-go/boucle/loop/agent"
	"github.com/boucle-go/boucle/loop/tasks"
)

func (v *invocation) tasksCommand() *cobra.Command {
	return newParent("tasks", "Give the agent work that ends, and see how far it is",
		v.tasksAddCommand(), v.tasksListCommand(), v.tasksShowCommand(), v.tasksRetryCommand(),
		v.tasksEndCommand("close", "Count a task as done, without a merge", (*agent.Agent).CloseTask),
		v.tasksEndCommand("drop", "End a task without its work", (*agent.Agent).DropTask),
		v.tasksDoneCommand(), v.tasksNoteCommand())
}

func (v *invocation) tasksAddCommand() *cobra.Command {
	var draft tasks.Draft
	cmd := v.newCommand(command{
		use:   "add TITLE [TEXT]",
		short: "Add a task, as a file in tasks/",
		examples: []string{
			`boucle tasks add "Fix the login timeout" "It should be 30 seconds, and have a test."`,
			`boucle tasks add --id docs --after fix-the-login-timeout "Describe the timeout" - < details.md`,
		},
		args: cobra.RangeArgs(1, 2),
		open: v.open,
		run: func(args []string) error {
			var err error
			draft.Title, err = v.wordsOf(args[0])
			if err != nil {
				return err
			}
			draft.Text, err = v.textOf(argOr(args, 1, ""))
			if err != nil {
				return err
			}
			status, err := v.agent.AddTask(v.ctx, draft)
			if err != nil {
				return err
			}
			return v.say(status, "Added the task %s, as %s.", status.ID, status.Link)
		},
	})
	flags := cmd.Flags()
	flags.StringVar(&draft.ID, "id", "", "its `name` (default: made of the title)")
	flags.StringVar(&draft.Repo, "repo", "",
		"the `name` of its repository (default: the first with a branch for each task)")
	flags.StringVar(&draft.Priority, "priority", "",
		"urgent, high, normal, low, or a `number` of which the lowest goes first")
	flags.StringSliceVar(&draft.After, "after", nil, "the `id` of a task that must be done first; may be repeated")
	return cmd
}

func (v *invocation) tasksListCommand() *cobra.Command {
	var all bool
	cmd := v.newCommand(command{
		use:      "list",
		short:    "List the tasks, in the order in which they come",
		examples: []string{"boucle tasks list", "boucle tasks list --json"},
		open:     v.open,
		run: func([]string) error {
			statuses, listErr := v.agent.ListTasks(v.ctx)
			if listErr != nil && len(statuses) == 0 {
				return listErr
			}
			return errors.Join(v.showTasks(statuses, all || v.json), listErr)
		},
	})
	cmd.Flags().BoolVar(&all, "all", false, "list every task that has ended, and not only the latest, as --json does")
	return cmd
}

func (v *invocation) showTasks(statuses []tasks.Status, all bool) error {
	const maxEnded, maxTitle, maxReason = 10, 50, 120
	shown := statuses
	firstEnded := slices.IndexFunc(statuses, func(s tasks.Status) bool { return s.State.HasEnded() })
	if firstEnded >= 0 && !all {
		shown = statuses[:min(len(statuses), firstEnded+maxEnded)]
	}
	err := listing[tasks.Status]{
		empty:  v.withOwnName(`No tasks. Add one with "boucle tasks add", or as a file in tasks/.`),
		header: []string{"ID", "STATE", "ITERATIONS", "COST", "TITLE", "DETAIL"},
		row: func(s tasks.Status) []string {
			detail := cmp.Or(s.Reason, s.Branch)
			if s.State == tasks.Review {
				detail = cmp.Or(s.URL, s.Branch)
			}
			return []string{
				s.ID, string(s.State), strconv.Itoa(s.Iterations), fmt.Sprintf("$%.2f", s.CostUSD),
				text.Line(s.Title, maxTitle), text.Line(detail, maxReason),
			}
		},
	}.show(v, shown)
	if hidden := len(statuses) - len(shown); hidden > 0 {
		printf("%d more have ended: add --all.\n", hidden)
	}
	return err
}

func (v *invocation) tasksShowCommand() *cobra.Command {
	return v.newCommand(command{
		use:      "show ID",
		short:    "Show a task, with the agent's notes on it",
		examples: []string{"boucle tasks show fix-login"},
		args:     cobra.ExactArgs(1),
		open:     v.open,
		run: func(args []string) error {
			details, err := v.agent.ShowTask(v.ctx, args[0])
			if err != nil {
				return err
			}
			return v.show(details, func() { printTask(details) })
		},
	})
}

func printTask(d tasks.Details) {
	ended := ""
	if !d.Ended.IsZero() {
		ended = humantime.Relative(d.Ended)
	}
	var t table
	for _, field := range [][2]string{
		{"Task", d.ID},
		{"Title", d.Title},
		{"From", cmp.Or(d.Link, d.Source)},
		{"State", string(d.State)},
		{"Why", d.Reason},
		{"Ended", ended},
		{"Repository", d.Repo},
		{"Branch", d.Branch},
		{"Pull request", d.URL},
		{"Checkout", d.Checkout},
		{"Iterations", strconv.Itoa(d.Iterations)},
		{"Cost", fmt.Sprintf("$%.2f", d.CostUSD)},
	} {
		if field[1] != "" {
			t.addField(field[0], "%s", field[1])
		}
	}
	t.print()
	for _, part := range [][2]string{
		{"Text", d.Text},
		{"The agent's summary", d.Summary},
		{"The agent's notes", d.Notes},
		{"Feedback that waits for the agent", strings.Join(d.Feedback, "\n\n")},
	} {
		if words := strings.TrimSpace(part[1]); words != "" {
			printf("\n%s:\n%s\n", part[0], indent(words))
		}
	}
}

func (v *invocation) tasksRetryCommand() *cobra.Command {
	return v.newCommand(command{
		use:   "retry ID [TEXT]",
		short: "Give a task to the agent again, with fresh limits and any instruction",
		examples: []string{
			"boucle tasks retry fix-login",
			`boucle tasks retry fix-login "Keep the old function's name."`,
		},
		args: cobra.RangeArgs(1, 2),
		open: v.open,
		run: func(args []string) error {
			words, err := v.textOf(argOr(args, 1, ""))
			if err != nil {
				return err
			}
			status, err := v.agent.RetryTask(v.ctx, args[0], words)
			if err != nil {
				return err
			}
			if status.Reason != "" {
				return v.say(status, "The task %s is %s: %s.", status.ID, status.State, status.Reason)
			}
			return v.say(status, "The agent takes up the task %s again.", status.ID)
		},
	})
}

type taskDecision func(a *agent.Agent, ctx context.Context, ref string) (tasks.Status, error)

func (v *invocation) tasksEndCommand(name, short string, decide taskDecision) *cobra.Command {
	return v.newCommand(command{
		use:      name + " ID",
		short:    short,
		examples: []string{"boucle tasks " + name + " fix-login"},
		args:     cobra.ExactArgs(1),
		open:     v.open,
		run: func(args []string) error {
			status, err := decide(v.agent, v.ctx, args[0])
			if err != nil {
				return err
			}
			line := fmt.Sprintf("The task %s is %s.", status.ID, status.State)
			if status.Branch != "" {
				line += " If its branch was pushed, that stays on the remote: " + cmp.Or(status.URL, status.Branch)
			}
			return v.say(status, "%s", line)
		},
	})
}

func (v *invocation) tasksDoneCommand() *cobra.Command {
	var title string
	cmd := v.newCommand(command{
		use:      "done SUMMARY",
		short:    "Inside an iteration, say that its task is finished",
		examples: []string{`boucle tasks done --title "Raise the login timeout" "It is 30 seconds now."`},
		args:     cobra.ExactArgs(1),
		open:     v.open,
		run: func(args []string) error {
			summary, err := v.wordsOf(args[0])
			if err != nil {
				return err
			}
			status, err := v.agent.FinishTask(v.ctx, title, summary)
			if err != nil {
				return err
			}
			return v.say(status,
				"Noted. The task %s is finished once its work has passed its checks and is pushed.", status.ID)
		},
	})
	cmd.Flags().StringVar(&title, "title", "",
		"the `subject` of its commit and pull request (default: the task's title)")
	return cmd
}

func (v *invocation) tasksNoteCommand() *cobra.Command {
	return v.newCommand(command{
		use:      "note TEXT",
		short:    "Inside an iteration, leave a note for the next one on its task",
		examples: []string{`boucle tasks note "The parser is done. The tests are next."`},
		args:     cobra.ExactArgs(1),
		open:     v.open,
		run: func(args []string) error {
			note, err := v.wordsOf(args[0])
			if err != nil {
				return err
			}
			status, err := v.agent.NoteTask(v.ctx, note)
			if err != nil {
				return err
			}
			return v.say(status, "Noted on the task %s.", status.ID)
		},
	})
}

// describeCounts says how many tasks are in each state.
func describeCounts(counts map[tasks.State]int) string {
	var parts []string
	for _, state := range []tasks.State{tasks.Open, tasks.Working, tasks.Blocked, tasks.Review} {
		if counts[state] > 0 {
			parts = append(parts, fmt.Sprint(counts[state], " ", state))
		}
	}
	return strings.Replace(strings.Join(parts, ", "), " review", " in review", 1)
}
