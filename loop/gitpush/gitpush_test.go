package gitpush_test

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/setting"
	"github.com/boucle-go/boucle/internal/testkit/standin"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
	"github.com/boucle-go/boucle/loop/gitpush"
)

func TestVerifySeesExactlyTheCommit(t *testing.T) {
	r := newRig(t)
	r.Wrapper = []string{"env", "BOX={dir}"}
	r.Verify = []string{"! env | grep ghs_", `test "$BOX" -ef .`, "cat a; grep -q good a"}
	r.commit("a", "bad\n")
	testenv.Write(t, r.Dir, "a", "good, but not committed\n")
	failure := r.pushFails("grep -q good a", "The end of its output:\nbad")
	testenv.Equal(t, "reason", failure.Reason, boucle.ReasonVerify)
	unpushed, err := r.Unpushed(t.Context())
	testenv.Must(t, err)
	testenv.Equal(t, "unpushed", unpushed, 1)

	r.commit("a", "good\n")
	result := r.pushSends()
	testenv.Equal(t, "commit", result.Commit, r.git("rev-parse", "HEAD"))
	r.pushSendsNothing()

	r.commit("b", "1")
	r.Verify = []string{"sleep 600"}
	r.VerifyTimeout = 50 * time.Millisecond
	r.pushFails("timed out")
}

func TestAMovedRemoteIsMergedAndVerifiedAgain(t *testing.T) {
	r := newRig(t)
	r.commit("ours", "1")
	r.personPushes("main", "theirs", "1")
	r.RefuseMoved = true
	r.pushFails("merging is switched off")

	r.RefuseMoved = false
	r.Verify = []string{"! test -e theirs"}
	r.pushFails("the check")

	r.Verify = []string{"test -e theirs -a -e ours"}
	r.it.ID = "the-id"
	testenv.Write(t, r.Dir, "a", "a person's edit")
	result := r.pushSends()
	testenv.Equal(t, "HEAD", result.Commit, r.git("rev-parse", "HEAD"))
	testenv.Equal(t, "the edit", testenv.Read(t, r.Dir, "a"), "a person's edit")
	message := r.git("log", "-1", "--format=%B")
	testenv.Equal(t, "the merge's message", message, "Merge main from origin\n\nBoucle-Iteration: the-id")
}

func TestARemoteThatMovesDuringTheChecks(t *testing.T) {
	r := newRig(t)
	// The person's commit waits on another branch, until the check moves it to main.
	r.personPushes("main", "theirs", "1")
	testenv.Git(t, r.remote, "branch", "later")
	testenv.Git(t, r.remote, "update-ref", "refs/heads/main", "main~")
	r.Verify = []string{fmt.Sprintf("git -C %q update-ref refs/heads/main later", r.remote)}

	r.commit("ours", "1")
	r.pushSends()
	testenv.Equal(t, "ours", r.onRemote("main:ours"), "1")
	testenv.Equal(t, "theirs", r.onRemote("main:theirs"), "1")
}

func TestAConflictChangesNothing(t *testing.T) {
	r := newRig(t)
	r.commit("a", "ours\n")
	r.personPushes("main", "a", "theirs\n")
	failure := r.pushFails("conflict in a", "git merge refs/boucle/origin/main")
	testenv.Equal(t, "needs a person", failure.NeedsPerson, true)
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

func TestAPullThatCannotStartIsNotRecorded(t *testing.T) {
	r := newRig(t)
	r.personPushes("main", "theirs", "1")
	testenv.Write(t, r.Dir, ".git/MERGE_HEAD", r.git("rev-parse", "HEAD")+"\n")
	testenv.Contains(t, r.pull(), "in the middle of a merge")
	pulls, err := r.it.Pulls()
	testenv.Must(t, err)
	testenv.Equal(t, "pulls", len(pulls), 0)
}

func TestOutagesLeaveTheCommitsForLater(t *testing.T) {
	r := newRig(t)
	r.commit("b", "1")
	adviceByFault := map[standin.Fault]string{
		standin.Down:      "the next run tries again",
		standin.RateLimit: "rate limit",
	}
	for fault, advice := range adviceByFault {
		r.hub.Fail(fault)
		failure := r.pushFails(advice)
		testenv.Equal(t, "needs a person", failure.NeedsPerson, false)
	}

	r.hub.Fail(standin.None)
	r.hub.Expire()
	r.pushSends()
	testenv.Equal(t, "tokens", len(r.hub.Tokens), 2)
}

func TestEachRefusalHasItsAdvice(t *testing.T) {
	r := newRig(t)
	r.commit("b", "1")
	refusals := []struct{ said, advice string }{
		{
			said:   "error: GH006: Protected branch update failed for refs/heads/main.",
			advice: "the branch is protected: set gitpush.Pusher.PullRequest",
		},
		{
			said:   "error: GH013: Repository rule violations found for refs/heads/main.",
			advice: "a ruleset refuses",
		},
		{
			said:   "error: GH013: Repository rule violations found.\n- Push cannot contain secrets",
			advice: "revoke it",
		},
		{
			said:   "refusing to allow a GitHub App to create or update workflow `.github/workflows/x`",
			advice: `grant "workflows" and add it to githubapp.Config.Permissions`,
		},
	}
	for _, refusal := range refusals {
		r.hub.Protect("site", refusal.said)
		failure := r.pushFails(refusal.advice)
		testenv.Equal(t, "needs a person", failure.NeedsPerson, true)
	}
}

func TestAdviceIsInTheOperatorsWords(t *testing.T) {
	r := newRig(t)
	r.commit("b", "1")
	r.Credential = fixedCredential("not-a-token-of-the-hub")
	r.pushFails("check it with gitpush.Pusher.Check")

	r.it.Wording = boucle.Wording{Program: "keeper", Settings: map[string]string{setting.PushURL: "url"}}
	r.pushFails(`check it with "keeper auth status"`)

	r.Credential = nil
	r.URL = testenv.Dir(t) + "/missing.git"
	testenv.Fails(t, r.Check(t.Context()), "check its gitpush.Pusher.URL")
	testenv.Fails(t, r.Check(boucle.NewContext(t.Context(), r.it)), "check its url")
}

func TestASecretInAnyOutgoingCommitStopsThePush(t *testing.T) {
	r := newRig(t)
	token := "ghp_" + strings.Repeat("a1", 18)
	r.commit("fixtures/key", token, ".gitattributes", "* -diff")
	r.commit("fixtures/key", "taken out again")
	failure := r.pushFails("a GitHub token in fixtures/key", "Pusher.Scrub", "gitpush.Pusher.AllowSecrets")
	testenv.Lacks(t, failure.Error(), token)

	r.AllowSecrets = []string{"fixtures"}
	r.pushSends()

	r.it.AddSecret("the-agents-own")
	r.git("commit", "--allow-empty", "-m", "It is the-agents-own")
	r.pushFails("one of the agent's credentials in its message")
}

func TestTheTokenLeavesNoTrace(t *testing.T) {
	hub := standin.NewGitHub(t)
	token := &standin.Token{
		Value:        "the-token-itself",
		Repositories: []string{"site"},
		Permissions:  map[string]string{"contents": "write"},
		Expires:      time.Now().Add(time.Hour),
	}
	hub.Do(func() { hub.Tokens = append(hub.Tokens, token) })
	dir := testenv.Repo(t, "a", "1")
	pusher := gitpush.Pusher{Dir: dir, URL: hub.Repo("site"), Credential: fixedCredential(token.Value)}

	// The repository names a program of its own wherever git would run one.
	home := testenv.Dir(t)
	spy := testenv.Script(t, home, "spy", fmt.Sprintf("env >> %q", home+"/seen"))
	testenv.Must(t, os.MkdirAll(dir+"/.git/hooks", 0o755))
	for _, hook := range []string{"pre-push", "reference-transaction"} {
		testenv.Must(t, os.Symlink(spy, dir+"/.git/hooks/"+hook))
	}
	testenv.Git(t, dir, "config", "credential.helper", spy)
	testenv.Git(t, dir, "config", "core.fsmonitor", spy)
	testenv.Git(t, dir, "config", "url.file:///nowhere/.insteadOf", hub.URL)

	// The user's git stores credentials, and its command lines are logged.
	testenv.Write(t, home, ".gitconfig", "[credential]\nhelper = store\n")
	realGit := testenv.Program(t, "git")
	testenv.Script(t, home, "git", fmt.Sprintf(`echo "$@" >> %q; exec %q "$@"`, home+"/argv", realGit))
	t.Setenv("HOME", home)
	t.Setenv("PATH", home+":"+os.Getenv("PATH"))

	result, err := pusher.Push(t.Context(), &boucle.Iteration{})
	testenv.Must(t, err)
	testenv.Equal(t, "sent", result.Sent, true)
	commandLines := testenv.Read(t, home, "argv")
	testenv.Contains(t, commandLines, "push --porcelain")
	testenv.Lacks(t, commandLines, token.Value)
	testenv.Lacks(t, testenv.Read(t, dir, ".git/config"), token.Value)
	testenv.Absent(t, home, "seen")
	testenv.Absent(t, home, ".git-credentials")
}

func TestOnePullRequestAtATime(t *testing.T) {
	for _, how := range []string{"merge", "squash", "squash and delete", "reject", "reject and delete"} {
		t.Run(how, func(t *testing.T) {
			r := newRig(t)
			r.PullRequest = true
			r.hub.Protect("site", "GH006")
			r.pushSendsNothing()

			// The first pull request is found although the reply to its opening is lost.
			r.commit("a", "2\n")
			r.hub.FailOnce(`"title"`, standin.Lost)
			testenv.Contains(t, r.pushSends().URL, "/pull/1")

			// Later work joins it, and so does a reviewer's.
			r.personPushes("boucle/keeper", "review", "1")
			r.commit("a", "3\n")
			testenv.Contains(t, r.pushSends().URL, "/pull/1")

			r.hub.Close(1, how)
			if strings.HasPrefix(how, "reject") {
				r.pushSendsNothing()
				testenv.Contains(t, r.pull(), "closed without being merged")
			}

			// This commit is made before the agent has pulled what was merged.
			r.commit("a", "4\n")
			testenv.Contains(t, r.pushSends().URL, "/pull/2")

			r.hub.Close(2, "squash")
			testenv.Equal(t, "the agent's file", r.onRemote("main:a"), "4")
			testenv.Equal(t, "the reviewer's file", r.onRemote("main:review"), "1")
			testenv.Equal(t, "problems", r.pull(), "[]")
			r.pushSendsNothing()
			testenv.Equal(t, "pull requests", len(r.hub.Pulls), 2)
		})
	}
}
