package atomicfile_test

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/boucle-go/boucle/internal/atomicfile"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
)

func openRoot(t *testing.T, dir string) *os.Root {
	t.Helper()
	root, err := os.OpenRoot(dir)
	testenv.Must(t, err)
	t.Cleanup(func() { root.Close() })
	return root
}

func TestAFailedWriteLeavesTheOldFileAndNothingElse(t *testing.T) {
	dir := testenv.Dir(t, "note", "old")
	broken := io.MultiReader(strings.NewReader("half"), iotest.ErrReader(errors.New("the disk is full")))

	err := atomicfile.Write(openRoot(t, dir), "note", broken, atomicfile.Options{Mode: 0o600})

	testenv.Fails(t, err, "the disk is full")
	testenv.Equal(t, "content", testenv.Read(t, dir, "note"), "old")
	files, err := os.ReadDir(dir)
	testenv.Must(t, err)
	testenv.Equal(t, "files", len(files), 1)
}

func TestNoLinkLeadsAWriteElsewhere(t *testing.T) {
	outside := testenv.Dir(t, "victim", "untouched")
	dir := testenv.Dir(t)
	testenv.Must(t, os.Symlink(outside+"/victim", dir+"/note"))
	testenv.Must(t, os.Symlink(outside+"/victim", dir+"/temp"))
	testenv.Must(t, os.Symlink(outside, dir+"/folder"))
	opts := atomicfile.Options{Mode: 0o600, Temp: "temp"}

	testenv.Must(t, atomicfile.WriteFile(dir+"/note", []byte("new"), opts))
	testenv.Fails(t, atomicfile.Write(openRoot(t, dir), "folder/victim", strings.NewReader("new"), opts), "escapes")

	testenv.Equal(t, "the file", testenv.Read(t, dir, "note"), "new")
	testenv.Equal(t, "the link's target", testenv.Read(t, outside, "victim"), "untouched")
}

func TestPermissions(t *testing.T) {
	for want, keep := range map[fs.FileMode]bool{0o600: false, 0o754: true} {
		path := filepath.Join(testenv.Dir(t, "note", "old"), "note")
		testenv.Must(t, os.Chmod(path, 0o754))

		testenv.Must(t, atomicfile.WriteFile(path, []byte("new"), atomicfile.Options{Mode: 0o600, KeepMode: keep}))

		info, err := os.Stat(path)
		testenv.Must(t, err)
		testenv.Equal(t, "mode", info.Mode().Perm(), want)
	}
}
