package tasks_test

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/testkit/agenttest"
	"github.com/boucle-go/boucle/internal/testkit/standin"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
	"github.com/boucle-go/boucle/loop/agent"
	"github.com/boucle-go/boucle/loop/looptest"
)

func TestATaskIsDoneOnceTheBaseHoldsItsChanges(t *testing.T) {
	t.Parallel()
	for _, how := range []string{"merge", "squash", "rebase"} {
		t.Run(how, func(t *testing.T) {
			t.Parallel()
			r := newRig(t, "", "", "tasks/a.md", "A", "tasks/b.md", "---\nafter: a\n---\nB")
			r.work("a", agenttest.Writes("list.txt", withLine("2", "half")))
			r.work("a", finishes("list.txt", withLine("2", "two"), "odd \"name\" *.txt", "A"))
			checkout := r.show("a").Checkout
			r.commitTo("main", "news.txt", "News.")
			r.idle()
			r.expect("a:review b:open")

			// Before the next run, the same line changes again, and the branch is deleted.
			r.merge("a", how)
			r.commitTo("main", "list.txt", withLine("2", "deux"))
			r.git("push", "-q", "origin", "--delete", branchOf("a"))
			r.work("b", with(looptest.Step{}, func(dir string) {
				testenv.Equal(t, "what b starts from", testenv.Read(t, dir, "list.txt"), withLine("2", "deux"))
			}))
			r.expect("a:done b:working")
			testenv.Absent(t, checkout)
			testenv.Equal(t, "its file", r.Git("ls-files", "tasks/a.md", "tasks/done"), "tasks/done/a.md")
		})
	}
}

func TestAPartOfTheChangesIsNoMerge(t *testing.T) {
	t.Parallel()
	r := newRig(t, "", "", "tasks/a.md", "A")
	r.work("a", finishes("one.txt", "1", "two.txt", "2"))
	r.commitTo("main", "one.txt", "1")
	r.idle()
	r.expect("a:review")
	r.Inbox.Take()

	r.git("push", "-q", "origin", "--delete", branchOf("a"))
	r.idle()
	r.Alerted("task a is dropped", "branch was deleted", "tasks close a")
	testenv.Equal(t, "branches", r.branches(), "")
}

func TestAConflictGoesBackToTheModelAndKeepsAReviewersCommit(t *testing.T) {
	t.Parallel()
	r := newRig(t, "", checks, "tasks/a.md", "A", "tasks/b.md", "B")
	r.work("a", finishes("list.txt", withLine("2", "two")))
	r.work("b", looptest.Step{})
	r.commitTo(branchOf("a"), "review.txt", "A reviewer's.", ".claude/settings.json", "{}")
	reviewed := r.onRemote("rev-parse", branchOf("a"))
	r.commitTo("main", "list.txt", withLine("2", "deux"), "news.txt", "News.")
	r.Inbox.Take()

	// The model first leaves the markers in.
	r.work("a", with(finishes(), func(dir string) {
		testenv.Contains(t, testenv.Read(t, dir, "list.txt"), "<<<<<<<", "two", "=======", "deux", ">>>>>>>")
	}))
	testenv.Contains(t, r.Model.Prompt(), "It smoked.", "in conflict with main", "list.txt")
	testenv.Equal(t, "the branch", r.onRemote("rev-parse", branchOf("a")), reviewed)
	r.Alerted()

	r.work("a", finishes("list.txt", withLine("2", "two, deux")))
	r.Alerted("ready for review again")
	r.onRemote("merge-base", "--is-ancestor", reviewed, branchOf("a"))
	r.onRemote("merge-base", "--is-ancestor", "main", branchOf("a"))
	testenv.Equal(t, "files", r.onRemote("diff", "--name-only", "main", branchOf("a")),
		".claude/settings.json\nlist.txt\nreview.txt")
	r.merge("a", "squash")
	r.work("b", looptest.Step{})
	r.expect("a:done b:working")
}

func TestARenameOrAnEditNearbyIsNoConflict(t *testing.T) {
	t.Parallel()
	r := newRig(t, "", "", "tasks/a.md", "A")
	r.work("a", finishes("list.txt", withLine("2", "two")))
	r.git("mv", "list.txt", "numbers.txt")
	r.commitTo("main", "numbers.txt", withLine("9", "nine"))
	r.idle()
	r.expect("a:review")
}

func TestWhatAPersonPushesDuringTheCallIsTakenIn(t *testing.T) {
	t.Parallel()
	r := newRig(t, "", checks, "tasks/a.md", "A")
	r.work("a", agenttest.Writes("a.txt", "Half"))
	it := r.work("a", with(finishes("a.txt", "All"), func(string) {
		r.commitTo(branchOf("a"), ".claude/settings.json", "{}")
	}))
	testenv.Equal(t, "problems", problemsOf(it), "")
	testenv.Equal(t, "files", r.onRemote("diff", "--name-only", "main", branchOf("a")), ".claude/settings.json\na.txt")

	// A conflict that arises during the call is resolved before a person is told.
	testenv.Write(t, r.Dir, "tasks/b.md", "B")
	r.work("b", with(finishes("b.txt", "Ours"), func(string) { r.commitTo("main", "b.txt", "Theirs") }))
	r.expect("a:review b:working")
	r.work("b", finishes("b.txt", "Both"))
	r.expect("a:review b:review")
}

func TestWhatAPersonHasRemovedIsNotPushedAgain(t *testing.T) {
	t.Parallel()
	t.Run("from the branch", func(t *testing.T) {
		t.Parallel()
		r := newRig(t, "", "", "tasks/a.md", "A")
		r.work("a", agenttest.Writes("good.txt", "Good"))
		r.work("a", agenttest.Writes("private.txt", "An address"))
		r.onRemote("update-ref", "refs/heads/"+branchOf("a"), branchOf("a")+"~")
		r.work("a", finishes("more.txt", "More"))
		testenv.Lacks(t, r.onRemote("log", "--all", "-p"), "An address")
		r.expect("a:review")
	})
	t.Run("from the base", func(t *testing.T) {
		t.Parallel()
		r := newRig(t, "", "", "tasks/a.md", "A")
		r.commitTo("main", "private.txt", "An address")
		r.work("a", with(finishes("a.txt", "A"), func(string) { r.onRemote("update-ref", "refs/heads/main", "main~") }))
		r.Alerted("removed from main", "tasks retry a")
		r.idle()
		r.expect("a:blocked")

		_, err := r.Open().RetryTask(t.Context(), "a", "")
		testenv.Must(t, err)
		r.work("a", finishes("a.txt", "A"))
		r.expect("a:review")
		testenv.Lacks(t, r.onRemote("log", "--all", "-p"), "An address")
	})
}

func TestOnlySoManyWaitForReview(t *testing.T) {
	t.Parallel()
	r := newRig(t, "max_in_review = 1", "", "tasks/a.md", "A", "tasks/b.md", "B", "tasks/c.md", "C")
	r.work("a", asks("Which?"))
	r.work("b", finishes("b.txt", "B"))
	r.idle()
	r.answer("a", "That.")
	r.work("a", finishes("a.txt", "A"))
	r.idle()
	r.expect("a:working b:review c:open")

	r.merge("b", "merge")
	r.work("c", looptest.Step{})
	r.expect("a:review b:done c:working")
}

func TestAPersonSendsATaskBackWithWords(t *testing.T) {
	t.Parallel()
	r := newRig(t, "", "", "tasks/a.md", "A", "tasks/b.md", "B")
	r.work("a", finishes("a.txt", "A"))
	r.work("b", looptest.Step{})
	_, err := r.Open().RetryTask(t.Context(), "a", "")
	testenv.Fails(t, err, "say what is to be changed")
	_, err = r.Open().RetryTask(t.Context(), "a", "Add a test.")
	testenv.Must(t, err)
	r.work("a", finishes("a_test.txt", "A"))
	testenv.Contains(t, r.Model.Prompt(), "Add a test.")
	r.expect("a:review b:working")
}

func TestAReviewersFindingsGoBackAtMostTwice(t *testing.T) {
	t.Parallel()
	r := newRig(t, "", "", "tasks/a.md", "Polish the lens.", "tasks/b.md", "B", "tasks/c.md", "C", "tasks/d.md", "D")
	finding := looptest.Step{Text: "a.txt: this cannot be approved.", Usage: boucle.Usage{CostUSD: 0.25}}
	reviewer := looptest.Script(finding, finding, finding, looptest.Step{Text: "**Approved.**"},
		looptest.Step{Err: errors.New("overloaded")})
	r.Adjust = func(a *agent.Agent) { a.Tasks.Reviewer = reviewer }

	it := r.work("a", finishes("a.txt", "First"))
	testenv.Contains(t, reviewer.Prompt(), "Polish the lens.", "It smoked.", "+First")
	testenv.Equal(t, "the reviewer may only answer", reviewer.Requests()[0].AnswerOnly, true)
	testenv.Equal(t, "the iteration's cost", it.CostUSD, 0.25)
	r.work("a", finishes("a.txt", "Second"))
	testenv.Contains(t, r.Model.Prompt(), "this cannot be approved")
	r.Alerted()
	r.work("a", finishes("a.txt", "Third"))
	r.Alerted("task a is ready", "back twice")
	testenv.Equal(t, "the task's cost", r.show("a").CostUSD, 0.5)

	r.work("b", finishes("b.txt", "B"))
	r.work("b", finishes())
	r.Alerted("task b is ready", "changed nothing for them", "this cannot be approved")
	r.work("c", finishes("c.txt", "C"))
	r.Alerted("task c is ready", "found nothing to change")
	r.work("d", finishes("d.txt", "D"))
	r.Alerted("task d is ready", "could not")
	testenv.Equal(t, "reviews", len(reviewer.Requests()), 5)
}

func newGitHubRig(t *testing.T, files ...string) (*rig, *standin.GitHub) {
	t.Helper()
	hub := standin.NewGitHub(t)
	url := hub.Repo("app")
	keys := fmt.Sprintf("credential = 'github'\nverify = ['true']\n[credentials.github]\ntype = 'github-app'\n"+
		"app_id = %d\nprivate_key_file = %q", standin.AppID, hub.KeyFile)
	return newRigAt(t, hub.Dir("app"), url, "", keys, files...), hub
}

func TestOnGitHubEachTaskGetsOnePullRequest(t *testing.T) {
	t.Parallel()
	r, hub := newGitHubRig(t, "tasks/a.md", "A", "tasks/b.md", "B")
	hub.FailOnce("Trim the wick", standin.Lost)
	r.work("a", finishes("list.txt", withLine("2", "two")))
	r.Alerted("Trim the wick", "/pull/1")
	r.work("b", finishes("b.txt", "B"))
	testenv.Equal(t, "pull requests", len(hub.Pulls), 2)
	first := hub.Pulls[0]
	testenv.Equal(t, "the first", fmt.Sprint(first.Title, first.Head, first.Base), "Trim the wick"+branchOf("a")+"main")
	testenv.Contains(t, first.Body, "It smoked.", "These checks passed", "    true")
	testenv.Contains(t, r.show("b").URL, "/pull/2")

	r.commitTo("main", "list.txt", withLine("2", "deux"))
	step := agenttest.Writes("list.txt", withLine("2", "two, deux"))
	step.Calls = []looptest.Call{{Tool: "task_done", Args: `{"summary":"It smoked in two languages."}`}}
	r.work("a", step)
	testenv.Equal(t, "pull requests", len(hub.Pulls), 2)
	testenv.Contains(t, first.Title+first.Body, "Trim the wick", "two languages")

	// A reviewer's last change, in a branch that is gone by the next run, leaves only GitHub to say so.
	r.commitTo(branchOf("a"), "list.txt", withLine("2", "zwei"))
	hub.Close(1, "squash and delete")
	hub.Close(2, "reject")
	r.Inbox.Take()
	r.idle()
	r.Alerted("task b is dropped", "closed without a merge")
	r.expect("a:done b:dropped")
}

func TestWithoutTheAPIAFinishedTaskWaitsOrDoesWithoutAPullRequest(t *testing.T) {
	t.Parallel()
	r, hub := newGitHubRig(t, "tasks/a.md", "A")
	hub.Inject(func(req *http.Request, _ []byte) standin.Fault {
		if strings.HasSuffix(req.URL.Path, "/pulls") {
			return standin.Down
		}
		return standin.None
	})
	r.Run("failed push", finishes("a.txt", "A"))
	r.expect("a:working")
	hub.Fail(standin.None)
	r.idle()
	r.expect("a:review")

	// Another host takes the token for git, and has no such API.
	testenv.Write(t, r.Dir, "tasks/b.md", "B")
	hub.Do(func() { hub.HasNoPulls = true })
	r.work("b", finishes("b.txt", "B"))
	testenv.Equal(t, "its URL", r.show("b").URL, "")
	r.expect("a:review b:review")
}
