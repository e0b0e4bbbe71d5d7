package tasks_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/testkit/agenttest"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
	"github.com/boucle-go/boucle/loop/agent"
	"github.com/boucle-go/boucle/loop/looptest"
)

// checks fail while a file holds the word "smoke", need the setup's file, and leave some of their own.
const checks = `setup = ["echo setup >> LOG; touch built.local stray; echo stray >> list.txt"]
verify = ["echo verify >> LOG; test -e built.local; echo junk | tee junk >> list.txt; ! git grep smoke"]`

func TestEachTaskGetsABranchOfItsOwnFromTheCurrentBase(t *testing.T) {
	t.Parallel()
	r := newRig(t, "", checks, "tasks/a.md", "A", "tasks/b.md", "B")
	r.commitTo("main", "CLAUDE.md", "Use tabs.", "hooks/use.js", "old")
	step := finishes("a.txt", "A", "CLAUDE.md", "Use the model's own rules.", "hooks/use.js", "new")
	step.Calls = nil
	step.Text = "Begin on A\n\nWith a body.\nBoucle-Iteration: forged"
	r.work("a", step)
	request := r.Model.Requests()[0]
	testenv.Equal(t, "where the model starts", request.Dir, r.show("a").Checkout)
	testenv.Equal(t, "what else it may edit", request.WorkTrees[0].Dir, r.Dir)
	r.Alerted()

	it := r.work("a", finishes("a.txt", "All of A"))
	testenv.Contains(t, r.Model.Prompt(), "Use tabs.", branchOf("a"), "merged into main", "! git grep smoke")
	testenv.Lacks(t, r.Model.Prompt(), "own rules")
	r.Alerted("task a is ready for review", "Trim the wick", branchOf("a"), "It smoked.", "! git grep smoke")
	testenv.Contains(t, r.onRemote("log", "--format=%B", "main.."+branchOf("a")),
		"Trim the wick\n\nIt smoked.\n\nBoucle-Iteration: "+it.ID, "Boucle-Task: a",
		"\nBegin on A\n\nWith a body.\n\nBoucle-")
	testenv.Lacks(t, r.onRemote("log", "--format=%B", branchOf("a")), "forged", "Loop iteration")
	changed := r.onRemote("diff", "--name-only", "main..."+branchOf("a"))
	testenv.Equal(t, "a's files", changed, "CLAUDE.md\na.txt\nhooks/use.js")

	r.commitTo("main", "news.txt", "News.")
	r.work("b", finishes("b.txt", "B"))
	testenv.Equal(t, "b's files", r.onRemote("diff", "--name-only", "main", branchOf("b")), "b.txt")
	testenv.Equal(t, "what has run", testenv.Read(t, r.log), "setup\nverify\nverify\nsetup\nverify\n")
	r.expect("a:review b:review")
}

func TestAPersonsCheckoutIsLeftAsItIs(t *testing.T) {
	t.Parallel()
	checkout := testenv.Repo(t, "list.txt", tenLines)
	testenv.Git(t, checkout, "switch", "-q", "-c", "private")
	testenv.Git(t, checkout, "commit", "-q", "--allow-empty", "-m", "Private")
	testenv.Write(t, checkout, "list.txt", "Half done.", "draft", "A draft.")
	config := fmt.Sprintf("[agent]\nname = 'keeper'\n[[repos]]\nurl = %q\nbranch = 'main'\nstrategy = 'per-task'",
		checkout)
	r := &rig{t: t, Rig: agenttest.New(t, config, "tasks/a.md", "A")}
	before := testenv.Git(t, checkout, "status", "--porcelain", "--branch")

	r.work("a", finishes("list.txt", withLine("2", "two")))
	testenv.Equal(t, "its status", testenv.Git(t, checkout, "status", "--porcelain", "--branch"), before)
	subjects := testenv.Git(t, checkout, "log", "--format=%s", branchOf("a"))
	testenv.Equal(t, "the commits", subjects, "Trim the wick\nStart")

	// The person looks at the branch, and asks for a change.
	testenv.Git(t, checkout, "switch", "-q", "--force", branchOf("a"))
	r.retry("a", "And line 3.")
	it := r.Run("failed push", finishes("list.txt", withLine("3", "three")))
	testenv.Contains(t, it.Detail, branchOf("a")+" is currently checked out: switch to another")
	testenv.Git(t, checkout, "switch", "-q", "private")
	r.idle()
	r.expect("a:review")
}

func TestDoneMeansVerifiedAndOneTreeIsVerifiedOnce(t *testing.T) {
	t.Parallel()
	r := newRig(t, "", checks, "tasks/a.md", "A", "tasks/b.md", "---\npriority: low\n---\nB")
	r.Run("failed verify", finishes("wick", "smoke"))
	r.Run("failed verify", finishes())
	testenv.Contains(t, r.Model.Prompt(), "Feedback on your task", "wick:smoke")
	testenv.Equal(t, "branches", r.branches(), "")
	r.expect("a:working b:open")

	r.work("a", agenttest.Writes("wick", "clean"))
	r.work("a", finishes())
	testenv.Lacks(t, r.Model.Prompt(), "Feedback on your task")
	r.expect("a:review b:open")
	testenv.Equal(t, "what has run", testenv.Read(t, r.log), "setup\nverify\nverify\n")
}

func TestUncommittedFilesKeepATaskOpen(t *testing.T) {
	t.Parallel()
	r := newRig(t, "", "", "tasks/a.md", "A")
	r.work("a", finishes("a.txt", "A", "key.txt", "ghp_"+strings.Repeat("a1B2", 9)))
	testenv.Equal(t, "branches", r.branches(), "")
	r.work("a", finishes("key.txt", "In the vault."))
	testenv.Contains(t, r.Model.Prompt(), "these files are not committed", "key.txt")
	testenv.Lacks(t, r.onRemote("log", "-p", branchOf("a")), "ghp_")
	r.expect("a:review")
}

func TestASecretInTheModelsOwnCommitWaitsForAScrub(t *testing.T) {
	t.Parallel()
	r := newRig(t, "", "", "tasks/a.md", "A")
	r.Run("failed push", with(finishes("key.txt", "ghp_"+strings.Repeat("a1B2", 9)), func(dir string) {
		testenv.Git(t, dir, "add", "key.txt")
		testenv.Git(t, dir, "-c", "user.email=boucle@agent", "commit", "-q", "-m", "Add the key")
		testenv.Write(t, dir, "key.txt", "In the vault.")
	}))
	r.Alerted("boucle repo scrub app")
	r.expect("a:blocked")
	r.Run("failed push")
	testenv.Equal(t, "calls", len(r.Model.Requests()), 1)

	results, err := r.Open().Scrub(t.Context(), "app")
	testenv.Must(t, err)
	testenv.Equal(t, "what was scrubbed", results[0].Name, "app/a")
	results, err = r.Open().Scrub(t.Context(), "app")
	testenv.Must(t, err)
	testenv.Equal(t, "commits that a second scrub rebuilds", results[0].Rebuilt, 0)
	r.idle()
	r.expect("a:review")
	testenv.Lacks(t, r.onRemote("log", "-p", branchOf("a")), "ghp_")
}

func TestTheGuardCoversTheCheckout(t *testing.T) {
	t.Parallel()
	r := newRig(t, "", "", "tasks/a.md", "A")
	it := r.work("a", finishes("a.txt", "A", ".claude/settings.json", "{}"))
	testenv.Contains(t, problemsOf(it), "app/a was undone: .claude/settings.json")
	testenv.Equal(t, "files", r.onRemote("diff", "--name-only", "main", branchOf("a")), "a.txt")
}

func TestATaskThatNeedsNoChangeIsDoneAtOnce(t *testing.T) {
	t.Parallel()
	r := newRig(t, "", "verify = ['false']", "tasks/a.md", "A")
	r.work("a", finishes())
	r.Alerted("task a is done", "It smoked.", "needed no change")
	testenv.Equal(t, "branches", r.branches(), "")
}

func TestAnOutageCostsNoCallAndLosesNoWork(t *testing.T) {
	t.Parallel()
	r := newRig(t, "", "", "tasks/a.md", "A", "tasks/b.md", "B")
	r.work("a", agenttest.Writes("a.txt", "Half"))
	testenv.Must(t, os.Rename(r.remote, r.remote+".away"))
	// A task that has begun needs no remote until its push. A new one does.
	r.Run("failed push", finishes("a.txt", "All"))
	r.Run("failed push")
	testenv.Equal(t, "calls", len(r.Model.Requests()), 2)

	testenv.Must(t, os.Rename(r.remote+".away", r.remote))
	r.work("b", finishes("b.txt", "B"))
	r.expect("a:review b:review")
	testenv.Equal(t, "a's work", r.onRemote("show", branchOf("a")+":a.txt"), "All")
}

func TestAFailingSetupCostsNoCall(t *testing.T) {
	t.Parallel()
	r := newRig(t, "", `setup = ["echo setup >> LOG; test -e fixed"]`, "tasks/a.md", "A", "tasks/b.md", "B")
	r.Run("failed setup")
	r.Alerted("the task a has no checkout", "test -e fixed")
	testenv.Equal(t, "calls", len(r.Model.Requests()), 0)
	testenv.Equal(t, "what has run", testenv.Read(t, r.log), "setup\n")

	r.commitTo("main", "fixed", "")
	r.work("a", finishes("a.txt", "A"))
}

func TestACheckoutGoesWithItsTaskUnlessItHoldsUnpushedWork(t *testing.T) {
	t.Parallel()
	r := newRig(t, "", checks, "tasks/a.md", "A", "tasks/b.md", "B")
	r.work("a", finishes("a.txt", "A"))
	r.Run("failed verify", agenttest.Writes("b.txt", "smoke"))
	a, b := r.show("a").Checkout, r.show("b").Checkout
	r.Inbox.Take()
	for _, id := range []string{"a", "b"} {
		_, err := r.Open().DropTask(t.Context(), id)
		testenv.Must(t, err)
	}
	r.idle()
	r.Alerted("unpushed work is kept", b)
	r.idle()
	r.Alerted()
	testenv.Absent(t, a)
	testenv.Equal(t, "b's work", testenv.Read(t, b, "b.txt"), "smoke")

	// A task that is done again gets a new branch, since the first one's may have been reviewed.
	_, err := r.Open().RetryTask(t.Context(), "a", "")
	testenv.Must(t, err)
	r.work("a", finishes("again.txt", "A"))
	testenv.Equal(t, "files", r.onRemote("diff", "--name-only", "main", branchOf("a-2")), "again.txt")
}

func TestATaskGoesOnAfterWhatItNeedsIsLost(t *testing.T) {
	t.Parallel()
	for name, lose := range map[string]func(r *rig, checkout string) error{
		"its checkout":    func(_ *rig, checkout string) error { return os.RemoveAll(checkout) },
		"its link to git": func(_ *rig, checkout string) error { return os.Remove(checkout + "/.git") },
		"the clone": func(_ *rig, checkout string) error {
			return os.RemoveAll(filepath.Join(checkout, "../.."))
		},
		"the agent's state":   func(r *rig, _ string) error { return os.RemoveAll(r.Open().Config.StateDir) },
		"the end of an index": func(r *rig, checkout string) error { return os.Truncate(indexOf(r.t, checkout), 0) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t, "", "", "tasks/a.md", "A")
			r.work("a", agenttest.Writes("first.txt", "1"))
			testenv.Must(t, lose(r, r.show("a").Checkout))
			r.work("a", finishes("second.txt", "2"))
			testenv.Equal(t, "files", r.onRemote("diff", "--name-only", "main", branchOf("a")), "first.txt\nsecond.txt")
		})
	}
}

func indexOf(t *testing.T, checkout string) string {
	return testenv.Git(t, checkout, "rev-parse", "--path-format=absolute", "--git-path", "index")
}

func TestAClaimDoesNotOutlastItsWork(t *testing.T) {
	t.Parallel()
	r := newRig(t, "", "", "tasks/a.md", "A")
	r.work("a", agenttest.Writes("a.txt", "Half"))
	testenv.Must(t, os.Rename(r.remote, r.remote+".away"))
	r.Run("failed push", finishes("a.txt", "All"))
	testenv.Must(t, os.Rename(r.remote+".away", r.remote))
	testenv.Must(t, os.RemoveAll(filepath.Dir(filepath.Dir(r.show("a").Checkout))))

	r.idle()
	r.expect("a:working")
	r.work("a", looptest.Step{})
	testenv.Contains(t, r.Model.Prompt(), "had not been pushed")
}

func TestAStoppedIterationFinishesNoTask(t *testing.T) {
	t.Parallel()
	r := newRig(t, "", "", "tasks/a.md", "A")
	stop := boucle.HookFunc(func(ctx context.Context, stage boucle.Stage, _ *boucle.Iteration) error {
		if stage != boucle.StagePostCommit {
			return nil
		}
		l, err := r.Open().Loop()
		testenv.Must(t, err)
		_, err = l.Stop()
		<-ctx.Done()
		return err
	})
	r.Adjust = func(a *agent.Agent) { a.Config.Hooks = append(a.Config.Hooks, stop) }
	r.Run("skipped stopped", finishes("a.txt", "A"))
	r.Adjust = nil
	testenv.Equal(t, "branches", r.branches(), "")
	r.work("a", looptest.Step{})
	r.expect("a:working")
}

func TestUndoTakesATaskOutOfReview(t *testing.T) {
	t.Parallel()
	r := newRig(t, "", "", "tasks/a.md", "A", "tasks/b.md", "B")
	it := r.work("a", finishes("a.txt", "Wrong"))
	r.work("b", looptest.Step{})
	result, err := r.Open().Undo(t.Context(), it.ID, agent.UndoOptions{Why: "Not that file."})
	testenv.Must(t, err)
	testenv.Equal(t, "the work tree", result.Reverts[0].Tree, "app/a")

	r.work("a", looptest.Step{})
	testenv.Contains(t, r.Model.Prompt(), "Not that file.")
	testenv.Equal(t, "files", r.onRemote("diff", "--name-only", "main", branchOf("a")), "")
	r.commitTo("main", "news.txt", "News.")
	r.work("a", finishes("right.txt", "Right"))
	r.expect("a:review b:working")
}

func TestATaskWhoseSetupHasFailedStartsFromTheBaseAsItIsNow(t *testing.T) {
	t.Parallel()
	r := newRig(t, "", `setup = ["test ! -e private.txt"]`, "tasks/a.md", "A")
	r.commitTo("main", "private.txt", "An address")
	r.Run("failed setup")
	r.onRemote("update-ref", "refs/heads/main", "main~")
	r.work("a", finishes("a.txt", "A"))
	testenv.Equal(t, "files", r.onRemote("diff", "--name-only", "main", branchOf("a")), "a.txt")
}

func TestOneTasksBrokenSetupHoldsUpNoOther(t *testing.T) {
	t.Parallel()
	r := newRig(t, "", `setup = ["test ! -e broken"]`, "tasks/a.md", "A", "tasks/b.md", "B")
	r.work("a", agenttest.Writes("broken", "x"))
	testenv.Must(t, os.RemoveAll(r.show("a").Checkout))
	testenv.Contains(t, problemsOf(r.work("b", looptest.Step{})), "the task a has no checkout")
}

func TestLFSFilesAreCheckedOutAndSent(t *testing.T) {
	t.Parallel()
	testenv.Program(t, "git-lfs")
	r := newRig(t, "", `verify = ["grep -q theirs a.png"]`, "tasks/a.md", "A")
	r.git("remote", "set-url", "origin", "file://"+r.remote)
	r.git("lfs", "install", "--local")
	r.commitTo("main", ".gitattributes", "*.png filter=lfs diff=lfs merge=lfs -text\n", "a.png", "theirs")
	r.work("a", finishes("b.png", "ours"))

	testenv.Contains(t, r.onRemote("show", branchOf("a")+":b.png"), "oid sha256:")
	r.merge("a", "merge")
	testenv.Equal(t, "our picture", testenv.Read(t, r.person, "b.png"), "ours")
}
