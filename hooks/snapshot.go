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

// A snapshot maps paths, relative to some folder, to what was there.
type snapshot map[string]version

func (s snapshot) diff(other snapshot) []string {
	all := snapshot{}
	maps.Copy(all, other)
	maps.Copy(all, s)
	return slices.DeleteFunc(slices.Sorted(maps.Keys(all)), func(p string) bool {
		// Like git, mind the kind of file and its execute bit, and not the umask.
		const kind = fs.ModeType | 0o100
		return s[p].Hash == other[p].Hash && s[p].Mode&kind == other[p].Mode&kind
	})
}

// scan takes a snapshot of what patterns match under root, and gives each
// content to keep, if that is not nil. A symbolic link counts as a file that
// holds its target, and is not followed.
func scan(root string, patterns []string, keep func(version, io.Reader) error) (snapshot, error) {
	snap := snapshot{}
	visit := func(file string, d fs.DirEntry, err error) error {
		if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
			return nil
		} else if err != nil {
			return err
		}
		rel, err := filepath.Rel(root, file)
		if d.IsDir() && d.Name() == ".git" {
			return fs.SkipDir
		}
		// Editors and the Finder drop these in at any time, and nothing loads them.
		if name := d.Name(); err != nil || d.IsDir() || name == ".DS_Store" || strings.HasPrefix(name, ".") && strings.HasSuffix(name, ".swp") || !paths.Match(patterns, rel) {
			return err
		}
		v, err := readVersion(file, keep)
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		snap[rel] = v
		return err
	}
	for _, pattern := range patterns {
		start := path.Clean(pattern)
		if strings.ContainsAny(start, "*?[{") {
			start, _ = doublestar.SplitPattern(start)
		}
		if err := filepath.WalkDir(filepath.Join(root, start), visit); err != nil {
			return nil, err
		}
	}
	return snap, nil
}

// readVersion streams the file, so that none is too large to undo.
func readVersion(file string, keep func(version, io.Reader) error) (version, error) {
	info, err := os.Lstat(file)
	if err != nil {
		return version{}, err
	}
	var content io.ReadSeeker = strings.NewReader("")
	if info.Mode()&fs.ModeSymlink != 0 {
		target, err := os.Readlink(file)
		if err != nil {
			return version{}, err
		}
		content = strings.NewReader(target)
	} else if info.Mode().IsRegular() {
		f, err := os.Open(file)
		if err != nil {
			return version{}, err
		}
		defer f.Close()
		content = f
	}
	hash := sha256.New()
	_, err = io.Copy(hash, content)
	v := version{fmt.Sprintf("%x", hash.Sum(nil)), info.Mode()}
	if err == nil && keep != nil {
		if _, err = content.Seek(0, io.SeekStart); err == nil {
			err = keep(v, content)
		}
	}
	return v, err
}

func newVersion(data []byte, mode fs.FileMode) version {
	return version{fmt.Sprintf("%x", sha256.Sum256(data)), mode}
}
