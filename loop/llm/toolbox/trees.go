package toolbox

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/git"
	"github.com/boucle-go/boucle/internal/paths"
)

// trees holds the real paths of the folders to work in. The model starts in the first.
type trees []string

func treesOf(req boucle.Request) trees {
	dirs := trees{req.Dir}
	for _, tree := range req.WorkTrees {
		if !tree.Closed {
			dirs = append(dirs, tree.Dir)
		}
	}
	for i, dir := range dirs {
		if absolute, err := filepath.Abs(dir); err == nil {
			dirs[i] = realPath(absolute)
		}
	}
	return dirs
}

func (t trees) describe() string {
	description := fmt.Sprintf(" In every tool, a relative path starts at %s.", t[0])
	if len(t) > 1 {
		description += fmt.Sprintf(" You may also work in %s.", strings.Join(t[1:], " and "))
	}
	return description
}

// show returns a path as the model is to write it.
func (t trees) show(path string) string {
	if name, isInside := paths.Within(t[0], path); isInside {
		return name
	}
	return path
}

// A place is a file or a folder in a work tree, which need not exist. No folder on the way to
// it was a link when it was found, and root keeps one that is made later from leading outside.
type place struct {
	root *os.Root
	// name is relative to root, and path is absolute.
	name, path string
}

// find returns the place that a path leads to. The caller closes its root.
func (t trees) find(written string) (place, error) {
	return t.open(written, realPath(paths.In(t[0], written)))
}

// findEntry is like find, but for a link it returns the link itself.
func (t trees) findEntry(written string) (place, error) {
	path := filepath.Clean(paths.In(t[0], written))
	return t.open(written, filepath.Join(realPath(filepath.Dir(path)), filepath.Base(path)))
}

// checkIsMeant refuses a relative path to a file that only another work tree has. During a
// task, the prompt names the agent's own files so, and they must not be made in the checkout.
func (t trees) checkIsMeant(written, path string) error {
	if _, err := os.Lstat(path); err == nil || !filepath.IsLocal(written) {
		return nil
	}
	for _, dir := range t[1:] {
		other := filepath.Join(dir, written)
		if _, err := os.Lstat(other); err == nil {
			return fmt.Errorf("%s does not exist, but %s does: give the whole path that you mean", path, other)
		}
	}
	return nil
}

func (t trees) open(written, path string) (place, error) {
	if err := t.checkIsMeant(written, path); err != nil {
		return place{}, err
	}
	var tree, name string
	for _, dir := range t {
		if relative, isInside := paths.Within(dir, path); isInside && len(dir) > len(tree) {
			tree, name = dir, relative
		}
	}
	if tree == "" {
		return place{}, fmt.Errorf("%w: %s leads outside your folders: use a path in %s",
			ErrDenied, written, strings.Join(t, " or "))
	}
	root, err := os.OpenRoot(tree)
	if err != nil {
		return place{}, err
	}
	return place{root: root, name: name, path: path}, nil
}

// isGits reports whether p is in a .git, in any letter case, or in a folder of another
// name where git keeps the history of a work tree.
func (t trees) isGits(p place) bool {
	isDotGit := func(part string) bool { return strings.EqualFold(part, ".git") }
	if slices.ContainsFunc(strings.Split(p.name, "/"), isDotGit) {
		return true
	}
	return slices.ContainsFunc(t, func(dir string) bool {
		repo, err := git.Locate(dir)
		if err != nil {
			return false
		}
		history := realPath(repo.CommonDir)
		_, holdsPlace := paths.Within(history, p.path)
		_, holdsTree := paths.Within(history, p.root.Name())
		return holdsPlace && !holdsTree
	})
}

// realPath follows every link in an absolute path, also one whose target does not exist yet.
func realPath(path string) string {
	path = filepath.Clean(path)
	const maxLinks = 40
	for range maxLinks {
		resolved, err := filepath.EvalSymlinks(path)
		if err == nil {
			return resolved
		}
		if !errors.Is(err, fs.ErrNotExist) {
			break // opening it fails in the same way
		}
		dir := realPath(filepath.Dir(path))
		path = filepath.Join(dir, filepath.Base(path))
		target, err := os.Readlink(path)
		if err != nil {
			break
		}
		if !filepath.IsAbs(target) {
			target = filepath.Join(dir, target)
		}
		path = filepath.Clean(target)
	}
	return path
}
