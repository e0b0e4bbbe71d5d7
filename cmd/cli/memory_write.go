package cli

import (
	"errors"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/broca"
	"github.com/boucle-go/boucle/internal/humantime"
	"github.com/boucle-go/boucle/internal/text"
)

var journalListing = listing[broca.JournalItem]{
	empty:  "The journal is empty.",
	header: []string{"WHEN", "TEXT"},
	row: func(item broca.JournalItem) []string {
		return []string{humantime.Stamp(item.Time), text.Line(item.Text, 200)}
	},
}

// showChanged prints the result of a change to one entry.
func (m *memoryCommands) showChanged(verb string, entry boucle.Entry, err error) error {
	if _, ok := errors.AsType[*broca.MarkerError](err); ok {
		return fmt.Errorf("%w; a person can store it with remember --allow-markers", err)
	}
	if err != nil {
		return err
	}
	if m.broca == nil {
		return m.say(entry, "%s: %s", verb, entry.ID)
	}
	return m.say(entry, "%s: %s", verb, filepath.Join(m.broca.Dir(), entry.File))
}

func (m *memoryCommands) rememberCommand() *cobra.Command {
	var flags entryFlags
	var id string
	var allowMarkers bool
	cmd := m.newCommand(command{
		use:   "remember [TITLE] [CONTENT]",
		short: "Store an entry; the content may come from standard input",
		examples: []string{
			`boucle memory remember "Deploy window" "Deploy before six." --tags deploy,staging`,
			`boucle memory remember "Release notes" < notes.md`,
		},
		args: cobra.MaximumNArgs(2),
		open: m.openAny,
		run: func(args []string) error {
			entry, err := m.entryFromArgs(args)
			if err != nil {
				return err
			}
			entry.ID = id
			flags.apply(&entry)
			opts := broca.RememberOptions{AllowMarkers: allowMarkers, ZeroConfidence: flags.asksForZeroConfidence()}
			stored, err := m.remember(entry, opts)
			return m.showChanged("Stored", stored, err)
		},
	})
	flags.addTo(cmd.Flags())
	cmd.Flags().StringVar(&id, "id", "", "name the entry yourself")
	cmd.Flags().BoolVar(&allowMarkers, "allow-markers", false, "store it even if it looks like prompt injection")
	return cmd
}

// entryFromArgs returns an entry with a title and content from the arguments and
// standard input. A lone argument is the title if content is piped in, and otherwise the content.
func (m *memoryCommands) entryFromArgs(args []string) (boucle.Entry, error) {
	switch {
	case len(args) == 2:
		content, err := m.textOf(args[1])
		return boucle.Entry{Title: args[0], Content: content}, err
	case len(args) == 0 || args[0] == fromStdin:
		content, err := m.textOf(fromStdin)
		return boucle.Entry{Content: content}, err
	}
	piped, err := m.pipedText()
	if err != nil {
		return boucle.Entry{}, err
	}
	if strings.TrimSpace(piped) == "" {
		return boucle.Entry{Content: args[0]}, nil
	}
	return boucle.Entry{Title: args[0], Content: piped}, nil
}

// pipedText returns what was directed to standard input, and never waits for a terminal.
func (m *memoryCommands) pipedText() (string, error) {
	if !stdinIsPiped() {
		return "", nil
	}
	return m.textOf(fromStdin)
}

// remember stores entry through the agent's own store, unless it needs one of Broca's options.
func (m *memoryCommands) remember(entry boucle.Entry, opts broca.RememberOptions) (boucle.Entry, error) {
	if !opts.AllowMarkers && !opts.ZeroConfidence {
		return m.store.Remember(m.ctx, entry)
	}
	if m.broca == nil {
		return boucle.Entry{}, Usagef("this agent's memory is not Broca, which --allow-markers and --confidence 0 need")
	}
	if opts.AllowMarkers && m.agent != nil {
		if err := m.agent.RequirePerson(m.ctx); err != nil {
			return boucle.Entry{}, err
		}
	}
	return m.broca.RememberWith(m.ctx, entry, opts)
}

func (m *memoryCommands) updateCommand() *cobra.Command {
	var flags entryFlags
	var title string
	cmd := m.newCommand(command{
		use:      "update ENTRY [CONTENT]",
		short:    "Change an entry, and keep the rest of its file",
		examples: []string{`boucle memory update deploy-window "Deploy before five." --tags deploy`},
		args:     cobra.RangeArgs(1, 2),
		open:     m.openBroca,
		run: func(args []string) error {
			content, err := m.textOf(argOr(args, 1, ""))
			if err != nil {
				return err
			}
			updated, err := m.broca.Update(m.ctx, args[0], func(e *boucle.Entry) {
				flags.apply(e)
				if title != "" {
					e.Title = title
				}
				if len(args) > 1 {
					e.Content = content
				}
			})
			return m.showChanged("Updated", updated, err)
		},
	})
	flags.addTo(cmd.Flags())
	cmd.Flags().StringVar(&title, "title", "", "a new title")
	return cmd
}

func (m *memoryCommands) relateCommand() *cobra.Command {
	var relationType, note string
	cmd := m.newCommand(command{
		use:      "relate FROM TO",
		short:    "Link two entries",
		examples: []string{"boucle memory relate outage deploy-window -t caused_by"},
		args:     cobra.ExactArgs(2),
		open:     m.openBroca,
		run: func(args []string) error {
			wanted := broca.Relation{From: args[0], To: args[1], Type: relationType, Note: note}
			relation, err := m.broca.Relate(m.ctx, wanted)
			if err != nil {
				return err
			}
			return m.say(relation, "Related: %s", relation)
		},
	})
	cmd.Flags().StringVarP(&relationType, "relation-type", "t", "related", "any word, such as caused_by")
	cmd.Flags().StringVar(&note, "note", "", "a remark")
	return cmd
}

func (m *memoryCommands) journalCommand() *cobra.Command {
	return m.newCommand(command{
		use:      "journal [TEXT]",
		short:    "Add a dated note, or with no text list them",
		examples: []string{`boucle memory journal "Deployed version 2."`},
		args:     cobra.MaximumNArgs(1),
		open:     m.openAny,
		run: func(args []string) error {
			if len(args) > 0 {
				note, err := m.textOf(args[0])
				if err != nil {
					return err
				}
				return m.addToJournal(note)
			}
			note, err := m.pipedText()
			if err != nil {
				return err
			}
			if strings.TrimSpace(note) == "" {
				return m.listJournal()
			}
			return m.addToJournal(note)
		},
	})
}

func (m *memoryCommands) addToJournal(note string) error {
	if !m.isPlainBroca() { // only Broca can say where the note went
		if err := m.store.Journal(m.ctx, note); err != nil {
			return err
		}
		return m.say(nothing, "Journal entry added.")
	}
	item, err := m.broca.AddJournal(m.ctx, note)
	if err != nil {
		return err
	}
	return m.say(item, "Journal entry added: %s", filepath.Join(m.broca.Dir(), item.File))
}

func (m *memoryCommands) listJournal() error {
	if m.broca == nil {
		return Usagef("this agent's memory is not Broca, so its journal cannot be listed: give the text to add")
	}
	items, err := m.broca.JournalItems(m.ctx)
	if err != nil {
		return err
	}
	return journalListing.show(m.invocation, items)
}

func (m *memoryCommands) updateConfidenceCommand() *cobra.Command {
	return m.newCommand(command{
		use:      "update-confidence ENTRY N",
		short:    "Set an entry's confidence, from 0 to 1",
		examples: []string{"boucle memory update-confidence deploy-window 0.95"},
		args:     cobra.ExactArgs(2),
		open:     m.openBroca,
		run: func(args []string) error {
			confidence, err := strconv.ParseFloat(args[1], 64)
			if err != nil {
				return Usagef("%q is not a number: give one from 0 to 1, such as 0.9", args[1])
			}
			entry, err := m.broca.SetConfidence(m.ctx, args[0], confidence)
			return m.showChanged("Updated", entry, err)
		},
	})
}

func (m *memoryCommands) supersedeCommand() *cobra.Command {
	return m.newCommand(command{
		use:      "supersede OLD NEW",
		short:    "Mark an entry as replaced by another",
		examples: []string{"boucle memory supersede deploy-window deploy-any-time"},
		args:     cobra.ExactArgs(2),
		open:     m.openBroca,
		run: func(args []string) error {
			entry, err := m.broca.Supersede(m.ctx, args[0], args[1])
			return m.showChanged("Superseded", entry, err)
		},
	})
}

func (m *memoryCommands) forgetCommand() *cobra.Command {
	return m.newCommand(command{
		use:      "forget ENTRY",
		short:    "Move an entry to the archive",
		examples: []string{"boucle memory forget deploy-window"},
		args:     cobra.ExactArgs(1),
		open:     m.openBroca,
		run: func(args []string) error {
			entry, err := m.broca.Forget(m.ctx, args[0])
			return m.showChanged("Archived", entry, err)
		},
	})
}

func (m *memoryCommands) restoreCommand() *cobra.Command {
	return m.newCommand(command{
		use:      "restore ENTRY",
		short:    "Bring an entry back from the archive",
		examples: []string{"boucle memory restore deploy-window"},
		args:     cobra.ExactArgs(1),
		open:     m.openBroca,
		run: func(args []string) error {
			entry, err := m.broca.Restore(m.ctx, args[0])
			return m.showChanged("Restored", entry, err)
		},
	})
}
