// Package scan finds the Markdown files under a folder, and notices when they
// change.
package scan

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"runtime"
	"strings"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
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

var errLink = errors.New("it is a symbolic link, and links are not followed: put the file itself here")

// Wanted reports whether a file of that name is an entry.
func Wanted(name string) bool {
	return !strings.HasPrefix(name, ".") && strings.EqualFold(path.Ext(name), ".md")
}

// Walk lists what is under top, which need not exist. It skips names that
// start with a dot. If w is not nil, it watches what Walk listed.
func Walk(root *os.Root, top string, w *Watcher) ([]File, error) {
	files, err := walk(root, top, "", w)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return files, err
}

func walk(root *os.Root, top, prefix string, w *Watcher) ([]File, error) {
	dir, err := root.OpenFile(path.Join(top, prefix), os.O_RDONLY|syscall.O_DIRECTORY, 0)
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	w.add(dir, prefix) // before listing, so that no change falls between
	names, err := dir.Readdirnames(-1)
	if err != nil {
		return nil, err
	}
	found, modes := statAll(int(dir.Fd()), names)
	var below []File
	files := found[:0]
	for i, f := range found {
		switch {
		case names[i][0] == '.' || errors.Is(f.Err, fs.ErrNotExist):
		case modes[i] == unix.S_IFDIR:
			sub, err := walk(root, top, prefix+names[i]+"/", w)
			if below = append(below, sub...); err != nil && !errors.Is(err, fs.ErrNotExist) {
				below = append(below, File{Name: prefix + names[i], Err: err})
			}
		case Wanted(names[i]) || modes[i] == unix.S_IFLNK && path.Ext(names[i]) == "":
			f.Name = prefix + names[i]
			files = append(files, f)
		}
	}
	return append(files, below...), nil
}

// statAll is where a one-shot recall spends its time, so it uses every core.
func statAll(dir int, names []string) ([]File, []uint32) {
	files, modes := make([]File, len(names)), make([]uint32, len(names))
	now := time.Now()
	share := max(512, len(names)/runtime.GOMAXPROCS(0)+1)
	var wg sync.WaitGroup
	for from := 0; from < len(names); from += share {
		wg.Go(func() {
			for i := from; i < min(from+share, len(names)); i++ {
				files[i], modes[i] = stat(dir, names[i], now)
			}
		})
	}
	wg.Wait()
	return files, modes
}

func stat(dir int, name string, now time.Time) (f File, mode uint32) {
	var st unix.Stat_t
	for f.Err = unix.EINTR; errors.Is(f.Err, unix.EINTR); {
		f.Err = unix.Fstatat(dir, name, &st, unix.AT_SYMLINK_NOFOLLOW)
	}
	if mode = uint32(st.Mode) & unix.S_IFMT; mode == unix.S_IFLNK { //nolint:unconvert // 16 bits on macOS
		f.Err = errLink
	}
	// A file's clock moves in ticks, of up to two seconds if it has no fraction.
	tick := 25 * time.Millisecond
	if st.Ctim.Nsec == 0 {
		tick = 2 * time.Second
	}
	if f.Err != nil || now.Sub(time.Unix(st.Ctim.Unix())).Abs() < tick {
		return f, mode
	}
	// The change time gives away an edit that restored the size and mtime.
	for _, v := range [...]uint64{st.Ino, uint64(st.Size), uint64(st.Mtim.Nano()), uint64(st.Ctim.Nano())} {
		f.Stamp = (f.Stamp ^ v) * 0x9E3779B97F4A7C15
		f.Stamp ^= f.Stamp >> 32
	}
	f.Stamp |= 1
	return f, mode
}

// Stat looks at one file under top, and reports whether it is there.
func Stat(root *os.Root, top, name string) (File, bool) {
	dir, err := root.Open(path.Join(top, path.Dir(name)))
	f := File{Err: err}
	if err == nil {
		defer dir.Close()
		f, _ = stat(int(dir.Fd()), path.Base(name), time.Now())
	}
	f.Name = name
	return f, !errors.Is(f.Err, fs.ErrNotExist)
}
