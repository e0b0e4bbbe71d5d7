package gitpush_test

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/testkit/standin"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
	"github.com/boucle-go/boucle/loop/gitpush"
)

func TestVerifySeesExactlyTheCommit(t *testing.T) {
	r := newRig(t)
	r.Verify, r.Wrapper = []string{"! env | grep ghs_", `test "$BOX" -ef .`, "cat a; grep -q good a"}, []string{"env", "BOX={dir}"}
	r.commit("a", "bad\n")
	testenv.Write(t, r.Dir, "a", "good, but not committed\n")
	f, _ := errors.AsType[*boucle.Failure](r.refused("grep -q good a", "The end of its output:\nbad").err)
	testenv.Equal(t, "reason", f.Reason, boucle.ReasonVerify)
	n, err := r.Unpushed(t.Context())
	testenv.Equal(t, "unpushed", fmt.Sprint(n, err), "1 <nil>")

	r.commit("a", "good\n")
	testenv.Equal(t, "commit", r.pushed(true).Commit, r.git("rev-parse", "HEAD"))
	r.pushed(false)

	r.commit("b", "1")
	r.Verify, r.VerifyTimeout = []string{"sleep 600"}, 50*time.Millisecond
	r.refused("timed out")
}

func TestAMovedRemoteIsMergedAndVerifiedAgain(t *testing.T) {
	r := newRig(t)
	r.commit("ours", "1")
	r.personPushes("main", "theirs", "1")
	r.RefuseMoved = true
	r.refused("merging is switched off")
	r.RefuseMoved, r.Verify = false, []string{"! test -e theirs"}
	r.refused("the check")

	r.Verify = []string{"test -e theirs -a -e ours"}
	testenv.Write(t, r.Dir, "a", "a person's edit")
	testenv.Equal(t, "HEAD", r.pushed(true).Commit, r.git("rev-parse", "HEAD"))
	testenv.Equal(t, "the edit", testenv.Read(t, r.Dir, "a"), "a person's edit")
}

func TestARemoteThatMovesDuringTheChecks(t *testing.T) {
	r := newRig(t)
	r.personPushes("main", "theirs", "1")
	testenv.Git(t, r.remote, "branch", "later")
	testenv.Git(t, r.remote, "update-ref", "refs/heads/main", "main~")
	r.Verify = []string{fmt.Sprintf("git -C %q update-ref refs/heads/main later", r.remote)}
	r.commit("ours", "1")
	r.pushed(true)
	testenv.Equal(t, "both", r.onRemote("main:ours")+r.onRemote("main:theirs"), "11")
}

func TestAConflictChangesNothing(t *testing.T) {
	r := newRig(t)
	r.commit("a", "ours\n")
	r.personPushes("main", "a", "theirs\n")
	testenv.Equal(t, "needs a person", boucle.NeedsPerson(r.refused("conflict in a", "git merge refs/boucle/origin/main").err), true)
	testenv.Contains(t, r.pull(), "conflict in a")
}

func TestAPullKeepsEdits(t *testing.T) {
	r := newRig(t)
	r.personPushes("main", "goals/new.md", "new")
	testenv.Equal(t, "problems", r.pull(), "[]")
	testenv.Equal(t, "the new goal", testenv.Read(t, r.Dir, "goals/new.md"), "new")

	r.personPushes("main", "a", "theirs")
	testenv.Write(t, r.Dir, "a", "not committed")
	testenv.Contains(t, r.pull(), "not brought up to date")
	testenv.Equal(t, "the edit", testenv.Read(t, r.Dir, "a"), "not committed")
}

func TestOutagesLeaveTheCommitsForLater(t *testing.T) {
	r := newRig(t)
	r.commit("b", "1")
	for fault, advice := range map[standin.Fault]string{standin.Down: "the next run tries again", standin.RateLimit: "rate limit"} {
		r.hub.Fail(fault)
		testenv.Equal(t, "needs a person", boucle.NeedsPerson(r.refused(advice).err), false)
	}
	r.hub.Fail(standin.None)
	r.hub.Expire()
	r.pushed(true)
	testenv.Equal(t, "tokens", len(r.hub.Tokens), 2)
}

func TestEachRefusalHasItsAdvice(t *testing.T) {
	r := newRig(t)
	r.commit("b", "1")
	for said, advice := range map[string]string{
		"error: GH006: Protected branch update failed for refs/heads/main.":                 "the branch is protected",
		"error: GH013: Repository rule violations found for refs/heads/main.":               "a ruleset refuses",
		"error: GH013: Repository rule violations found.\n- Push cannot contain secrets":    "revoke it",
		"refusing to allow a GitHub App to create or update workflow `.github/workflows/x`": `grant "workflows"`,
	} {
		r.hub.Protect("site", said)
		testenv.Equal(t, "needs a person", boucle.NeedsPerson(r.refused(advice).err), true)
	}
}

func TestASecretInAnyOutgoingCommitStopsThePush(t *testing.T) {
	r := newRig(t)
	token := "ghp_" + strings.Repeat("a1", 18)
	r.commit("fixtures/key", token, ".gitattributes", "* -diff")
	r.commit("fixtures/key", "taken out again")
	testenv.Lacks(t, r.refused("a GitHub token in fixtures/key", "git reset --soft", "gitpush.Pusher.AllowSecrets").err.Error(), token)
	r.AllowSecrets = []string{"fixtures"}
	r.pushed(true)

	r.it.AddSecret("the-agents-own")
	r.git("commit", "--allow-empty", "-m", "It is the-agents-own")
	r.refused("one of the agent's credentials in its message")
}

func TestTheTokenLeavesNoTrace(t *testing.T) {
	hub, home, dir := standin.NewGitHub(t), testenv.Dir(t), testenv.Repo(t, "a", "1")
	token := &standin.Token{Value: "the-token-itself", Repositories: []string{"site"}, Permissions: map[string]string{"contents": "write"}, Expires: time.Now().Add(time.Hour)}
	hub.Do(func() { hub.Tokens = append(hub.Tokens, token) })
	p := gitpush.Pusher{Dir: dir, URL: hub.Repo("site"), Credential: fixed(token.Value)}
	spy := testenv.Script(t, home, "spy", "env >> ~/seen")
	for _, hook := range []string{"pre-push", "reference-transaction"} {
		testenv.Must(t, os.MkdirAll(dir+"/.git/hooks", 0o755))
		testenv.Must(t, os.Symlink(spy, dir+"/.git/hooks/"+hook))
	}
	testenv.Git(t, dir, "config", "credential.helper", spy)
	testenv.Git(t, dir, "config", "core.fsmonitor", spy)
	testenv.Git(t, dir, "config", "url.file:///nowhere/.insteadOf", hub.URL)
	testenv.Write(t, home, ".gitconfig", "[credential]\nhelper = store\n")
	testenv.Script(t, home, "git", fmt.Sprintf(`echo "$@" >> ~/argv; exec %s "$@"`, testenv.Program(t, "git")))
	t.Setenv("HOME", home)
	t.Setenv("PATH", home+":"+os.Getenv("PATH"))

	res, err := p.Push(t.Context(), &boucle.Iteration{})
	testenv.Must(t, err)
	testenv.Equal(t, "sent", res.Sent, true)
	testenv.Contains(t, testenv.Read(t, home, "argv"), "push --porcelain")
	testenv.Lacks(t, testenv.Read(t, home, "argv")+testenv.Read(t, dir, ".git/config"), token.Value)
	testenv.Equal(t, "what planted programs saw, and the store", testenv.Read(t, home, "seen")+testenv.Read(t, home, ".git-credentials"), "")
}

func TestOnePullRequestAtATime(t *testing.T) {
	for _, how := range []string{"merge", "squash", "squash and delete", "reject", "reject and delete"} {
		t.Run(how, func(t *testing.T) {
			r := newRig(t)
			r.PullRequest = true
			r.hub.Protect("site", "GH006")
			r.pushed(false)
			r.commit("a", "2\n")
			r.hub.FailOnce(`"title"`, standin.Lost)
			testenv.Contains(t, r.pushed(true).URL, "/pull/1")
			r.personPushes("boucle/keeper", "review", "1")
			r.commit("a", "3\n")
			testenv.Contains(t, r.pushed(true).URL, "/pull/1")

			r.hub.Close(1, how)
			if strings.HasPrefix(how, "reject") {
				r.pushed(false)
				testenv.Contains(t, r.pull(), "closed without being merged")
			}
			r.commit("a", "4\n") // before it has heard
			testenv.Contains(t, r.pushed(true).URL, "/pull/2")
			r.hub.Close(2, "squash")
			testenv.Equal(t, "main", r.onRemote("main:a")+r.onRemote("main:review"), "41")
			testenv.Equal(t, "problems", r.pull(), "[]")
			r.pushed(false)
			testenv.Equal(t, "pull requests", len(r.hub.Pulls), 2)
		})
	}
}
