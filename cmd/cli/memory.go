package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/broca"
)

// memoryCommands makes the commands under "memory", and holds the store once one has opened it.
type memoryCommands struct {
	*invocation
	flags storeFlags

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
		m.gcCommand(), m.consolidateCommand(), m.indexCommand(), m.embedCommand())
	m.flags.addTo(cmd.PersistentFlags())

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
	const maxNamed = 10
	skipped := m.broca.Skipped()
	for _, problem := range skipped[:min(len(skipped), maxNamed)] {
		m.log.Warn(problem.String())
	}
	if len(skipped) > maxNamed {
		m.log.Warn(fmt.Sprintf(m.withOwnName(`%d more files could not be read: "boucle memory validate" names them`),
			len(skipped)-maxNamed))
	}
}

// openAny opens the memory, of whatever type.
func (m *memoryCommands) openAny() error {
	store, err := m.openStore(m.flags)
	if err != nil {
		return err
	}
	m.store = store
	m.broca = broca.Within(store)
	return nil
}

// openBroca is openAny for a command that only Broca can serve.
func (m *memoryCommands) openBroca() error {
	if err := m.openAny(); err != nil {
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
