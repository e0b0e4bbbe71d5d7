package gitrepair_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/boucle-go/boucle/internal/git"
	"github.com/boucle-go/boucle/internal/gitrepair"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
)

func TestMain(m *testing.M) { os.Exit(testenv.Main(m)) }

// usedRepo returns a repository with two commits on main, and refs of every kind.
func usedRepo(t *testing.T) string {
	t.Helper()
	dir := testenv.Repo(t, "a.txt", "one\n", "sub/it's b.txt", "b\n")
	testenv.Git(t, dir, "branch", "side")
	testenv.Git(t, dir, "update-ref", "refs/remotes/origin/main", "HEAD")
	testenv.Write(t, dir, "a.txt", "stashed\n")
	testenv.Git(t, dir, "stash")
	commit(t, dir, "two\n")
	return dir
}

func commit(t *testing.T, dir, content string) {
	t.Helper()
	testenv.Write(t, dir, "a.txt", content)
	testenv.Git(t, dir, "commit", "-qam", "Change a")
}

func objectFile(t *testing.T, dir, revision string) string {
	t.Helper()
	name := testenv.Git(t, dir, "rev-parse", revision)
	return filepath.Join(dir, ".git/objects", name[:2], name[2:])
}

func empty(t *testing.T, path ...string) {
	t.Helper()
	testenv.Damages()[0].Apply(t, path...)
}

// repair returns the sentences of a repair that has to succeed, and leave nothing to do.
func repair(t *testing.T, dir string) string {
	t.Helper()
	repairs, err := gitrepair.Repair(t.Context(), dir)
	testenv.Must(t, err)
	again, err := gitrepair.Repair(t.Context(), dir)
	testenv.Must(t, err)
	testenv.Equal(t, "the second repair", strings.Join(again, "\n"), "")
	testenv.Equal(t, "the damage that is left", check(t, dir), "")
	return strings.Join(repairs, "\n")
}

func check(t *testing.T, dir string) string {
	t.Helper()
	if err := gitrepair.Check(dir); err != nil {
		return err.Error()
	}
	return ""
}

// followAdvice checks that the repair fails twice, and runs the command at the end of its error.
func followAdvice(t *testing.T, dir string, parts ...string) {
	t.Helper()
	_, err := gitrepair.Repair(t.Context(), dir)
	testenv.Fails(t, err, parts...)
	_, err = gitrepair.Repair(t.Context(), dir)
	testenv.Fails(t, err, parts...)
	_, command, found := strings.Cut(err.Error(), "run: ")
	if !found {
		_, command, _ = strings.Cut(err.Error(), "with: ")
	}
	if out, err := exec.Command("sh", "-c", command).CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", command, err, out)
	}
}

func TestAFileIsRebuiltAsItWas(t *testing.T) {
	t.Parallel()
	files := []string{"index", "HEAD", "refs/heads/main", "refs/heads/side", "refs/remotes/origin/main", "refs/stash",
		"packed-refs"}
	for _, file := range files {
		for _, damage := range testenv.Damages() {
			t.Run(file+" "+damage.Name, func(t *testing.T) {
				t.Parallel()
				dir := usedRepo(t)
				if file == "packed-refs" {
					testenv.Git(t, dir, "pack-refs", "--all")
				}
				testenv.Write(t, dir, "a.txt", "unfinished\n")
				state := func() string {
					return testenv.Git(t, dir, "for-each-ref") + testenv.Git(t, dir, "status", "-sb")
				}
				before := state()
				testenv.Equal(t, "repairs of a whole repository", repair(t, dir), "")

				damage.Apply(t, dir, ".git", file)
				testenv.Contains(t, repair(t, filepath.Join(dir, "sub")), filepath.Join(dir, ".git", file))
				testenv.Equal(t, "the refs and the status", state(), before)
				testenv.Git(t, dir, "fsck")
			})
		}
	}
}

func TestAWholeRepositoryStartsNoProcess(t *testing.T) {
	unborn := testenv.Dir(t)
	testenv.Git(t, unborn, "init", "-q")
	orphan := usedRepo(t)
	testenv.Git(t, orphan, "checkout", "-q", "--orphan", "new")
	packed := usedRepo(t)
	testenv.Git(t, packed, "gc", "-q")
	testenv.Write(t, packed, ".git/refs/.DS_Store", "\x00", ".git/refs/heads/main.lock", "")
	sha256 := testenv.Dir(t, "a.txt", "a")
	testenv.Git(t, sha256, "init", "-q", "--object-format=sha256")
	testenv.Git(t, sha256, "add", ".")
	commit(t, sha256, "b")
	testenv.Git(t, sha256, "gc", "-q")
	commit(t, sha256, "c")
	dirs := []string{usedRepo(t), unborn, orphan, packed, sha256, testenv.Dir(t), "/no/such/folder"}

	t.Setenv("PATH", "")
	for _, dir := range dirs {
		testenv.Equal(t, "repairs in "+dir, repair(t, dir), "")
	}
}

func TestADamagedHeadDoesNotLeadToAnOuterRepository(t *testing.T) {
	t.Parallel()
	inner := filepath.Join(testenv.Repo(t), "inner")
	testenv.Must(t, os.Rename(usedRepo(t), inner))
	testenv.Git(t, inner, "checkout", "-q", "side")
	empty(t, inner, ".git/HEAD")
	testenv.Contains(t, check(t, inner), "inner/.git/HEAD (empty)")
	repair(t, inner)
	testenv.Equal(t, "the branch", testenv.Git(t, inner, "branch", "--show-current"), "side")
}

func TestHeadIsRebuiltInEachPosition(t *testing.T) {
	t.Parallel()
	for _, move := range []string{"checkout -q side~0", "checkout -qb new", "branch -m renamed", "rebase side"} {
		dir := usedRepo(t)
		testenv.Git(t, dir, strings.Fields(move)...)
		head := testenv.Read(t, dir, ".git/HEAD")
		testenv.Write(t, dir, ".git/HEAD", head[:len(head)-3])
		repair(t, dir)
		testenv.Equal(t, "HEAD after "+move, testenv.Read(t, dir, ".git/HEAD"), head)
	}
}

func TestACommitOnADetachedHeadIsNotLost(t *testing.T) {
	t.Parallel()
	dir := usedRepo(t)
	testenv.Git(t, dir, "checkout", "-q", "--detach", "side")
	commit(t, dir, "detached\n")
	head := testenv.Read(t, dir, ".git/HEAD")
	empty(t, dir, ".git/HEAD")
	repair(t, dir)
	testenv.Equal(t, "HEAD", testenv.Read(t, dir, ".git/HEAD"), head)
}

func TestAGlanceFindsANewObjectThatIsEmpty(t *testing.T) {
	t.Parallel()
	dir := usedRepo(t)
	repair(t, dir)
	blob := objectFile(t, dir, "HEAD:a.txt")
	empty(t, blob)
	testenv.Contains(t, check(t, dir), blob, "The next run repairs")
	testenv.Contains(t, repair(t, dir), blob)
}

func TestCheckChangesNothingAndSaysHowToHaveARepair(t *testing.T) {
	t.Parallel()
	dir := usedRepo(t)
	repair(t, dir)
	blob := objectFile(t, dir, "HEAD:a.txt")
	testenv.Damages()[2].Apply(t, blob) // a glance reads only the start
	_, command, _ := strings.Cut(check(t, dir), "run: ")
	testenv.Absent(t, dir, ".git", git.SuspectFile)
	testenv.Must(t, exec.Command("sh", "-c", command).Run())
	testenv.Contains(t, repair(t, dir), blob)
}

func TestALinkedWorkTreeIsRepaired(t *testing.T) {
	t.Parallel()
	dir := usedRepo(t)
	linked := filepath.Join(testenv.Dir(t), "linked")
	testenv.Git(t, dir, "worktree", "add", "-q", linked, "side")
	commit(t, linked, "linked\n")
	head := testenv.Git(t, linked, "rev-parse", "HEAD")
	for _, file := range []string{"worktrees/linked/HEAD", "worktrees/linked/index", "refs/heads/side"} {
		empty(t, dir, ".git", file)
	}
	testenv.Contains(t, repair(t, linked), "linked/HEAD", "heads/side", "linked/index", "no longer staged")
	testenv.Equal(t, "the status", testenv.Git(t, linked, "status", "-sb"), "## side")
	testenv.Equal(t, "the commit", testenv.Git(t, linked, "rev-parse", "HEAD"), head)

	empty(t, linked, ".git")
	_, err := gitrepair.Repair(t.Context(), linked)
	testenv.Fails(t, err, "linked/.git is damaged", "git worktree repair")
	testenv.Git(t, dir, "worktree", "repair")
	repair(t, linked)
}

func TestALostBranchIsNotTakenForANewOne(t *testing.T) {
	t.Parallel()
	dir := usedRepo(t)
	head := testenv.Git(t, dir, "rev-parse", "HEAD")
	testenv.Must(t, os.Remove(filepath.Join(dir, ".git/refs/heads/main")))
	testenv.Contains(t, repair(t, dir), "main (missing)")
	testenv.Equal(t, "HEAD", testenv.Git(t, dir, "rev-parse", "HEAD"), head)

	testenv.Git(t, dir, "stash", "drop")
	testenv.Git(t, dir, "prune")
	testenv.Must(t, os.RemoveAll(filepath.Join(dir, ".git/logs")))
	empty(t, dir, ".git/refs/heads/main")
	followAdvice(t, dir, "heads/main (empty) cannot be rebuilt")
	repair(t, dir)
	testenv.Equal(t, "HEAD", testenv.Git(t, dir, "rev-parse", "HEAD"), head)
}

func TestRefsWithoutALog(t *testing.T) {
	t.Parallel()
	dir := usedRepo(t)
	head := testenv.Git(t, dir, "rev-parse", "HEAD")
	kept, err := (&git.Repo{Dir: dir}).Keep(t.Context(), "stash", head)
	testenv.Must(t, err)
	testenv.Write(t, dir, ".git/refs/boucle/seen", head[:10], ".git/"+kept, "")
	testenv.Contains(t, repair(t, dir), "refs/boucle/seen (cut short or garbled) was removed")
	testenv.Equal(t, "the kept commit", testenv.Git(t, dir, "rev-parse", kept), head)
	testenv.Git(t, dir, "rev-list", "--all")
	copies, err := filepath.Glob(filepath.Join(dir, ".git/boucle-damaged/*/refs/boucle/seen"))
	testenv.Must(t, err)
	testenv.Equal(t, "copies that were set aside", len(copies), 1)
}

func TestObjectsAreWrittenAgainFromTheWorkTree(t *testing.T) {
	t.Parallel()
	for _, damage := range testenv.Damages() {
		dir := usedRepo(t)
		head := testenv.Git(t, dir, "rev-parse", "HEAD")
		var files []string
		for _, object := range []string{"HEAD:a.txt", "HEAD:sub/it's b.txt", "HEAD:sub", "HEAD^{tree}"} {
			files = append(files, objectFile(t, dir, object))
		}
		for _, file := range files {
			damage.Apply(t, file)
		}
		testenv.Contains(t, repair(t, dir), "4 in all")
		testenv.Equal(t, "HEAD", testenv.Git(t, dir, "rev-parse", "HEAD"), head)
		testenv.Git(t, dir, "fsck")
	}
}

func TestTheNewestCommitIsLost(t *testing.T) {
	t.Parallel()
	for _, alsoEmpty := range [][]string{nil, {"index", "refs/heads/main", "HEAD"}} {
		dir := usedRepo(t)
		parent := testenv.Git(t, dir, "rev-parse", "HEAD^")
		repair(t, dir)
		files := []string{objectFile(t, dir, "HEAD"), objectFile(t, dir, "HEAD:"), objectFile(t, dir, "HEAD:a.txt")}
		for _, name := range alsoEmpty {
			files = append(files, filepath.Join(dir, ".git", name))
		}
		for _, file := range files {
			empty(t, file)
		}
		testenv.Contains(t, repair(t, dir), "heads/main", parent[:12], "is lost from git")
		testenv.Git(t, dir, "commit", "-qam", "Again")
		testenv.Equal(t, "the parent", testenv.Git(t, dir, "rev-parse", "HEAD^"), parent)
		testenv.Equal(t, "the file", testenv.Git(t, dir, "show", "HEAD:a.txt"), "two")
		testenv.Git(t, dir, "fsck")
		testenv.Git(t, dir, "gc", "-q")
	}
}

func TestAComplaintOfGitsLeadsToARepair(t *testing.T) {
	t.Parallel()
	for _, inScratch := range []bool{false, true} {
		dir := usedRepo(t)
		repair(t, dir)
		blob := testenv.Git(t, dir, "rev-parse", "HEAD:a.txt")
		testenv.Damages()[2].Apply(t, objectFile(t, dir, blob)) // a glance reads only the start
		repo, err := git.Open(t.Context(), dir)
		testenv.Must(t, err)
		if inScratch {
			repo, err = repo.Scratch(testenv.Dir(t))
			testenv.Must(t, err)
		}
		_, err = repo.Run(t.Context(), "cat-file", "blob", blob)
		testenv.Fails(t, err, blob)
		testenv.Contains(t, repair(t, dir), blob[2:])
		testenv.Git(t, dir, "fsck")
	}
}

func TestAGapInTheHistory(t *testing.T) {
	t.Parallel()
	for _, pushed := range []bool{true, false} {
		dir := usedRepo(t)
		blob := objectFile(t, dir, "HEAD:a.txt")
		commit(t, dir, "three\n")
		if pushed {
			testenv.Git(t, dir, "update-ref", "refs/remotes/origin/main", "HEAD")
		}
		empty(t, blob)
		if pushed {
			testenv.Contains(t, repair(t, dir), "lacks objects", "New work is not affected")
			continue
		}
		followAdvice(t, dir, "lacks objects", "reset --soft")
		repair(t, dir)
		testenv.Equal(t, "the status", testenv.Git(t, dir, "status", "-s"), "M  a.txt")
	}
}

func TestASparseCheckoutLosesNoFile(t *testing.T) {
	t.Parallel()
	dir := usedRepo(t)
	testenv.Git(t, dir, "sparse-checkout", "set", "--cone", "other")
	testenv.Absent(t, dir, "sub")
	empty(t, dir, ".git/index")
	repair(t, dir)
	testenv.Equal(t, "the status", testenv.Git(t, dir, "status", "-s"), "")
}

func TestPacks(t *testing.T) {
	t.Parallel()
	dir := usedRepo(t)
	testenv.Git(t, dir, "gc", "-q")
	packs, err := filepath.Glob(filepath.Join(dir, ".git/objects/pack/*.pack"))
	testenv.Must(t, err)
	empty(t, strings.TrimSuffix(packs[0], "pack")+"idx")
	testenv.Contains(t, repair(t, dir), ".idx (empty) was rebuilt")
	testenv.Git(t, dir, "fsck")

	empty(t, packs[0])
	testenv.Contains(t, check(t, dir), packs[0])
	followAdvice(t, dir, packs[0], "cannot be rebuilt")
	followAdvice(t, dir, "the repository holds none")
	repair(t, dir)
	testenv.Equal(t, "the file", testenv.Read(t, dir, "a.txt"), "two\n")
}

func TestADamagedConfigurationIsNamed(t *testing.T) {
	t.Parallel()
	for _, content := range []string{"", "[core]\x00\x00", "garbage"} {
		dir := usedRepo(t)
		testenv.Write(t, dir, ".git/config", content)
		followAdvice(t, dir, ".git/config is damaged")
		repair(t, dir)
		testenv.Equal(t, "the status", testenv.Git(t, dir, "status", "-sb"), "## main")
	}
}
