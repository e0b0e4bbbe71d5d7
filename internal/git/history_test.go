package git_test

import (
	"strings"
	"testing"

	"github.com/boucle-go/boucle/internal/git"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
)

// missingCommit is a well-formed name that no repository here has.
var missingCommit = strings.Repeat("ab", 20)

func TestHead(t *testing.T) {
	t.Parallel()
	dir := testenv.Repo(t, "sub/a", "1")
	first := head(t, dir)
	second := personCommits(t, dir, "b", "1")
	testenv.Equal(t, "on a branch", git.Head(t.Context(), dir), second)
	testenv.Equal(t, "in a subfolder", git.Head(t.Context(), dir+"/sub"), second)

	testenv.Git(t, dir, "pack-refs", "--all")
	testenv.Equal(t, "with packed refs", git.Head(t.Context(), dir), second)

	testenv.Git(t, dir, "checkout", "--detach", first)
	testenv.Equal(t, "detached", git.Head(t.Context(), dir), first)

	testenv.Equal(t, "on an unborn branch", git.Head(t.Context(), unbornRepo(t)), "")
	testenv.Equal(t, "outside git", git.Head(t.Context(), testenv.Dir(t)), "")
}

func TestContains(t *testing.T) {
	t.Parallel()
	dir := testenv.Repo(t)
	parent := head(t, dir)
	child := personCommits(t, dir, "a", "1")
	repo := open(t, dir)
	tests := map[string]struct {
		tip, commit string
		want        bool
	}{
		"an ancestor":  {child, parent, true},
		"a descendant": {parent, child, false},
		"itself":       {child, child, true},
		"no commit":    {child, "", true},
		"no tip":       {"", child, false},
		"neither":      {"", "", true},
	}
	for name, test := range tests {
		got, err := repo.Contains(t.Context(), test.tip, test.commit)
		testenv.Must(t, err)
		testenv.Equal(t, name, got, test.want)
	}

	got, err := repo.Contains(t.Context(), child, missingCommit)
	testenv.Fails(t, err, "git merge-base")
	testenv.Equal(t, "a missing commit", got, false)
}

func TestHas(t *testing.T) {
	t.Parallel()
	repo := open(t, testenv.Repo(t))
	for commit, want := range map[string]bool{repo.Head: true, missingCommit: false} {
		got, err := repo.Has(t.Context(), commit)
		testenv.Must(t, err)
		testenv.Equal(t, commit, got, want)
	}
}

func TestInRange(t *testing.T) {
	t.Parallel()
	dir := testenv.Repo(t)
	excepted := head(t, dir)
	inside := personCommits(t, dir, "a", "1")
	tip := personCommits(t, dir, "a", "2")
	later := personCommits(t, dir, "a", "3")
	repo := open(t, dir)
	wantByCommit := map[string]bool{excepted: false, inside: true, tip: true, later: false, missingCommit: false}
	for commit, want := range wantByCommit {
		got, err := repo.InRange(t.Context(), commit, tip, []string{"", excepted})
		testenv.Must(t, err)
		testenv.Equal(t, commit, got, want)
	}
}

func TestRemoteTips(t *testing.T) {
	t.Parallel()
	dir := testenv.Repo(t)
	tracked := head(t, dir)
	fetched := personCommits(t, dir, "a", "1")
	personCommits(t, dir, "a", "only here")
	testenv.Git(t, dir, "update-ref", git.TrackingRefs+"origin/main", tracked)
	testenv.Git(t, dir, "update-ref", "refs/remotes/origin/main", fetched)

	tips, err := open(t, dir).RemoteTips(t.Context())
	testenv.Must(t, err)
	equalPaths(t, "tips", tips, tracked, fetched)
}

func TestChangedListsBothNamesOfAMovedFile(t *testing.T) {
	t.Parallel()
	dir := testenv.Repo(t, "old", "the same content", "same", "1")
	repo := open(t, dir)
	testenv.Git(t, dir, "mv", "old", "new")
	tip := personCommits(t, dir, "deep/added", "1")
	equalPaths(t, "changed", changed(t, repo, repo.Head, tip), "deep/added", "new", "old")

	_, err := repo.Changed(t.Context(), missingCommit, tip)
	testenv.Fails(t, err, "git diff-tree")
}
