package loop_test

import (
	"context"
	"errors"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/layout"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
)

var errMustLook = &boucle.Failure{NeedsPerson: true, Err: errors.New("a person must look")}

// countActs returns a hook that counts the times at which actions could be sent.
func countActs(count *int) boucle.Hook {
	return boucle.On(boucle.StageAct, func(context.Context, *boucle.Iteration) error {
		*count++
		return nil
	})
}

func TestAHoldLastsUntilAPersonLiftsIt(t *testing.T) {
	for _, stage := range []boucle.Stage{boucle.StagePostLLM, boucle.StagePreCommit, boucle.StagePostCommit} {
		t.Run(string(stage), func(t *testing.T) {
			r := newRig(t, step{Files: files{"work": "1"}})
			sent := 0
			r.Pushers = []boucle.Pusher{countingPusher(&sent)}
			r.Hooks = []boucle.Hook{failAt(stage, errMustLook), countActs(&sent)}
			held := r.run("failed hook")

			r.Hooks = []boucle.Hook{failAt(boucle.StageAdmit, &boucle.SkipError{}), countActs(&sent)}
			testenv.Contains(t, problems(r.run("skipped idle")), "a person must look", "LiftHold")
			r.Hooks = []boucle.Hook{countActs(&sent)}
			testenv.Must(t, r.loop().Pause(time.Time{}))
			testenv.Must(t, r.loop().Resume())
			testenv.Equal(t, "a later failure", r.run("failed hook").Detail, held.Detail)
			testenv.Equal(t, "pushes and actions", sent, 0)
			testenv.Equal(t, "calls", len(r.model.Requests()), 1)

			hold, err := r.loop().LiftHold(t.Context())
			testenv.Must(t, err)
			testenv.Equal(t, "the hold's iteration", hold.Iteration, held.ID)
			r.run("ok")
			testenv.Equal(t, "pushes and actions afterwards", sent, 2)
			testenv.Equal(t, "files", r.git("ls-files"), "work")
		})
	}
}

// unlanded runs an iteration, and returns what its hooks are told before they act.
func (r *rig) unlanded(want string, hooks ...boucle.Hook) string {
	r.t.Helper()
	told := "the hooks were not called"
	r.Hooks = append(hooks, boucle.On(boucle.StageAct, func(_ context.Context, it *boucle.Iteration) error {
		told = strings.Join(it.Unlanded, "; ")
		return nil
	}))
	r.run(want)
	return told
}

func TestWorkIsUnlandedUntilGitHasIt(t *testing.T) {
	skip := failAt(boucle.StageAdmit, &boucle.SkipError{})
	leaveOut := boucle.On(boucle.StagePreCommit, func(_ context.Context, it *boucle.Iteration) error {
		it.Pending.Paths = nil
		return nil
	})
	cases := map[string]struct {
		hook boucle.Hook
		want string
	}{
		"a hook fails":           {failAt(boucle.StagePreCommit, errors.New("lint failed")), "failed hook"},
		"a hook leaves it out":   {leaveOut, "ok"},
		"git is busy with other": {nil, "failed commit"},
	}
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			work := files{"fix.go": "1"}
			hooks := []boucle.Hook{c.hook}
			if c.hook == nil {
				work[".git/MERGE_HEAD"] = ""
				hooks = nil
			}
			r.model.Then(step{Files: work})
			testenv.Contains(t, r.unlanded(c.want, hooks...), "uncommitted work in fix.go")
			testenv.Must(t, os.RemoveAll(r.Dir+"/.git/MERGE_HEAD"))
			testenv.Contains(t, r.unlanded("skipped idle", skip), "uncommitted work in fix.go")
			testenv.Equal(t, "once it is committed", r.unlanded("ok"), "")
		})
	}
}

func TestWorkThatWasSetAsideIsUnlandedUntilItIsGivenUp(t *testing.T) {
	r := newRig(t)
	r.model.Then(step{Do: shell(t, r.Dir, "git switch -qc feature; echo 1 >fix.go")})
	r.unlanded("ok")
	told := r.unlanded("ok")
	testenv.Contains(t, told, keptRef(t, r.Dir, "work"))
	followAdvice(t, told)
	testenv.Equal(t, "afterwards", r.unlanded("ok"), "")
}

func TestWorkOnAPersonsBranchHasNotLandedWhileThatIsCheckedOut(t *testing.T) {
	r := newRig(t)
	code := r.share()
	commit := shell(t, code, "echo 1 >fix.go; git add fix.go; git commit -qm Fix fix.go")
	r.model.Then(step{Do: func(ctx context.Context, req boucle.Request) error {
		testenv.Git(t, code, "switch", "-c", "experiment")
		return commit(ctx, req)
	}})
	r.unlanded("failed branch")
	testenv.Git(t, code, "switch", "main")
	testenv.Contains(t, r.unlanded("ok"), keptRef(t, code, "work"))
}

func TestALeftoverThatIsWrittenAnewStaysTheAgents(t *testing.T) {
	r := newRig(t)
	code := r.share()
	r.model.Then(step{Do: shell(t, code, "echo 1 >fix.go")})
	r.unlanded("failed hook", failAt(boucle.StagePreCommit, errors.New("lint failed")))
	testenv.Git(t, code, "stash", "--include-untracked")
	testenv.Git(t, code, "stash", "pop")
	testenv.Equal(t, "unlanded", r.unlanded("ok"), "")
}

func TestWorkThatAPersonsCommandTakesOutOfACommitIsUnlanded(t *testing.T) {
	r := newRig(t)
	code := r.share()
	r.model.Then(step{Do: shell(t, code, "echo 1 >fix.go")})
	r.unlanded("ok")
	testenv.Must(t, r.loop().Exclusive(t.Context(), func() error {
		testenv.Git(t, code, "reset", "--soft", "HEAD~1")
		return nil
	}))
	skip := failAt(boucle.StageAdmit, &boucle.SkipError{})
	testenv.Equal(t, "unlanded", r.unlanded("skipped idle", skip), "code has uncommitted work in fix.go")
	testenv.Equal(t, "once it is committed again", r.unlanded("ok"), "")
}

func TestTheModelsWorkOutlastsACommitThatAPersonTakesBack(t *testing.T) {
	r := newRig(t)
	code := r.share()
	commitAll := shell(t, code, "echo 1 >fix.go; git add -A; git commit -qm All; echo 2 >later.go")
	r.model.Then(step{Do: func(ctx context.Context, req boucle.Request) error {
		testenv.Git(t, code, "commit", "-m", "A person's", "staged")
		return commitAll(ctx, req)
	}})
	followAdvice(t, r.run("failed commit").Detail)
	_, err := r.loop().LiftHold(t.Context())
	testenv.Must(t, err)

	testenv.Equal(t, "unlanded", r.unlanded("ok"), "")
	testenv.Equal(t, "committed", testenv.Git(t, code, "show", "--format=", "--name-only"), "fix.go\nlater.go")
}

func TestAHoldThatCannotBeSavedIsPlacedByTheNextRun(t *testing.T) {
	r := newRig(t)
	r.commitOnSideBranch()
	inTheWay := r.StateDir + "/" + layout.HoldKey + ".json"
	r.model.Then(step{Do: shell(t, r.Dir, "git merge -q side; mkdir -p "+inTheWay+"/folder")})
	r.run("failed commit")
	testenv.Must(t, os.RemoveAll(inTheWay))
	testenv.Contains(t, r.run("failed commit").Detail, "a person's unpushed commit")
}
