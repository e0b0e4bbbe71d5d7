package checkout

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// The most that [Copies.Take] copies of one work tree.
const (
	MaxCopies    = 2000
	MaxCopyBytes = 256 << 20
)

// Copies is a private folder with copies of uncommitted files, named by their
// hashes. They stay out of git unless they are needed, since they may hold secrets.
//
// A copy is not synced to the disk, so that many are cheap. It is checked when
// it is used.
type Copies struct {
	Dir string
}

// Take notes each of the paths under root, and copies as many as the limits allow.
// It fails if a copy cannot be written.
func (c Copies) Take(root string, paths []string) (map[string]File, error) {
	files := make(map[string]File, len(paths))
	count := 0
	size := 0
	for _, path := range paths {
		if count >= MaxCopies || size >= MaxCopyBytes {
			files[path] = Look(filepath.Join(root, path))
			continue
		}
		file, content := Read(filepath.Join(root, path))
		files[path] = file
		if file.Hash == "" {
			continue
		}
		if err := c.write(file, content); err != nil {
			return nil, err
		}
		count++
		size += len(content)
	}
	return files, nil
}

// write saves the content of file, unless a sound copy is there from an earlier run.
func (c Copies) write(file File, content []byte) error {
	if _, sound := c.Content(file); sound {
		return nil
	}
	if err := os.MkdirAll(c.Dir, 0o700); err != nil {
		return err
	}
	return os.WriteFile(c.Path(file), content, 0o600)
}

// Path returns where the copy of file is, if it has one.
func (c Copies) Path(file File) string { return filepath.Join(c.Dir, file.Hash) }

// Content returns the content of file, and whether there is a sound copy of it.
func (c Copies) Content(file File) ([]byte, bool) {
	if file.Hash == "" {
		return nil, false
	}
	content, err := os.ReadFile(c.Path(file))
	return content, err == nil && hashOf(content) == file.Hash
}

// Prune removes the copies whose hash is not needed.
func (c Copies) Prune(needed map[string]bool) error {
	entries, err := os.ReadDir(c.Dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if needed[entry.Name()] {
			continue
		}
		if err := os.RemoveAll(filepath.Join(c.Dir, entry.Name())); err != nil {
			return err
		}
	}
	return nil
}
