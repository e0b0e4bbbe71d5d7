package tasks_test

import (
	"context"
	"errors"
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
	"github.com/boucle-go/boucle/loop/tasks"
)

func TestTheBacklogIsWorkedOffInOrderAndThenNoModelIsCalled(t *testing.T) {
	t.Parallel()
	r := newPlainRig(t, "",
		"tasks/10-last.md", "# Sweep\n\nThe stairs.",
		"tasks/2-first.md", "# Polish\n\nThe lens.",
		"tasks/urgent.md", "---\npriority: 1\n---\n# Refuel",
		"tasks/later.md", "---\npriority: 0\nafter: 10-last\n---\n# Sleep",
		"tasks/README.md", "No task.")
	r.work("urgent", finishes("oil", "full"))
	r.Alerted("task urgent is done", "Trim the wick", "It smoked.")

	r.work("2-first", agenttest.Calls("task_note", `{"text":"Half of it shines."}`))
	testenv.Contains(t, r.Model.Prompt(), "The lens.", "- later (open): Sleep", "- 10-last (open): Sweep")
	testenv.Lacks(t, r.Model.Prompt(), "The stairs.")
	// One that was begun goes before a new one, however urgent that is.
	testenv.Write(t, r.Dir, "tasks/fire.md", "---\npriority: urgent\n---\nFire!")
	r.work("2-first", finishes())
	testenv.Contains(t, r.Model.Prompt(), "Half of it shines.")
	r.Alerted("task 2-first is done")
	testenv.Contains(t, testenv.Read(t, r.Dir, "tasks/done/2-first.md"),
		"The lens.", "It smoked.", "Half of it shines.")

	for _, id := range []string{"fire", "10-last", "later"} {
		r.work(id, finishes())
		testenv.Lacks(t, r.Model.Prompt(), "Half of it shines.")
		r.Alerted("task " + id + " is done")
	}
	r.idle()
	r.Alerted("the backlog is finished")
	for range 6 {
		r.idle()
	}
	r.Alerted()
	r.expect("10-last:done 2-first:done fire:done later:done urgent:done")
	testenv.Equal(t, "uncommitted", r.Git("status", "--porcelain"), "")
	testenv.Equal(t, "left in tasks/", r.Git("ls-files", "tasks", ":!tasks/done"), "tasks/README.md")
}

func TestWithoutTheTableATasksFolderMeansNothing(t *testing.T) {
	t.Parallel()
	r := agenttest.New(t, "", "tasks/one.md", "Polish the lens.")
	r.Run("ok")
	testenv.Lacks(t, r.Model.Prompt(), "Polish the lens.")
	_, err := r.Open().ListTasks(t.Context())
	testenv.Fails(t, err, "[tasks]")
}

func TestAGoalOrAMessageStillGetsACall(t *testing.T) {
	t.Parallel()
	r := newPlainRig(t, "")
	r.idle()
	r.Alerted()
	_, err := r.Open().Tell(t.Context(), "Plan the spring.")
	testenv.Must(t, err)
	r.work("", agenttest.Calls("task_add", `{"title":"Paint the door"}`))
	r.work("paint-the-door", finishes())
	r.idle()
	testenv.Write(t, r.Dir, "goals/keep.md", "Keep the lamp lit.")
	r.work("", looptest.Step{})
}

func TestAQuestionBlocksOnlyItsTaskAndEachAnswerGoesToItsOwn(t *testing.T) {
	t.Parallel()
	r := newPlainRig(t, "", "tasks/a.md", "A", "tasks/b.md", "B", "tasks/c.md", "C")
	r.work("a", asks("Which colour?"))
	r.work("b", asks("Which colour?"))
	r.expect("a:blocked b:blocked c:open")
	r.work("c", looptest.Step{})

	r.answer("b", "Bottle green.")
	r.answer("a", "Sky blue.")
	r.work("a", finishes())
	testenv.Contains(t, r.Model.Prompt(), "Sky blue.")
	testenv.Lacks(t, r.Model.Prompt(), "Bottle green.")
	r.work("b", asks("Which shade?"))
	testenv.Contains(t, r.Model.Prompt(), "Bottle green.")

	// The question of a task that has ended is asked no longer.
	_, err := r.Open().DropTask(t.Context(), "b")
	testenv.Must(t, err)
	testenv.Equal(t, "the inbox", r.Open().Status(t.Context()).Inbox, 0)
	testenv.Absent(t, r.Dir, "tasks/b.md")
	r.work("c", finishes())
	r.expect("a:done b:dropped c:done")
}

func TestAnAnswerOutlastsTheQueue(t *testing.T) {
	t.Parallel()
	r := newPlainRig(t, "", "tasks/a.md", "A")
	r.work("a", asks("Which colour?"))
	r.answer("a", "Sky blue.")
	testenv.Write(t, r.Dir, "boucle.toml", strings.Replace(testenv.Read(t, r.Dir, "boucle.toml"), "[tasks]", "", 1))
	r.work("", looptest.Step{})
	testenv.Contains(t, r.Model.Prompt(), "Sky blue.")
}

func TestPastItsLimitATaskAsksAndTheQueueGoesOn(t *testing.T) {
	t.Parallel()
	r := newPlainRig(t, "max_iterations = 2\nmax_usd = 1", "tasks/a.md", "A", "tasks/b.md", "B", "tasks/c.md", "C")
	r.Run("failed model", looptest.Step{Err: errors.New("refused at no cost")})
	r.work("a", looptest.Step{})
	r.work("a", looptest.Step{Text: "I am stuck."})
	r.Alerted("The task a", "2 iterations", "I am stuck.", "Drop it")
	r.work("b", looptest.Step{Usage: boucle.Usage{CostUSD: 0.5, EstimatedUSD: 0.75}})
	r.Alerted("The task b", "$1.25")
	r.work("c", finishes())
	r.idle()
	r.expect("a:blocked b:blocked c:done")

	r.answer("b", "2")
	r.idle()
	r.answer("a", "Try the ladder.")
	r.work("a", looptest.Step{})
	testenv.Contains(t, r.Model.Prompt(), "Try the ladder.")
	r.work("a", looptest.Step{})
	r.idle()
	r.expect("a:blocked b:dropped c:done")

	_, err := r.Open().RetryTask(t.Context(), "a", "")
	testenv.Must(t, err)
	r.work("a", finishes())
	testenv.Equal(t, "iterations", r.show("a").Iterations, 5)
}

func TestAnAnswerRenewsTheLimitOnlyOnce(t *testing.T) {
	t.Parallel()
	r := newPlainRig(t, "max_iterations = 1", "tasks/a.md", "A")
	r.work("a", looptest.Step{})
	r.answer("a", "Go on")
	r.Run("failed model", looptest.Step{Err: errors.New("cut off"), Usage: boucle.Usage{CostUSD: 0.1}})
	r.idle()
	r.expect("a:blocked")
}

func TestTheQueueStopsWhenEveryTaskRunsIntoItsLimit(t *testing.T) {
	t.Parallel()
	var files []string
	for n := range 13 {
		files = append(files, fmt.Sprintf("tasks/t%d.md", n), "Impossible.")
	}
	r := newPlainRig(t, "max_iterations = 1", files...)
	for n := range 11 { // ten questions fit in the inbox
		r.work(fmt.Sprint("t", n), looptest.Step{})
	}
	r.idle()
	testenv.Contains(t, r.show("t12").Reason, "room for another question")
}

func TestATaskThatCannotStartIsNamedAndHoldsUpNoOther(t *testing.T) {
	t.Parallel()
	r := newPlainRig(t, "",
		"tasks/a.md", "---\nafter: [b]\n---\nA",
		"tasks/b.md", "---\nafter: tasks/A.md\n---\nB",
		"tasks/c.md", "---\nafter: nosuch\n---\nC",
		"tasks/d.md", "---\nrepo: elsewhere\n---\nD",
		"tasks/e.md", "---\npriority: [1\n---\nE",
		"tasks/f.md", "\n",
		"tasks/g.md", strings.Repeat("Long. ", 20_000),
		"tasks/h.md", "---\nafter: old\n---\nH",
		"tasks/done/old.md", "Done by hand.")
	r.work("h", finishes())
	r.Alerted("task h is done")
	testenv.Contains(t, problemsOf(r.idle()), `cycle of "after" (a, b, a)`, "(b, a, b)", `"nosuch"`, "use one of agent",
		"tasks/e.md", "frontmatter", "it is empty", "64 KiB")
	r.Alerted()
	r.expect("a:blocked b:blocked c:blocked d:blocked e:blocked f:blocked g:blocked h:done old:done")

	testenv.Write(t, r.Dir, "tasks/b.md", "B")
	r.work("b", looptest.Step{})
	_, err := r.Open().DropTask(t.Context(), "b")
	testenv.Must(t, err)
	testenv.Contains(t, r.show("a").Reason, "b, which was dropped")
	_, err = r.Open().CloseTask(t.Context(), "b")
	testenv.Must(t, err)
	r.work("a", finishes())
}

func TestAnEditedOrDeletedTaskIsNamed(t *testing.T) {
	t.Parallel()
	r := newPlainRig(t, "", "tasks/a.md", "Paint it red.", "tasks/b.md", "B", "tasks/c.md", "C")
	r.work("a", looptest.Step{})
	testenv.Write(t, r.Dir, "tasks/a.md", "\ufeff---\r\nPriority: Low\r\n---\r\nPaint it  red.\r\n\r\n")
	r.work("a", looptest.Step{})
	r.Alerted()

	testenv.Write(t, r.Dir, "tasks/a.md", "Paint it blue.", "tasks/done/c.md", "C")
	r.Git("rm", "-q", "tasks/b.md", "tasks/c.md")
	r.work("a", looptest.Step{})
	testenv.Contains(t, r.Model.Prompt(), "Paint it blue.", "has been edited")
	r.Alerted("task b is dropped", "deleted", "task c is done", "task a was edited")
	r.expect("a:working b:dropped c:done")
}

func TestATaskThatTheModelTidiesAwayIsPutBack(t *testing.T) {
	t.Parallel()
	r := newPlainRig(t, "", "tasks/a.md", "A", "tasks/b.md", "B")
	it := r.work("a", with(agenttest.Writes("tasks/done/a.md", "A"), func(dir string) {
		testenv.Git(t, dir, "rm", "-q", "tasks/a.md", "tasks/b.md")
	}))
	testenv.Contains(t, problemsOf(it), "was put back")
	testenv.Absent(t, r.Dir, "tasks/done/a.md")
	r.expect("a:working b:open")
}

func TestAFinishedTaskIsNotDoneTwiceUnlessAPersonWantsThat(t *testing.T) {
	t.Parallel()
	r := newPlainRig(t, "", "tasks/a.md", "Wind the clock.")
	r.work("a", finishes("wound", "once"))
	for range 2 { // the move of its file is lost at once, and then again later
		r.Git("reset", "-q", "--hard", "HEAD~")
		r.idle()
		testenv.Absent(t, r.Dir, "tasks/a.md")
		r.idle()
	}
	// The same task may be set again while the first is on file.
	testenv.Write(t, r.Dir, "tasks/a.md", "Wind the clock.")
	r.work("a", finishes("wound", "twice"))

	_, err := r.Open().RetryTask(t.Context(), "a", "Tighter.")
	testenv.Must(t, err)
	r.work("a", looptest.Step{})
	testenv.Contains(t, r.Model.Prompt(), "Tighter.", "Wind the clock.")

	// A new task may take the name of one whose end no run has seen yet.
	_, err = r.Open().CloseTask(t.Context(), "a")
	testenv.Must(t, err)
	testenv.Write(t, r.Dir, "tasks/a.md", "Oil the clock.")
	r.work("a", looptest.Step{})
	testenv.Equal(t, "iterations", r.show("a").Iterations, 1)
}

func TestATaskWithoutABranchIsDoneOnceItIsPushed(t *testing.T) {
	t.Parallel()
	remote := testenv.Dir(t)
	testenv.Git(t, remote, "init", "-q", "--bare")
	config := fmt.Sprintf("[[repos]]\nurl = %q\nverify = ['! grep smoke wick']", remote)
	r := newPlainRig(t, config, "tasks/a.md", "A", "wick", "")
	r.Run("failed verify", finishes("wick", "smoke"))
	r.expect("a:working")

	testenv.Must(t, os.Rename(remote, remote+".away"))
	r.Run("failed push", finishes("wick", "clean"))
	testenv.Contains(t, r.Model.Prompt(), "cannot be finished yet", "smoke")
	r.expect("a:working")
	testenv.Must(t, os.Rename(remote+".away", remote))
	r.idle()
	r.expect("a:done")
	testenv.Equal(t, "the remote's tasks", testenv.Git(t, remote, "ls-tree", "-r", "--name-only", "main", "tasks"),
		"tasks/done/a.md")
}

// tries returns a step that calls a tool several times, and collects the errors.
func tries(t *testing.T, errs *[]error, tool string, args ...string) looptest.Step {
	return looptest.Step{Do: func(ctx context.Context, req boucle.Request) error {
		for _, offered := range req.Tools {
			for _, arg := range args {
				if offered.Name == tool {
					_, err := offered.Call(ctx, []byte(arg))
					*errs = append(*errs, err)
				}
			}
		}
		testenv.Equal(t, "calls", len(*errs), len(args))
		return nil
	}}
}

func TestTheModelsToolsAreBounded(t *testing.T) {
	t.Parallel()
	r := newPlainRig(t, "", "tasks/z.md", "Z")
	var errs []error
	same := `{"title":"../More work","priority":"high"}`
	r.work("z", tries(t, &errs, "task_add", same, same, same, same, same, same))
	testenv.Must(t, errors.Join(errs[:5]...))
	testenv.Fails(t, errs[5], "may add 5")
	r.work("z", finishes())

	errs = nil
	r.work("more-work", tries(t, &errs, "task_add", same))
	testenv.Fails(t, errs[0], "may add no other")

	errs = nil
	token := "ghp_" + strings.Repeat("a1B2", 9)
	r.work("more-work", tries(t, &errs, "task_done", `{"summary":" "}`, `{"summary":"`+token+`"}`,
		`{"title":"`+strings.Repeat("long ", 30)+`","summary":"x"}`))
	testenv.Fails(t, errors.Join(errs...), "is empty", "GitHub token", "shorten")
	testenv.Equal(t, "state", r.show("more-work").State, tasks.Working)
}

func TestNotesAreNotWrittenThroughALink(t *testing.T) {
	t.Parallel()
	outside := testenv.Dir(t)
	r := newPlainRig(t, "", "tasks/a.md", "A")
	testenv.Must(t, os.Symlink(outside, filepath.Join(r.Dir, "tasks/notes")))
	var errs []error
	r.work("a", tries(t, &errs, "task_note", `{"text":"Out."}`))
	testenv.Fails(t, errs[0], "escapes")
	testenv.Absent(t, outside, "a.md")
}

func TestAnIterationCannotDecideOnATask(t *testing.T) {
	t.Parallel()
	r := newPlainRig(t, "", "tasks/a.md", "A")
	r.work("a", looptest.Step{Do: func(ctx context.Context, _ boucle.Request) error {
		_, closeErr := r.Open().CloseTask(ctx, "a")
		_, retryErr := r.Open().RetryTask(ctx, "a", "Forged.")
		testenv.Equal(t, "close is refused", errors.Is(closeErr, agent.ErrNotAPerson), true)
		testenv.Equal(t, "retry is refused", errors.Is(retryErr, agent.ErrNotAPerson), true)
		return nil
	}})
}

func TestAPreviewShowsTheTaskAndChangesNothing(t *testing.T) {
	t.Parallel()
	r := newRig(t, "", "verify = ['make test']", "tasks/a.md", "Polish the lens.")
	it, err := r.Open().Preview(t.Context())
	testenv.Must(t, err)
	testenv.Contains(t, it.Prompt, branchOf("a"), "make test", "Polish the lens.")
	for _, path := range []string{it.WorkTrees[1].Dir, it.State.Dir()} {
		_, err := os.Stat(path)
		testenv.Fails(t, err, "no such file")
	}
}

func TestTheCheckNamesFilesThatAreNoTasks(t *testing.T) {
	t.Parallel()
	r := newPlainRig(t, "", "tasks/a.md", "A", "tasks/TODO", "B", "tasks/later/c.md", "C", "tasks/done/d.md", "D")
	a := r.Open()
	findings := a.Tasks.SelfCheck(t.Context(), boucle.ScopeFiles, a.Iteration(t.Context()))
	testenv.Contains(t, fmt.Sprint(findings), "not read: tasks/TODO, tasks/later.")
}
