package git_test

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"runtime"
	"testing"
	"time"

	"github.com/boucle-go/boucle/internal/git"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
)

func TestMain(m *testing.M) { os.Exit(testenv.Main(m)) }

func open(t *testing.T, dir string) *git.Repo {
	t.Helper()
	repo, err := git.Open(t.Context(), dir)
	testenv.Must(t, err)
	return repo
}

func unbornRepo(t *testing.T) string {
	t.Helper()
	dir := testenv.Dir(t)
	testenv.Git(t, dir, "init")
	return dir
}

func head(t *testing.T, dir string) string {
	t.Helper()
	return testenv.Git(t, dir, "rev-parse", "HEAD")
}

// personCommits commits files, given as name, content, name, content…, without the package.
func personCommits(t *testing.T, dir string, files ...string) string {
	t.Helper()
	testenv.Write(t, dir, files...)
	testenv.Git(t, dir, "add", "-A")
	testenv.Git(t, dir, "commit", "-m", "Change "+files[0])
	return head(t, dir)
}

// conflictedRepo returns a repository in which command has stopped at a conflict in the file "a".
func conflictedRepo(t *testing.T, command string) string {
	t.Helper()
	dir := testenv.Repo(t, "a", "1\n")
	testenv.Git(t, dir, "checkout", "-b", "other")
	personCommits(t, dir, "a", "theirs\n")
	testenv.Git(t, dir, "checkout", "main")
	personCommits(t, dir, "a", "ours\n")
	testenv.Fails(t, exec.Command("git", "-C", dir, command, "other").Run(), "exit status 1")
	return dir
}

func equalPaths(t *testing.T, what string, got []string, want ...string) {
	t.Helper()
	testenv.Equal(t, what, fmt.Sprintf("%q", got), fmt.Sprintf("%q", want))
}

func TestOpen(t *testing.T) {
	t.Parallel()
	top := testenv.Repo(t, "sub dir/a", "1")
	repo := open(t, top+"/sub dir")
	testenv.Equal(t, "Top", repo.Top, top)
	testenv.Equal(t, "GitDir", repo.GitDir, top+"/.git")
	testenv.Equal(t, "CommonDir", repo.CommonDir, top+"/.git")
	testenv.Equal(t, "Prefix", repo.Prefix, "sub dir/")
	testenv.Equal(t, "Head", repo.Head, head(t, top))
	testenv.Equal(t, "Prefix at the top", open(t, top).Prefix, "")
}

func TestOpenALinkedWorkTree(t *testing.T) {
	t.Parallel()
	main := testenv.Repo(t)
	linked := testenv.Dir(t) + "/linked"
	testenv.Git(t, main, "worktree", "add", linked)
	repo := open(t, linked)
	testenv.Equal(t, "Top", repo.Top, linked)
	testenv.Equal(t, "GitDir", repo.GitDir, main+"/.git/worktrees/linked")
	testenv.Equal(t, "CommonDir", repo.CommonDir, main+"/.git")
}

func TestOpenAnUnbornBranch(t *testing.T) {
	t.Parallel()
	dir := unbornRepo(t)
	repo := open(t, dir)
	testenv.Equal(t, "Top", repo.Top, dir)
	testenv.Equal(t, "Head", repo.Head, "")
}

func TestOpenTellsItsFailuresApart(t *testing.T) {
	t.Parallel()
	dir := testenv.Dir(t)
	_, err := git.Open(t.Context(), dir)
	testenv.Equal(t, "a plain folder is no repository", errors.Is(err, git.ErrNoRepo), true)

	_, err = git.Open(t.Context(), dir+"/missing")
	testenv.Equal(t, "a missing folder does not exist", errors.Is(err, fs.ErrNotExist), true)

	broken := testenv.Repo(t)
	testenv.Write(t, broken, ".git/config", "[broken")
	_, err = git.Open(t.Context(), broken)
	testenv.Fails(t, err, "git rev-parse", "bad config")
	testenv.Equal(t, "a broken repository is no repository", errors.Is(err, git.ErrNoRepo), false)
}

func TestCheckIdle(t *testing.T) {
	t.Parallel()
	for _, command := range []string{"merge", "rebase", "cherry-pick", "revert"} {
		t.Run(command, func(t *testing.T) {
			t.Parallel()
			dir := conflictedRepo(t, command)
			repo := open(t, dir)
			testenv.Fails(t, repo.CheckIdle(), "in the middle of a "+command, "git "+command+" --abort")
			testenv.Git(t, dir, command, "--abort")
			testenv.Must(t, repo.CheckIdle())
		})
	}
}

func TestAFailureHasItsCommandCodeAndOutput(t *testing.T) {
	t.Parallel()
	repo := open(t, testenv.Repo(t))
	out, err := repo.Line(t.Context(), "-c", "a.b=c", "rev-parse", "--git-dir", "--verify", "missing")
	testenv.Fails(t, err, "git rev-parse", "Needed a single revision")
	testenv.Equal(t, "exit code", git.ExitCode(err), 128)
	testenv.Equal(t, "output", out, ".git")
	testenv.Equal(t, "exit code of no error", git.ExitCode(nil), -1)
}

func TestGitGetsNoSecretsAndNoOtherRepository(t *testing.T) {
	dir := testenv.Repo(t)
	t.Setenv("SHOP_TOKEN", "made-up-token")
	t.Setenv("GIT_DIR", testenv.Repo(t)+"/.git")
	repo := open(t, dir)
	testenv.Equal(t, "GitDir", repo.GitDir, dir+"/.git")

	repo.Env = []string{"ADDED=yes"}
	env, err := repo.Run(t.Context(), "-c", "alias.env=!env", "env")
	testenv.Must(t, err)
	testenv.Contains(t, env, "ADDED=yes")
	testenv.Lacks(t, env, "made-up-token")
}

func TestTheRepositorysProgramsAreNotRun(t *testing.T) {
	t.Parallel()
	dir := testenv.Repo(t)
	outside := testenv.Dir(t)
	body := fmt.Sprintf("touch %q", outside+"/ran")
	for _, hook := range []string{"pre-commit", "prepare-commit-msg", "post-commit", "reference-transaction"} {
		testenv.Script(t, dir, ".git/hooks/"+hook, body)
	}
	program := testenv.Script(t, outside, "program", body)
	testenv.Git(t, dir, "config", "core.fsmonitor", program)
	testenv.Git(t, dir, "config", "gpg.program", program)
	testenv.Git(t, dir, "config", "commit.gpgSign", "true")

	testenv.Write(t, dir, "a", "1")
	commit(t, open(t, dir), "a")
	testenv.Absent(t, outside, "ran")

	// Git as a person runs it shows that the hooks would have worked.
	testenv.Git(t, dir, "-c", "core.fsmonitor=false", "commit", "--no-gpg-sign", "--allow-empty", "-m", "By hand")
	testenv.Equal(t, "ran", testenv.Exists(t, outside, "ran"), true)
}

// leaveLock makes a lock file as a git would that died an hour ago.
func leaveLock(t *testing.T, dir, name string) {
	t.Helper()
	testenv.Write(t, dir, name, "")
	then := time.Now().Add(-time.Hour)
	testenv.Must(t, os.Chtimes(dir+"/"+name, then, then))
}

func TestStaleLockFilesAreCleared(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("elsewhere, any git on the machine is taken for the lock's owner")
	}
	t.Parallel()
	dir := testenv.Repo(t)
	locks := []string{".git/index.lock", ".git/HEAD.lock", ".git/refs/heads/main.lock"}
	for _, lock := range locks {
		leaveLock(t, dir, lock)
	}
	testenv.Write(t, dir, "a", "1")
	made := commit(t, open(t, dir), "a")
	testenv.Equal(t, "the commit", made, head(t, dir))
	for _, lock := range locks {
		testenv.Absent(t, dir, lock)
	}
}

func TestALockFileStaysWhileAGitMayOwnIt(t *testing.T) {
	t.Parallel()
	dir := testenv.Repo(t)
	leaveLock(t, dir, ".git/index.lock")

	// This git runs until its input is closed.
	owner := exec.Command("git", "cat-file", "--batch")
	owner.Dir = dir
	input, err := owner.StdinPipe()
	testenv.Must(t, err)
	testenv.Must(t, owner.Start())
	defer func() {
		testenv.Must(t, input.Close())
		testenv.Must(t, owner.Wait())
	}()

	_, err = open(t, dir).Run(t.Context(), "add", "-A")
	testenv.Fails(t, err, "index.lock")
	testenv.Equal(t, "the lock exists", testenv.Exists(t, dir, ".git/index.lock"), true)
}

func TestScratchSharesObjectsAndNothingElse(t *testing.T) {
	t.Parallel()
	for _, format := range []string{"sha1", "sha256"} {
		dir := testenv.Dir(t)
		testenv.Git(t, dir, "init", "--object-format="+format)
		tip := personCommits(t, dir, "a", "1")
		testenv.Git(t, dir, "config", "own.setting", "yes")

		scratchDir := testenv.Dir(t, "left-behind", "")
		scratch, err := open(t, dir).Scratch(scratchDir)
		testenv.Must(t, err)
		testenv.Absent(t, scratchDir, "left-behind")

		_, err = scratch.Run(t.Context(), "checkout", "-q", "-b", "new", tip)
		testenv.Must(t, err)
		testenv.Equal(t, "the file", testenv.Read(t, scratchDir, "a"), "1")
		testenv.Equal(t, "the real branches", testenv.Git(t, dir, "branch"), "* main")
		config, err := scratch.Run(t.Context(), "config", "--list")
		testenv.Must(t, err)
		testenv.Lacks(t, config, "own.setting")
	}
}
