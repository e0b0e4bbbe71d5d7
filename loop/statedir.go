package loop

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
)

// DefaultStateDir returns the state folder of the agent in dir: one named
// after its path, in $XDG_STATE_HOME/boucle or else ~/.local/state/boucle.
func DefaultStateDir(dir string) (string, error) {
	dir, err := realPath(dir)
	if err != nil {
		return "", err
	}
	base, err := stateHome()
	if err != nil {
		return "", err
	}
	// The folder's name is for people. The hash tells apart folders of one name.
	const (
		nameLength = 60
		hashBytes  = 6
	)
	hash := sha256.Sum256([]byte(dir))
	name := fmt.Sprintf("%.*s-%x", nameLength, filepath.Base(dir), hash[:hashBytes])
	return filepath.Join(base, "boucle", name), nil
}

// stateHome returns the folder in which the user's programs keep their state.
func stateHome() (string, error) {
	if dir := os.Getenv("XDG_STATE_HOME"); filepath.IsAbs(dir) {
		return dir, nil
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return "", fmt.Errorf("find the state directory: %w", err)
	}
	return filepath.Join(home, ".local", "state"), nil
}
