// Package scan finds the Markdown files under a folder, and notices when they
// change: by their stamps, and where the system allows it by a [Watcher].
package scan

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"strings"
	"syscall"
	"time"
)

// A File is a Markdown file, or a folder that could not be listed.
type File struct {
	// Name is relative to the folder that was scanned.
	Name string
	// Stamp changes when the file does. It is 0 if the file changed so
	// recently that a further change could leave no trace.
	Stamp uint64
	// Err says why it cannot be read.
	Err error
}

// Wanted reports whether a file of that name is an entry.
func Wanted(name string) bool {
	return !isHidden(name) && strings.EqualFold(path.Ext(name), ".md")
}

func isHidden(name string) bool {
	return strings.HasPrefix(name, ".")
}

// Walk lists what is under top, which need not exist. It skips names that
// start with a dot, and the files and folders for which skip, if set, reports true.
// If w is not nil, it watches what Walk listed.
func Walk(root *os.Root, top string, skip func(name string) bool, w *Watcher) ([]File, error) {
	files, err := walker{root: root, top: top, skip: skip, watcher: w}.list("")
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return files, err
}

// A walker holds the arguments of one Walk.
type walker struct {
	root    *os.Root
	top     string
	skip    func(name string) bool
	watcher *Watcher
}

// list returns the files in one folder, and then those below it. The prefix is
// the folder's path from top with a final slash, or "" for top itself.
func (w walker) list(prefix string) ([]File, error) {
	dir, err := w.root.OpenFile(path.Join(w.top, prefix), os.O_RDONLY|syscall.O_DIRECTORY, 0)
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	w.watcher.add(dir, prefix) // before listing, so that no change falls between
	names, err := dir.Readdirnames(-1)
	if err != nil {
		return nil, err
	}

	all, kinds := statAll(int(dir.Fd()), names)
	files := all[:0] // filtered in place, as a folder may be very large
	var below []File
	for i, f := range all {
		name := names[i]
		if isHidden(name) || errors.Is(f.Err, fs.ErrNotExist) {
			continue
		}
		if w.skip != nil && w.skip(prefix+name) {
			continue
		}
		// A link without an extension may lead to a folder of entries, so it is reported too.
		mayLinkToFolder := kinds[i] == kindLink && path.Ext(name) == ""
		switch {
		case kinds[i] == kindFolder:
			below = append(below, w.listSubfolder(prefix+name)...)
		case Wanted(name) || mayLinkToFolder:
			f.Name = prefix + name
			files = append(files, f)
		}
	}
	return append(files, below...), nil
}

// listSubfolder is like list, but returns a failure as a File, so that one bad
// folder does not hide the rest.
func (w walker) listSubfolder(name string) []File {
	files, err := w.list(name + "/")
	if errors.Is(err, fs.ErrNotExist) {
		return nil // it was removed during the walk
	}
	if err != nil {
		return []File{{Name: name, Err: err}}
	}
	return files
}

// Stat looks at one file under top, and reports whether it is there. A file
// that cannot be looked at counts as there, and has an Err.
func Stat(root *os.Root, top, name string) (File, bool) {
	dir, err := root.Open(path.Join(top, path.Dir(name)))
	if err != nil {
		return File{Name: name, Err: err}, !errors.Is(err, fs.ErrNotExist)
	}
	defer dir.Close()
	f, _ := stat(int(dir.Fd()), path.Base(name), time.Now())
	f.Name = name
	return f, !errors.Is(f.Err, fs.ErrNotExist)
}
