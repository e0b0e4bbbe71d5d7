// Package paths resolves the paths that people write in configuration.
package paths

import (
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// In returns name, taken as relative to root unless it is absolute or starts with "~/".
func In(root, name string) string {
	name = Expand(name)
	if filepath.IsAbs(name) {
		return filepath.Clean(name)
	}
	return filepath.Join(root, name)
}

// All is In for each of several names.
func All(root string, names []string) []string {
	var resolved []string
	for _, name := range names {
		resolved = append(resolved, In(root, name))
	}
	return resolved
}

// Expand replaces a leading "~" with the home folder, if there is one.
func Expand(name string) string {
	if name != "~" && !strings.HasPrefix(name, "~/") {
		return name
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return name
	}
	return home + strings.TrimPrefix(name, "~")
}

// Match reports whether one of the patterns names file, or a folder above it.
// In a pattern, "**" stands for any number of folders.
func Match(patterns []string, file string) bool {
	for _, pattern := range patterns {
		pattern = path.Clean(pattern)
		if doublestar.MatchUnvalidated(pattern, file) || doublestar.MatchUnvalidated(pattern+"/**", file) {
			return true
		}
	}
	return false
}

// Same reports whether two paths lead to one file or folder.
func Same(a, b string) bool {
	infoA, err := os.Stat(a)
	if err != nil {
		return false
	}
	infoB, err := os.Stat(b)
	return err == nil && os.SameFile(infoA, infoB)
}

// Within returns path relative to dir, and whether it is dir or lies below it. It follows no link.
func Within(dir, path string) (string, bool) {
	relative, err := filepath.Rel(dir, path)
	return relative, err == nil && filepath.IsLocal(relative)
}
