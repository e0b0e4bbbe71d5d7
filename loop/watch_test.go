package loop_test

import (
	"testing"

	"github.com/boucle-go/boucle/contextsrc"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
)

func TestACheckoutOnAPersonsBranchIsClosedAndWatched(t *testing.T) {
	r := newRig(t)
	r.Sources = append(r.Sources, contextsrc.System{})
	code := r.share()
	r.run("ok")
	testenv.Git(t, code, "switch", "-c", "experiment")
	r.model.Then(step{Do: shell(t, code, "echo mine >untracked; echo new >feature")})
	it := r.run("failed branch")

	testenv.Contains(t, r.model.Prompt(), "Do not edit", code)
	testenv.Contains(t, problems(it), "were overwritten", "were not committed: feature, untracked")
	kept := testenv.Git(t, code, "show", keptRef(t, code, "uncommitted")+":untracked")
	testenv.Equal(t, "the person's file", kept, "unfinished notes")

	testenv.Git(t, code, "switch", "main")
	testenv.Contains(t, r.unlanded("ok"), "code has uncommitted work in feature")
}

// moveIntoSubfolder makes the rig's agent a folder of a repository in which a person
// has an unfinished edit, and returns the top of that.
func (r *rig) moveIntoSubfolder() string {
	top := testenv.Repo(r.t, "app.go", "old\n", "lib.go", "old\n", "tools/agent/goal.md", "1")
	testenv.Write(r.t, top, "app.go", "old\nunfinished\n")
	r.Dir = top + "/tools/agent"
	return top
}

func TestWorkAroundTheAgentFolderOutlastsAReset(t *testing.T) {
	r := newRig(t)
	top := r.moveIntoSubfolder()
	r.model.Then(step{Do: shell(t, r.Dir, "git reset -q --hard")})
	testenv.Contains(t, problems(r.run("ok")), "needs a person", "were overwritten", "app.go")
	testenv.Contains(t, testenv.Git(t, top, "show", keptRef(t, top, "uncommitted")+":app.go"), "unfinished")
}

func TestAChangeAroundTheAgentFolderIsOnlyNamed(t *testing.T) {
	r := newRig(t)
	top := r.moveIntoSubfolder()
	testenv.Equal(t, "problems of a quiet run", problems(r.run("ok")), "")

	r.model.Then(step{Files: files{"work": "1"}, Do: shell(t, top, "echo new >lib.go; echo rethought >app.go")})
	it := r.run("ok")
	testenv.Contains(t, problems(it), "were not committed: app.go, lib.go")
	testenv.Lacks(t, problems(it), "needs a person")
	testenv.Equal(t, "committed", testenv.Git(t, top, "show", "--format=", "--name-only"), "tools/agent/work")
	testenv.Equal(t, "kept refs", testenv.Git(t, top, "for-each-ref", "refs/boucle-kept"), "")
}

func TestAVersionThatWasOnlyStagedIsKept(t *testing.T) {
	r := newRig(t)
	code := r.share()
	testenv.Write(t, code, "staged", "rethought\n")
	r.run("ok")
	testenv.Equal(t, "kept refs of a quiet run", testenv.Git(t, code, "for-each-ref", "refs/boucle-kept"), "")

	r.model.Then(step{Do: shell(t, code, "git add -A")})
	testenv.Contains(t, problems(r.run("ok")), "needs a person", "what was staged")
	kept := testenv.Git(t, code, "show", keptRef(t, code, "uncommitted")+":staged")
	testenv.Equal(t, "the staged version", kept, "unfinished and staged")
}

func TestAnEditAroundTheAgentFolderIsNotCommittedWithTheModels(t *testing.T) {
	r := newRig(t)
	top := r.moveIntoSubfolder()
	r.model.Then(step{Do: shell(t, top, "echo more >>app.go; git commit -qam All")})
	testenv.Contains(t, problems(r.run("ok")), "taken back")
	testenv.Lacks(t, testenv.Git(t, top, "log", "-p"), "unfinished")
}

func TestLinesThatAPersonRemovedAreAnEditToo(t *testing.T) {
	r := newRig(t)
	code := r.share()
	testenv.Write(t, code, "clean", "ol")
	r.model.Then(step{Do: shell(t, code, "git checkout -q -- clean")})
	r.run("ok")
	testenv.Equal(t, "the edit", testenv.Git(t, code, "show", keptRef(t, code, "uncommitted")+":clean"), "ol")
}
