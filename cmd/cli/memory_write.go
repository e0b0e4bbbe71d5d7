package cli

import (
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/broca"
	"github.com/boucle-go/boucle/internal/text"
)

// entryFlags adds the flags that describe an entry, and returns a function that
// copies those that were given.
func entryFlags(flags *pflag.FlagSet) func(*boucle.Entry) {
	var given boucle.Entry
	var ttl uint16
	flags.SetNormalizeFunc(func(_ *pflag.FlagSet, name string) pflag.NormalizedName {
		return pflag.NormalizedName(strings.Replace(name, "entry-type", "type", 1))
	})
	flags.StringVarP(&given.Type, "type", "t", "fact", "any word, such as decision (also --entry-type)")
	tags := flags.StringArray("tags", nil, "tags, with commas between")
	flags.Float64Var(&given.Confidence, "confidence", 0.8, "from 0 to 1")
	flags.Uint16Var(&ttl, "ttl", 0, "for how many `days` it stays fresh")
	flags.Func("valid-until", "the last `date` on which it is fresh", func(s string) (err error) {
		given.ValidUntil, err = broca.ParseTime(s)
		return err
	})
	return func(e *boucle.Entry) {
		flags.Visit(func(f *pflag.Flag) {
			switch f.Name {
			case "type":
				e.Type = given.Type
			case "tags":
				e.Tags = strings.Split(strings.Join(*tags, ","), ",")
			case "confidence":
				e.Confidence = given.Confidence
			case "ttl":
				e.TTLDays = int(ttl)
			case "valid-until":
				e.ValidUntil = given.ValidUntil
			}
		})
	}
}

func (m *memoryCLI) remember() *cobra.Command {
	var e boucle.Entry
	var opts broca.RememberOptions
	var apply func(*boucle.Entry)
	var c *cobra.Command
	c = m.command("remember [TITLE] [CONTENT]", "Store an entry; the content may come from standard input",
		`remember "Deploy window" "Deploy before six." --tags deploy,staging`+"\n"+`remember "Release notes" < notes.md`, cobra.MaximumNArgs(2), func(args []string) (err error) {
			if len(args) == 1 && args[0] != "-" {
				if e.Title = args[0]; piped() {
					e.Content, err = m.input("-")
				}
				if strings.TrimSpace(e.Content) == "" {
					e.Title, e.Content = "", args[0]
				}
			} else if e.Content, err = m.input(arg(args, 1, "-")); len(args) == 2 {
				e.Title = args[0]
			}
			if err == nil && opts.AllowMarkers && m.it != nil {
				err = m.onlyPerson()
			}
			if err != nil {
				return err
			}
			apply(&e)
			opts.ZeroConfidence = c.Flags().Changed("confidence")
			return m.did("Stored")(m.store.RememberWith(m.ctx, e, opts))
		})
	apply = entryFlags(c.Flags())
	c.Flags().StringVar(&e.ID, "id", "", "name the entry yourself")
	c.Flags().BoolVar(&opts.AllowMarkers, "allow-markers", false, "store it even if it looks like prompt injection")
	return c
}

func (m *memoryCLI) update() *cobra.Command {
	var title string
	var apply func(*boucle.Entry)
	c := m.command("update ENTRY [CONTENT]", "Change an entry, and keep the rest of its file", `update deploy-window "Deploy before five." --tags deploy`, cobra.RangeArgs(1, 2), func(args []string) error {
		content, err := m.input(arg(args, 1, ""))
		if err != nil {
			return err
		}
		return m.did("Updated")(m.store.Update(m.ctx, args[0], func(e *boucle.Entry) {
			if apply(e); title != "" {
				e.Title = title
			}
			if len(args) > 1 {
				e.Content = content
			}
		}))
	})
	apply = entryFlags(c.Flags())
	c.Flags().StringVar(&title, "title", "", "a new title")
	return c
}

func (m *memoryCLI) writers() []*cobra.Command {
	var r broca.Relation
	relate := m.command("relate FROM TO", "Link two entries", "relate outage deploy-window -t caused_by", cobra.ExactArgs(2), func(args []string) (err error) {
		r.From, r.To = args[0], args[1]
		if r, err = m.store.Relate(m.ctx, r); err != nil {
			return err
		}
		return say(m.app, r, "Related: %s", r)
	})
	relate.Flags().StringVarP(&r.Type, "relation-type", "t", "related", "any word, such as caused_by")
	relate.Flags().StringVar(&r.Note, "note", "", "a remark")
	return []*cobra.Command{
		m.update(), relate,
		m.command("journal [TEXT]", "Add a dated note, or with no text list them", `journal "Deployed version 2."`, cobra.MaximumNArgs(1), m.journal),
		m.command("update-confidence ENTRY N", "Set an entry's confidence, from 0 to 1", "update-confidence deploy-window 0.95", cobra.ExactArgs(2), func(args []string) error {
			confidence, err := strconv.ParseFloat(args[1], 64)
			if err != nil {
				return usage("%q is not a number: give one from 0 to 1, such as 0.9", args[1])
			}
			return m.did("Updated")(m.store.SetConfidence(m.ctx, args[0], confidence))
		}),
		m.command("supersede OLD NEW", "Mark an entry as replaced by another", "supersede deploy-window deploy-any-time", cobra.ExactArgs(2), func(args []string) error {
			return m.did("Superseded")(m.store.Supersede(m.ctx, args[0], args[1]))
		}),
		m.command("forget ENTRY", "Move an entry to the archive", "forget deploy-window", cobra.ExactArgs(1), func(args []string) error {
			return m.did("Archived")(m.store.Forget(m.ctx, args[0]))
		}),
		m.command("restore ENTRY", "Bring an entry back from the archive", "restore deploy-window", cobra.ExactArgs(1), func(args []string) error {
			return m.did("Restored")(m.store.Restore(m.ctx, args[0]))
		}),
	}
}

func (m *memoryCLI) journal(args []string) error {
	note, err := m.input(arg(args, 0, map[bool]string{true: "-"}[piped()]))
	if err != nil {
		return err
	}
	if len(args) == 0 && strings.TrimSpace(note) == "" {
		items, err := m.store.JournalItems(m.ctx)
		if err != nil {
			return err
		}
		return list(m.app, items, "The journal is empty.", "WHEN TEXT", func(i broca.JournalItem) []string { return []string{stamp(i.Time), text.Line(i.Text, 200)} })
	}
	item, err := m.store.AddJournal(m.ctx, note)
	if err != nil {
		return err
	}
	return say(m.app, item, "Journal entry added: %s", filepath.Join(m.store.Dir(), item.File))
}

func (m *memoryCLI) upkeep() []*cobra.Command {
	var apply bool
	var days uint16
	var threshold float64
	dryRun := func(n int) {
		if !apply && n > 0 {
			m.log.Info("This was a dry run: add --apply to do it.")
		}
	}
	gc := m.command("gc", "Archive superseded, doubtful and long-unused entries", "gc --apply", cobra.NoArgs, func([]string) error {
		garbage, err := m.store.GC(m.ctx, broca.GCOptions{Apply: apply, MaxAge: max(time.Duration(days)*24*time.Hour, 1)})
		if err != nil {
			return err
		}
		defer dryRun(len(garbage))
		return list(m.app, garbage, "Nothing to archive.", "FILE REASON", func(g broca.Garbage) []string { return []string{g.File, g.Reason} })
	})
	gc.Flags().Uint16Var(&days, "max-age", 365, "for how many `days` a doubtful entry may go unused")
	consolidate := m.command("consolidate", "Merge entries that say the same, keeping all their text", "consolidate --apply", cobra.NoArgs, func([]string) error {
		groups, err := m.store.Consolidate(m.ctx, broca.ConsolidateOptions{Apply: apply, Threshold: threshold})
		if err != nil {
			return err
		}
		defer dryRun(len(groups))
		return list(m.app, groups, "Nothing to merge.", "INTO ENTRIES", func(g broca.Group) []string {
			row := []string{"-", ""}
			if g.Merged != nil {
				row[0] = g.Merged.ID
			}
			for _, e := range g.Entries {
				row[1] += e.ID + " "
			}
			return row
		})
	})
	consolidate.Flags().Float64Var(&threshold, "threshold", 0.4, "the overlap, up to 1, from which two entries are alike")
	for _, c := range []*cobra.Command{gc, consolidate} {
		c.Flags().BoolVar(&apply, "apply", false, "do it; without this, nothing changes")
	}
	return []*cobra.Command{gc, consolidate, m.command("index", "Write INDEX.md, for people to browse", "index", cobra.NoArgs, func([]string) error {
		n, err := m.store.WriteIndex(m.ctx)
		if err != nil {
			return err
		}
		return say(m.app, map[string]int{"entries": n}, "Indexed %d entries in %s", n, filepath.Join(m.store.Dir(), "INDEX.md"))
	})}
}
