package gitpush_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
)

func TestASideBranchIsNeitherPushedNorPulled(t *testing.T) {
	r := newRig(t)
	r.Branch = "main"
	r.git("switch", "-c", "side")
	r.commit("draft", "1")
	r.personPushes("main", "theirs", "1")
	failure := r.pushFails("is on the branch side", "switch main")
	testenv.Equal(t, "reason", failure.Reason, boucle.ReasonBranch)
	testenv.Contains(t, r.pull(), "is on the branch side")
	testenv.Absent(t, r.Dir, "theirs")
	testenv.Must(t, r.Check(t.Context()))
}

func TestACloneOfAnotherBranchIsNotPushedToTheAgents(t *testing.T) {
	r := newRig(t)
	r.inRemote("branch", "dev", "main")
	r.Dir = testenv.Dir(t)
	r.git("clone", "--branch", "dev", r.remote, ".")
	r.Branch = "main"
	r.commit("draft", "1")
	r.pushFails("is on the branch dev", "switch main")

	// A branch that follows the remote's is the same one under another name.
	r.git("switch", "--create", "work", "--track", "origin/main")
	r.commit("work", "1")
	r.pushSends()
}

func TestReadOnlyFoldersThatVerifyLeavesStopNothing(t *testing.T) {
	if testenv.RanWithoutRoot(t) {
		return
	}
	r := newRig(t)
	outside := filepath.Join(testenv.Dir(t), "outside")
	testenv.Must(t, os.Mkdir(outside, 0o500))
	r.Verify = []string{"mkdir -p m/n && touch m/n/f && ln -s " + outside + " m/link && chmod 0 m/n && chmod 500 m ."}
	for _, content := range []string{"2", "3"} {
		r.commit("a", content)
		r.pushSends()
	}
	info, err := os.Stat(outside)
	testenv.Must(t, err)
	testenv.Equal(t, "the mode of what a link led to", info.Mode().Perm(), 0o500)
}
