// Package paths resolves the paths that people write in configuration.
package paths

import (
	"os"
	"path/filepath"
	"strings"
)

// In returns path, taken as relative to root unless it is absolute or starts with "~/".
func In(root, path string) string {
	if path = Expand(path); filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(root, path)
}

// Expand replaces a leading "~" with the home folder.
func Expand(path string) string {
	if home, err := os.UserHomeDir(); err == nil && (path == "~" || strings.HasPrefix(path, "~/")) {
		return home + path[1:]
	}
	return path
}
