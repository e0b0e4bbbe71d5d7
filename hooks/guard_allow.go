package hooks

import (
	"io"
	"os"
	"path/filepath"

	"github.com/boucle-go/boucle/internal/textfile"
)

// An Edit is a change to the text of a protected file, as [Guard.Allow] is shown it.
type Edit struct {
	_ [0]func() // room to grow: no == and no unkeyed literals

	// Tree names the work tree, and Path is the file, relative to that.
	Tree, Path string
	// Before is the text that the guard would restore, and After the text as it is now.
	Before, After string
}

// acceptAllowed takes into tree.Files the edits that g.Allow lets stand.
func (g Guard) acceptAllowed(tree guardedTree, onDisk snapshot) {
	for _, path := range tree.Files.diff(onDisk) {
		if g.allows(tree, path, onDisk[path]) {
			tree.Files[path] = onDisk[path]
		}
	}
}

// allows reports whether g.Allow lets a file stand as the version now. It is asked
// only about an ordinary file whose content is all that has changed.
func (g Guard) allows(tree guardedTree, path string, now version) bool {
	old := tree.Files[path]
	sameKind := old.exists() && now.exists() && now.sameAs(version{Hash: now.Hash, Mode: old.Mode})
	if g.Allow == nil || !sameKind || !now.Mode.IsRegular() {
		return false
	}
	before, ok := readAsVersion(g.blobPath(old), old)
	if !ok {
		return false
	}
	after, ok := readAsVersion(filepath.Join(tree.Dir, path), now)
	return ok && g.Allow(Edit{Tree: tree.Name, Path: path, Before: before, After: after})
}

// readAsVersion returns the text of a file, if that has the content of v.
func readAsVersion(file string, v version) (string, bool) {
	const maxEditBytes = 1 << 20
	f, err := os.Open(file)
	if err != nil {
		return "", false
	}
	defer f.Close()
	content, err := io.ReadAll(io.LimitReader(f, maxEditBytes)) // a longer file fails the comparison
	if err != nil || newVersion(content, v.Mode) != v {
		return "", false
	}
	return textfile.Decode(content), true
}
