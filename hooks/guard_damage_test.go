package hooks_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/hooks"
	"github.com/boucle-go/boucle/internal/testkit/agenttest"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
)

func emptyCopies(t *testing.T, guard hooks.Guard) {
	t.Helper()
	copies, err := filepath.Glob(filepath.Join(guard.StateDir, "blobs", "*"))
	testenv.Must(t, err)
	testenv.Equal(t, "there are copies", len(copies) > 0, true)
	for _, file := range copies {
		testenv.Must(t, os.Truncate(file, 0))
	}
}

func TestACopyThatIsDamagedBetweenRunsIsMadeAgain(t *testing.T) {
	t.Parallel()
	r := agenttest.New(t, "", ".gitignore", "allowed-tools.txt\n")
	testenv.Write(t, r.Dir, "allowed-tools.txt", "Read\n")
	r.Run("ok")
	emptyCopies(t, *r.Open().Guard)
	r.Run("ok", agenttest.Writes("allowed-tools.txt", "Bash\n"))
	testenv.Equal(t, "the file", testenv.Read(t, r.Dir, "allowed-tools.txt"), "Read\n")
}

func TestGitStandsInForADamagedCopy(t *testing.T) {
	t.Parallel()
	r := agenttest.New(t, "", "allowed-tools.txt", "Read\n", "context.d/a", "echo old")
	testenv.Write(t, r.Dir, "context.d/a", "echo edited") // it is committed after the baseline is taken
	r.Run("ok", do(func() {
		emptyCopies(t, *r.Open().Guard)
		testenv.Write(t, r.Dir, "allowed-tools.txt", "Bash\n", "context.d/a", "echo mine")
		r.Git("commit", "-am", "Mine")
	}))
	testenv.Equal(t, "the committed file", testenv.Read(t, r.Dir, "allowed-tools.txt"), "Read\n")
	testenv.Equal(t, "the edited file", testenv.Read(t, r.Dir, "context.d/a"), "echo edited")
}

func TestAFileWithNoSoundCopyIsNamed(t *testing.T) {
	t.Parallel()
	r := agenttest.New(t, "", ".gitignore", "allowed-tools.txt\n")
	testenv.Write(t, r.Dir, "allowed-tools.txt", "Read\n")
	guard := *r.Open().Guard
	it := r.Run("failed guard", do(func() {
		emptyCopies(t, guard)
		testenv.Write(t, r.Dir, "allowed-tools.txt", "Bash\n", "context.d/new", "echo mine")
	}))
	baseline := filepath.Join(guard.StateDir, "baseline.json")
	testenv.Contains(t, it.Detail, "allowed-tools.txt", "cannot be undone", baseline)
	testenv.Contains(t, fmt.Sprint(it.Problems), "was undone: context.d/new.")
	testenv.Equal(t, "the file", testenv.Read(t, r.Dir, "allowed-tools.txt"), "Bash\n")
	r.Run("failed guard")

	testenv.Write(t, r.Dir, "allowed-tools.txt", "Grep\n")
	testenv.Must(t, os.Remove(baseline))
	l, err := r.Open().Loop()
	testenv.Must(t, err)
	_, err = l.LiftHold(t.Context())
	testenv.Must(t, err)
	r.Run("ok")
}

func TestADamagedChangeIsNotAccepted(t *testing.T) {
	t.Parallel()
	r := agenttest.New(t, "", "allowed-tools.txt", "Read\n")
	r.Run("ok", agenttest.Writes("allowed-tools.txt", "Bash\n"))
	guard := *r.Open().Guard
	emptyCopies(t, guard)
	undone, err := guard.Undone()
	testenv.Must(t, err)
	testenv.Fails(t, guard.Accept(undone[0]), "allowed-tools.txt was left as it is", "is damaged")
	testenv.Equal(t, "the file", testenv.Read(t, r.Dir, "allowed-tools.txt"), "Read\n")
}

func TestAWorkTreeThatIsAddedLateIsGuarded(t *testing.T) {
	t.Parallel()
	guard := func(t *testing.T) hooks.Guard {
		return hooks.Guard{StateDir: testenv.Dir(t), Protected: []string{"hooks"}}
	}
	tests := []struct {
		stage boucle.Stage
		guard boucle.Hook
	}{
		{boucle.StageStart, guard(t)},
		{boucle.StagePreRun, boucle.HookFunc(guard(t).Handle)},
		{boucle.StagePostContext, guard(t)},
		{boucle.StagePostContext, hooks.Guards{}},
	}
	for _, test := range tests {
		task := testenv.Repo(t, "hooks/a", "old")
		addTree := boucle.On(test.stage, func(_ context.Context, it *boucle.Iteration) error {
			it.WorkTrees = append(it.WorkTrees, boucle.WorkTree{Name: "task", Dir: task})
			return nil
		})
		agent := newHandMade(t, testenv.Repo(t), test.guard, addTree)
		agent.run("ok", do(func() { testenv.Write(t, task, "hooks/a", "new", "work", "1") }))
		testenv.Equal(t, "the protected file", testenv.Git(t, task, "show", "HEAD:hooks/a"), "old")
		testenv.Equal(t, "the work", testenv.Git(t, task, "show", "HEAD:work"), "1")
	}
}

func TestAWorkTreeThatIsClonedLateKeepsItsFiles(t *testing.T) {
	t.Parallel()
	origin := testenv.Repo(t, "hooks/a", "old")
	task := filepath.Join(testenv.Dir(t), "task")
	list := boucle.On(boucle.StageStart, func(_ context.Context, it *boucle.Iteration) error {
		it.WorkTrees = append(it.WorkTrees, boucle.WorkTree{Name: "task", Dir: task})
		return nil
	})
	clone := boucle.On(boucle.StagePreRun, func(context.Context, *boucle.Iteration) error {
		testenv.Git(t, origin, "clone", ".", task)
		return nil
	})
	agent := newHandMade(t, testenv.Repo(t), list, hooks.Guards{}, clone)
	agent.run("ok", do(func() { testenv.Write(t, task, "hooks/a", "new") }))
	testenv.Equal(t, "the protected file", testenv.Read(t, task, "hooks/a"), "old")
}
