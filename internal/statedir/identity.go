package statedir

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// An identity tells a folder from every other, copies included. It leaves out the
// device, whose number may change at a reboot.
type identity struct {
	Inode uint64 `json:"inode"`
	// Born is when the folder was made, in nanoseconds since 1970, or zero if the
	// file system does not say. Inodes are soon reused, so it is what makes the
	// identity unique.
	Born int64 `json:"born,omitempty"`
}

// isAt reports whether the folder at path has the identity.
func (id identity) isAt(path string) bool {
	found, err := identify(path)
	return err == nil && found == id
}

// findNear looks for the folder where renaming path, or the folder above it,
// would have left it. It returns "" if it is not there.
func (id identity) findNear(path string) string {
	if id.Born == 0 {
		return ""
	}
	parent := filepath.Dir(path)
	searches := []struct{ in, below string }{
		{in: parent},
		{in: filepath.Dir(parent), below: filepath.Base(path)},
	}
	for _, search := range searches {
		entries, _ := os.ReadDir(search.in) // what cannot be listed cannot be searched
		for _, entry := range entries {
			candidate := filepath.Join(search.in, entry.Name(), search.below)
			if entry.IsDir() && id.isAt(candidate) && !isGone(candidate) {
				return candidate
			}
		}
	}
	return ""
}

// isGone reports whether there is surely no agent at path: nothing, or an empty folder.
func isGone(path string) bool {
	dir, err := os.OpenFile(path, os.O_RDONLY|syscall.O_DIRECTORY, 0)
	if err != nil {
		return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
	}
	defer dir.Close()
	_, err = dir.Readdirnames(1)
	return errors.Is(err, io.EOF)
}

// identifyByInode is identify for a system that does not say when a folder was made.
func identifyByInode(path string) (identity, error) {
	var stat syscall.Stat_t
	if err := syscall.Stat(path, &stat); err != nil {
		return identity{}, &fs.PathError{Op: "stat", Path: path, Err: err}
	}
	return identity{Inode: stat.Ino}, nil
}
