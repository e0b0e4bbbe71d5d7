package gitpush_test

import (
	"context"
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
	t      *testing.T
	hub    *standin.GitHub
	remote string
	it     *boucle.Iteration
}

func newRig(t *testing.T) *rig {
	t.Parallel()
	hub := standin.NewGitHub(t)
	r := &rig{Pusher: gitpush.Pusher{Dir: testenv.Repo(t, "a", "1\n"), URL: hub.Repo("site")}, t: t, hub: hub, remote: hub.Dir("site")}
	r.Credential = githubapp.New(githubapp.Config{AppID: standin.AppID, PrivateKeyFile: hub.KeyFile, Repository: r.URL, Permissions: []string{"contents", "pull_requests"}})
	r.it = &boucle.Iteration{Record: boucle.Record{Agent: "keeper"}, State: boucle.NewState(t.TempDir())}
	r.pushed(true) // to an empty remote
	return r
}

func (r *rig) git(args ...string) string {
	r.t.Helper()
	return testenv.Git(r.t, r.Dir, args...)
}

func (r *rig) commit(files ...string) {
	testenv.Write(r.t, r.Dir, files...)
	r.git("add", "-A")
	r.git("commit", "-m", "Change "+files[0])
}

// personPushes commits files to a branch of the remote.
func (r *rig) personPushes(branch string, files ...string) {
	clone := testenv.Dir(r.t)
	testenv.Git(r.t, clone, "clone", "-b", branch, r.remote, ".")
	testenv.Write(r.t, clone, files...)
	testenv.Git(r.t, clone, "add", "-A")
	testenv.Git(r.t, clone, "commit", "-m", "By a person")
	testenv.Git(r.t, clone, "push")
}

func (r *rig) pushed(sent bool) boucle.PushResult {
	r.t.Helper()
	res, err := r.Push(r.t.Context(), r.it)
	testenv.Must(r.t, err)
	testenv.Equal(r.t, "sent", res.Sent, sent)
	return res
}

// refused checks that a push fails and changes nothing on either side.
func (r *rig) refused(parts ...string) (why struct{ err error }) {
	r.t.Helper()
	state := func() string {
		return testenv.Git(r.t, r.remote, "for-each-ref") + r.git("rev-parse", "HEAD") + r.git("status", "--short")
	}
	before := state()
	_, err := r.Push(r.t.Context(), r.it)
	testenv.Fails(r.t, err, parts...)
	testenv.Equal(r.t, "the repositories", state(), before)
	why.err = err
	return why
}

func (r *rig) pull() string {
	r.it.Problems = nil
	testenv.Must(r.t, r.Handle(r.t.Context(), boucle.StagePreRun, r.it))
	return fmt.Sprint(r.it.Problems)
}

func (r *rig) onRemote(rev string) string {
	r.t.Helper()
	return testenv.Git(r.t, r.remote, "show", rev)
}

func fixed(secret string) boucle.CredentialFunc {
	return func(context.Context) (boucle.Credential, error) {
		return boucle.NewCredential(secret, time.Time{}), nil
	}
}
