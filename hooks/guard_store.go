package hooks

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/boucle-go/boucle/internal/atomicfile"
	"github.com/boucle-go/boucle/internal/layout"
	"github.com/boucle-go/boucle/internal/statecheck"
)

// blobsDir holds the blobs. A blob is a copy of a file's content, named by its hash.
func (g Guard) blobsDir() string { return filepath.Join(g.StateDir, layout.GuardBlobsDir) }

func (g Guard) blobPath(v version) string { return filepath.Join(g.blobsDir(), v.Hash) }

// hasBlob reports whether there is a copy of v that is not damaged.
func (g Guard) hasBlob(v version) bool { return statecheck.IsSoundCopy(g.blobPath(v)) }

// saveBlob keeps the content of v, unless it is kept already.
func (g Guard) saveBlob(v version, content io.Reader) error {
	if g.hasBlob(v) {
		return nil
	}
	return g.writeBlob(v, content)
}

func (g Guard) writeBlob(v version, content io.Reader) error {
	if err := os.MkdirAll(g.blobsDir(), 0o700); err != nil {
		return err
	}
	root, err := os.OpenRoot(g.blobsDir())
	if err != nil {
		return err
	}
	defer root.Close()
	return atomicfile.Write(root, v.Hash, content, atomicfile.Options{Mode: 0o600})
}

// pruneBlobs removes the blobs that neither the baseline nor an undone change
// needs, and with them any temporary file that a killed run left.
func (g Guard) pruneBlobs(base baseline) error {
	needed, err := g.neededBlobs(base)
	if err != nil {
		return err
	}
	blobs, err := os.ReadDir(g.blobsDir())
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	// A blob that cannot be removed does not keep the others from being.
	var errs []error
	for _, blob := range blobs {
		if needed[blob.Name()] {
			continue
		}
		if err := os.Remove(filepath.Join(g.blobsDir(), blob.Name())); err != nil {
			errs = append(errs, err)
		}
	}
	return errors.Join(errs...)
}

func (g Guard) neededBlobs(base baseline) (map[string]bool, error) {
	records, err := g.loadUndone()
	if err != nil {
		return nil, err
	}
	needed := map[string]bool{}
	for _, record := range records {
		needed[record.After.Hash] = true
	}
	for _, tree := range base.Trees {
		for _, v := range tree.Files {
			needed[v.Hash] = true
		}
	}
	return needed, nil
}

// restore makes the files under dir as wanted has them. It never writes outside dir.
func (g Guard) restore(dir string, files []string, wanted snapshot) error {
	if len(files) == 0 {
		return nil
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()

	// A file that cannot be restored must not leave the others as the model wrote them.
	var errs []error
	// Removals come first: a link or a folder may stand in a file's way.
	for _, path := range files {
		if !wanted[path].exists() {
			errs = append(errs, root.RemoveAll(path))
		}
	}
	for _, path := range files {
		if wanted[path].exists() {
			errs = append(errs, g.restoreFile(root, path, wanted[path]))
		}
	}
	return errors.Join(errs...)
}

// restoreFile replaces whatever is at path with v. It need not be atomic: if it
// is killed, the baseline or the undone change is still there to do it again.
func (g Guard) restoreFile(root *os.Root, path string, v version) error {
	content, err := os.ReadFile(g.blobPath(v))
	if err != nil {
		return err
	}
	if newVersion(content, v.Mode) != v {
		return fmt.Errorf("%s was left as it is, since the copy %s is damaged", path, g.blobPath(v))
	}
	if err := root.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	if err := root.RemoveAll(path); err != nil {
		return err
	}
	if v.Mode&fs.ModeSymlink != 0 {
		return root.Symlink(string(content), path)
	}
	return root.WriteFile(path, content, v.Mode.Perm())
}
