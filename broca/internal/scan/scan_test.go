package scan_test

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"golang.org/x/sys/unix"

	"github.com/boucle-go/boucle/broca/internal/scan"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
)

// top is the folder that the tests scan.
const top = "top"

// newRoot returns a root whose folder top holds files of the given names.
func newRoot(t *testing.T, names ...string) *os.Root {
	t.Helper()
	root, err := os.OpenRoot(t.TempDir())
	testenv.Must(t, err)
	t.Cleanup(func() { root.Close() })
	testenv.Must(t, root.Mkdir(top, 0o755))
	for _, name := range names {
		write(t, root, name, "old")
	}
	return root
}

func write(t *testing.T, root *os.Root, name, content string) {
	t.Helper()
	testenv.Write(t, filepath.Join(root.Name(), top), name, content)
}

// walk returns what is under top, sorted by name.
func walk(t *testing.T, root *os.Root, w *scan.Watcher) []scan.File {
	t.Helper()
	files, err := scan.Walk(root, top, nil, w)
	testenv.Must(t, err)
	slices.SortFunc(files, func(a, b scan.File) int { return strings.Compare(a.Name, b.Name) })
	return files
}

func namesOf(files []scan.File) string {
	var names []string
	for _, f := range files {
		names = append(names, f.Name)
	}
	return strings.Join(names, " ")
}

// awaitStamp waits until a file is old enough to have a stamp, and returns it.
func awaitStamp(t *testing.T, root *os.Root, name string) uint64 {
	t.Helper()
	var f scan.File
	testenv.Eventually(t, "a stamp for "+name, func() bool {
		f, _ = scan.Stat(root, top, name)
		return f.Stamp != 0
	})
	return f.Stamp
}

func TestWanted(t *testing.T) {
	for name, want := range map[string]bool{"a.md": true, "A.MD": true, ".a.md": false, "a.md~": false, "md": false} {
		testenv.Equal(t, name, scan.Wanted(name), want)
	}
}

func TestWalkListsMarkdownAtAnyDepth(t *testing.T) {
	root := newRoot(t, "a.md", "b.txt", "plain", ".c.md", ".git/d.md", "sub/deep/e.MD", "folder.md/f.md")
	files := walk(t, root, nil)
	testenv.Equal(t, "names", namesOf(files), "a.md folder.md/f.md sub/deep/e.MD")
	for _, f := range files {
		testenv.Must(t, f.Err)
	}
}

func TestWalkOfAMissingFolderFindsNothing(t *testing.T) {
	files, err := scan.Walk(newRoot(t, "a.md"), "missing", nil, nil)
	testenv.Must(t, err)
	testenv.Equal(t, "files", len(files), 0)
}

func TestWalkOfAFileFails(t *testing.T) {
	_, err := scan.Walk(newRoot(t, "a.md"), "top/a.md", nil, nil)
	testenv.Fails(t, err, "not a directory")
}

func TestWalkReportsLinksAndDoesNotFollowThem(t *testing.T) {
	root := newRoot(t, "sub/a.md")
	testenv.Must(t, root.Symlink("sub/a.md", "top/file.md"))
	testenv.Must(t, root.Symlink("sub", "top/folder"))
	testenv.Must(t, root.Symlink("sub/a.md", "top/picture.png"))

	files := walk(t, root, nil)
	testenv.Equal(t, "names", namesOf(files), "file.md folder sub/a.md")
	for _, link := range files[:2] {
		testenv.Fails(t, link.Err, "symbolic link")
		testenv.Equal(t, "stamp", link.Stamp, 0)
	}
}

func TestWalkGoesOnPastAFolderThatItCannotList(t *testing.T) {
	if testenv.RanWithoutRoot(t) {
		return
	}
	root := newRoot(t, "a.md")
	testenv.Must(t, root.Mkdir("top/locked", 0))

	files := walk(t, root, nil)
	testenv.Equal(t, "names", namesOf(files), "a.md locked")
	testenv.Equal(t, "the error is ErrPermission", errors.Is(files[1].Err, fs.ErrPermission), true)
}

// A folder this large is shared among goroutines.
func TestWalkStampsEveryFileOfALargeFolder(t *testing.T) {
	var names []string
	for i := range 1100 {
		names = append(names, fmt.Sprintf("%04d.md", i))
	}
	root := newRoot(t, names...)
	awaitStamp(t, root, names[len(names)-1])

	files := walk(t, root, nil)
	testenv.Equal(t, "names", namesOf(files), strings.Join(names, " "))
	for _, f := range files {
		testenv.Equal(t, "the stamp of "+f.Name, f.Stamp, awaitStamp(t, root, f.Name))
	}
}

func TestStampShowsAnEditThatKeepsSizeAndTime(t *testing.T) {
	root := newRoot(t, "a.md")
	before := awaitStamp(t, root, "a.md")
	testenv.Equal(t, "the stamp of an untouched file", awaitStamp(t, root, "a.md"), before)
	info, err := root.Stat("top/a.md")
	testenv.Must(t, err)

	write(t, root, "a.md", "new")
	testenv.Must(t, root.Chtimes("top/a.md", info.ModTime(), info.ModTime()))

	if awaitStamp(t, root, "a.md") == before {
		t.Error("the edit left the stamp as it was")
	}
}

func TestAFileThatJustChangedHasNoStamp(t *testing.T) {
	root := newRoot(t, "a.md")
	var st unix.Stat_t
	testenv.Must(t, unix.Stat(filepath.Join(root.Name(), "top/a.md"), &st))
	changed := time.Unix(st.Ctim.Unix())

	// The fake clock starts in the year 2000, and sleeps its way to the change.
	synctest.Test(t, func(t *testing.T) {
		hasStampAt := func(age time.Duration) bool {
			time.Sleep(time.Until(changed.Add(age)))
			f, _ := scan.Stat(root, top, "a.md")
			return f.Stamp != 0
		}
		testenv.Equal(t, "a stamp with the clock far behind", hasStampAt(-time.Hour), true)
		testenv.Equal(t, "a stamp at once", hasStampAt(0), false)
		testenv.Equal(t, "a stamp within the tick", hasStampAt(24*time.Millisecond), false)
		testenv.Equal(t, "a stamp after the longest tick", hasStampAt(2*time.Second), true)
	})
}

func TestStat(t *testing.T) {
	root := newRoot(t, "sub/a.md")
	for name, want := range map[string]bool{"sub/a.md": true, "sub/b.md": false, "missing/a.md": false} {
		f, exists := scan.Stat(root, top, name)
		testenv.Equal(t, "name", f.Name, name)
		testenv.Equal(t, name+" exists", exists, want)
	}

	// What cannot be read is still there, so that the caller reports it.
	testenv.Must(t, root.Symlink("sub/a.md", "top/link.md"))
	f, exists := scan.Stat(root, top, "link.md")
	testenv.Equal(t, "the link exists", exists, true)
	testenv.Fails(t, f.Err, "symbolic link")
}

func TestANilWatcherNeverKnows(t *testing.T) {
	var w *scan.Watcher
	defer w.Close()
	root := newRoot(t, "a.md")
	walk(t, root, w)
	_, known := w.Changed(root, top)
	testenv.Equal(t, "known", known, false)
}
