package loop_test

import (
	"context"
	"fmt"
	"os/exec"
	"regexp"
	"runtime"
	"testing"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
)

// followAdvice runs the first command in backticks, as a person who copies it would.
func followAdvice(t *testing.T, message string) {
	t.Helper()
	command := regexp.MustCompile("`([^`]+)`").FindStringSubmatch(message)
	if command == nil {
		t.Fatalf("no command in %q", message)
	}
	if out, err := exec.Command("sh", "-c", command[1]).CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", command[1], err, out)
	}
}

func TestWorkThatTheModelMisplacesIsKeptAndCanBeBroughtBack(t *testing.T) {
	const commit = "echo work >work; git add work; git commit -qm Work"
	cases := map[string]struct{ script, said string }{
		"a new branch":           {"git switch -qc feature; echo work >work", "to the branch feature"},
		"a person's branch":      {"git switch -q side; " + commit, "to the branch side"},
		"a detached HEAD":        {"git switch -q --detach; echo work >work", "to a detached HEAD"},
		"a branch, and back":     {"git switch -qc feature; " + commit + "; git switch -q main", "branch feature"},
		"detached, and back":     {"git switch -q --detach; " + commit + "; git switch -q main", "on no branch"},
		"a work tree of its own": {"git worktree add -q .git/w -b feature; cd .git/w; " + commit, "branch feature"},
		"a detached work tree":   {"git worktree add -q .git/w --detach; cd .git/w; " + commit, "on no branch"},
		"the stash":              {"echo work >work; git stash -qu", "were stashed"},
	}
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.commitOnSideBranch()
			r.model.Then(step{Do: shell(t, r.Dir, c.script)})
			it := r.run("ok")
			testenv.Contains(t, problems(it), "needs a person", c.said, "work", "refs/boucle-kept/")
			testenv.Equal(t, "problems", len(it.Problems), 1)
			testenv.Equal(t, "branch", r.git("branch", "--show-current"), "main")
			testenv.Equal(t, "files on the branch", r.git("ls-files"), "")

			followAdvice(t, problems(it))
			testenv.Equal(t, "later problems", problems(r.run("ok")), "")
			testenv.Contains(t, r.model.Prompt(), c.said)
			testenv.Equal(t, "files on the branch afterwards", r.git("ls-files"), "work")
		})
	}
}

// commitOnSideBranch has a person commit the file draft on the branch side.
func (r *rig) commitOnSideBranch() {
	r.git("switch", "-c", "side")
	testenv.Write(r.t, r.Dir, "draft", "unfinished")
	r.git("add", "draft")
	r.git("commit", "-m", "Not ready")
	r.git("switch", "main")
}

func TestCommitsThatTheModelDropsAreKept(t *testing.T) {
	for _, script := range []string{
		"git reset -q --hard HEAD~1",
		"git rm -q work; git commit -q --amend --allow-empty -m Less",
	} {
		t.Run(script, func(t *testing.T) {
			r := newRig(t, step{Files: files{"work": "1"}})
			earlier := r.run("ok").Commit
			r.model.Then(step{Do: shell(t, r.Dir, script)})
			it := r.run("ok")

			ref := keptRef(t, r.Dir, "dropped")
			testenv.Equal(t, "kept", r.git("rev-parse", ref), earlier)
			testenv.Contains(t, problems(it), "needs a person", "amended or reset away", ref)
			followAdvice(t, problems(it))
			testenv.Equal(t, "the work", testenv.Read(t, r.Dir, "work"), "1")
		})
	}
}

func TestTheModelMayTidyTheCommitsOfItsOwnCall(t *testing.T) {
	r := newRig(t)
	r.model.Then(step{Do: shell(t, r.Dir, `
		echo 1 >a; git add a; git commit -qm Wrong; git reset -q --hard HEAD~1
		echo 1 >b; git add b; git commit -qm Typo; git commit -q --amend -m Right
		echo 2 >b; git stash -q; git switch -q --detach HEAD~1; git switch -q main; git stash pop -q
		git switch -qc topic; git commit -qam More; git switch -q main; git merge -q topic`)})
	testenv.Equal(t, "problems", problems(r.run("ok")), "")
	testenv.Equal(t, "subjects", r.git("log", "-2", "--format=%s"), "More\nRight")
}

func TestAPersonsCommitsSurviveTheModel(t *testing.T) {
	r := newRig(t)
	r.commitOnSideBranch()
	dropBoth := shell(t, r.Dir, "git branch -qD side; git reset -q --hard HEAD~1")
	r.model.Then(step{Do: func(ctx context.Context, req boucle.Request) error {
		testenv.Write(t, r.Dir, "fix", "made during the run")
		r.git("add", "fix")
		r.git("commit", "-m", "A person's fix")
		return dropBoth(ctx, req)
	}})
	it := r.run("ok")

	testenv.Contains(t, problems(it), "the branch side", "was deleted", "on no branch")
	testenv.Equal(t, "the branch", r.git("show", keptRef(t, r.Dir, "branch")+":draft"), "unfinished")
	testenv.Equal(t, "the commit", r.git("show", keptRef(t, r.Dir, "work")+":fix"), "made during the run")
}

func TestAPersonsCommitThatTheModelTakesInIsHeld(t *testing.T) {
	for _, script := range []string{
		"git merge -q side",
		"git cherry-pick side",
		"git switch -q side; git commit -q --amend -m Better; git switch -q main; git merge -q side",
	} {
		t.Run(script, func(t *testing.T) {
			r := newRig(t)
			r.commitOnSideBranch()
			pushes := 0
			r.Pushers = []boucle.Pusher{countingPusher(&pushes)}
			r.model.Then(step{Do: shell(t, r.Dir, script)})
			it := r.run("failed commit")
			testenv.Contains(t, it.Detail, "a person's unpushed commit", "LiftHold")
			testenv.Equal(t, "pushes", pushes, 0)

			r.git("switch", "side") // the advice must not reset whatever is checked out
			followAdvice(t, it.Detail)
			testenv.Equal(t, "files on the agent's branch", r.git("ls-tree", "main"), "")
			testenv.Equal(t, "the person's branch", r.git("show", "side:draft"), "unfinished")
		})
	}
}

func TestAPersonsCommitIsKnownAfterTheModelHasAmendedIt(t *testing.T) {
	r := newRig(t)
	r.commitOnSideBranch()
	r.model.Then(step{Do: shell(t, r.Dir, "git switch -q side; git commit -q --amend -m Better; git switch -q main")})
	r.run("ok")
	r.model.Then(step{Do: shell(t, r.Dir, "git cherry-pick side")})
	testenv.Contains(t, r.run("failed commit").Detail, "a person's unpushed commit")
}

func TestOnAPersonsBranchNothingIsCalledCommittedOrPushed(t *testing.T) {
	r := newRig(t)
	pushes := 0
	r.Pushers = []boucle.Pusher{countingPusher(&pushes)}
	r.run("ok")
	r.git("switch", "-c", "experiment")
	testenv.Write(t, r.Dir, "draft", "unfinished")

	it := r.run("failed branch")
	testenv.Contains(t, it.Detail, "is on the branch experiment, and the agent's branch is main")
	testenv.Equal(t, "needs a person", it.NeedsPerson, true)
	testenv.Equal(t, "calls", len(r.model.Requests()), 1)
	testenv.Equal(t, "pushes", pushes, 1)
	testenv.Equal(t, "status", r.git("status", "--short"), "?? draft")
	testenv.Contains(t, r.loop().CheckLanding(t.Context())[0].Message, "experiment")

	_, err := r.loop().UseBranch(t.Context(), "main")
	testenv.Fails(t, err, "switch to it first")
	folders, err := r.loop().UseBranch(t.Context(), "experiment")
	testenv.Must(t, err)
	testenv.Equal(t, "folder", folders[0], r.Dir)
	r.run("ok")
	testenv.Equal(t, "findings", len(r.loop().CheckLanding(t.Context())), 0)
}

func TestWhatTheReviewFindsOutlastsAKillDuringThePush(t *testing.T) {
	r := newRig(t)
	r.model.Then(step{Do: shell(t, r.Dir, "echo work >work; git stash -qu")})
	r.Pushers = []boucle.Pusher{boucle.PusherFunc(func(context.Context, *boucle.Iteration) (boucle.PushResult, error) {
		runtime.Goexit()
		return boucle.PushResult{}, nil
	})}
	r.runUntilKilled()

	r.Pushers = nil
	testenv.Contains(t, fmt.Sprint(r.run("ok").Previous.Problems), "were stashed")
}

func TestARebaseThatTheModelLeavesUnfinishedNeedsAPerson(t *testing.T) {
	r := newRig(t)
	r.model.Then(step{Do: shell(t, r.Dir, `
		git switch -qc topic; echo 1 >a; git add a; git commit -qm One
		git switch -q main; echo 2 >a; git add a; git commit -qm Two; git rebase topic || true`)})
	it := r.run("failed commit")
	testenv.Contains(t, it.Detail, "git rebase --abort")
	testenv.Equal(t, "needs a person", it.NeedsPerson, true)
}

func TestAPersonWhoSwitchesDuringARunIsLeftThere(t *testing.T) {
	r := newRig(t)
	r.model.Then(step{Files: files{"work": "1"}, Do: func(context.Context, boucle.Request) error {
		r.git("switch", "-c", "experiment")
		return nil
	}})
	it := r.run("failed branch")
	testenv.Equal(t, "status", r.git("status", "--short", "--branch"), "## experiment\n?? work")

	followAdvice(t, it.Detail)
	r.run("ok")
	testenv.Equal(t, "files on the agent's branch", r.git("ls-tree", "--name-only", "main"), "work")
}

func TestOneCheckoutOnTheWrongBranchStopsNoOther(t *testing.T) {
	r := newRig(t, step{}, step{Files: files{"work": "1"}})
	code := r.share()
	r.run("ok")
	testenv.Git(t, code, "switch", "-c", "experiment")
	r.run("failed branch")
	testenv.Equal(t, "trees given to the model", len(r.model.Requests()[1].WorkTrees), 0)
	testenv.Equal(t, "files", r.git("ls-files"), "work")
}
