package cli

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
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

func (m *memoryCommands) recallCommand() *cobra.Command {
	var query boucle.Query
	var limit uint16
	var since, before timeFlag
	cmd := m.newCommand(command{
		use:   "recall QUERY...",
		short: "Search in ordinary words",
		examples: []string{
			`boucle memory recall "when to deploy"`,
			"boucle memory recall deploy --type decision --since 30d --explain",
		},
		args: cobra.MinimumNArgs(1),
		open: m.openStore,
		run: func(words []string) error {
			if limit == 0 {
				return Usagef("--limit is 0: give 1 or more")
			}
			query.Text = strings.Join(words, " ")
			query.Limit = int(limit)
			query.Since = since.Time
			query.Before = before.Time
			hits, err := m.store.Recall(m.ctx, query)
			if err != nil {
				return err
			}
			return m.show(nonNil(hits), func() { printHits(hits) })
		},
	})
	flags := cmd.Flags()
	flags.Uint16VarP(&limit, "limit", "l", 5, "the most entries to show")
	flags.StringVarP(&query.Type, "type", "t", "", "only entries of this type")
	flags.StringSliceVar(&query.Tags, "tags", nil, "only entries with all of these tags")
	flags.Var(&since, "since", "only entries from a date, or a time ago such as 30d")
	flags.Var(&before, "before", "only entries before a date, or a time ago")
	flags.BoolVar(&query.Explain, "explain", false, "say why each matched")
	return cmd
}

func printHits(hits []boucle.Hit) {
	if len(hits) == 0 {
		printf("No matching memories.\n")
	}
	for i, hit := range hits {
		printf("%d. %s%s\n", i+1, text.Line(hit.Title, 200), marks(hit.Entry))
		printf("   %s · %s · confidence %v · %s\n",
			cmp.Or(hit.File, hit.ID), hit.Type, hit.Confidence, hit.Created.Format(time.DateOnly))
		printf("   %s\n", text.Line(hit.Content, 300))
		for _, why := range hit.Why {
			printf("   why: %s\n", why)
		}
	}
}

func (m *memoryCommands) showCommand() *cobra.Command {
	return m.newCommand(command{
		use:      "show ENTRY",
		short:    "Print an entry's text, by its id or a part of that",
		examples: []string{"boucle memory show deploy-window"},
		args:     cobra.ExactArgs(1),
		open:     m.openBroca,
		run: func(args []string) error {
			entry, err := m.broca.Get(m.ctx, args[0])
			if err != nil {
				return err
			}
			if warnings := marks(entry); warnings != "" {
				m.log.Warn(entry.ID + warnings)
			}
			return m.say(entry, "%s", entry.Content)
		},
	})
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
