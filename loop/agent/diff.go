package agent

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/git"
	"github.com/boucle-go/boucle/internal/proc"
	"github.com/boucle-go/boucle/internal/secret"
)

// maxDiffMiB bounds the diff of one work tree.
const maxDiffMiB = 2

// commitID matches a whole id. A record is a file in the agent folder, so it may hold anything.
var commitID = regexp.MustCompile(`^[0-9a-f]{40,64}$`)

// Diff returns what an iteration has committed in one work tree, as git shows it, without
// secrets. Change is one of its [boucle.Record.Changes]. The text is cut at 2 MiB, and then says so.
func (a *Agent) Diff(ctx context.Context, change boucle.Change) (string, error) {
	if !commitID.MatchString(change.Commit) || change.Base != "" && !commitID.MatchString(change.Base) {
		return "", errors.New("the record names no commit")
	}
	ctx, it := a.standIn(ctx)
	dir := a.repositoryOf(it, change.Tree)
	if dir == "" {
		return "", fmt.Errorf("the agent no longer works in %s", change.Tree)
	}
	repo := &git.Repo{Dir: dir}
	base := change.Base
	if base == "" {
		emptyTree, err := repo.Line(ctx, "hash-object", "-t", "tree", "--stdin")
		if err != nil {
			return "", err
		}
		base = emptyTree
	}

	// The repository's settings may name programs, which the model may have chosen.
	cmd := repo.Cmd("diff", "--no-ext-diff", "--no-textconv", "--no-color", "--relative", base, change.Commit, "--")
	diff := &proc.Head{Max: maxDiffMiB << 20}
	cmd.Stdout = diff
	if err := git.Exec(ctx, cmd); err != nil {
		return "", fmt.Errorf("the commit %.12s cannot be shown, and may no longer be on this machine: %w",
			change.Commit, err)
	}
	return secret.Redact(diff.String(), it.Secrets()), nil
}

// repositoryOf returns a folder in which git has the commits of the named work tree, or "".
func (a *Agent) repositoryOf(it *boucle.Iteration, tree string) string {
	if i := slices.IndexFunc(it.WorkTrees, func(t boucle.WorkTree) bool { return t.Name == tree }); i >= 0 {
		return it.WorkTrees[i].Dir
	}
	if a.Tasks == nil {
		return ""
	}
	return a.Tasks.CloneDir(it, tree)
}
