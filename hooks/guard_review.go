package hooks

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"time"

	"github.com/boucle-go/boucle/internal/layout"
)

// maxUndonePerFile is how many changes to one file are kept.
const maxUndonePerFile = 20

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
	// Outdated says that the file has been edited since, so the change can no longer be accepted.
	Outdated bool `json:"outdated,omitempty"`
}

func (u Undone) sameFile(other Undone) bool { return u.Dir == other.Dir && u.Path == other.Path }

// An undoneRecord is an [Undone] as it is stored.
type undoneRecord struct {
	Undone
	// Before is what the guard restored, and After what the change had made of it.
	Before version `json:"before"`
	After  version `json:"after"`
}

func (g Guard) loadUndone() ([]undoneRecord, error) {
	if g.StateDir == "" {
		return nil, errors.New("hooks: Guard.StateDir is required")
	}
	var records []undoneRecord
	err := g.state().Load(layout.UndoneKey, &records)
	return records, err
}

// recordUndone keeps for review the changed files, as attempted has them.
func (g Guard) recordUndone(tree guardedTree, iteration string, changed []string, attempted snapshot) error {
	var records []undoneRecord
	return g.state().Update(layout.UndoneKey, &records, func() error {
		for _, path := range changed {
			records = addRecord(records, undoneRecord{
				Undone: Undone{
					Tree:      tree.Name,
					Dir:       tree.Dir,
					Path:      path,
					Iteration: iteration,
					Time:      time.Now().UTC(),
				},
				Before: tree.Files[path],
				After:  attempted[path],
			})
		}
		return nil
	})
}

// addRecord appends a record. Of the same file's earlier ones, it drops any with
// the same result, and those that are over the limit.
func addRecord(records []undoneRecord, added undoneRecord) []undoneRecord {
	count := 1 // the file's records so far, from the newest back
	for i, old := range slices.Backward(records) {
		if !old.sameFile(added.Undone) {
			continue
		}
		count++
		if count > maxUndonePerFile || old.After == added.After {
			records = slices.Delete(records, i, i+1)
		}
	}
	return append(records, added)
}

// Undone returns the changes that wait for review, oldest first.
func (g Guard) Undone() ([]Undone, error) {
	changes := []Undone{} // never nil, so that it is a list in JSON
	records, err := g.loadUndone()
	if err != nil {
		return changes, err
	}
	for _, record := range records {
		change := record.Undone
		if record.After.exists() {
			change.Copy = g.blobPath(record.After)
		}
		change.Outdated, _ = record.isOutdated() // Accept reports a file that cannot be read
		changes = append(changes, change)
	}
	return changes, nil
}

// Accept makes an undone change again. It fails during a run, which would
// undo it once more, and if the file has been edited since.
func (g Guard) Accept(u Undone) error {
	if g.Armed() {
		return errors.New("a run is in progress or was killed, and would undo this again: " +
			"accept it when a run has ended")
	}
	return g.removeRecord(u, g.redo)
}

func (r undoneRecord) isOutdated() (bool, error) {
	current, err := readVersion(filepath.Join(r.Dir, r.Path), nil)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return false, err
	}
	return current.Hash != r.Before.Hash && current.Hash != r.After.Hash, nil
}

func (g Guard) redo(record undoneRecord) error {
	outdated, err := record.isOutdated()
	if err != nil {
		return err
	}
	if outdated {
		return fmt.Errorf("%s has been edited since: take what you want from %s, then discard the change",
			record.Path, g.blobPath(record.After))
	}
	return g.restore(record.Dir, []string{record.Path}, snapshot{record.Path: record.After})
}

// Discard forgets an undone change.
func (g Guard) Discard(u Undone) error {
	return g.removeRecord(u, func(undoneRecord) error { return nil })
}

// removeRecord calls first with the record of u, and removes that record unless the call fails.
func (g Guard) removeRecord(u Undone, first func(undoneRecord) error) error {
	var records []undoneRecord
	return g.state().Update(layout.UndoneKey, &records, func() error {
		i := slices.IndexFunc(records, func(record undoneRecord) bool {
			return record.sameFile(u) && record.Time.Equal(u.Time)
		})
		if i < 0 {
			return fmt.Errorf("no change to %s waits for review", u.Path)
		}
		if err := first(records[i]); err != nil {
			return err
		}
		records = slices.Delete(records, i, i+1)
		return nil
	})
}
