package llm

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/git"
	"github.com/boucle-go/boucle/internal/text"
)

// maxChangeListBytes bounds the list of changed files in a prompt.
const maxChangeListBytes = 4000

// A changeWatch finds what models have changed in a request's folders since it
// was made. It knows only what git does. It ignores git's errors, since the
// next model can work without being told.
type changeWatch struct {
	before []snapshot
}

// A snapshot is the state of one folder at one moment.
type snapshot struct {
	dir  string
	repo *git.Repo
	head string
	// dirty holds the files that differ from head, by their paths.
	dirty map[string]fileStamp
}

// A fileStamp tells whether a file has been written. It is zero for a deleted one.
type fileStamp struct {
	size     int64
	modified time.Time
}

func watchChanges(ctx context.Context, req boucle.Request) changeWatch {
	dirs := []string{req.Dir}
	for _, tree := range req.WorkTrees {
		dirs = append(dirs, tree.Dir)
	}
	var w changeWatch
	for _, dir := range dirs {
		if dir == "" {
			continue
		}
		repo, err := git.Open(ctx, dir)
		if err != nil {
			continue
		}
		w.before = append(w.before, takeSnapshot(ctx, dir, repo))
	}
	return w
}

func takeSnapshot(ctx context.Context, dir string, repo *git.Repo) snapshot {
	status, _ := repo.Status(ctx)
	dirty := map[string]fileStamp{}
	for _, path := range status.Paths {
		dirty[path] = stampOf(filepath.Join(repo.Dir, path))
	}
	return snapshot{
		dir:   dir,
		repo:  repo,
		head:  status.Head,
		dirty: dirty,
	}
}

func stampOf(path string) fileStamp {
	info, err := os.Lstat(path)
	if err != nil {
		return fileStamp{}
	}
	return fileStamp{size: info.Size(), modified: info.ModTime()}
}

// changedSince returns the files that were committed or written since before,
// relative to its folder.
func changedSince(ctx context.Context, before snapshot) []string {
	after := takeSnapshot(ctx, before.dir, before.repo)
	var paths []string
	if after.head != before.head {
		paths, _ = before.repo.Changed(ctx, before.head, after.head)
	}
	for path, stamp := range after.dirty {
		old, wasDirty := before.dirty[path]
		if !wasDirty || old != stamp {
			paths = append(paths, path)
		}
	}
	return paths
}

// paths returns the files that have changed, in order.
func (w changeWatch) paths(ctx context.Context) []string {
	var paths []string
	for _, before := range w.before {
		for _, path := range changedSince(ctx, before) {
			paths = append(paths, filepath.Join(before.dir, path))
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

// promptNote returns the section of a prompt that lists the changes, or "" if
// there are none.
func (w changeWatch) promptNote(ctx context.Context) string {
	list := strings.Join(w.paths(ctx), "\n")
	if list == "" {
		return ""
	}
	const introduction = "\n# Work already begun\n\nAnother model began this iteration and was cut off. " +
		"It had changed these files, so check them before you go on:\n\n"
	return introduction + text.Fence(text.Head(list, maxChangeListBytes)) + "\n"
}
