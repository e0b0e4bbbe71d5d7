package cli

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/broca"
	"github.com/boucle-go/boucle/internal/text"
)

var entryListing = listing[boucle.Entry]{
	empty:  "No entries.",
	header: []string{"ID", "TYPE", "CONFIDENCE", "CREATED", "TITLE"},
	row: func(e boucle.Entry) []string {
		title := text.Line(e.Title, 80) + marks(e)
		return []string{e.ID, e.Type, fmt.Sprint(e.Confidence), e.Created.Format(time.DateOnly), title}
	},
}

var neighborListing = listing[broca.Neighbor]{
	empty:  "No related entries.",
	header: []string{"ID", "TITLE", "RELATION"},
	row:    func(n broca.Neighbor) []string { return []string{n.ID, text.Line(n.Title, 60), n.Relation.String()} },
}

var entryProblemListing = listing[broca.Problem]{
	empty:  "No problems.",
	header: []string{"FILE", "PROBLEM"},
	row:    func(p broca.Problem) []string { return []string{p.File, p.Text} },
}

// marks returns the warnings that follow an entry's title, each after a space.
func marks(e boucle.Entry) string {
	marks := ""
	if e.Stale {
		marks += " [STALE]"
	}
	if e.SupersededBy != "" {
		marks += " [superseded by " + e.SupersededBy + "]"
	}
	return marks
}

// showEntries prints what a method of the store returned.
func (m *memoryCommands) showEntries(entries []boucle.Entry, err error) error {
	if err != nil {
		return err
	}
	return entryListing.show(m.invocation, entries)
}

func (m *memoryCommands) listCommand() *cobra.Command {
	return m.newCommand(command{
		use:      "list",
		short:    "List every entry outside the archive",
		examples: []string{"boucle memory list --json"},
		open:     m.openBroca,
		run:      func([]string) error { return m.showEntries(m.broca.List(m.ctx)) },
	})
}

func (m *memoryCommands) searchTagCommand() *cobra.Command {
	return m.newCommand(command{
		use:      "search-tag TAG...",
		short:    "List the entries that have any of the tags",
		examples: []string{"boucle memory search-tag deploy"},
		args:     cobra.MinimumNArgs(1),
		open:     m.openBroca,
		run:      func(tags []string) error { return m.showEntries(m.broca.Tagged(m.ctx, tags...)) },
	})
}

func (m *memoryCommands) archivedCommand() *cobra.Command {
	return m.newCommand(command{
		use:      "archived",
		short:    "List the archive",
		examples: []string{"boucle memory archived"},
		open:     m.openBroca,
		run:      func([]string) error { return m.showEntries(m.broca.Archived(m.ctx)) },
	})
}

func (m *memoryCommands) relatedCommand() *cobra.Command {
	return m.newCommand(command{
		use:      "related ENTRY",
		short:    "List the entries related to one",
		examples: []string{"boucle memory related deploy-window"},
		args:     cobra.ExactArgs(1),
		open:     m.openBroca,
		run: func(args []string) error {
			neighbors, err := m.broca.Related(m.ctx, args[0])
			if err != nil {
				return err
			}
			return neighborListing.show(m.invocation, neighbors)
		},
	})
}

func (m *memoryCommands) countCommand() *cobra.Command {
	return m.newCommand(command{
		use:      "stats",
		short:    "Count what the memory holds",
		examples: []string{"boucle memory stats"},
		open:     m.openBroca,
		run: func([]string) error {
			stats, err := m.broca.Stats(m.ctx)
			if err != nil {
				return err
			}
			return m.show(stats, func() { printMemoryStats(stats) })
		},
	})
}

func printMemoryStats(stats broca.Stats) {
	printf("Total entries: %d (%d stale, %d superseded)\n", stats.Entries, stats.Stale, stats.Superseded)
	printf("Mean confidence: %.2f\n", stats.Confidence)
	printf("Archived: %d\n", stats.Archived)
	printf("Journal items: %d\n", stats.Journal)
	printf("Relations: %d\n", stats.Relations)
	for _, name := range slices.Sorted(maps.Keys(stats.Types)) {
		printf("Type %s: %d\n", name, stats.Types[name])
	}
}

func (m *memoryCommands) validateEntriesCommand() *cobra.Command {
	return m.newCommand(command{
		use:      "validate",
		short:    "Name every file that has something wrong, and exit 1 if any has",
		examples: []string{"boucle memory validate"},
		open:     m.openBroca,
		run: func([]string) error {
			problems, err := m.broca.Validate(m.ctx)
			if err != nil {
				return err
			}
			if err := entryProblemListing.show(m.invocation, problems); err != nil {
				return err
			}
			if len(problems) > 0 {
				return exitError(exitFailure)
			}
			return nil
		},
	})
}
