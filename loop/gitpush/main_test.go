package gitpush_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/credentials/githubapp"
	"github.com/boucle-go/boucle/internal/testkit/standin"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
	"github.com/boucle-go/boucle/loop/gitpush"
)

func TestMain(m *testing.M) { os.Exit(testenv.Main(m)) }

// A rig is a repository whose first commit is on a stand-in GitHub.
type rig struct {
	gitpush.Pusher
	t   *testing.T
	hub *standin.GitHub
	// remote is the folder of the stand-in's repository.
	remote string
	it     *boucle.Iteration
}

// newRig also makes the test a parallel one.
func newRig(t *testing.T) *rig {
	t.Parallel()
	hub := standin.NewGitHub(t)
	url := hub.Repo("site")
	app := githubapp.New(githubapp.Config{
		AppID:          standin.AppID,
		PrivateKeyFile: hub.KeyFile,
		Repository:     url,
		Permissions:    []string{"contents", "pull_requests"},
	})
	r := &rig{
		Pusher: gitpush.Pusher{Dir: testenv.Repo(t, "a", "1\n"), URL: url, Credential: app},
		t:      t,
		hub:    hub,
		remote: hub.Dir("site"),
		it:     &boucle.Iteration{Record: boucle.Record{Agent: "keeper"}, State: boucle.NewState(t.TempDir())},
	}
	r.pushSends() // to an empty remote
	return r
}

func (r *rig) git(args ...string) string {
	r.t.Helper()
	return testenv.Git(r.t, r.Dir, args...)
}

// commit writes and commits files, given as name, content, name, content…
func (r *rig) commit(files ...string) {
	r.t.Helper()
	testenv.Write(r.t, r.Dir, files...)
	r.git("add", "-A")
	r.git("commit", "-m", "Change "+files[0])
}

// personPushes commits files to a branch of the remote.
func (r *rig) personPushes(branch string, files ...string) {
	r.t.Helper()
	clone := testenv.Dir(r.t)
	testenv.Git(r.t, clone, "clone", "-b", branch, r.remote, ".")
	testenv.Write(r.t, clone, files...)
	testenv.Git(r.t, clone, "add", "-A")
	testenv.Git(r.t, clone, "commit", "-m", "By a person")
	testenv.Git(r.t, clone, "push")
}

// pushSends checks that a push succeeds and sends something.
func (r *rig) pushSends() boucle.PushResult {
	r.t.Helper()
	result, err := r.Push(r.t.Context(), r.it)
	testenv.Must(r.t, err)
	testenv.Equal(r.t, "sent", result.Sent, true)
	return result
}

// pushSendsNothing checks that a push succeeds and has nothing to send.
func (r *rig) pushSendsNothing() {
	r.t.Helper()
	result, err := r.Push(r.t.Context(), r.it)
	testenv.Must(r.t, err)
	testenv.Equal(r.t, "sent", result.Sent, false)
}

// pushFails checks that a push fails with a message that holds parts, and changes
// nothing on either side. It returns the error, as a Failure whether it is one or not.
func (r *rig) pushFails(parts ...string) boucle.Failure {
	r.t.Helper()
	before := r.bothSides()
	_, err := r.Push(r.t.Context(), r.it)
	testenv.Fails(r.t, err, parts...)
	testenv.Equal(r.t, "the repositories", r.bothSides(), before)

	failure := boucle.Failure{Err: err, NeedsPerson: boucle.NeedsPerson(err)}
	if wrapped, ok := errors.AsType[*boucle.Failure](err); ok {
		failure.Reason = wrapped.Reason
	}
	return failure
}

// bothSides describes the remote's refs, and the local HEAD and work tree.
func (r *rig) bothSides() string {
	r.t.Helper()
	remoteRefs := testenv.Git(r.t, r.remote, "for-each-ref")
	return remoteRefs + r.git("rev-parse", "HEAD") + r.git("status", "--short")
}

// pull pulls, and returns the problems that it met.
func (r *rig) pull() string {
	r.t.Helper()
	r.it.Problems = nil
	testenv.Must(r.t, r.Handle(r.t.Context(), boucle.StagePreRun, r.it))
	return fmt.Sprint(r.it.Problems)
}

func (r *rig) onRemote(rev string) string {
	r.t.Helper()
	return testenv.Git(r.t, r.remote, "show", rev)
}

func fixedCredential(secret string) boucle.CredentialFunc {
	return func(context.Context) (boucle.Credential, error) {
		return boucle.NewCredential(secret, time.Time{}), nil
	}
}
