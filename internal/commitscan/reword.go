package commitscan

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/boucle-go/boucle/internal/git"
)

// Reword applies change to the message of each commit of repo.Head that the published commits
// lack, and moves the branch and repo.Head to the result. The old tip is kept under a ref.
func Reword(ctx context.Context, repo *git.Repo, published []string, change func(string) string) error {
	args := []string{"log", "-z", "--reverse", "--topo-order", "--format=%H %T %P%n%B", repo.Head, "--not"}
	published = slices.DeleteFunc(published, func(id string) bool { return id == "" })
	log, err := repo.Run(ctx, append(args, published...)...)
	if err != nil || log == "" {
		return err
	}
	copies := map[string]string{}
	for entry := range strings.SplitSeq(strings.TrimSuffix(log, "\x00"), "\x00") {
		header, message, _ := strings.Cut(entry, "\n")
		ids := strings.Fields(header)
		c := commit{id: ids[0]}
		for _, parent := range ids[2:] {
			c.parents = append(c.parents, cmp.Or(copies[parent], parent))
		}
		if change(message) == message && slices.Equal(c.parents, ids[2:]) {
			continue
		}
		copies[c.id], err = copyCommit(ctx, repo, c, ids[1], change)
		if err != nil {
			return err
		}
	}
	tip := copies[repo.Head]
	if tip == "" {
		return nil
	}
	if _, err := moveBranch(ctx, repo, repo.Head, tip); err != nil {
		return err
	}
	repo.Head = tip
	return nil
}
