package loop

import (
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"time"

	"github.com/boucle-go/boucle/internal/checkout"
	"github.com/boucle-go/boucle/internal/git"
	"github.com/boucle-go/boucle/internal/layout"
)

// leftovers is the agent's work that is not on its branch. A later run needs that
// to tell the agent's uncommitted files from a person's, and to keep an action
// from announcing work that is not there.
//
// A run loads it at its start, and saves it before it deletes the note of a call.
// An entry is dropped once git shows that it no longer holds.
type leftovers struct {
	// Files holds the uncommitted files as the agent left them, by the name of the
	// tree and then by path.
	Files map[string]map[string]leftover `json:"files,omitempty"`
	// Aside lists the commits that were kept under a ref, beside the branch.
	Aside []aside `json:"aside,omitempty"`
}

// A leftover is an uncommitted file, or a folder that git does not look into, such
// as a nested repository.
type leftover struct {
	checkout.File
	// Seen is when a folder was noted. What it held by then is the agent's.
	Seen time.Time `json:"seen,omitzero"`
}

func leftoverAt(path string) leftover {
	left := leftover{File: checkout.Look(path)}
	if left.Mode.IsDir() {
		left.Seen = time.Now().UTC()
	}
	return left
}

// contained reports whether a file below a leftover folder is as it was when that was noted.
func (l leftover) contained(file string) bool { return checkout.ChangedAt(file).Before(l.Seen) }

// An aside is work that was kept under a ref. It has landed when the branch holds
// the ref, or has changed each of its files since. Deleting the ref gives it up.
type aside struct {
	// Tree names a work tree in its checkout.
	Tree string `json:"tree"`
	Ref  string `json:"ref"`
	// Commit is what Ref points to.
	Commit string `json:"commit"`
	// Since is the tip of the branch at the time.
	Since string `json:"since"`
	// Paths are relative to the top of the checkout.
	Paths []string `json:"paths"`
	// MayBeOthers means that a person made it, during the call or after its run was killed.
	MayBeOthers bool `json:"may_be_others,omitempty"`
}

// notOnlyOurs stands for a leftover that a person may have had a hand in. No file
// is ever like it, so it is never taken for the agent's to commit.
var notOnlyOurs = leftover{File: checkout.File{Stamp: "mixed"}}

// leftoversLost is why work may not have landed, in a run that cannot read the leftovers.
const leftoversLost = "the list of uncommitted work was lost"

func (r *run) loadLeftovers() {
	if err := r.local.Load(layout.LeftoversKey, &r.leftovers); err != nil {
		r.tellOperator("state", err) // they are written anew
		r.it.Unlanded = append(r.it.Unlanded, leftoversLost)
	}
	if r.leftovers.Files == nil {
		r.leftovers.Files = map[string]map[string]leftover{}
	}
}

func (r *run) saveLeftovers() error {
	maps.DeleteFunc(r.leftovers.Files, func(_ string, files map[string]leftover) bool { return len(files) == 0 })
	if len(r.leftovers.Files) == 0 && len(r.leftovers.Aside) == 0 {
		return r.local.Delete(layout.LeftoversKey)
	}
	for _, t := range r.trees {
		r.hashLeftovers(t)
	}
	return r.local.Save(layout.LeftoversKey, r.leftovers)
}

// hashLeftovers lets the leftovers of t be known after git has written them anew, as
// at a change of branch. It waits until now, since most are committed at once.
func (r *run) hashLeftovers(t *tree) {
	files := r.leftovers.Files[t.Name]
	for path, left := range files {
		if left.Hash != "" || !left.Exists() || !left.Mode.IsRegular() {
			continue
		}
		if now, _ := checkout.Read(filepath.Join(t.Dir, path)); now.Stamp == left.Stamp {
			files[path] = leftover{File: now}
		}
	}
}

// withoutLeftovers returns the paths that are not just as the agent left them.
func (r *run) withoutLeftovers(t *tree, paths []string) []string {
	return slices.DeleteFunc(slices.Clone(paths), func(path string) bool {
		file := filepath.Join(t.Dir, path)
		key := r.leftoverHolding(t, path)
		left := r.leftovers.Files[t.Name][key]
		if key == path {
			return left.IsAt(file)
		}
		return left.contained(file)
	})
}

// leftoverHolding returns the leftover of t that is path or a folder above it, or "".
func (r *run) leftoverHolding(t *tree, path string) string {
	for ; path != "."; path = filepath.Dir(path) {
		if _, found := r.leftovers.Files[t.Name][path]; found {
			return path
		}
	}
	return ""
}

// noteLeftovers notes the uncommitted paths of t that the agent has changed.
func (r *run) noteLeftovers(t *tree, work, mixed []string) {
	r.addLeftovers(t, slices.DeleteFunc(slices.Clone(work), func(path string) bool {
		theirs, wasTheirs := t.before.Others[path]
		return wasTheirs && theirs.IsAt(filepath.Join(t.Dir, path))
	}))
	r.addMixedLeftovers(t, mixed)
}

// addMixedLeftovers notes paths of t that a person may have had a hand in.
func (r *run) addMixedLeftovers(t *tree, paths []string) {
	for _, path := range paths {
		r.leftoversOf(t)[path] = notOnlyOurs
	}
}

// mixedLeftovers returns those of paths that were noted so.
func (r *run) mixedLeftovers(t *tree, paths []string) []string {
	return slices.DeleteFunc(slices.Clone(paths), func(path string) bool {
		return r.leftovers.Files[t.Name][path] != notOnlyOurs
	})
}

// adoptRestored makes leftovers of those paths that are just as the agent's work was
// set aside. A person has brought them back, as with git stash apply.
func (r *run) adoptRestored(ctx context.Context, t *tree, paths []string) {
	for _, a := range r.leftovers.Aside {
		owner := r.treeNamed(a.Tree)
		if a.MayBeOthers || owner == nil || owner.claim != t.claim {
			continue
		}
		for _, path := range pathsInTree(t, a.Paths) {
			if slices.Contains(paths, path) && checkout.IsAsIn(ctx, t.repo, t.repo.Prefix+path, a.Commit) {
				r.addLeftovers(t, []string{path})
			}
		}
	}
}

// addLeftovers notes paths of t as they are now.
func (r *run) addLeftovers(t *tree, paths []string) {
	for _, path := range paths {
		r.leftoversOf(t)[path] = leftoverAt(filepath.Join(t.Dir, path))
	}
}

func (r *run) leftoversOf(t *tree) map[string]leftover {
	if r.leftovers.Files[t.Name] == nil {
		r.leftovers.Files[t.Name] = map[string]leftover{}
	}
	return r.leftovers.Files[t.Name]
}

// forgetLeftovers drops paths that have been committed.
func (r *run) forgetLeftovers(t *tree, paths []string) {
	for _, path := range paths {
		delete(r.leftovers.Files[t.Name], path)
	}
}

// giveUpCommand is how a person says that the work under ref need not land.
func giveUpCommand(repo *git.Repo, ref string) string {
	return fmt.Sprintf("`%s update-ref -d %s`", gitCommand(repo), ref)
}
