// Package statedir ties an agent folder to its state folder, wherever the agent
// folder goes.
//
// A state folder is named after the path at which its agent was first seen, and
// never moves. It records its owner: the agent folder's path, and its identity,
// which the kernel keeps through a rename and which no write inside the folder
// changes. So nothing that a model writes gives its agent another state.
//
// A folder that was copied, as one is on its way to another file system, has a
// new identity. Only then does what it holds count: a mark with the state
// folder's name, or the record of the last iteration. That earns it the state
// only if the original is gone. Failing that, a folder has the state of the agent
// that was last at its path, as a new clone does.
//
// [Find] only reads, and [Claim] writes down what it found.
package statedir

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// A state folder's name has the agent folder's name, for people, and a hash that
// tells apart folders of one name.
const (
	nameLength = 60
	hashBytes  = 6
)

// All returns the user's state folders. It leaves out what cannot be listed.
func All() []string {
	home, err := homeDir()
	if err != nil {
		return nil
	}
	entries, _ := os.ReadDir(home) // trouble with home shows when a state is used
	var dirs []string
	for _, entry := range entries {
		if _, _, ok := SplitName(entry.Name()); ok {
			dirs = append(dirs, filepath.Join(home, entry.Name()))
		}
	}
	return dirs
}

// IsNamedAfter reports whether stateDir is that of the first agent at the path dir.
func IsNamedAfter(stateDir, dir string) bool { return filepath.Base(stateDir) == nameFor(dir, "") }

// SplitName returns the two parts of a state folder's name, and whether it has them.
func SplitName(stateDir string) (folder string, hash []byte, ok bool) {
	name := filepath.Base(stateDir)
	dash := strings.LastIndex(name, "-")
	if dash < 0 {
		return "", nil, false
	}
	hash, err := hex.DecodeString(name[dash+1:])
	if err != nil || len(hash) != hashBytes {
		return "", nil, false
	}
	return name[:dash], hash, true
}

// nameFor returns a state folder's name. Salt sets apart a later agent at one path.
func nameFor(dir, salt string) string {
	hash := sha256.Sum256([]byte(dir + salt))
	return fmt.Sprintf("%.*s-%x", nameLength, filepath.Base(dir), hash[:hashBytes])
}

// homeDir returns the folder that holds the user's state folders.
func homeDir() (string, error) {
	if dir := os.Getenv("XDG_STATE_HOME"); filepath.IsAbs(dir) {
		return filepath.Join(dir, "boucle"), nil
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return "", fmt.Errorf("find the state directory: %w", err)
	}
	return filepath.Join(home, ".local", "state", "boucle"), nil
}
