// Package script finds and launches the scripts in context.d, hooks and plugins.
package script

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// A Script is a file to run.
type Script struct {
	// Name is the file's name without its extension.
	Name string
	Path string
}

// List returns the scripts in dir by file name. A missing dir holds none.
// Beside an error it returns those that it could list.
func List(dir string) ([]Script, error) {
	files, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var scripts []Script
	for _, file := range files {
		path := filepath.Join(dir, file.Name())
		if Clutter(file.Name()) || isSpecial(path) {
			continue
		}
		scripts = append(scripts, Script{Name: withoutExtension(file.Name()), Path: path})
	}
	return scripts, err
}

// isSpecial reports whether path leads to something other than a file, such as
// a folder. A broken link does not: it is listed, so that running it reports it.
func isSpecial(path string) bool {
	info, err := os.Stat(path)
	if err != nil {
		return false
	}
	return !info.Mode().IsRegular()
}

// clutterExtensions mark backups, and files that have been switched off.
var clutterExtensions = []string{".bak", ".orig", ".rej", ".swp", ".swo", ".tmp", ".sample", ".disabled"}

// Clutter reports whether name is that of a dotfile, a README or a backup.
func Clutter(name string) bool {
	name = strings.ToLower(name)
	return strings.HasPrefix(name, ".") ||
		strings.HasPrefix(name, "#") ||
		strings.HasSuffix(name, "~") ||
		withoutExtension(name) == "readme" ||
		slices.Contains(clutterExtensions, filepath.Ext(name))
}

func withoutExtension(name string) string {
	return strings.TrimSuffix(name, filepath.Ext(name))
}

// Pick returns the script called name, in any letter case. Of several, it
// prefers the one with no extension, then the extensions in the order given.
func Pick(scripts []Script, name string, extensions ...string) (Script, bool) {
	preferred := append([]string{""}, extensions...)
	rank := func(s Script) int {
		if i := slices.Index(preferred, filepath.Ext(s.Path)); i >= 0 {
			return i
		}
		return len(preferred)
	}

	var best Script
	found := false
	for _, s := range scripts {
		if !strings.EqualFold(s.Name, name) {
			continue
		}
		if !found || rank(s) < rank(best) {
			best = s
			found = true
		}
	}
	return best, found
}
