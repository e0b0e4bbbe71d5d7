package loop

import (
	"bytes"
	"fmt"
	"path/filepath"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/checkout"
)

// sortChanges says whose the uncommitted paths in t are. Work is the agent's.
// Mixed are those that changed during the run, and may hold a person's unfinished
// work too. The rest are a person's alone.
func (r *run) sortChanges(t *tree, changed []string) (work, mixed []string) {
	if !t.isShared() {
		work = without(changed, t.before.NotAgents)
		return work, without(changed, work)
	}
	theirContents := t.before.contentsOfOthers()
	for _, path := range changed {
		file := filepath.Join(t.Dir, path)
		theirs, wasTheirs := t.before.Others[path]
		switch {
		case wasTheirs && theirs.IsAt(file):
			continue
		case wasTheirs, r.mayBeOthers(t, path), isCopyOfAny(file, theirContents):
			mixed = append(mixed, path)
		default:
			work = append(work, path)
		}
	}
	return work, mixed
}

// mayBeOthers reports whether a path that was not uncommitted before the call
// may still be a person's.
func (r *run) mayBeOthers(t *tree, path string) bool {
	return checkout.IsWithinAny(path, t.before.NotAgents) || r.changedAfterDeath(filepath.Join(t.Dir, path))
}

// changedAfterDeath reports whether the call's run was killed, and a file has changed since.
func (r *run) changedAfterDeath(file string) bool {
	if r.call.lastAlive.IsZero() {
		return false
	}
	death := r.call.lastAlive.Add(2 * heartbeat)
	return checkout.ChangedAt(file).After(death)
}

// writtenAfterDeath returns those of paths that exist, and have changed since the call's run was killed.
func (r *run) writtenAfterDeath(t *tree, paths []string) []string {
	if t.Own {
		return nil // only a model that outlived the run can have written there
	}
	var later []string
	for _, path := range paths {
		file := filepath.Join(t.Dir, path)
		if r.changedAfterDeath(file) && checkout.Look(file).Exists() {
			later = append(later, path)
		}
	}
	return later
}

// contentsOfOthers returns the hashes of n.Others.
func (n *treeNote) contentsOfOthers() map[string]bool {
	hashes := map[string]bool{}
	for _, file := range n.Others {
		hashes[file.Hash] = true
	}
	return hashes
}

// isCopyOfAny reports whether a file has one of the contents, which are given by hash.
func isCopyOfAny(path string, contents map[string]bool) bool {
	if len(contents) == 0 {
		return false
	}
	file, content := checkout.Read(path)
	return len(bytes.TrimSpace(content)) > checkout.TooShortToTell && contents[file.Hash]
}

func (r *run) reportMixed(t *tree, mixed []string) {
	if len(mixed) == 0 {
		return
	}
	r.it.AddProblem(boucle.Problem{
		Source:      "uncommitted",
		Key:         t.Name,
		NeedsPerson: true,
		Text: fmt.Sprintf("these files in %s may hold a person's unfinished work as well as the agent's, "+
			"so they were not committed: %s. A person has to commit or discard the changes, in %s",
			t.Name, listPaths(mixed), t.Dir),
	})
}
