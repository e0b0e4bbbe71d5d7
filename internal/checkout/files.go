package checkout

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// MaxReadBytes is the size of the largest file whose content is compared and copied.
const MaxReadBytes = 16 << 20

// EditAdvice ends the message about a file that was left out of a commit, in a work
// tree that people share.
const EditAdvice = "A file that a person edits here is theirs to commit"

// A File is what was at a path at some moment. The zero value is no file.
type File struct {
	// Stamp changes whenever the file does, and sometimes when it does not.
	Stamp string `json:"stamp,omitempty"`
	// Mode is the kind of file, and its permissions.
	Mode fs.FileMode `json:"mode,omitempty"`
	// Hash names the content. It is empty if that was not read.
	Hash string `json:"hash,omitempty"`
}

// Exists reports whether there was anything at the path.
func (f File) Exists() bool { return f.Stamp != "" }

// Look returns what is at path, without reading it.
func Look(path string) File {
	info, err := os.Lstat(path)
	if err != nil {
		return File{}
	}
	if info.IsDir() {
		return File{Stamp: "folder", Mode: fs.ModeDir}
	}
	stamp := fmt.Sprintf("%d %d %d", info.Size(), info.ModTime().UnixNano(), ChangedAt(path).UnixNano())
	return File{Stamp: stamp, Mode: info.Mode()}
}

// Read is like [Look], and also returns the content and sets its hash. The
// content of a link is its target. A file that is special, unreadable or over
// [MaxReadBytes] gets no hash.
func Read(path string) (File, []byte) {
	file := Look(path)
	content, err := readContent(path, file.Mode)
	if err != nil {
		return file, nil
	}
	file.Hash = hashOf(content)
	return file, content
}

func hashOf(content []byte) string { return fmt.Sprintf("%x", sha256.Sum256(content)) }

func readContent(path string, mode fs.FileMode) ([]byte, error) {
	if mode&fs.ModeSymlink != 0 {
		target, err := os.Readlink(path)
		return []byte(target), err
	}
	// Without O_NONBLOCK, a named pipe would hang the open.
	f, err := os.OpenFile(path, os.O_RDONLY|unix.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() || info.Size() > MaxReadBytes {
		return nil, errors.ErrUnsupported
	}
	return io.ReadAll(io.LimitReader(f, MaxReadBytes))
}

// IsAt reports whether path is still as f has it. A file that was only touched,
// or written again with the same content, counts as unchanged if f has a hash.
func (f File) IsAt(path string) bool {
	if Look(path).Stamp == f.Stamp {
		return true
	}
	if f.Hash == "" {
		return false
	}
	now, _ := Read(path)
	const compared = fs.ModeType | 0o100 // as git does
	return now.Hash == f.Hash && now.Mode&compared == f.Mode&compared
}

// ChangedAt returns when the file at path last changed, by a time that no program
// can set. For a file that is gone, it returns that of the nearest folder above.
func ChangedAt(path string) time.Time {
	for {
		var stat unix.Stat_t
		if unix.Lstat(path, &stat) == nil {
			return time.Unix(stat.Ctim.Unix())
		}
		parent := filepath.Dir(path)
		if parent == path {
			return time.Time{}
		}
		path = parent
	}
}

// IsWithinAny reports whether path is one of roots, or lies below one.
func IsWithinAny(path string, roots []string) bool {
	for _, root := range roots {
		if rest, ok := strings.CutPrefix(path, root); ok && (rest == "" || rest[0] == '/') {
			return true
		}
	}
	return false
}
