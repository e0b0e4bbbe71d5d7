package scan_test

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/boucle-go/boucle/broca/internal/scan"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
)

func newWatcher(t *testing.T, root *os.Root) *scan.Watcher {
	t.Helper()
	dir, err := root.Open(".")
	testenv.Must(t, err)
	defer dir.Close()
	if !scan.IsLocal(int(dir.Fd())) {
		testenv.Missing(t, "a temporary folder on a local file system")
	}
	w := scan.NewWatcher()
	if w == nil {
		testenv.Missing(t, "a spare inotify instance")
	}
	t.Cleanup(w.Close)
	return w
}

func checkChanged(t *testing.T, w *scan.Watcher, root *os.Root, want string) {
	t.Helper()
	names, known := w.Changed(root, top)
	slices.Sort(names)
	testenv.Equal(t, "known", known, true)
	testenv.Equal(t, "changed", strings.Join(names, " "), want)
}

func checkNeedsWalk(t *testing.T, w *scan.Watcher, root *os.Root) {
	t.Helper()
	_, known := w.Changed(root, top)
	testenv.Equal(t, "known", known, false)
}

func TestWatcherNamesEachChangedFileOnce(t *testing.T) {
	root := newRoot(t, "edited.md", "mode.md", "moved.md", "removed.md", "same.md", "sub/deep.md")
	w := newWatcher(t, root)
	walk(t, root, w)
	checkChanged(t, w, root, "")

	write(t, root, "added.md", "new")
	write(t, root, "edited.md", "new")
	write(t, root, "sub/deep.md", "new")
	write(t, root, "other.txt", "new")
	write(t, root, ".hidden.md", "new")
	testenv.Must(t, root.Chmod("top/mode.md", 0o600))
	testenv.Must(t, root.Rename("top/moved.md", "top/sub/moved.md"))
	testenv.Must(t, root.Remove("top/removed.md"))
	testenv.Must(t, root.Symlink("same.md", "top/link.md"))

	checkChanged(t, w, root, "added.md edited.md link.md mode.md moved.md removed.md sub/deep.md sub/moved.md")
	checkChanged(t, w, root, "")
}

func TestWatcherSeesAWriteToAFileThatStaysOpen(t *testing.T) {
	root := newRoot(t, "a.md")
	w := newWatcher(t, root)
	walk(t, root, w)

	f, err := root.OpenFile("top/a.md", os.O_WRONLY, 0)
	testenv.Must(t, err)
	defer f.Close()
	_, err = f.WriteString("new")
	testenv.Must(t, err)

	checkChanged(t, w, root, "a.md")
}

func TestWatcherKnowsNothingBeforeAWalk(t *testing.T) {
	root := newRoot(t, "a.md")
	checkNeedsWalk(t, newWatcher(t, root), root)
}

func TestANewFolderNeedsAWalk(t *testing.T) {
	root := newRoot(t)
	w := newWatcher(t, root)
	walk(t, root, w)

	write(t, root, "sub/a.md", "old")
	checkNeedsWalk(t, w, root)

	walk(t, root, w)
	write(t, root, "sub/a.md", "new")
	checkChanged(t, w, root, "sub/a.md")
}

// No event tells of this change, since the watched folder itself is untouched.
func TestAnotherFolderAtTheSamePathNeedsAWalk(t *testing.T) {
	root := newRoot(t, "a.md")
	w := newWatcher(t, root)
	walk(t, root, w)

	checkNeedsWalk(t, w, newRoot(t, "a.md"))
}

func TestARemovedFolderNeedsAWalk(t *testing.T) {
	root := newRoot(t, "a.md")
	w := newWatcher(t, root)
	walk(t, root, w)

	testenv.Must(t, root.RemoveAll(top))
	checkNeedsWalk(t, w, root)
}
