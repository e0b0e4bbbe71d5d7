// Package paths resolves the paths that people write in configuration.
package paths

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// In returns path, taken as relative to root unless it is absolute or starts with "~/".
func In(root, path string) string {
	if path = Expand(path); filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(root, path)
}

// All is In for each of several paths.
func All(root string, paths []string) (all []string) {
	for _, p := range paths {
		all = append(all, In(root, p))
	}
	return all
}

// Expand replaces a leading "~" with the home folder.
func Expand(path string) string {
	if home, err := os.UserHomeDir(); err == nil && (path == "~" || strings.HasPrefix(path, "~/")) {
		return home + path[1:]
	}
	return path
}

// Match reports whether a pattern names the file p or a folder above it.
func Match(patterns []string, p string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		pattern = path.Clean(pattern)
		return doublestar.MatchUnvalidated(pattern, p) || doublestar.MatchUnvalidated(pattern+"/**", p)
	})
}
