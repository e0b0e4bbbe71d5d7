package agent

import (
	"fmt"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/broca"
	"github.com/boucle-go/boucle/contextsrc"
	"github.com/boucle-go/boucle/hooks"
)

// wireMemory opens Broca, and names the state file.
func (w *wiring) wireMemory() {
	w.StateFile = contextsrc.Memory{Dir: w.toml.Memory.Dir, StateFile: w.toml.Memory.StateFile}
	store, err := broca.Open(w.path(w.toml.Memory.Dir))
	if err != nil {
		w.fail(fmt.Errorf("[memory] dir: %w", err))
		return
	}
	w.Memory = store
	w.Config.Memory = store
}

// lossCheck returns the hook that notices when memory, goals or the system prompt are lost.
func (w *wiring) lossCheck() *hooks.Loss {
	return &hooks.Loss{
		MemoryDir:    w.toml.Memory.Dir,
		StateFile:    w.toml.Memory.StateFile,
		Files:        []string{w.toml.Agent.SystemPrompt},
		HasOtherWork: w.Linear != nil,
	}
}

// recall returns the source that brings up memories for the goals and the state file.
func (w *wiring) recall() contextsrc.Recall {
	return contextsrc.Recall{
		For:       []boucle.ContextSource{contextsrc.Goals{}, w.StateFile},
		MaxTokens: w.toml.Memory.RecallTokens,
	}
}
