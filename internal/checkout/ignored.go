package checkout

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/boucle-go/boucle/internal/git"
)

// CheckNotIgnored returns an error if the repository that repo.Dir is a part of
// ignores that folder. For an agent's own folder, ignoring its notes counts too.
func CheckNotIgnored(ctx context.Context, repo *git.Repo, isAgentFolder bool) error {
	if repo.Prefix == "" {
		return nil
	}
	probe := "."
	if isAgentFolder {
		probe = "any-new-note.md"
	}
	ignored, err := repo.IsIgnored(ctx, probe)
	if err != nil {
		return err
	}
	if ignored {
		return fmt.Errorf("the repository in %s ignores %s, so new files there are never committed: "+
			"take the rule out of .gitignore, or run git init in that folder", repo.Top, repo.Dir)
	}
	return nil
}

// IsBareLink reports whether the index has a folder only as a link to the repository
// in it, with no submodule to say where its files can be had.
func IsBareLink(ctx context.Context, repo *git.Repo, folder string) bool {
	entry, _ := repo.Line(ctx, "ls-files", "--stage", "--", ":(literal)"+folder) // what git cannot list is no link
	_, submodules := Read(filepath.Join(repo.Top, ".gitmodules"))
	return strings.HasPrefix(entry, "160000 ") && !strings.Contains(string(submodules), repo.Prefix+folder)
}
