package checkout_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/boucle-go/boucle/internal/checkout"
	"github.com/boucle-go/boucle/internal/git"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
)

func TestMain(m *testing.M) { os.Exit(testenv.Main(m)) }

func TestRereadingTheRefsMissesNoChange(t *testing.T) {
	dir := testenv.Repo(t, "file", "1")
	repo, err := git.Open(t.Context(), dir)
	testenv.Must(t, err)
	refs, err := checkout.ReadRefs(t.Context(), repo)
	testenv.Must(t, err)

	for _, command := range []string{
		"branch topic/one",
		"commit --allow-empty -m More",
		"stash -m One",
		"stash -m Two",
		"stash drop stash@{1}",
		"pack-refs --all",
		"branch -D topic/one",
		"update-ref refs/boucle-kept/branch-1 HEAD",
		"worktree add --detach .git/linked",
		"-C .git/linked commit --allow-empty -m Elsewhere",
		"-C .git/linked switch -c other",
		"reset --soft HEAD",
		"switch --detach",
	} {
		testenv.Write(t, dir, "file", command)
		testenv.Git(t, dir, strings.Fields(command)...)
		earlier := refs
		refs, err = checkout.RereadRefs(t.Context(), repo, earlier)
		testenv.Must(t, err)
		fresh, err := checkout.ReadRefs(t.Context(), repo)
		testenv.Must(t, err)
		testenv.Equal(t, "after git "+command, fmt.Sprint(refs), fmt.Sprint(fresh))
	}
}
