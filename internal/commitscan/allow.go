package commitscan

import (
	"path/filepath"
	"strings"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/git"
	"github.com/boucle-go/boucle/internal/paths"
)

// Allowed returns the [Options.Allowed] for a list of patterns. They are relative
// to each work tree that a file is in, and to repo.Dir. For a file outside that
// folder, they are also relative to the top.
func Allowed(patterns []string, repo *git.Repo, trees []boucle.WorkTree) func(file string) bool {
	folders := treePrefixes(repo, trees)
	return func(file string) bool {
		for _, folder := range folders {
			name, isInside := strings.CutPrefix(file, folder)
			if isInside && paths.Match(patterns, name) {
				return true
			}
		}
		return paths.Match(patterns, strings.TrimPrefix(file, repo.Prefix))
	}
}

// treePrefixes returns the work trees under the top of repo, each in the form
// of [git.Repo.Prefix].
func treePrefixes(repo *git.Repo, trees []boucle.WorkTree) []string {
	var prefixes []string
	for _, tree := range trees {
		dir, err := filepath.EvalSymlinks(tree.Dir) // git gives the top without links
		if err != nil {
			continue
		}
		if prefix, isInside := strings.CutPrefix(dir+"/", repo.Top+"/"); isInside {
			prefixes = append(prefixes, prefix)
		}
	}
	return prefixes
}
