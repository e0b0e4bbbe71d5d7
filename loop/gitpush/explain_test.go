package gitpush_test

import (
	"errors"
	"testing"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
)

func TestALargeFileIsNoOutage(t *testing.T) {
	r := newRig(t)
	r.commit("b", "1")
	r.hub.Protect("site", "error: File big.zip is 150.00 MB; this exceeds GitHub's file size limit of 100.00 MB\n"+
		"error: GH001: Large files detected. You may want to try Git Large File Storage - https://git-lfs.github.com.")
	failure := r.pushFails("gitpush.Pusher.Scrub", "File big.zip is 150.00 MB", "GH001")
	testenv.Equal(t, "needs a person", failure.NeedsPerson, true)
}

func TestAMergeQueueNeedsNoPerson(t *testing.T) {
	r := newRig(t)
	r.commit("b", "1")
	r.hub.Protect("site", "error: GH006: Protected branch update failed for refs/heads/main.\n"+
		"error: A pull request for this branch has been added to a merge queue. Branches that\n"+
		"are queued for merging cannot be updated. To modify this branch, dequeue the\nassociated pull request.")
	failure := r.pushFails("go out once it has left the queue", "GH006")
	testenv.Equal(t, "needs a person", failure.NeedsPerson, false)
}

func TestABranchNamedBoucleIsInTheWay(t *testing.T) {
	r := newRig(t)
	r.PullRequest = true
	r.inRemote("branch", "boucle")
	r.commit("b", "1")
	failure := r.pushFails("beside one named boucle", "'refs/heads/boucle' exists")
	testenv.Equal(t, "needs a person", failure.NeedsPerson, true)
	r.inRemote("branch", "-m", "boucle", "other")
	r.pushSends()
}

func TestAnSSHKeyThatMayNotWrite(t *testing.T) {
	r := newOriginRig(t)
	const said = "ERROR: Permission to acme/site.git denied to deploy key"
	// This stands in for ssh, and reaches no host.
	r.git("config", "core.sshCommand", testenv.Script(t, testenv.Dir(t), "ssh", "echo '"+said+"' >&2; exit 1"))
	r.URL = "git@host.invalid:acme/site.git"
	r.commit("b", "1")
	failure := r.pushFails("write access", said)
	testenv.Equal(t, "is ErrAuth", errors.Is(failure.Err, boucle.ErrAuth), true)
}
