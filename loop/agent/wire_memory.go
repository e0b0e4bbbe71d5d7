package agent

import (
	"fmt"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/broca"
	"github.com/boucle-go/boucle/broca/brocaembed"
	"github.com/boucle-go/boucle/contextsrc"
	"github.com/boucle-go/boucle/hooks"
	"github.com/boucle-go/boucle/internal/paths"
)

// wireMemory opens Broca, and names the state file.
func (w *wiring) wireMemory() {
	w.StateFile = contextsrc.Memory{Dir: w.toml.Memory.Dir, StateFile: w.toml.Memory.StateFile}
	opts, err := w.memoryOptions()
	if err != nil {
		w.fail(err)
		return
	}
	store, err := broca.OpenWith(w.path(w.toml.Memory.Dir), opts)
	if err != nil {
		w.fail(fmt.Errorf("[memory] %s: %w", memoryKeys(opts), err))
		return
	}
	w.Memory = store
	w.Config.Memory = store
}

func (w *wiring) memoryOptions() (broca.Options, error) {
	table := w.toml.Memory
	var opts broca.Options
	for _, dir := range table.Also {
		opts.Also = append(opts.Also, w.path(dir))
	}
	for _, pattern := range table.Exclude {
		opts.Exclude = append(opts.Exclude, paths.Expand(pattern))
	}
	if table.EmbedURL == "" {
		return opts, nil
	}
	embedder, err := brocaembed.New(brocaembed.Options{
		URL:        table.EmbedURL,
		Model:      table.EmbedModel,
		Credential: w.Credentials[table.EmbedCredential],
	})
	if err != nil {
		return broca.Options{}, fmt.Errorf("[memory] embed_url: %w", err)
	}
	opts.Embedder = embedder
	return opts, nil
}

// memoryKeys names the keys that may have kept a store from opening.
func memoryKeys(opts broca.Options) string {
	if len(opts.Also)+len(opts.Exclude) == 0 {
		return "dir"
	}
	return "dir, also or exclude"
}

// lossCheck returns the hook that notices when memory, goals or the system prompt are lost.
func (w *wiring) lossCheck() *hooks.Loss {
	return &hooks.Loss{
		MemoryDir:    w.toml.Memory.Dir,
		StateFile:    w.toml.Memory.StateFile,
		Files:        []string{w.toml.Agent.SystemPrompt},
		HasOtherWork: w.Linear != nil || w.Tasks != nil,
	}
}

// recall returns the source that brings up memories for the task, the goals and the state file.
func (w *wiring) recall() contextsrc.Recall {
	var queries []boucle.ContextSource
	if w.Tasks != nil {
		queries = append(queries, w.Tasks.Subject())
	}
	return contextsrc.Recall{
		For:       append(queries, w.goals(), w.StateFile),
		MaxTokens: w.toml.Memory.RecallTokens,
	}
}
