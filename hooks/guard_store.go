package hooks

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/google/renameio/v2"
)

const (
	heldKey = "held"
	// maxHeld is how many changes to one file are kept.
	maxHeld = 20
)

// An Undone is a change that a [Guard] undid and has kept.
type Undone struct {
	// Tree names the work tree, and Dir is its folder.
	Tree string `json:"tree"`
	Dir  string `json:"dir"`
	// Path is the file, relative to Dir.
	Path string `json:"path"`
	// Iteration is the id of the run during which it changed.
	Iteration string `json:"iteration"`
	// Time is when it was undone.
	Time time.Time `json:"time"`
	// Copy is a file with the changed content, or "" if the file was removed.
	Copy string `json:"copy"`
}

type held struct {
	Undone
	Before version `json:"before"`
	After  version `json:"after"`
}

func (g Guard) blob(v version) string { return filepath.Join(g.StateDir, "blobs", v.Hash) }

// keep stores content by its hash, and reports whether it was new.
func (g Guard) keep(v version, content io.Reader) (bool, error) {
	if _, err := os.Stat(g.blob(v)); err == nil {
		return false, nil
	}
	if err := os.MkdirAll(filepath.Dir(g.blob(v)), 0o700); err != nil {
		return false, err
	}
	f, err := renameio.TempFile(filepath.Dir(g.blob(v)), g.blob(v))
	if err != nil {
		return false, err
	}
	if _, err = io.Copy(f, content); err == nil {
		err = f.CloseAtomicallyReplace()
	}
	return true, errors.Join(err, f.Cleanup())
}

// prune removes the contents that neither b nor a held change needs.
func (g Guard) prune(b baseline) error {
	var all []held
	if err := g.state().Load(heldKey, &all); err != nil {
		return err
	}
	needed := map[string]bool{}
	for _, h := range all {
		needed[h.After.Hash] = true
	}
	for _, t := range b.Trees {
		for _, v := range t.Files {
			needed[v.Hash] = true
		}
	}
	files, err := os.ReadDir(filepath.Join(g.StateDir, "blobs"))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	for _, f := range files {
		if !needed[f.Name()] {
			err = errors.Join(err, os.Remove(g.blob(version{Hash: f.Name()})))
		}
	}
	return err
}

func (g Guard) hold(t guardedTree, iteration string, changed []string, now snapshot) error {
	var all []held
	return g.state().Update(heldKey, &all, func() error {
		for _, p := range changed {
			h := held{Undone{Tree: t.Name, Dir: t.Dir, Path: p, Iteration: iteration, Time: time.Now().UTC()}, t.Files[p], now[p]}
			newer := 0
			for i, old := range slices.Backward(all) {
				if old.Dir != h.Dir || old.Path != p {
					continue
				}
				if newer++; newer >= maxHeld || old.After == h.After {
					all = slices.Delete(all, i, i+1)
				}
			}
			all = append(all, h)
		}
		return nil
	})
}

// put makes the files under dir as snap has them. It never writes outside dir.
func (g Guard) put(dir string, files []string, snap snapshot) error {
	if len(files) == 0 {
		return nil
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	// Removals come first: a link or a folder may stand in a file's way.
	for _, p := range files {
		if snap[p].Hash == "" {
			err = errors.Join(err, root.RemoveAll(p))
		}
	}
	for _, p := range files {
		v := snap[p]
		if v.Hash == "" {
			continue
		}
		data, putErr := os.ReadFile(g.blob(v))
		if putErr == nil {
			putErr = errors.Join(root.MkdirAll(filepath.Dir(p), 0o755), root.RemoveAll(p))
		}
		if putErr == nil && v.Mode&fs.ModeSymlink != 0 {
			putErr = root.Symlink(string(data), p)
		} else if putErr == nil {
			putErr = root.WriteFile(p, data, v.Mode.Perm())
		}
		err = errors.Join(err, putErr)
	}
	return err
}

// Undone returns the changes that wait for review, oldest first.
func (g Guard) Undone() ([]Undone, error) {
	var all []held
	err := g.state().Load(heldKey, &all)
	list := []Undone{}
	for _, h := range all {
		if h.After.Hash != "" {
			h.Copy = g.blob(h.After)
		}
		list = append(list, h.Undone)
	}
	return list, err
}

// Accept makes an undone change again. It fails during a run, which would
// undo it once more, and if the file has been edited since.
func (g Guard) Accept(u Undone) error {
	if g.Armed() {
		return errors.New("a run is in progress or was killed, and would undo this again: accept it when a run has ended")
	}
	return g.settle(u, func(h held) error {
		now, err := readVersion(filepath.Join(h.Dir, h.Path), nil)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		if now.Hash != h.Before.Hash && now.Hash != h.After.Hash {
			return fmt.Errorf("%s has been edited since: take what you want from %s, then discard the change", h.Path, g.blob(h.After))
		}
		return g.put(h.Dir, []string{h.Path}, snapshot{h.Path: h.After})
	})
}

// Discard forgets an undone change.
func (g Guard) Discard(u Undone) error { return g.settle(u, func(held) error { return nil }) }

func (g Guard) settle(u Undone, f func(held) error) error {
	var all []held
	return g.state().Update(heldKey, &all, func() error {
		i := slices.IndexFunc(all, func(h held) bool { return h.Dir == u.Dir && h.Path == u.Path && h.Time.Equal(u.Time) })
		if i < 0 {
			return fmt.Errorf("no change to %s waits for review", u.Path)
		}
		err := f(all[i])
		all = slices.Delete(all, i, i+1)
		return err
	})
}
