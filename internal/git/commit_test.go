package git_test

import (
	"maps"
	"os"
	"slices"
	"testing"

	"github.com/boucle-go/boucle/internal/git"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
)

// oddNames could be taken for options, patterns or separators, or be quoted. They are sorted.
var oddNames = []string{
	" two  spaces ", "*", "-rf", ":(top)magic", "[ab]", `back\slash`, "line\nbreak", `quo"te`, "温室",
}

func status(t *testing.T, repo *git.Repo) git.Status {
	t.Helper()
	s, err := repo.Status(t.Context())
	testenv.Must(t, err)
	return s
}

func commit(t *testing.T, repo *git.Repo, paths ...string) string {
	t.Helper()
	before := status(t, repo)
	stage(t, repo, paths...)
	made, err := repo.Commit(t.Context(), before, paths, "Work")
	testenv.Must(t, err)
	return made
}

func stage(t *testing.T, repo *git.Repo, paths ...string) {
	t.Helper()
	refused, err := repo.Stage(t.Context(), paths)
	testenv.Must(t, err)
	testenv.Equal(t, "refused paths", len(refused), 0)
}

func changed(t *testing.T, repo *git.Repo, from, to string) []string {
	t.Helper()
	paths, err := repo.Changed(t.Context(), from, to)
	testenv.Must(t, err)
	return paths
}

func TestStatusListsEveryKindOfChangeOnce(t *testing.T) {
	t.Parallel()
	dir := testenv.Repo(t,
		".gitignore", "ignored", "edited", "1", "moved", "1", "removed", "1", "same", "1", "unstaged", "1")
	testenv.Write(t, dir, "edited", "2", "new/deep/file", "1", "ignored", "1", "nested/file", "1")
	testenv.Must(t, os.Remove(dir+"/removed"))
	testenv.Git(t, dir, "mv", "moved", "moved here")
	testenv.Git(t, dir, "rm", "--cached", "unstaged")
	testenv.Git(t, dir+"/nested", "init")

	s := status(t, open(t, dir))
	testenv.Equal(t, "Head", s.Head, head(t, dir))
	equalPaths(t, "Paths", s.Paths, "edited", "moved", "moved here", "new/deep/file", "removed", "unstaged")
	equalPaths(t, "Nested", s.Nested, "nested")
	equalPaths(t, "Ignored", s.Ignored)

	s, err := open(t, dir).StatusWithIgnored(t.Context())
	testenv.Must(t, err)
	equalPaths(t, "Ignored, when asked for", s.Ignored, "ignored")
}

func TestStatusListsAConflict(t *testing.T) {
	t.Parallel()
	equalPaths(t, "Paths", status(t, open(t, conflictedRepo(t, "merge"))).Paths, "a")
}

func TestOneRefusedFileKeepsNoOtherFromBeingStaged(t *testing.T) {
	t.Parallel()
	dir := testenv.Repo(t, ".gitattributes", "*.bad filter=broken")
	testenv.Git(t, dir, "config", "filter.broken.clean", "false")
	testenv.Git(t, dir, "config", "filter.broken.required", "true")
	testenv.Write(t, dir, "a", "1", "b.bad", "1", "c", "1", "d", "1", "e.bad", "1")

	repo := open(t, dir)
	refused, err := repo.Stage(t.Context(), status(t, repo).Paths)
	testenv.Must(t, err)
	equalPaths(t, "refused", slices.Sorted(maps.Keys(refused)), "b.bad", "e.bad")
	testenv.Fails(t, refused["b.bad"], "clean filter 'broken' failed")
	testenv.Equal(t, "staged", testenv.Git(t, dir, "diff", "--cached", "--name-only"), "a\nc\nd")
}

func TestCommittingCopiesChangesNothingElse(t *testing.T) {
	t.Parallel()
	top := testenv.Repo(t, "agent/a", "committed", "agent/b", "committed")
	testenv.Write(t, top, "agent/a", "staged")
	testenv.Git(t, top, "add", "-A")
	source := testenv.Dir(t, "copy", "copied") + "/copy"

	repo := open(t, top+"/agent")
	entries, err := repo.StoreCopies(t.Context(), []git.Copy{{Path: "b", Source: source, Mode: 0o755}})
	testenv.Must(t, err)
	made, err := repo.CommitEntries(t.Context(), repo.Head, entries, "Keep")
	testenv.Must(t, err)
	equalPaths(t, "changed", changed(t, repo, repo.Head, made), "b")
	testenv.Equal(t, "content", testenv.Git(t, top, "show", made+":agent/b"), "copied")
	testenv.Contains(t, testenv.Git(t, top, "ls-tree", made, "agent/b"), "100755")
	testenv.Equal(t, "HEAD", head(t, top), repo.Head)
	testenv.Equal(t, "status", testenv.Git(t, top, "status", "--short"), "M  agent/a")
}

func TestTheFirstCommit(t *testing.T) {
	t.Parallel()
	dir := unbornRepo(t)
	testenv.Write(t, dir, "a", "1", "b", "1")
	repo := open(t, dir)
	repo.Env = git.Identity("Keeper", "keeper@example.com")
	s := status(t, repo)
	testenv.Equal(t, "Head", s.Head, "")

	const message = "Subject [with] brackets\n\n# Not a comment"
	stage(t, repo, "a")
	made, err := repo.Commit(t.Context(), s, []string{"a"}, message)
	testenv.Must(t, err)
	testenv.Equal(t, "the commit", made, head(t, dir))
	testenv.Equal(t, "message", testenv.Git(t, dir, "log", "--format=%B"), message)
	testenv.Equal(t, "author and committer", testenv.Git(t, dir, "log", "--format=%an %ae, %cn %ce"),
		"Keeper keeper@example.com, Keeper keeper@example.com")
	equalPaths(t, "committed", changed(t, repo, "", made), "a")
}

func TestCommitTakesOnlyTheGivenPaths(t *testing.T) {
	t.Parallel()
	dir := testenv.Repo(t, "edited", "1", "removed", "1")
	testenv.Write(t, dir, "edited", "2", "new", "1", "staged", "1", "wanted", "1")
	testenv.Must(t, os.Remove(dir+"/removed"))
	testenv.Git(t, dir, "add", "staged")

	repo := open(t, dir)
	made := commit(t, repo, "wanted", "removed")
	equalPaths(t, "committed", changed(t, repo, repo.Head, made), "removed", "wanted")
	equalPaths(t, "left", status(t, repo).Paths, "edited", "new", "staged")
	testenv.Equal(t, "still staged", testenv.Git(t, dir, "diff", "--cached", "--name-only"), "staged")
}

func TestOddNamesAreTakenLiterally(t *testing.T) {
	t.Parallel()
	for _, name := range oddNames {
		dir := testenv.Repo(t)
		for _, each := range oddNames {
			testenv.Write(t, dir, each, "1")
		}
		testenv.Write(t, dir, "a", "what a pattern would match")
		testenv.Git(t, dir, "add", "-A")
		repo := open(t, dir)

		all := status(t, repo).Paths
		others := slices.DeleteFunc(slices.Clone(all), func(path string) bool { return path == name })
		testenv.Equal(t, "other files", len(others), len(oddNames))
		first := commit(t, repo, others...)
		equalPaths(t, "all but one", changed(t, repo, repo.Head, first), others...)
		second := commit(t, repo, name)
		equalPaths(t, "the one", changed(t, repo, first, second), name)
	}
}

func TestAFileMayTakeAFoldersPlace(t *testing.T) {
	t.Parallel()
	dir := testenv.Repo(t, "notes/a", "1")
	testenv.Must(t, os.RemoveAll(dir+"/notes"))
	testenv.Write(t, dir, "notes", "1")
	repo := open(t, dir)
	commit(t, repo, status(t, repo).Paths...)
	testenv.Equal(t, "files", testenv.Git(t, dir, "ls-tree", "-r", "--name-only", "HEAD"), "notes")
}

func TestAFolderInALargerRepositoryKeepsToItself(t *testing.T) {
	t.Parallel()
	top := testenv.Repo(t, "agent/a", "1", "outside", "1")
	testenv.Write(t, top, "agent/a", "2", "outside", "2")
	testenv.Git(t, top, "add", "outside")

	repo := open(t, top+"/agent")
	equalPaths(t, "status", status(t, repo).Paths, "a")
	commit(t, repo, "a")
	testenv.Equal(t, "still staged", testenv.Git(t, top, "status", "--short"), "M  outside")

	tip := personCommits(t, top, "outside", "3")
	equalPaths(t, "changed", changed(t, repo, repo.Head, tip), "a")
	equalPaths(t, "changed since the start of history", changed(t, repo, "", tip), "a")
}

func TestCommitMakesNothingOfAChangeThatWasTakenBack(t *testing.T) {
	t.Parallel()
	dir := testenv.Repo(t, "a", "1")
	repo := open(t, dir)
	for _, others := range [][]string{nil, {"untracked", "1"}} {
		testenv.Write(t, dir, others...)
		testenv.Write(t, dir, "a", "2")
		testenv.Git(t, dir, "add", "a")
		testenv.Write(t, dir, "a", "1")
		testenv.Equal(t, "the commit", commit(t, repo, "a"), "")
		testenv.Equal(t, "HEAD", head(t, dir), repo.Head)
	}
}

func TestExclude(t *testing.T) {
	t.Parallel()
	top := testenv.Repo(t, "agent/goal", "1")
	testenv.Write(t, top, ".git/info/exclude", "older") // with no line break at its end
	testenv.Write(t, top, "older", "", "logs/a", "")
	testenv.Write(t, top+"/agent", "logs/a", "", "deep/logs/a", "", "[ab]*", "", "a", "")

	repo := open(t, top+"/agent")
	testenv.Must(t, repo.Exclude("logs", "[ab]*"))
	equalPaths(t, "not ignored", status(t, open(t, top)).Paths, "agent/a", "agent/deep/logs/a", "logs/a")

	once := testenv.Read(t, top, ".git/info/exclude")
	testenv.Must(t, repo.Exclude("[ab]*", "logs"))
	testenv.Equal(t, "the file after a second call", testenv.Read(t, top, ".git/info/exclude"), once)
}

func TestExcludeMakesItsFile(t *testing.T) {
	t.Parallel()
	dir := testenv.Repo(t)
	testenv.Absent(t, dir, ".git/info")
	testenv.Write(t, dir, "logs/a", "")
	repo := open(t, dir)
	testenv.Must(t, repo.Exclude("logs"))
	equalPaths(t, "not ignored", status(t, repo).Paths)
}
