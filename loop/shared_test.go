package loop_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/layout"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
	"github.com/boucle-go/boucle/loop/looptest"
)

// share gives the rig a further work tree called code, in which a person has left
// work of every kind, and returns its folder.
func (r *rig) share() string {
	code := testenv.Repo(r.t, "edited", "old\n", "removed", "old\n", "clean", "old\n", ".gitignore", "*.local")
	testenv.Write(r.t, code,
		"edited", "old\nunfinished edit\n",
		"untracked", "unfinished notes\n",
		"staged", "unfinished and staged\n",
		"settings.local", "unfinished settings\n",
	)
	testenv.Git(r.t, code, "add", "staged")
	testenv.Must(r.t, os.Remove(code+"/removed"))
	r.WorkTrees = []boucle.WorkTree{{Name: "code", Dir: code}}
	return code
}

const personsStatus = "M edited\n D removed\nA  staged\n?? untracked"

func TestAPersonsUnfinishedWorkIsLeftAndNamed(t *testing.T) {
	r := newRig(t)
	code := r.share()
	r.model.Then(step{Do: shell(t, code, "echo new >feature; echo more >>clean; touch untracked")})
	it := r.run("ok")

	testenv.Equal(t, "committed", testenv.Git(t, code, "show", "--format=", "--name-only"), "clean\nfeature")
	testenv.Equal(t, "status", testenv.Git(t, code, "status", "--short"), personsStatus)
	testenv.Contains(t, problems(it), "code has uncommitted changes", "edited, removed, staged, untracked")
	testenv.Lacks(t, problems(it), "needs a person")
	testenv.Contains(t, r.model.Prompt(), "edited, removed, staged, untracked", "must not edit")
}

func TestAPersonsWorkIsNotCommittedInAnotherGuise(t *testing.T) {
	cases := map[string]struct{ script, named string }{
		"moved in git": {"mv untracked notes; git add notes; git commit -qm Notes notes", "taken back"},
		"added to":     {"echo mine >>edited", "edited"},
		"moved":        {"mv untracked moved", "moved"},
		"copied":       {"cp untracked copy", "copy"},
		"unignored":    {": >.gitignore", "settings.local"},
		"committed":    {"git add -A; git commit -qm All", "taken back"},
		"forced":       {"git add -f settings.local; git commit -qm Forced settings.local", "taken back"},
		"on a branch":  {"git switch -qc mine; git add -A; git commit -qm All; git switch -q main", "had left"},
		"from a stash": {"git stash -qu; git stash pop -q --index; echo mine >>untracked", "untracked"},
	}
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			code := r.share()
			r.model.Then(step{Do: shell(t, code, c.script+"; echo new >feature")})
			testenv.Contains(t, problems(r.run("ok")), "needs a person", c.named)
			r.run("ok")

			testenv.Lacks(t, testenv.Git(t, code, "log", "-p", "main"), "unfinished")
			testenv.Equal(t, "the model's own file", testenv.Git(t, code, "show", "main:feature"), "new")
		})
	}
}

func TestAPersonsOverwrittenWorkIsKept(t *testing.T) {
	r := newRig(t)
	code := r.share()
	const secret = "AKIA" + "AAAAAAAAAAAAAAAA"
	testenv.Write(t, code, "keys", secret)
	r.model.Then(step{Do: shell(t, code, "git reset -q --hard; git clean -qf")})
	it := r.run("ok")

	ref := keptRef(t, code, "uncommitted")
	testenv.Contains(t, problems(it), "overwritten or removed", "edited, staged, untracked", ref, "keys", "out of git")
	testenv.Equal(t, "the edit", testenv.Git(t, code, "show", ref+":edited"), "old\nunfinished edit")
	testenv.Lacks(t, testenv.Git(t, code, "log", "--all", "-p"), secret)
	_, folder, _ := strings.Cut(strings.TrimSpace(problems(it)), "out of git, in ")
	testenv.Equal(t, "the file with a secret", testenv.Read(t, folder, "keys"), secret)
}

func TestTheAgentsUncommittedWorkStaysItsOwn(t *testing.T) {
	r := newRig(t)
	code := r.share()
	r.model.Then(step{Do: shell(t, code, "echo new >feature; echo new >taken")})
	r.Hooks = []boucle.Hook{failAt(boucle.StagePreCommit, fmt.Errorf("lint failed"))}
	r.run("failed hook")

	r.Hooks = nil
	testenv.Write(t, code, "taken", "a person has gone on with it")
	r.run("ok")
	testenv.Equal(t, "committed", testenv.Git(t, code, "show", "--format=", "--name-only"), "feature")
}

func TestTheAgentsWorkStaysItsOwnIfThereIsNoRoomToCommitItOrToNoteThat(t *testing.T) {
	r := newRig(t)
	code := r.share()
	inTheWay := filepath.Join(r.StateDir, layout.LocalDir, layout.LeftoversKey+".json")
	r.model.Then(step{Do: func(context.Context, boucle.Request) error {
		testenv.Write(t, code, "feature", "new")
		return os.MkdirAll(inTheWay+"/file", 0o700)
	}})
	r.Hooks = []boucle.Hook{failAt(boucle.StagePreCommit, fmt.Errorf("no space left"))}
	pushes := 0
	r.Pushers = []boucle.Pusher{boucle.PusherFunc(func(context.Context, *boucle.Iteration) (boucle.PushResult, error) {
		pushes++
		return boucle.PushResult{}, nil
	})}
	r.run("failed state")
	testenv.Equal(t, "pushes, which may pull what the next review would take for the model's", pushes, 0)

	r.Hooks = nil
	testenv.Must(t, os.RemoveAll(inTheWay))
	r.run("ok")
	testenv.Equal(t, "committed", testenv.Git(t, code, "show", "--format=", "--name-only"), "feature")
	testenv.Equal(t, "the person's files", testenv.Git(t, code, "status", "--short"), personsStatus)
}

func TestAfterAKillOnlyWhatCameBeforeItIsTheAgents(t *testing.T) {
	r := newRig(t)
	code := r.share()
	r.model.Then(step{Do: func(context.Context, boucle.Request) error {
		testenv.Write(t, code, "feature", "new")
		runtime.Goexit()
		return nil
	}})
	r.runUntilKilled()
	time.Sleep(300 * time.Millisecond) // a death is dated only to within 200 ms
	testenv.Write(t, code, "later", "unfinished, and begun after the kill")
	testenv.Fails(t, r.loop().Exclusive(t.Context(), func() error { return nil }), "after the next run")

	testenv.Contains(t, problems(r.run("ok")), "may hold a person's unfinished work", "later")
	testenv.Equal(t, "committed", testenv.Git(t, code, "show", "--format=", "--name-only"), "feature")
}

func TestARecoveryReviewsAWorkTreeThatAHookHadAdded(t *testing.T) {
	r := newRig(t)
	code := r.share()
	late := r.WorkTrees
	r.WorkTrees = nil
	r.Hooks = []boucle.Hook{boucle.On(boucle.StagePreRun, func(_ context.Context, it *boucle.Iteration) error {
		it.WorkTrees = append(it.WorkTrees, late...)
		return nil
	})}
	commitAll := shell(t, code, "git add -A; git commit -qm All")
	r.model.Then(step{Do: func(ctx context.Context, req boucle.Request) error {
		testenv.Must(t, commitAll(ctx, req))
		runtime.Goexit()
		return nil
	}})
	r.runUntilKilled()
	r.run("ok")
	testenv.Lacks(t, testenv.Git(t, code, "log", "-p"), "unfinished")
}

func TestAFirstCommitCanBeTakenBack(t *testing.T) {
	r := newRig(t)
	code := testenv.Dir(t, "draft", "unfinished")
	testenv.Git(t, code, "init")
	r.WorkTrees = []boucle.WorkTree{{Name: "code", Dir: code}}
	r.model.Then(step{Do: shell(t, code, "echo new >feature; git add -A; git commit -qm First")})
	followAdvice(t, r.run("failed commit").Detail)
	_, err := r.loop().LiftHold(t.Context())
	testenv.Must(t, err)
	r.run("ok")
	testenv.Equal(t, "files in the history", testenv.Git(t, code, "log", "--format=", "--name-only"), "feature")
}

func TestNothingIsPushedByHandBeforeTheModelsCommitsAreChecked(t *testing.T) {
	r := newRig(t)
	commitAll := shell(t, r.share(), "git add -A; git commit -qm All")
	r.model.Then(step{Do: func(ctx context.Context, req boucle.Request) error {
		testenv.Must(t, r.loop().MayPush(ctx))
		testenv.Must(t, commitAll(ctx, req))
		testenv.Fails(t, r.loop().MayPush(ctx), "have not been checked yet")
		return nil
	}})
	r.run("ok")
	testenv.Must(t, r.loop().MayPush(t.Context()))
}

func TestTheFilesOfANestedRepositoryStayTheAgents(t *testing.T) {
	r := newRig(t)
	code := r.share()
	r.model.Then(step{Do: shell(t, code, "git init -q app; echo code >app/main.c")})
	testenv.Contains(t, r.unlanded("ok"), "uncommitted work in app")

	testenv.Must(t, os.RemoveAll(code+"/app/.git"))
	skip := failAt(boucle.StageAdmit, &boucle.SkipError{})
	testenv.Contains(t, r.unlanded("skipped idle", skip), "uncommitted work in app")
	testenv.Write(t, code, "app/draft", "a person's, and unfinished")
	r.unlanded("ok")
	testenv.Equal(t, "committed", testenv.Git(t, code, "show", "--format=", "--name-only"), "app/main.c")
	testenv.Equal(t, "unlanded", r.unlanded("ok"), "")
}

func TestOneAgentAtATimeWorksInACheckout(t *testing.T) {
	first := newRig(t)
	code := first.share()
	second := *first
	second.Name = "second"
	second.Dir = testenv.Repo(t)
	second.StateDir = testenv.Dir(t)
	second.model = looptest.Script()
	second.Runner = second.model
	second.CheckoutWait = 10 * time.Millisecond
	pushes := 0
	second.Pushers = []boucle.Pusher{countingPusher(&pushes)}

	first.Name = "first"
	first.model.Then(step{Do: func(context.Context, boucle.Request) error {
		testenv.Write(t, code, "feature", "half")
		testenv.Contains(t, second.run("skipped busy").Detail, "another agent (first) is working in "+code)
		testenv.Write(t, code, "feature", "whole")
		return nil
	}})
	first.run("ok")
	testenv.Equal(t, "the second's calls", len(second.model.Requests()), 0)
	testenv.Equal(t, "the second's pushes", pushes, 0)
	testenv.Lacks(t, testenv.Git(t, code, "log", "-p"), "half")
	second.run("ok")
}

func TestEditsInTheAgentFolderGetACommitBeforeTheCall(t *testing.T) {
	r := newRig(t, step{Files: files{"HOT.md": "rewritten"}})
	testenv.Write(t, r.Dir, "HOT.md", "Never write to Bob.")
	it := r.run("ok")

	testenv.Equal(t, "subjects", r.git("log", "-2", "--format=%s"),
		"Loop iteration: Done.\nKeep the edits made between iterations")
	testenv.Equal(t, "the edit", r.git("show", it.Changes[0].Base+":HOT.md"), "Never write to Bob.")
	testenv.Equal(t, "problems", problems(it), "")
}

func TestEditsThatAHookRefusesAreStillNotLost(t *testing.T) {
	r := newRig(t, step{Files: files{"HOT.md": "rewritten"}})
	testenv.Write(t, r.Dir, "HOT.md", "Never write to Bob.")
	r.Hooks = []boucle.Hook{failAt(boucle.StagePreCommit, fmt.Errorf("lint failed"))}
	r.run("failed hook")
	testenv.Equal(t, "the edit", r.git("show", keptRef(t, r.Dir, "uncommitted")+":HOT.md"), "Never write to Bob.")
}
