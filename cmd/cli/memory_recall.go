package cli

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/broca"
	"github.com/boucle-go/boucle/internal/excerpt"
	"github.com/boucle-go/boucle/internal/text"
)

// tokensPerHit is what "recall" prints for each hit that it may show, unless it is told a total.
const tokensPerHit = 200

// tokensPerPageOfNotes is what "show" prints at once with --notes. Scripts count on getting all of any other entry.
const tokensPerPageOfNotes = 4000

func (m *memoryCommands) recallCommand() *cobra.Command {
	var query boucle.Query
	var limit uint16
	var maxTokens uint32
	var since, before timeFlag
	cmd := m.newCommand(command{
		use:   "recall QUERY...",
		short: "Search in ordinary words",
		examples: []string{
			`boucle memory recall "when to deploy"`,
			"boucle memory recall deploy --type decision --since 30d --explain",
			"boucle memory --notes ~/notes --read-only recall boiler service last month",
		},
		args: cobra.MinimumNArgs(1),
		open: m.openAny,
		run: func(words []string) error {
			if limit == 0 {
				return Usagef("--limit is 0: give 1 or more")
			}
			query.Text = strings.Join(words, " ")
			query.Limit = int(limit)
			query.Focus = true
			query.Since = since.Time
			query.Before = before.Time
			hits, err := m.store.Recall(m.ctx, query)
			if err != nil {
				return err
			}
			if len(hits) == 0 {
				m.warnOfNoNotes()
			}
			return m.show(nonNil(hits), func() { m.printHits(hits, int(maxTokens), query.Limit) })
		},
	})
	flags := cmd.Flags()
	flags.Uint16VarP(&limit, "limit", "l", 5, "the most entries to show")
	flags.Uint32Var(&maxTokens, "max-tokens", 0, "about how much to print in all, without --json (default 200 a hit)")
	flags.StringVarP(&query.Type, "type", "t", "", "only entries of this type")
	flags.StringSliceVar(&query.Tags, "tags", nil, "only entries with all of these tags")
	flags.Var(&since, "since", "only entries from a date, or a time ago such as 30d")
	flags.Var(&before, "before", "only entries before a date, or a time ago")
	flags.BoolVar(&query.Explain, "explain", false, "say why each matched")
	return cmd
}

// warnOfNoNotes tells a folder of other files from a search that has no match.
func (m *memoryCommands) warnOfNoNotes() {
	store := broca.Within(m.store)
	if store == nil || !store.Options().Notes {
		return
	}
	if stats, err := store.Stats(m.ctx); err == nil && stats.Entries == 0 {
		m.log.Warn(store.Dir() + " has no note to search: only files that end in .md count")
	}
}

func (m *memoryCommands) printHits(hits []boucle.Hit, maxTokens, limit int) {
	if len(hits) == 0 {
		printf("No matching memories.\n")
	}
	frame := func(hit boucle.Hit) int { return text.Tokens(formatHit(len(hits), hit, "")) }
	if maxTokens == 0 {
		maxTokens = limit * tokensPerHit
		for _, hit := range hits {
			maxTokens += frame(hit)
		}
	}
	shown := excerpt.Fit(hits, maxTokens, frame)
	for i, hit := range shown {
		printf("%s", formatHit(i+1, hit, excerpt.Text(hit)))
	}
	if len(shown) < len(hits) {
		m.log.Info(fmt.Sprintf("%d more hits had no room: raise --max-tokens.", len(hits)-len(shown)))
	}
}

func formatHit(rank int, hit boucle.Hit, passages string) string {
	var b strings.Builder
	fmt.Fprintf(&b, "%d. %s%s\n", rank, text.Line(hit.Title, 200), marks(hit.Entry))
	fmt.Fprintf(&b, "   %s · %s · confidence %v · %s\n",
		cmp.Or(hit.File, hit.ID), hit.Type, hit.Confidence, hit.Created.Format(time.DateOnly))
	for line := range strings.Lines(passages) {
		if line = text.Line(line, len(line)); line != "" {
			fmt.Fprintf(&b, "   %s\n", line)
		}
	}
	for _, why := range hit.Why {
		fmt.Fprintf(&b, "   why: %s\n", why)
	}
	return b.String()
}

func (m *memoryCommands) showCommand() *cobra.Command {
	var opts broca.PartOptions
	var cmd *cobra.Command
	cmd = m.newCommand(command{
		use:   "show ENTRY",
		short: "Print an entry's text or a part of it, by its id or a part of that",
		examples: []string{
			"boucle memory show deploy-window",
			"boucle memory show runbook --section Backups",
			"boucle memory show runbook --lines 40-80",
		},
		args: cobra.ExactArgs(1),
		open: m.openBroca,
		run: func(args []string) error {
			if m.broca.Options().Notes && !cmd.Flags().Changed("max-tokens") {
				opts.MaxTokens = tokensPerPageOfNotes
			}
			part, err := m.broca.GetPart(m.ctx, args[0], opts)
			if err != nil {
				return err
			}
			if warnings := marks(part.Entry); warnings != "" {
				m.log.Warn(part.ID + warnings)
			}
			if part.Page < part.Pages {
				m.log.Info(fmt.Sprintf("This is page %d of %d: add --page %d for the next.",
					part.Page, part.Pages, part.Page+1))
			}
			return m.say(part, "%s", cmp.Or(part.Content, excerpt.Properties(part.Entry).Text))
		},
	})
	flags := cmd.Flags()
	flags.StringVar(&opts.Section, "section", "", "only the section under this `heading`")
	flags.Func("lines", "only this `range` of the file's lines, such as 40-80, 40- or 40", func(s string) error {
		var err error
		opts.FromLine, opts.ToLine, err = parseLines(s)
		return err
	})
	flags.IntVar(&opts.MaxTokens, "max-tokens", 0,
		"print it in pages of about this size, or whole with 0 (default 4000 with --notes, and else 0)")
	flags.IntVar(&opts.Page, "page", 1, "which of those to print")
	return cmd
}

// parseLines returns 0 for an end that is left open.
func parseLines(s string) (from, to int, err error) {
	first, last, isRange := strings.Cut(strings.NewReplacer(":", "-", "..", "-", ",", "-", " ", "").Replace(s), "-")
	if !isRange {
		last = first
	}
	from, fromErr := strconv.Atoi(cmp.Or(first, "0"))
	to, toErr := strconv.Atoi(cmp.Or(last, "0"))
	if fromErr != nil || toErr != nil || to < 0 || to != 0 && to < from {
		return 0, 0, fmt.Errorf("%q is no range of lines: give one such as 40-80", s)
	}
	return from, to, nil
}
