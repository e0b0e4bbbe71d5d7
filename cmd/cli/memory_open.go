package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/pflag"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/broca"
	"github.com/boucle-go/boucle/broca/brocaembed"
	"github.com/boucle-go/boucle/credentials"
	"github.com/boucle-go/boucle/internal/paths"
)

// embedKeyVar holds the key for --embed-url. An agent names a credential instead.
const embedKeyVar = "BOUCLE_EMBED_KEY"

// storeFlags choose the memory, for "memory" and "mcp".
type storeFlags struct {
	dir, notes           string
	readOnly             bool
	exclude              []string
	embedURL, embedModel string
}

func (f *storeFlags) addTo(set *pflag.FlagSet) {
	set.StringVar(&f.dir, "dir", "", "use the memory in this `folder`, with no agent")
	set.StringVar(&f.notes, "notes", "", "use all the Markdown files in this `folder`, with no agent")
	set.BoolVar(&f.readOnly, "read-only", false, "write nothing into the folder, not even a cache")
	set.StringArrayVar(&f.exclude, "exclude", nil, "leave out the files and folders that match this `pattern`")
	set.StringVar(&f.embedURL, "embed-url", "",
		"recall by meaning too, and send the notes to the OpenAI-compatible server at this `URL` "+
			"(key: $"+embedKeyVar+")")
	set.StringVar(&f.embedModel, "embed-model", "", "that server's `name` for the embedding model")
}

// openStore opens the memory that flags name, or else the agent's, of whatever type.
func (v *invocation) openStore(flags storeFlags) (boucle.MemoryStore, error) {
	if flags.namesAFolder() {
		return v.openMemoryFolder(flags)
	}
	if err := v.openForMemory(flags); err != nil {
		return nil, err
	}
	return v.agent.MemoryStore()
}

func (f storeFlags) namesAFolder() bool { return f.dir != "" || f.notes != "" }

// openForMemory opens the agent for a command that could do without one. The flags
// apply to its memory, provided that this is plain Broca.
func (v *invocation) openForMemory(flags storeFlags) error {
	if err := v.open(); err != nil {
		return fmt.Errorf("%w; or name a folder with --notes or --dir", err)
	}
	if !flags.readOnly && len(flags.exclude) == 0 && flags.embedURL+flags.embedModel == "" {
		return nil
	}
	store, err := v.agent.MemoryStore()
	if err != nil {
		return err
	}
	described, isPlain := store.(*broca.Store)
	if !isPlain {
		return Usagef("this agent has a memory of its own, so those flags need --notes or --dir")
	}
	opts := described.Options()
	if err := flags.adjust(&opts); err != nil {
		return err
	}
	adjusted, err := broca.OpenWith(described.Dir(), opts)
	if err != nil {
		return err
	}
	v.agent.Memory = adjusted
	v.agent.Config.Memory = adjusted
	return nil
}

// adjust adds the flags to the options of a store.
func (f storeFlags) adjust(opts *broca.Options) error {
	opts.ReadOnly = opts.ReadOnly || f.readOnly
	for _, pattern := range f.exclude {
		opts.Exclude = append(opts.Exclude, readingsOf(pattern)...)
	}
	if f.embedURL == "" && f.embedModel == "" {
		return nil
	}
	if f.embedURL == "" || f.embedModel == "" {
		return Usagef("give both --embed-url and --embed-model")
	}
	client := brocaembed.Options{URL: f.embedURL, Model: f.embedModel}
	if os.Getenv(embedKeyVar) != "" {
		client.Credential = credentials.Env(embedKeyVar)
	}
	embedder, err := brocaembed.New(client)
	if err != nil {
		return Usagef("--embed-url: %v", err)
	}
	opts.Embedder = embedder
	return nil
}

// readingsOf returns all that a person may mean by an --exclude, since a pattern that
// matches nothing would show what they want hidden. It may be a list with commas, or
// a path from the working directory, as the shell completes it.
func readingsOf(exclude string) []string {
	patterns := []string{exclude}
	if strings.Contains(exclude, ",") && !strings.ContainsAny(exclude, "{[") {
		patterns = append(patterns, strings.FieldsFunc(exclude, func(r rune) bool { return r == ',' })...)
	}
	var readings []string
	for _, pattern := range patterns {
		pattern = paths.Expand(strings.TrimSpace(pattern))
		readings = append(readings, pattern)
		if _, err := os.Lstat(pattern); err != nil {
			continue
		}
		if absolute, err := filepath.Abs(pattern); err == nil {
			readings = append(readings, absolute)
		}
	}
	return readings
}

// openMemoryFolder opens a store with no agent.
func (v *invocation) openMemoryFolder(flags storeFlags) (boucle.MemoryStore, error) {
	if flags.dir != "" && flags.notes != "" {
		return nil, Usagef("give either --dir or --notes")
	}
	opts := broca.Options{Notes: flags.notes != "", Logger: v.log}
	if err := flags.adjust(&opts); err != nil {
		return nil, err
	}
	if flags.dir != "" {
		entries := filepath.Join(flags.dir, "knowledge")
		if _, err := os.Stat(paths.Expand(entries)); errors.Is(err, os.ErrNotExist) {
			v.log.Warn("there is no " + entries + " yet, and only the notes in that folder are entries: " +
				"to use a folder as it is, name it with --notes")
		}
	}
	store, err := broca.OpenWith(paths.Expand(cmp.Or(flags.dir, flags.notes)), opts)
	if err != nil {
		return nil, err
	}
	// With this, the store's messages name commands, and not Go methods.
	v.ctx = boucle.NewContext(v.ctx, &boucle.Iteration{Wording: boucle.Wording{Program: v.opts.Name}, Logger: v.log})
	return store, nil
}
