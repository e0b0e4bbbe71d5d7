package hooks

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/boucle-go/boucle/internal/git"
	"github.com/boucle-go/boucle/internal/layout"
	"github.com/boucle-go/boucle/internal/text"
)

// recopyFromGit takes from git each of the files whose copy is damaged or gone. It
// returns those for which git has no content with the right hash either.
func (g Guard) recopyFromGit(ctx context.Context, tree guardedTree, files []string) (lost []string, err error) {
	for _, path := range files {
		v := tree.Files[path]
		if !v.exists() || g.hasBlob(v) {
			continue
		}
		content, found := tree.findInGit(ctx, path)
		if !found {
			lost = append(lost, path)
			continue
		}
		if err := g.writeBlob(v, strings.NewReader(content)); err != nil {
			return nil, err
		}
	}
	return lost, nil
}

// findInGit returns the content that path had in the baseline, if the baseline's
// commit, the index or a recent commit has it.
func (t guardedTree) findInGit(ctx context.Context, path string) (string, bool) {
	const index = ""
	repo := &git.Repo{Dir: t.Dir}
	recent, _ := repo.Run(ctx, "rev-list", "--max-count=20", "HEAD", "--", ":(literal)"+path) // there may be none
	for _, revision := range append([]string{t.Head, index}, strings.Fields(recent)...) {
		// The file on disk may or may not have been through git's filters.
		for _, form := range []string{"blob", "--filters"} {
			content, err := repo.Run(ctx, "cat-file", form, revision+":./"+path)
			if err == nil && newVersion([]byte(content), 0).Hash == t.Files[path].Hash {
				return content, true
			}
		}
	}
	return "", false
}

// lostError says what a person can do about changes that cannot be undone, or is nil if there are none.
func (g Guard) lostError(tree guardedTree, lost []string) error {
	if len(lost) == 0 {
		return nil
	}
	files := text.Line(strings.Join(lost, ", "), maxFilesInText)
	baselineFile := filepath.Join(g.StateDir, layout.BaselineKey+".json")
	return fmt.Errorf("a change to %s in %s cannot be undone, since the guard's copy is damaged and git has none. "+
		"A person has to put that right by hand, and then run `rm %s`", files, tree.Dir, text.ShellWord(baselineFile))
}
