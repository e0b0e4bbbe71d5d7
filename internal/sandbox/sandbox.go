// Package sandbox fills in the command that a user has given to confine a program.
package sandbox

import (
	"cmp"
	"path/filepath"
	"strings"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/git"
)

// A Place is where a program works.
type Place struct {
	// Dir is the folder that it starts in.
	Dir string
	// AgentDir is the agent folder, if the program may reach that.
	AgentDir string
}

// ForModel returns the place of a model that starts in dir, and may also edit the further work trees.
func ForModel(dir string, further []boucle.WorkTree) Place {
	for _, tree := range further {
		if tree.Name == boucle.AgentTree {
			return Place{Dir: dir, AgentDir: tree.Dir}
		}
	}
	return Place{Dir: dir}
}

// Wrap returns args behind wrapper. In that, "{dir}" stands for p.Dir, "{agent}" for p.AgentDir
// or else p.Dir, and "{git}" for the folder in which git keeps the history of p.Dir.
func (p Place) Wrap(wrapper []string, args ...string) []string {
	if len(wrapper) == 0 {
		return args
	}
	fillIn := strings.NewReplacer("{dir}", p.Dir, "{agent}", cmp.Or(p.AgentDir, p.Dir), "{git}", p.gitDir())
	var wrapped []string
	for _, word := range wrapper {
		wrapped = append(wrapped, fillIn.Replace(word))
	}
	return append(wrapped, args...)
}

// gitDir does not look above p.Dir, since a sandbox may be meant to hide what is there.
func (p Place) gitDir() string {
	if repo, err := git.Locate(p.Dir); err == nil && repo.Top == p.Dir {
		return repo.CommonDir
	}
	return filepath.Join(p.Dir, ".git")
}
