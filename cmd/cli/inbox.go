package cli

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/boucle-go/boucle/hooks/inbox"
	"github.com/boucle-go/boucle/internal/humantime"
	"github.com/boucle-go/boucle/internal/text"
)

func (v *invocation) inboxCommand() *cobra.Command {
	return v.newCommand(command{
		use:      "inbox",
		short:    "List all that waits for you, each with the command that settles it",
		examples: []string{"boucle inbox", "boucle inbox --json"},
		open:     v.open,
		run: func([]string) error {
			// What can be read is shown, even if the rest cannot.
			items, listErr := v.agent.Waiting(v.ctx)
			return errors.Join(listErr, v.show(nonNil(items), func() { printItems(items, listErr == nil) }))
		},
	})
}

func printItems(items []inbox.Item, isComplete bool) {
	if len(items) == 0 && isComplete {
		printf("Nothing waits for you.\n")
	}
	for i, item := range items {
		if i > 0 {
			printf("\n")
		}
		printItem(item)
	}
}

// printItem sets off the text, so that a model cannot pass a line of it for a command.
func printItem(item inbox.Item) {
	const maxPath = 200
	heading := string(item.Kind) + " " + item.ID
	if item.File != "" {
		heading += ", from " + text.Line(item.File, maxPath)
	}
	if item.Task != "" {
		heading += ", for the task " + text.Line(item.Task, maxPath)
	}
	if !item.Since.IsZero() {
		heading += ", since " + humantime.Relative(item.Since)
	}
	lines := strings.Split(item.Text, "\n")
	for i, choice := range item.Choices {
		lines = append(lines, fmt.Sprintf("%d. %s", i+1, choice))
	}
	printf("%s\n  | %s\n", heading, strings.Join(lines, "\n  | "))
	if item.Show != "" {
		printf("  %s\n", item.Show)
	}
	for _, command := range item.Settle {
		printf("  %s\n", command)
	}
}
