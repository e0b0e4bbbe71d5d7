package statedir

import (
	"bytes"
	"encoding/json"
	"path/filepath"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/layout"
	"github.com/boucle-go/boucle/internal/paths"
)

// Relocate returns where a work tree is, now that the agent folder has moved. One
// outside that folder has moved too if it is gone, and is found at the same
// place relative to the agent. From may be "", for no move.
func Relocate(tree, from, to string) string {
	if from == "" {
		return tree
	}
	relative, err := filepath.Rel(from, tree)
	if err != nil {
		return tree
	}
	if isWithin(to, from) && isWithin(tree, to) {
		return tree // it was relocated by a claim that was then killed
	}
	moved := filepath.Join(to, relative)
	if filepath.IsLocal(relative) || isGone(tree) && !isGone(moved) {
		return moved
	}
	return tree
}

func isWithin(path, dir string) bool {
	_, isInside := paths.Within(dir, path)
	return isInside
}

// relocate rewrites the stored paths of work trees. With the old ones, the guard
// would restore files into a folder that is gone, or is another agent's.
func (s *state) relocate(from, to string) error {
	if from == "" {
		return nil
	}
	return s.mapGuardedDirs(func(tree string) string { return Relocate(tree, from, to) })
}

// guardedDirs returns the paths of the work trees that the guard has stored.
func (s *state) guardedDirs() []string {
	var dirs []string
	// No path changes, so nothing is written and nothing can fail.
	_ = s.mapGuardedDirs(func(dir string) string {
		dirs = append(dirs, dir)
		return dir
	})
	return dirs
}

// mapGuardedDirs passes each path that the guard has stored through change.
func (s *state) mapGuardedDirs(change func(string) string) error {
	guard := boucle.NewState(filepath.Join(s.dir, layout.GuardDir))
	for _, key := range []string{layout.BaselineKey, layout.UndoneKey} {
		value, ok := loadAny(guard, key)
		if !ok || !mapDirs(value, change) {
			continue
		}
		if err := guard.Save(key, value); err != nil {
			return err
		}
	}
	return nil
}

// loadAny returns a stored value whatever its shape, and whether there is a sound
// one. A damaged one is for its owner to report.
func loadAny(from *boucle.State, key string) (any, bool) {
	var raw json.RawMessage
	if err := from.Load(key, &raw); err != nil {
		return nil, false
	}
	decoder := json.NewDecoder(bytes.NewReader(raw))
	decoder.UseNumber()
	var value any
	err := decoder.Decode(&value)
	return value, err == nil
}

// mapDirs passes each field named "dir" in a JSON value through change, and
// reports whether any has changed.
func mapDirs(value any, change func(string) string) bool {
	changed := false
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			changed = mapDirs(item, change) || changed
		}
	case map[string]any:
		for _, field := range value {
			changed = mapDirs(field, change) || changed
		}
		if dir, ok := value["dir"].(string); ok {
			value["dir"] = change(dir)
			changed = changed || value["dir"] != dir
		}
	}
	return changed
}
