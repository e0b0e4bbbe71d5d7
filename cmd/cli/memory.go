package cli

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/broca"
	"github.com/boucle-go/boucle/internal/paths"
)

// memoryCommands makes the commands under "memory", and holds the store once one has opened it.
type memoryCommands struct {
	*invocation
	dir string // the flag --dir

	// store is the agent's memory, which may be a user's own.
	store boucle.MemoryStore
	// broca is the store itself or the one that it embeds, or else nil.
	broca *broca.Store
}

func (v *invocation) memoryCommand() *cobra.Command {
	m := &memoryCommands{invocation: v}
	validate := m.validateEntriesCommand()
	cmd := newParent("memory", "Use Broca, the agent's memory",
		m.rememberCommand(), m.recallCommand(), m.showCommand(), m.listCommand(), m.searchTagCommand(),
		m.archivedCommand(), m.relatedCommand(), m.countCommand(), validate,
		m.updateCommand(), m.relateCommand(), m.journalCommand(), m.updateConfidenceCommand(),
		m.supersedeCommand(), m.forgetCommand(), m.restoreCommand(),
		m.gcCommand(), m.consolidateCommand(), m.indexCommand())
	cmd.PersistentFlags().StringVar(&m.dir, "dir", "", "use the memory in this `folder`, with no agent")

	for _, child := range cmd.Commands() {
		if child == validate { // it lists those files itself
			continue
		}
		run := child.RunE
		child.RunE = func(cmd *cobra.Command, args []string) error {
			defer m.warnOfSkippedFiles()
			return run(cmd, args)
		}
	}
	return cmd
}

// warnOfSkippedFiles names the files that the command could not read.
func (m *memoryCommands) warnOfSkippedFiles() {
	if m.broca == nil {
		return
	}
	for _, problem := range m.broca.Skipped() {
		m.log.Warn(problem.String())
	}
}

// openStore opens the memory in --dir, or else the agent's, of whatever type.
func (m *memoryCommands) openStore() error {
	if m.dir != "" {
		store, err := m.openMemoryFolder(m.dir)
		if err != nil {
			return err
		}
		m.store = store
		m.broca = store
		return nil
	}
	if err := m.openForMemory(); err != nil {
		return err
	}
	store, err := m.agent.MemoryStore()
	if err != nil {
		return err
	}
	m.store = store
	m.broca = broca.Within(store)
	return nil
}

// openBroca is openStore for a command that only Broca can serve.
func (m *memoryCommands) openBroca() error {
	if err := m.openStore(); err != nil {
		return err
	}
	if m.broca == nil {
		return errors.New("this agent's memory is not Broca, so it has only remember, recall and journal")
	}
	return nil
}

// isPlainBroca reports whether the store is Broca, with none of its methods overridden.
func (m *memoryCommands) isPlainBroca() bool {
	_, ok := m.store.(*broca.Store)
	return ok
}

// openForMemory opens the agent for a command that could do without one.
func (v *invocation) openForMemory() error {
	if err := v.open(); err != nil {
		return fmt.Errorf("%w; or name a memory folder with --dir", err)
	}
	return nil
}

// openMemoryFolder opens the store in dir, with no agent.
func (v *invocation) openMemoryFolder(dir string) (*broca.Store, error) {
	entries := filepath.Join(dir, "knowledge")
	if _, err := os.Stat(paths.Expand(entries)); err != nil {
		v.log.Warn("there is no " + entries + " yet, and only the notes in that folder are entries")
	}
	return broca.Open(paths.Expand(dir))
}
