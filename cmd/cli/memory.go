package cli

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/broca"
	"github.com/boucle-go/boucle/internal/paths"
	"github.com/boucle-go/boucle/internal/text"
)

// memory opens the store in dir, or else the agent's.
func (a *app) memory(dir string) (*broca.Store, error) {
	if dir != "" {
		if _, err := os.Stat(filepath.Join(paths.Expand(dir), "knowledge")); err != nil {
			a.log.Warn("there is no " + filepath.Join(dir, "knowledge") + " yet, and only the notes in that folder are entries")
		}
		return broca.Open(paths.Expand(dir))
	}
	if err := a.open(); err != nil {
		return nil, fmt.Errorf("%w; or name a memory folder with --dir", err)
	}
	if a.Err != nil && (!a.LastGood || a.Memory == nil) {
		return nil, a.Err
	}
	return a.Memory, nil
}

// memoryCLI makes the memory commands. The Store is open by the time that one runs.
type memoryCLI struct {
	*app
	store *broca.Store
	dir   string
}

func (a *app) memoryCmd() *cobra.Command {
	m := &memoryCLI{app: a}
	c := group("memory", "Use Broca, the agent's memory", slices.Concat([]*cobra.Command{m.remember(), m.recall()}, m.readers(), m.writers(), m.upkeep())...)
	c.PersistentFlags().StringVar(&m.dir, "dir", "", "use the memory in this `folder`, with no agent")
	return c
}

func (m *memoryCLI) command(use, short, example string, args cobra.PositionalArgs, run func([]string) error) *cobra.Command {
	return m.app.command(use, short, "boucle memory "+strings.ReplaceAll(example, "\n", "\nboucle memory "), args, func(args []string) (err error) {
		if m.store, err = m.memory(m.dir); err != nil {
			return err
		}
		err = run(args)
		if !strings.HasPrefix(use, "validate") {
			for _, p := range m.store.Skipped() {
				m.log.Warn(p.String())
			}
		}
		return err
	})
}

func marks(e boucle.Entry) (s string) {
	if e.Stale {
		s += " [STALE]"
	}
	if e.SupersededBy != "" {
		s += " [superseded by " + e.SupersededBy + "]"
	}
	return s
}

func (m *memoryCLI) entries(entries []boucle.Entry, err error) error {
	if err != nil {
		return err
	}
	return list(m.app, entries, "No entries.", "ID TYPE CONFIDENCE CREATED TITLE", func(e boucle.Entry) []string {
		return []string{e.ID, e.Type, fmt.Sprint(e.Confidence), e.Created.Format(time.DateOnly), text.Line(e.Title, 80) + marks(e)}
	})
}

// did prints the result of a change to one entry.
func (m *memoryCLI) did(what string) func(boucle.Entry, error) error {
	return func(e boucle.Entry, err error) error {
		if _, ok := errors.AsType[*broca.MarkerError](err); ok {
			err = fmt.Errorf("%w; a person can store it with remember --allow-markers", err)
		}
		if err != nil {
			return err
		}
		return say(m.app, e, "%s: %s", what, filepath.Join(m.store.Dir(), e.File))
	}
}

func (m *memoryCLI) recall() *cobra.Command {
	var q boucle.Query
	var limit uint16
	var since, before moment
	c := m.command("recall QUERY...", "Search in ordinary words", `recall "when to deploy"`+"\nrecall deploy --type decision --since 30d --explain", cobra.MinimumNArgs(1), func(args []string) error {
		if limit == 0 {
			return usage("--limit is 0: give 1 or more")
		}
		q.Text, q.Limit, q.Since, q.Before = strings.Join(args, " "), int(limit), since.Time, before.Time
		hits, err := m.store.Recall(m.ctx, q)
		if err != nil {
			return err
		}
		return show(m.app, append([]boucle.Hit{}, hits...), func() {
			if len(hits) == 0 {
				m.printf("No matching memories.\n")
			}
			for i, h := range hits {
				m.printf("%d. %s%s\n   %s · %s · confidence %v · %s\n   %s\n", i+1, text.Line(h.Title, 200), marks(h.Entry), h.File, h.Type, h.Confidence, h.Created.Format(time.DateOnly), text.Line(h.Content, 300))
				for _, why := range h.Why {
					m.printf("   why: %s\n", why)
				}
			}
		})
	})
	c.Flags().Uint16VarP(&limit, "limit", "l", 5, "the most entries to show")
	c.Flags().StringVarP(&q.Type, "type", "t", "", "only entries of this type")
	c.Flags().StringSliceVar(&q.Tags, "tags", nil, "only entries with all of these tags")
	c.Flags().Var(&since, "since", "only entries from a date, or a time ago such as 30d")
	c.Flags().Var(&before, "before", "only entries before a date, or a time ago")
	c.Flags().BoolVar(&q.Explain, "explain", false, "say why each matched")
	return c
}

func (m *memoryCLI) readers() []*cobra.Command {
	return []*cobra.Command{
		m.command("show ENTRY", "Print an entry's text, by its id or a part of that", "show deploy-window", cobra.ExactArgs(1), func(args []string) error {
			e, err := m.store.Get(m.ctx, args[0])
			if err != nil {
				return err
			}
			if s := marks(e); s != "" {
				m.log.Warn(e.ID + s)
			}
			return say(m.app, e, "%s", e.Content)
		}),
		m.command("list", "List every entry outside the archive", "list --json", cobra.NoArgs, func([]string) error { return m.entries(m.store.List(m.ctx)) }),
		m.command("search-tag TAG...", "List the entries that have any of the tags", "search-tag deploy", cobra.MinimumNArgs(1), func(tags []string) error {
			return m.entries(m.store.Tagged(m.ctx, tags...))
		}),
		m.command("archived", "List the archive", "archived", cobra.NoArgs, func([]string) error { return m.entries(m.store.Archived(m.ctx)) }),
		m.command("related ENTRY", "List the entries related to one", "related deploy-window", cobra.ExactArgs(1), func(args []string) error {
			neighbors, err := m.store.Related(m.ctx, args[0])
			if err != nil {
				return err
			}
			return list(m.app, neighbors, "No related entries.", "ID TITLE RELATION", func(n broca.Neighbor) []string { return []string{n.ID, text.Line(n.Title, 60), n.Relation.String()} })
		}),
		m.command("stats", "Count what the memory holds", "stats", cobra.NoArgs, func([]string) error {
			s, err := m.store.Stats(m.ctx)
			if err != nil {
				return err
			}
			return show(m.app, s, func() {
				m.printf("Total entries: %d (%d stale, %d superseded)\nMean confidence: %.2f\nArchived: %d\nJournal items: %d\nRelations: %d\n",
					s.Entries, s.Stale, s.Superseded, s.Confidence, s.Archived, s.Journal, s.Relations)
				for _, name := range slices.Sorted(maps.Keys(s.Types)) {
					m.printf("Type %s: %d\n", name, s.Types[name])
				}
			})
		}),
		m.command("validate", "Name every file that has something wrong, and exit 1 if any has", "validate", cobra.NoArgs, func([]string) error {
			problems, err := m.store.Validate(m.ctx)
			if err == nil {
				err = list(m.app, problems, "No problems.", "FILE PROBLEM", func(p broca.Problem) []string { return []string{p.File, p.Text} })
			}
			if err == nil && len(problems) > 0 {
				return exit(1)
			}
			return err
		}),
	}
}

// piped reports whether something was directed to standard input.
func piped() bool {
	info, err := os.Stdin.Stat()
	return err == nil && (info.Mode().IsRegular() || info.Mode()&os.ModeNamedPipe != 0)
}
