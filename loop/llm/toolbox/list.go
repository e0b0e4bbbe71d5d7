package toolbox

import (
	"context"
	"io/fs"
	"os"
	"path"
	"slices"

	"github.com/boucle-go/boucle/internal/git"
)

// gitIn returns git for a folder, and whether its .gitignore files apply there. They do not
// in an ignored folder, which someone who names it wants to see.
//
// Git is told which repository to use. Left to look for one, it would take a folder in
// which the model has written HEAD and config for a repository, and run what that names.
func gitIn(ctx context.Context, folder place) (repo *git.Repo, ignores bool, err error) {
	found, err := git.Locate(folder.path)
	if err != nil {
		return &git.Repo{Dir: folder.path, Env: []string{"GIT_DIR=" + os.DevNull}}, false, nil
	}
	repo = &git.Repo{Dir: folder.path, Env: []string{"GIT_DIR=" + found.GitDir, "GIT_WORK_TREE=" + found.Top}}
	if found.Top == folder.path {
		return repo, true, nil
	}
	isIgnored, err := repo.IsIgnored(ctx, ".")
	return repo, !isIgnored, err
}

// listFiles returns the sorted names of the files below a folder, relative to it, without
// those that git ignores. A tracked file may be listed though it has been deleted.
func listFiles(ctx context.Context, folder place) ([]string, error) {
	repo, ignores, err := gitIn(ctx, folder)
	if err != nil {
		return nil, err
	}
	if !ignores {
		return walk(ctx, folder)
	}
	names, err := repo.Names(ctx, "ls-files", "-z", "--cached", "--others", "--exclude-standard")
	slices.Sort(names)
	return slices.Compact(names), err
}

func walk(ctx context.Context, folder place) ([]string, error) {
	files, err := fs.Sub(folder.root.FS(), folder.name)
	if err != nil {
		return nil, err
	}
	var names []string
	err = fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return nil // a folder that cannot be read hides only its own files
		case entry.IsDir() && path.Base(name) == ".git":
			return fs.SkipDir
		case !entry.IsDir():
			names = append(names, name)
		}
		return ctx.Err()
	})
	return names, err
}
