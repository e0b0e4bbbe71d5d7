package loop_test

import (
	"context"
	"runtime"
	"testing"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
)

func TestAPersonsStashIsNotTheAgentsWork(t *testing.T) {
	r := newRig(t)
	code := r.share()
	testenv.Git(t, code, "stash", "-u")
	r.model.Then(step{Do: shell(t, code, "git stash pop -q; echo new >feature")})
	it := r.run("ok")

	testenv.Equal(t, "committed", testenv.Git(t, code, "show", "--format=", "--name-only"), "feature")
	testenv.Contains(t, problems(it), "applied or dropped", keptRef(t, code, "stash"))
}

func TestAPersonsStashIsNotCommittedAsTheAgentsWork(t *testing.T) {
	cases := map[string]string{
		"git stash apply -q; echo new >feature":                               "feature",
		"git stash pop -q; echo new >feature":                                 "feature",
		"git stash apply -q; echo new >feature; git add -A; git commit -qm A": "feature",
		"echo other words >>notes":                                            "notes",
	}
	for script, committed := range cases {
		t.Run(script, func(t *testing.T) {
			r := newRig(t)
			code := testenv.Repo(t, "notes", "old\n")
			r.WorkTrees = []boucle.WorkTree{{Name: "code", Dir: code}}
			testenv.Write(t, code, "notes", "old\nunfinished edit\n", "draft", "unfinished file\n")
			testenv.Git(t, code, "stash", "--include-untracked")
			r.model.Then(step{Do: shell(t, code, script)})
			r.run("ok")
			testenv.Equal(t, "committed", testenv.Git(t, code, "show", "--format=", "--name-only"), committed)
			testenv.Lacks(t, testenv.Git(t, code, "log", "-p"), "unfinished")
		})
	}
}

func TestAPersonsBranchIsNotCommittedAsTheAgentsWork(t *testing.T) {
	for _, script := range []string{
		"git merge -q --squash side",
		"git merge -q --squash side; git commit -qm Squashed --author 'Model <model@example.com>'",
		"git cherry-pick -n side",
		"git checkout -q side -- draft",
	} {
		t.Run(script, func(t *testing.T) {
			r := newRig(t)
			r.commitOnSideBranch()
			code := r.Dir
			r.Dir = testenv.Repo(t)
			r.WorkTrees = []boucle.WorkTree{{Name: "code", Dir: code}}
			r.model.Then(step{Do: shell(t, code, script+"; echo new >feature")})
			testenv.Contains(t, problems(r.run("ok")), "needs a person", "were not committed: draft")
			testenv.Equal(t, "files on the branch", testenv.Git(t, code, "ls-tree", "--name-only", "main"), "feature")
		})
	}
}

func TestAPersonsBranchIsNotCommittedInTheAgentFolderEither(t *testing.T) {
	r := newRig(t)
	r.commitOnSideBranch()
	r.model.Then(step{Do: shell(t, r.Dir, "git merge -q --squash side; echo new >feature")})
	r.model.Then(step{Do: shell(t, r.Dir, "git add -A; git commit -qm All --author 'Model <model@example.com>'")})
	for range 3 {
		testenv.Contains(t, problems(r.run("ok")), "were not committed: draft")
		testenv.Equal(t, "files on the branch", r.git("ls-tree", "--name-only", "main"), "feature")
	}
	r.git("add", "draft")
	r.git("commit", "-m", "Ready after all")
	testenv.Equal(t, "problems once a person has committed it", problems(r.run("ok")), "")
}

func TestARecoveryCommitsNothingThatWaitsForAPerson(t *testing.T) {
	r := newRig(t)
	r.commitOnSideBranch()
	r.model.Then(step{Do: shell(t, r.Dir, "git merge -q --squash side")})
	r.run("ok")
	r.Hooks = []boucle.Hook{boucle.On(boucle.StagePreRun, func(context.Context, *boucle.Iteration) error {
		runtime.Goexit()
		return nil
	})}
	r.runUntilKilled()
	r.Hooks = nil
	r.run("ok")
	testenv.Equal(t, "files on the branch", r.git("ls-tree", "main"), "")
}

func TestStashedWorkIsTheAgentsAgainOnceItIsApplied(t *testing.T) {
	r := newRig(t)
	code := r.share()
	r.model.Then(step{Do: shell(t, code, "echo new >feature; echo more >>clean; git stash -qu -- feature clean")})
	followAdvice(t, problems(r.run("ok")))
	testenv.Contains(t, r.loop().CheckLanding(t.Context())[0].Message, "is not on the agent's branch")

	testenv.Equal(t, "unlanded", r.unlanded("ok"), "")
	testenv.Equal(t, "committed", testenv.Git(t, code, "show", "--format=", "--name-only"), "clean\nfeature")
}

func TestWhatAPersonStashesDuringARunStaysTheirs(t *testing.T) {
	r := newRig(t)
	code := r.share()
	r.model.Then(step{Do: func(context.Context, boucle.Request) error {
		testenv.Write(t, code, "draft", "unfinished")
		testenv.Git(t, code, "stash", "--include-untracked", "--", "draft")
		return nil
	}})
	followAdvice(t, problems(r.run("ok")))
	r.run("ok")
	testenv.Lacks(t, testenv.Git(t, code, "log", "-p"), "unfinished")
}

func TestAPersonMayStashInAWorkTreeOfTheirOwn(t *testing.T) {
	r := newRig(t)
	code := testenv.Repo(t, "app.go", "old\n")
	r.WorkTrees = []boucle.WorkTree{{Name: "code", Dir: code}}
	mine := testenv.Dir(t) + "/mine"
	testenv.Git(t, code, "worktree", "add", mine, "-b", "experiment")
	testenv.Write(t, mine, "app.go", "old\nunfinished\n")
	for _, verb := range []string{"push", "pop"} {
		r.model.Then(step{Do: func(context.Context, boucle.Request) error {
			testenv.Git(t, mine, "stash", verb)
			testenv.Write(t, code, "app.go", "the model's, during a "+verb)
			return nil
		}})
		testenv.Equal(t, "problems", problems(r.run("ok")), "")
		testenv.Equal(t, "status", testenv.Git(t, code, "status", "--short"), "")
	}
}
