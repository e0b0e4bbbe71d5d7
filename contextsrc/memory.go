package contextsrc

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/notefile"
	"github.com/boucle-go/boucle/internal/paths"
	"github.com/boucle-go/boucle/internal/textfile"
)

const (
	kilobyte = 1 << 10
	// maxStateKB is the size past which the state file draws a warning.
	maxStateKB = 8
)

// stateGuide comes before the state file's text in the prompt.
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
	names := []string{"HOT.md", "STATE.md"}
	if m.StateFile != "" {
		names = []string{m.StateFile}
	}
	for _, name := range names {
		if path, found := notefile.Find(root, paths.In(dir, name)); found {
			return path
		}
		if path, found := notefile.Find(root, name); found {
			return path
		}
	}
	return paths.In(dir, names[0])
}

// Warning says that the state file has passed 8 KB, or returns "".
func (m Memory) Warning(root string) string {
	path := m.Path(root)
	info, err := os.Stat(paths.In(root, path))
	if err != nil {
		return "" // Gather reports a file that cannot be read
	}
	size := float64(info.Size()) / kilobyte
	if size <= maxStateKB {
		return ""
	}
	const advice = "move what is seldom needed to COLD.md or into memories"
	return fmt.Sprintf("%s is %.1f KB, over the %d KB meant for every prompt: %s", path, size, maxStateKB, advice)
}

// Gather returns the state as one trusted section.
func (m Memory) Gather(_ context.Context, it *boucle.Iteration) ([]boucle.Section, error) {
	path := m.Path(it.Dir)
	state, err := textfile.Read(paths.In(it.Dir, path))
	if os.IsNotExist(err) {
		state = "(empty)"
	} else if err != nil {
		return nil, err
	}
	guide := stateGuide
	if cold, found := notefile.Find(it.Dir, filepath.Join(filepath.Dir(path), "COLD.md")); found {
		guide += " More is in " + cold + ", to read when you need it."
	}
	return []boucle.Section{{
		Title:    "Memory state: " + path,
		Text:     guide + "\n\n" + state,
		Trusted:  true,
		Priority: boucle.PriorityHigh,
		Volatile: true,
	}}, nil
}
