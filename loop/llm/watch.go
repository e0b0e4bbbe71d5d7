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

// watch returns a function that words, for a prompt, what has changed in the
// request's folders since now. It knows only what git does.
func watch(ctx context.Context, req boucle.Request) func() string {
	type stamp struct {
		size     int64
		modified time.Time
	}
	look := func(repo *git.Repo) (string, map[string]stamp) {
		status, _ := repo.Status(ctx)
		files := map[string]stamp{}
		for _, p := range status.Paths {
			files[p] = stamp{}
			if info, err := os.Lstat(filepath.Join(repo.Dir, p)); err == nil {
				files[p] = stamp{info.Size(), info.ModTime()}
			}
		}
		return status.Head, files
	}
	var diffs []func() []string
	for _, t := range append([]boucle.WorkTree{{Dir: req.Dir}}, req.WorkTrees...) {
		if t.Dir == "" {
			continue
		}
		repo, err := git.Open(ctx, t.Dir)
		if err != nil {
			continue
		}
		head, before := look(repo)
		diffs = append(diffs, func() (paths []string) {
			now, after := look(repo)
			if now != head {
				paths, _ = repo.Changed(ctx, head, now)
			}
			for p, s := range after {
				if old, ok := before[p]; !ok || old != s {
					paths = append(paths, p)
				}
			}
			for i, p := range paths {
				paths[i] = filepath.Join(t.Dir, p)
			}
			return paths
		})
	}
	return func() string {
		var paths []string
		for _, diff := range diffs {
			paths = append(paths, diff()...)
		}
		if len(paths) == 0 {
			return ""
		}
		slices.Sort(paths)
		return "\n# Work already begun\n\nAnother model began this iteration and was cut off. It had changed these files, so check them before you go on:\n\n" +
			text.Fence(text.Head(strings.Join(slices.Compact(paths), "\n"), 4000)) + "\n"
	}
}
