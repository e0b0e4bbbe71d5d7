package loop_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/layout"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
	"github.com/boucle-go/boucle/internal/text"
)

func TestACommitHasAnIdentityAndTrailers(t *testing.T) {
	r := newRig(t, step{
		Files: files{"a b*.txt": "1", "-é\n": "2"},
		Text:  "# Did it\nMore.",
		Usage: boucle.Usage{CostUSD: 0.25},
	})
	r.CommitName = "Keeper"
	r.CommitEmail = "keeper@example.com"
	testenv.Script(t, r.Dir, ".git/hooks/pre-commit", "exit 1") // the loop runs no git hooks
	it := r.run("ok")

	want := it.Commit + " Keeper keeper@example.com Loop iteration: Did it\n" +
		"Boucle-Iteration: " + it.ID + "\n" +
		"Boucle-Outcome: ok\n" +
		"Boucle-Cost-USD: 0.2500"
	testenv.Equal(t, "commit", r.git("log", "-1", "--format=%H %an %ce %s%n%(trailers)"), want)
	testenv.Equal(t, "files", r.git("ls-files", "-z"), "-é\n\x00a b*.txt\x00")
	testenv.Equal(t, "a commit of only the loop's own files", r.run("ok").Commit, "")
}

func TestTheClosingWordsAreSubjectAndBody(t *testing.T) {
	r := newRig(t)
	r.SubjectPrefix = new("ci: ")
	long := strings.Repeat("word ", 30) + "end"
	for words, want := range map[string]string{
		"# Did it\r\n\r\n# Why\r\nIt was due.": "ci: Did it\n\n# Why\nIt was due.",
		long:                                   "ci: " + text.Line(long, 60) + "\n\n" + long,
		"Did it\nboucle-undoes: another\n\x00": "ci: Did it\n\n\ufffd",
	} {
		r.model.Then(step{Files: files{"a": words}, Text: words})
		r.run("ok")
		message, _, _ := strings.Cut(r.git("log", "-1", "--format=%B"), "\n\nBoucle-Iteration: ")
		testenv.Equal(t, "the message", message, want)
	}
}

func TestOnlyWorkTreesAreCommitted(t *testing.T) {
	r := newRig(t)
	top := r.Dir
	other := testenv.Repo(t)
	r.model.Then(step{Files: files{"a": "1", "../stray": "1", "../lib/b": "1"}, Do: shell(t, other, "echo 1 >c")})
	testenv.Write(t, top, "agent/goal", "1", "lib/old", "1", "staged", "1")
	r.git("add", "staged")
	r.Dir = top + "/agent"
	r.WorkTrees = []boucle.WorkTree{{Dir: top + "/lib"}, {Name: "other", Dir: other}}
	it := r.run("ok")

	testenv.Equal(t, "status", testenv.Git(t, top, "status", "--short"), "A  staged\n?? lib/old\n?? stray")
	testenv.Equal(t, "the other repository", testenv.Git(t, other, "ls-tree", "--name-only", "HEAD"), "c")
	testenv.Contains(t, fmt.Sprint(it.Changes), "agent", "[a]", "lib", "[b]", "other", "[c]")
}

func TestTheModelsOwnCommitsCount(t *testing.T) {
	r := newRig(t)
	r.model.Then(step{Files: files{"a": "1"}, Do: func(context.Context, boucle.Request) error {
		r.git("add", "-A")
		r.git("commit", "-m", "Mine")
		return nil
	}})
	it := r.run("ok")
	testenv.Equal(t, "commit", it.Commit+" Mine", r.git("log", "-1", "--format=%H %s"))
	testenv.Equal(t, "files", r.git("ls-files"), "a")
}

func TestAHookMayLeaveAPathOut(t *testing.T) {
	r := newRig(t)
	r.model.Then(step{Files: files{"in": "1", "out": "1"}, Do: func(context.Context, boucle.Request) error {
		r.git("add", "out")
		return nil
	}})
	r.Hooks = []boucle.Hook{boucle.On(boucle.StagePreCommit, func(_ context.Context, it *boucle.Iteration) error {
		it.Pending.Paths = slices.DeleteFunc(it.Pending.Paths, func(p string) bool { return p == "out" })
		return nil
	})}
	r.run("ok")
	testenv.Equal(t, "committed", r.git("ls-tree", "--name-only", "HEAD"), "in")
	testenv.Equal(t, "left", testenv.Read(t, r.Dir, "out"), "1")
}

func TestAStaleIndexLockIsCleared(t *testing.T) {
	r := newRig(t, step{Files: files{"a": "1"}})
	testenv.Write(t, r.Dir, ".git/index.lock", "")
	testenv.Must(t, os.Chtimes(r.Dir+"/.git/index.lock", time.Time{}, time.Now().Add(-time.Hour)))
	it := r.run("ok")
	testenv.Equal(t, "commit", it.Commit, r.git("rev-parse", "HEAD"))
}

func TestAnUnbornBranchGetsItsFirstCommit(t *testing.T) {
	r := newRig(t, step{Files: files{"a": "1"}})
	r.Dir = testenv.Dir(t)
	r.git("init")
	it := r.run("ok")
	testenv.Equal(t, "commit", it.Commit, r.git("rev-parse", "HEAD"))
}

func TestAFolderOutsideGitWorksWithAWarning(t *testing.T) {
	r := newRig(t, step{Files: files{"a": "1"}})
	r.Dir = testenv.Dir(t)
	testenv.Contains(t, fmt.Sprint(r.run("ok").Problems), "run git init")
}

func TestAConflictIsNeverCommitted(t *testing.T) {
	for _, operation := range []string{"merge", "rebase"} {
		t.Run(operation, func(t *testing.T) {
			r := newRig(t)
			for _, branch := range []string{"left", "right"} {
				r.git("checkout", "-b", branch, "main")
				testenv.Write(t, r.Dir, "a", branch)
				r.git("add", "a")
				r.git("commit", "-m", branch)
			}
			r.model.Then(step{Do: func(context.Context, boucle.Request) error {
				testenv.Fails(t, exec.Command("git", "-C", r.Dir, operation, "left").Run())
				return nil
			}})

			// The first run meets the conflict after its model call, and the second before.
			for range 2 {
				testenv.Contains(t, r.run("failed commit").Detail, "in the middle of a "+operation, "--abort")
			}
			testenv.Equal(t, "calls", len(r.model.Requests()), 1)
			testenv.Lacks(t, r.git("log", "--all", "-p"), "<<<<")
		})
	}
}

func TestBouclesOwnFilesAreNeverCommitted(t *testing.T) {
	written := files{"work": "1"}
	for _, name := range layout.AgentFolderFiles() {
		written[name] = "1"
	}
	r := newRig(t, step{Files: written})
	r.run("ok")
	testenv.Equal(t, "files", r.git("ls-files"), "work")
}
