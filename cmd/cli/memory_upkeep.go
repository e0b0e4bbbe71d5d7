package cli

import (
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/boucle-go/boucle/broca"
)

const applyHelp = "do it; without this, nothing changes"

var garbageListing = listing[broca.Garbage]{
	empty:  "Nothing to archive.",
	header: []string{"FILE", "REASON"},
	row:    func(g broca.Garbage) []string { return []string{g.File, g.Reason} },
}

var groupListing = listing[broca.Group]{
	empty:  "Nothing to merge.",
	header: []string{"INTO", "ENTRIES"},
	row: func(group broca.Group) []string {
		into := "-"
		if group.Merged != nil {
			into = group.Merged.ID
		}
		var ids []string
		for _, entry := range group.Entries {
			ids = append(ids, entry.ID)
		}
		return []string{into, strings.Join(ids, " ")}
	},
}

// showUpkeep lists what was done or, in a dry run, what would be.
func showUpkeep[T any](v *invocation, l listing[T], items []T, applied bool) error {
	if err := l.show(v, items); err != nil {
		return err
	}
	if !applied && len(items) > 0 {
		v.log.Info("This was a dry run: add --apply to do it.")
	}
	return nil
}

func (m *memoryCommands) gcCommand() *cobra.Command {
	var apply bool
	var days uint16
	cmd := m.newCommand(command{
		use:      "gc",
		short:    "Archive superseded, doubtful and long-unused entries",
		examples: []string{"boucle memory gc --apply"},
		open:     m.openBroca,
		run: func([]string) error {
			// To Broca a MaxAge of zero is the default, so --max-age 0 is the shortest age above that.
			maxAge := max(time.Duration(days)*24*time.Hour, time.Nanosecond)
			garbage, err := m.broca.GC(m.ctx, broca.GCOptions{Apply: apply, MaxAge: maxAge})
			if err != nil {
				return err
			}
			return showUpkeep(m.invocation, garbageListing, garbage, apply)
		},
	})
	cmd.Flags().Uint16Var(&days, "max-age", 365, "for how many `days` a doubtful entry may go unused")
	cmd.Flags().BoolVar(&apply, "apply", false, applyHelp)
	return cmd
}

func (m *memoryCommands) consolidateCommand() *cobra.Command {
	var opts broca.ConsolidateOptions
	cmd := m.newCommand(command{
		use:      "consolidate",
		short:    "Merge entries that say the same, keeping all their text",
		examples: []string{"boucle memory consolidate --apply"},
		open:     m.openBroca,
		run: func([]string) error {
			groups, err := m.broca.Consolidate(m.ctx, opts)
			if err != nil {
				return err
			}
			return showUpkeep(m.invocation, groupListing, groups, opts.Apply)
		},
	})
	cmd.Flags().Float64Var(&opts.Threshold, "threshold", 0.4, "the overlap, up to 1, from which two entries are alike")
	cmd.Flags().BoolVar(&opts.Apply, "apply", false, applyHelp)
	return cmd
}

func (m *memoryCommands) indexCommand() *cobra.Command {
	return m.newCommand(command{
		use:      "index",
		short:    "Write INDEX.md, for people to browse",
		examples: []string{"boucle memory index"},
		open:     m.openBroca,
		run: func([]string) error {
			count, err := m.broca.WriteIndex(m.ctx)
			if err != nil {
				return err
			}
			file := filepath.Join(m.broca.Dir(), "INDEX.md")
			if m.flags.notes != "" {
				file = filepath.Join(m.broca.Dir(), ".memory", "INDEX.md")
			}
			return m.say(map[string]int{"entries": count}, "Indexed %d entries in %s", count, file)
		},
	})
}
