package checkout

import (
	"context"
	"fmt"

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
