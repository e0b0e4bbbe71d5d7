package contextsrc

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/paths"
	"github.com/boucle-go/boucle/internal/textfile"
)

// hotLimit is the size past which the state file draws a warning.
const hotLimit = 8 << 10

const stateGuide = "Keep this file short and current: it is all that you will remember unprompted."

// Memory sends the agent's state file, and points to COLD.md beside it.
type Memory struct {
	_ [0]func() // room to grow: no == and no unkeyed literals

	// Dir is the memory folder. The default is "memory".
	Dir string
	// StateFile is looked for in Dir, then in the agent folder. The default
	// is HOT.md, or else an older folder's STATE.md.
	StateFile string
}

// Name returns "memory".
func (Memory) Name() string { return "memory" }

// Path returns the state file of the agent in root, relative to root. The
// file need not exist yet.
func (m Memory) Path(root string) string {
	dir := cmp.Or(m.Dir, "memory")
	names := []string{m.StateFile}
	if m.StateFile == "" {
		names = []string{"HOT.md", "STATE.md"}
	}
	for _, name := range names {
		for _, path := range []string{paths.In(dir, name), name} {
			if path, ok := find(root, path); ok {
				return path
			}
		}
	}
	return paths.In(dir, names[0])
}

// Warning says that the state file has passed 8 KB, or returns "".
func (m Memory) Warning(root string) string {
	path := m.Path(root)
	if info, err := os.Stat(paths.In(root, path)); err == nil && info.Size() > hotLimit {
		return fmt.Sprintf("%s is %.1f KB, over the 8 KB meant for every prompt: move what is seldom needed to COLD.md or into memories", path, float64(info.Size())/1024)
	}
	return ""
}

// Gather returns the state as one trusted section.
func (m Memory) Gather(_ context.Context, it *boucle.Iteration) ([]boucle.Section, error) {
	path := m.Path(it.Dir)
	state, err := textfile.Read(paths.In(it.Dir, path))
	if os.IsNotExist(err) {
		state, err = "(empty)", nil
	}
	if err != nil {
		return nil, err
	}
	guide := stateGuide
	if cold, ok := find(it.Dir, filepath.Join(filepath.Dir(path), "COLD.md")); ok {
		guide += " More is in " + cold + ", to read when you need it."
	}
	return []boucle.Section{{Title: "Memory state: " + path, Text: guide + "\n\n" + state, Trusted: true, Priority: boucle.PriorityHigh, Volatile: true}}, nil
}
