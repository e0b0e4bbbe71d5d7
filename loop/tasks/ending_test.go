package tasks_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/boucle-go/boucle/internal/testkit/agenttest"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
	"github.com/boucle-go/boucle/loop/agent"
	"github.com/boucle-go/boucle/loop/looptest"
	"github.com/boucle-go/boucle/loop/tasks"
)

func (r *rig) retry(id, words string) {
	r.t.Helper()
	_, err := r.Open().RetryTask(r.t.Context(), id, words)
	testenv.Must(r.t, err)
}

func TestWorkThatWasSetAsideDoesNotPassForNoChange(t *testing.T) {
	t.Parallel()
	r := newRig(t, "", "", "tasks/a.md", "A")
	r.work("a", finishes(".mcp.json", "{}"))
	r.work("a", with(finishes("list.txt", "A"), func(dir string) { testenv.Git(t, dir, "-c", asAgent, "stash", "-q") }))
	testenv.Contains(t, r.Model.Prompt(), "its branch has no change", "was undone")
	r.Run("failed branch", with(finishes("a.txt", "A"), func(dir string) {
		testenv.Git(t, dir, "switch", "-q", "-c", "fix")
		testenv.Git(t, dir, "add", "-A")
		testenv.Git(t, dir, "-c", asAgent, "commit", "-q", "-m", "Fix")
	}))
	r.work("a", finishes("a.txt", "A"))
	r.expect("a:review")
}

func TestABranchThatIsResetToItsBaseIsNotMerged(t *testing.T) {
	t.Parallel()
	r := newRig(t, "", "", "tasks/a.md", "A", "tasks/b.md", "B")
	r.work("a", finishes("a.txt", "A"))
	r.work("b", finishes("b.txt", "B"))

	// The person lands b with changes of their own, and throws a away.
	r.commitTo("main", "b.txt", "B, reworded")
	r.onRemote("update-ref", "refs/heads/"+branchOf("a"), "main")
	r.onRemote("update-ref", "refs/heads/"+branchOf("b"), "main")
	r.idle()
	r.expect("a:dropped b:done")
}

func TestAPersonHearsOfWhatAMergeHasOvertaken(t *testing.T) {
	t.Parallel()
	r := newRig(t, "", "", "tasks/a.md", "A", "tasks/b.md", "B", "tasks/c.md", "C", "tasks/d.md", "D")
	r.work("a", finishes("a.txt", "A"))
	r.work("b", finishes("b.txt", "B"))
	r.work("c", agenttest.Writes("c.txt", "Half"))
	r.Inbox.Take()

	r.merge("c", "merge")
	r.git("push", "-q", "origin", "--delete", branchOf("c"))
	r.work("d", looptest.Step{})
	r.Alerted("task c was merged, and may be unfinished", "still at work", "tasks retry c")

	testenv.Write(t, r.Dir, "tasks/a.md", "A, and more")
	r.merge("a", "merge")
	r.work("d", looptest.Step{})
	r.Alerted("task a was merged, and may be unfinished", "has been edited")

	r.retry("b", "Rename it.")
	r.merge("b", "merge")
	r.work("d", looptest.Step{})
	testenv.Lacks(t, r.Model.Prompt(), "Rename it.")
	r.Alerted("too late for task b", "Rename it.", "tasks retry b")
	r.expect("a:done b:done c:done d:working")
}

func TestAnAnswerForADroppedTaskReachesNoOther(t *testing.T) {
	t.Parallel()
	r := newPlainRig(t, "", "tasks/a.md", "A", "tasks/b.md", "B")
	r.work("a", asks("Shall I delete it?"))
	r.answer("a", "Yes, all of it.")
	_, err := r.Open().DropTask(t.Context(), "a")
	testenv.Must(t, err)
	r.Inbox.Take()

	r.work("b", looptest.Step{})
	testenv.Lacks(t, r.Model.Prompt(), "all of it")
	r.Alerted("too late for task a", "Yes, all of it.")
}

func TestAskedForChangesHoldUntilTheTaskIsInReviewAgain(t *testing.T) {
	t.Parallel()
	r := newRig(t, "", "", "tasks/a.md", "A")
	r.work("a", finishes("a.txt", "A"))
	r.retry("a", "Use brass.")
	r.work("a", looptest.Step{})
	r.work("a", finishes("a.txt", "Brass"))
	testenv.Contains(t, r.Model.Prompt(), "still holds", "Use brass.")

	r.retry("a", "Use tin.")
	r.Inbox.Take()
	r.work("a", finishes("a.txt", "Tin"))
	testenv.Lacks(t, r.Model.Prompt(), "Use brass.")
	r.Alerted("ready for review again")
}

func TestATaskThatIsEditedDuringItsLastCallIsNotDone(t *testing.T) {
	t.Parallel()
	r := newPlainRig(t, "", "tasks/a.md", "Wind the clock.")
	r.work("a", with(finishes(), func(string) { testenv.Write(t, r.Dir, "tasks/a.md", "Wind the clock, and oil it.") }))
	r.work("a", finishes())
	testenv.Contains(t, r.Model.Prompt(), "and oil it", "has been edited")
	r.expect("a:done")
}

func TestAFileThatAPersonPutsBackIsATaskAgain(t *testing.T) {
	t.Parallel()
	r := newPlainRig(t, "", "tasks/a.md", "A")
	r.work("a", looptest.Step{})
	testenv.Must(t, os.Remove(filepath.Join(r.Dir, "tasks/a.md")))
	r.idle()
	testenv.Write(t, r.Dir, "tasks/a.md", "A")
	r.work("a", looptest.Step{})
}

func TestACommandDuringTheCallEndsNoTaskWhoseFileTheModelHasMoved(t *testing.T) {
	t.Parallel()
	r := newRig(t, "", "", "tasks/a.md", "A", "tasks/b.md", "B")
	r.work("a", with(finishes("a.txt", "A"), func(string) {
		testenv.Write(t, r.Dir, "tasks/done/a.md", "A")
		testenv.Must(t, os.Remove(filepath.Join(r.Dir, "tasks/a.md")))
		_, err := r.Open().DropTask(t.Context(), "b")
		testenv.Must(t, err)
	}))
	r.expect("a:review b:dropped")
}

func TestATrackersTaskIsNotDroppedWhileItsMergeCannotBeSeen(t *testing.T) {
	t.Parallel()
	source := &tracker{open: []tasks.Task{{ID: "a", Title: "A"}}}
	r := newRig(t, "", "")
	r.Adjust = func(a *agent.Agent) { a.Tasks.Sources = append(a.Tasks.Sources, source) }
	r.work("a", finishes("a.txt", "A"))
	r.merge("a", "merge")
	source.open = nil

	testenv.Must(t, os.Rename(r.remote, r.remote+".away"))
	r.idle()
	testenv.Must(t, os.Rename(r.remote+".away", r.remote))
	r.idle()
	r.expect("a:done")
}

func TestATaskInReviewGetsNoCallWhileItsMergeCannotBeSeen(t *testing.T) {
	t.Parallel()
	r := newRig(t, "", "", "tasks/a.md", "A", "tasks/b.md", "B")
	r.work("a", finishes("a.txt", "A"))
	r.work("b", finishes("b.txt", "B"))
	r.retry("a", "Use brass.")
	r.retry("b", "Use copper.")
	r.merge("a", "squash")

	testenv.Must(t, os.Rename(r.remote, r.remote+".away"))
	testenv.Equal(t, "notices, as of a finished backlog", len(r.idle().Announcements), 0)
	testenv.Must(t, os.Rename(r.remote+".away", r.remote))
	r.Inbox.Take()
	r.work("b", finishes("b.txt", "Copper"))
	testenv.Contains(t, r.Model.Prompt(), "Use copper.")
	r.Alerted("too late for task a", "Use brass.")
	r.expect("a:done b:review")
}

func TestTheBacklogIsNotFinishedWhileATaskIsBlocked(t *testing.T) {
	t.Parallel()
	r := newRig(t, "", "", "tasks/a.md", "A")
	r.commitTo("main", "private.txt", "An address")
	r.work("a", finishes("a.txt", "A"))
	r.onRemote("update-ref", "refs/heads/main", "main~")
	testenv.Equal(t, "notices", len(r.idle().Announcements), 0)
	r.expect("a:blocked")
}
