package hooks

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/boucle-go/boucle/internal/paths"
)

// A version is a file's content and kind. The zero value is no file.
type version struct {
	Hash string      `json:"hash"`
	Mode fs.FileMode `json:"mode"`
}

func newVersion(content []byte, mode fs.FileMode) version {
	return version{Hash: fmt.Sprintf("%x", sha256.Sum256(content)), Mode: mode}
}

func (v version) exists() bool { return v.Hash != "" }

// sameAs compares as git does: by content, kind of file and the owner's execute
// bit, and not by what the umask decides.
func (v version) sameAs(other version) bool {
	const compared = fs.ModeType | 0o100
	return v.Hash == other.Hash && v.Mode&compared == other.Mode&compared
}

// A snapshot maps paths, relative to some folder, to what was there.
type snapshot map[string]version

// diff returns the sorted paths at which two snapshots differ.
func (s snapshot) diff(other snapshot) []string {
	both := snapshot{}
	maps.Copy(both, other)
	maps.Copy(both, s)
	var changed []string
	for file := range both {
		if !s[file].sameAs(other[file]) {
			changed = append(changed, file)
		}
	}
	slices.Sort(changed)
	return changed
}

// A saveFunc keeps the content of a version.
type saveFunc func(v version, content io.Reader) error

// takeSnapshot notes what patterns match under root, and gives each content to
// save, if that is not nil. A symbolic link counts as a file that holds its
// target, and is not followed.
func takeSnapshot(root string, patterns []string, save saveFunc) (snapshot, error) {
	files := snapshot{}
	visit := func(file string, entry fs.DirEntry, walkErr error) error {
		if errors.Is(walkErr, fs.ErrNotExist) || errors.Is(walkErr, syscall.ENOTDIR) {
			return nil
		}
		if walkErr != nil {
			return walkErr
		}
		if entry.IsDir() && entry.Name() == ".git" {
			return fs.SkipDir
		}
		rel, err := filepath.Rel(root, file)
		if err != nil {
			return err
		}
		if entry.IsDir() || isEditorLitter(entry.Name()) || !paths.Match(patterns, rel) {
			return nil
		}
		v, err := readVersion(file, save)
		if errors.Is(err, fs.ErrNotExist) { // it was removed during the walk
			return nil
		}
		if err != nil {
			return err
		}
		files[rel] = v
		return nil
	}
	for _, pattern := range patterns {
		if err := filepath.WalkDir(filepath.Join(root, literalPrefix(pattern)), visit); err != nil {
			return nil, err
		}
	}
	return files, nil
}

// literalPrefix returns the file or folder that holds all that pattern can match.
func literalPrefix(pattern string) string {
	pattern = path.Clean(pattern)
	if !strings.ContainsAny(pattern, "*?[{") {
		return pattern
	}
	folder, _ := doublestar.SplitPattern(pattern)
	return folder
}

// isEditorLitter reports whether name is that of a file which an editor or the
// Finder may drop in at any time, and which nothing loads.
func isEditorLitter(name string) bool {
	isSwapFile := strings.HasPrefix(name, ".") && strings.HasSuffix(name, ".swp")
	return isSwapFile || name == ".DS_Store"
}

// readVersion returns the version of a file, and gives its content to save, if
// that is not nil. It streams the file, so that none is too large to undo.
func readVersion(file string, save saveFunc) (version, error) {
	info, err := os.Lstat(file)
	if err != nil {
		return version{}, err
	}
	switch {
	case info.Mode()&fs.ModeSymlink != 0:
		target, err := os.Readlink(file)
		if err != nil {
			return version{}, err
		}
		return hashAndSave(strings.NewReader(target), info.Mode(), save)
	case info.Mode().IsRegular():
		f, err := os.Open(file)
		if err != nil {
			return version{}, err
		}
		defer f.Close()
		return hashAndSave(f, info.Mode(), save)
	default: // reading a pipe or a device might never end
		return hashAndSave(strings.NewReader(""), info.Mode(), save)
	}
}

func hashAndSave(content io.ReadSeeker, mode fs.FileMode, save saveFunc) (version, error) {
	hash := sha256.New()
	if _, err := io.Copy(hash, content); err != nil {
		return version{}, err
	}
	v := version{Hash: fmt.Sprintf("%x", hash.Sum(nil)), Mode: mode}
	if save == nil {
		return v, nil
	}
	if _, err := content.Seek(0, io.SeekStart); err != nil {
		return version{}, err
	}
	if err := save(v, content); err != nil {
		return version{}, err
	}
	return v, nil
}
