// Package notefile reads the Markdown and text files in which people and models leave
// goals and notes in an agent folder.
package notefile

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/boucle-go/boucle/internal/paths"
	"github.com/boucle-go/boucle/internal/script"
	"github.com/boucle-go/boucle/internal/textfile"
)

// A Note is one such file.
type Note struct {
	// Path is relative to the root that it was read from.
	Path string
	Text string
}

// Read returns the notes that are not blank. A name is that of a note or of a folder of
// notes. A note that cannot be read stops no other, so there may be both notes and an error.
func Read(root string, names ...string) ([]Note, error) {
	var notes []Note
	var errs []error
	for _, name := range names {
		files, err := list(root, name)
		if err != nil {
			errs = append(errs, err)
		}
		for _, path := range files {
			body, err := textfile.Read(filepath.Join(root, path))
			if err != nil {
				errs = append(errs, err)
			}
			if strings.TrimSpace(body) != "" {
				notes = append(notes, Note{Path: path, Text: body})
			}
		}
	}
	return notes, errors.Join(errs...)
}

// list returns the path of the named note, or the paths of the notes
// directly in the named folder. They are relative to root.
func list(root, name string) ([]string, error) {
	start, found := Find(root, name)
	if !found {
		return nil, nil
	}
	var notes []string
	err := fs.WalkDir(os.DirFS(root), start, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if entry.IsDir() && path != start {
			return fs.SkipDir // such as goals/done
		}
		if isNote(entry) {
			notes = append(notes, path)
		}
		return nil
	})
	return notes, err
}

func isNote(entry fs.DirEntry) bool {
	if entry.IsDir() || script.Clutter(entry.Name()) {
		return false
	}
	switch strings.ToLower(filepath.Ext(entry.Name())) {
	case ".md", ".markdown", ".txt":
		return true
	}
	return false
}

// Find returns path as it is spelt on disk, where its last part may differ
// in case, and reports whether it is there. An exact match wins.
func Find(root, path string) (string, bool) {
	dir, base := filepath.Split(path)
	entries, _ := os.ReadDir(paths.In(root, dir)) // a folder that cannot be listed counts as empty
	found := ""
	for _, entry := range entries {
		if entry.Name() == base {
			return filepath.Join(dir, base), true
		}
		if found == "" && strings.EqualFold(entry.Name(), base) {
			found = filepath.Join(dir, entry.Name())
		}
	}
	return found, found != ""
}
