package hooks_test

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/hooks"
	"github.com/boucle-go/boucle/internal/layout"
	"github.com/boucle-go/boucle/internal/testkit/agenttest"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
	"github.com/boucle-go/boucle/loop"
	"github.com/boucle-go/boucle/loop/gitpush"
	"github.com/boucle-go/boucle/loop/looptest"
)

const marksFile = layout.CheckedCommitsKey + ".json"

func TestSecretsAreLeftOutOfTheCommit(t *testing.T) {
	t.Parallel()
	privateKey := "-----BEGIN RSA PRIVATE" + " KEY-----\n" + strings.Repeat("QUJD", 16) + "\n"
	config := "[security]\nallow_secrets = ['testdata/**']" + agenttest.Secret(t, "own", "the-agents-own")
	r := agenttest.New(t, config, "old.txt", githubToken+"\n")
	it := r.Run("ok", agenttest.Writes(
		// These are left out.
		"token.txt", githubToken,
		"id", privateKey,
		"app/.env", "A=1",
		"testdata/own", "the-agents-own",
		"big", strings.Repeat("filler\n", 1<<20)+githubToken,
		// These are committed.
		"testdata/fixture", githubToken,
		".env.example", "A=",
		"old.txt", githubToken+"\nmore\n",
	))
	testenv.Equal(t, "committed", fmt.Sprint(it.Changes[0].Paths), "[.env.example old.txt testdata/fixture]")
	testenv.Equal(t, "the file", testenv.Read(t, r.Dir, "token.txt"), githubToken)
	r.Alerted("was left out of the commit", "[security] allow_secrets")

	r.Run("ok")
	testenv.Contains(t, r.Model.Prompt(),
		"app/.env", "big", "id in agent", "a private key", "testdata/own", "token.txt", "a GitHub token")
	testenv.Lacks(t, r.Model.Prompt(), githubToken, "the-agents-own")
	r.Alerted()
}

func TestTheModelsOwnSecretIsNotPushedUntilAPersonFixesIt(t *testing.T) {
	t.Parallel()
	agent := newHandMade(t, testenv.Repo(t), hooks.Secrets{})
	it := agent.refusesPush(do(func() {
		commitFiles(t, agent.Dir, "notes", githubToken)
		commitFiles(t, agent.Dir, "notes", "taken out again")
	}), "a GitHub token in notes", "hooks.Secrets.Scrub", "hooks.Secrets.Allow")
	testenv.Equal(t, "needs a person", it.NeedsPerson, true)

	agent.refusesPush(agenttest.Writes("work", "1"), "a GitHub token in notes")
	agent.refusesPush(step{}, "a GitHub token in notes")

	outside := &boucle.Iteration{Dir: agent.Dir, State: boucle.NewState(agent.StateDir)}
	_, err := hooks.Secrets{}.Scrub(t.Context(), outside)
	testenv.Must(t, err)
	agent.allowsPush()
	testenv.Equal(t, "committed", testenv.Git(t, agent.Dir, "ls-files"), "notes\nwork")
}

func TestALeakedCredentialIsRememberedByRunsThatAreNotToldOfIt(t *testing.T) {
	t.Parallel()
	const password = "made-up-pw-0123456789"
	provider := boucle.CredentialFunc(func(context.Context) (boucle.Credential, error) {
		return boucle.NewCredential(password, time.Time{}), nil
	})
	agent := newHandMade(t, testenv.Repo(t), hooks.Secrets{})
	leak := step{Do: func(ctx context.Context, _ boucle.Request) error {
		commitFiles(t, agent.Dir, "debug.txt", password)
		_, err := provider.Credential(ctx)
		return err
	}}
	agent.refusesPush(leak, "one of the agent's credentials in debug.txt")
	agent.refusesPush(step{}, "one of the agent's credentials in debug.txt")
	testenv.Lacks(t, testenv.Read(t, agent.StateDir, layout.LeakedKey+".json"), password)

	testenv.Git(t, agent.Dir, "reset", "--hard", "HEAD~")
	agent.allowsPush(agenttest.Writes("work", "1"))
}

func TestAFixtureIsPushedOnceItIsAllowedAndIsNotCheckedAgain(t *testing.T) {
	t.Parallel()
	agent := newHandMade(t, testenv.Repo(t), hooks.Secrets{})
	agent.refusesPush(agent.modelCommits("testdata/token", githubToken), "testdata/token")

	agent.Hooks = []boucle.Hook{hooks.Secrets{Allow: []string{"testdata"}}}
	agent.allowsPush()

	agent.Hooks = []boucle.Hook{hooks.Secrets{}}
	agent.allowsPush(agenttest.Writes("work", "1"))
}

func TestHistoryFromBeforeTheAgentIsNotChecked(t *testing.T) {
	t.Parallel()
	agent := newHandMade(t, testenv.Repo(t, ".env", "A=b"), hooks.Secrets{})
	agent.allowsPush(agenttest.Writes("work", "1"))
}

func TestWithARemoteExactlyWhatItLacksIsChecked(t *testing.T) {
	t.Parallel()
	clone := cloneOf(t, testenv.Repo(t, ".env", "A=b"))
	commitFiles(t, clone, "unpushed", githubToken)
	agent := newHandMade(t, clone, hooks.Secrets{})
	agent.refusesPush(step{}, "a GitHub token in unpushed")

	testenv.Git(t, clone, "reset", "--hard", "HEAD~")
	agent.allowsPush(agenttest.Writes("work", "1"))
}

func TestWhatTheBundledPusherPullsIsNotChecked(t *testing.T) {
	t.Parallel()
	remote := emptyRemote(t)
	agent := newHandMade(t, testenv.Repo(t), hooks.Secrets{})
	agent.Pushers = append(agent.Pushers, gitpush.Pusher{Dir: agent.Dir, URL: remote})
	agent.allowsPush()

	clone := cloneOf(t, remote)
	commitFiles(t, clone, "fixture", githubToken)
	testenv.Git(t, clone, "push")
	agent.allowsPush()
	testenv.Equal(t, "pulled", testenv.Read(t, agent.Dir, "fixture"), githubToken)
}

func TestTheFirstCommitOfAnUnbornBranchIsChecked(t *testing.T) {
	t.Parallel()
	agent := newHandMade(t, testenv.Dir(t), hooks.Secrets{})
	testenv.Git(t, agent.Dir, "init")
	agent.allowsPush()
	agent.refusesPush(agent.modelCommits(".env", "A=b"), "the settings of a .env file")
	agent.refusesPush(step{}, "the settings of a .env file")
}

func TestAFolderThatTheModelMakesARepositoryIsChecked(t *testing.T) {
	t.Parallel()
	agent := newHandMade(t, testenv.Dir(t), hooks.Secrets{})
	agent.allowsPush()
	agent.refusesPush(do(func() {
		testenv.Git(t, agent.Dir, "init")
		commitFiles(t, agent.Dir, ".env", "A=b")
	}), "the settings of a .env file")
	agent.refusesPush(step{}, "the settings of a .env file")
}

func TestAMarkWhoseCommitIsGoneExemptsNothing(t *testing.T) {
	t.Parallel()
	agent := newHandMade(t, testenv.Repo(t, "old", "1"), hooks.Secrets{})
	agent.allowsPush()

	testenv.Must(t, os.RemoveAll(agent.Dir+"/.git"))
	testenv.Git(t, agent.Dir, "init")
	commitFiles(t, agent.Dir, "notes", githubToken)
	agent.refusesPush(step{}, "a GitHub token in notes")

	testenv.Write(t, agent.Dir, "notes", "taken out")
	testenv.Git(t, agent.Dir, "commit", "--amend", "-am", "Start again")
	agent.allowsPush()
}

func TestWorkTreesInsideALargerRepository(t *testing.T) {
	t.Parallel()
	top := testenv.Repo(t, "agent/goal", "1", "app/main", "1", ".env", "A=b")
	agent := newHandMade(t, top+"/agent", hooks.Secrets{Allow: []string{"testdata"}})
	agent.WorkTrees = []boucle.WorkTree{{Dir: top + "/app"}}
	agent.allowsPush(agenttest.Writes("testdata/token", githubToken, "../app/testdata/token", githubToken))
	testenv.Contains(t, testenv.Git(t, top, "ls-files"), "agent/testdata/token", "app/testdata/token")

	// A push sends whole commits, so a file outside every work tree counts too.
	agent.refusesPush(agent.modelCommits("../outside", githubToken), "a GitHub token in outside")
}

func TestEveryWorkTreeIsChecked(t *testing.T) {
	t.Parallel()
	app := testenv.Repo(t)
	agent := newHandMade(t, testenv.Repo(t), hooks.Secrets{})
	agent.WorkTrees = []boucle.WorkTree{{Name: "app", Dir: app}}
	agent.refusesPush(do(func() { commitFiles(t, app, "notes", githubToken) }), "app was not pushed", "notes")
}

func TestDamagedMarksHaveTheHistoryCheckedAgain(t *testing.T) {
	t.Parallel()
	agent := newHandMade(t, testenv.Repo(t), hooks.Secrets{})
	testenv.Write(t, agent.StateDir, marksFile, "{")
	agent.run("ok", agenttest.Writes("work", "1"))
	testenv.Equal(t, "pushes", agent.pushes, 1)

	commitFiles(t, agent.Dir, "leak", "ghp_"+"Zq8Lw3Rt6Yb1Nc5Vx9Km2Hd7Gf4Js0Pa8UeT")
	testenv.Write(t, agent.StateDir, marksFile, "")
	agent.refusesPush(agenttest.Writes("work", "2"), "leak")
}

func TestAPreviewLeavesNoMark(t *testing.T) {
	t.Parallel()
	agent := newHandMade(t, testenv.Repo(t), hooks.Secrets{})
	agent.Runner = looptest.Script()
	l, err := loop.New(agent.Config)
	testenv.Must(t, err)
	_, err = l.Preview(t.Context())
	testenv.Must(t, err)
	testenv.Absent(t, agent.StateDir, marksFile)
}

// A deployer is a user's own Pusher that embeds the bundled one.
type deployer struct{ gitpush.Pusher }

func TestAPusherThatEmbedsTheBundledOneIsChecked(t *testing.T) {
	t.Parallel()
	agent := newHandMade(t, testenv.Repo(t), hooks.Secrets{})
	agent.Pushers = []boucle.Pusher{deployer{gitpush.Pusher{Dir: agent.Dir, URL: emptyRemote(t)}}}
	agent.refusesPush(agent.modelCommits("notes", githubToken), "hooks.Secrets.Allow")
}

func TestAMarkedAgentWithTheBundledPusherRunsNoGit(t *testing.T) {
	dir := testenv.Repo(t)
	it := &boucle.Iteration{
		Dir:       dir,
		WorkTrees: []boucle.WorkTree{{Name: boucle.AgentTree, Dir: dir}},
		State:     boucle.NewState(testenv.Dir(t)),
		Logger:    slog.New(slog.DiscardHandler),
	}
	testenv.Must(t, hooks.Secrets{}.Handle(t.Context(), boucle.StageStart, it))
	marks := testenv.Read(t, it.State.Dir(), marksFile)
	commitFiles(t, dir, "notes", githubToken)

	bin := testenv.Dir(t)
	testenv.Script(t, bin, "git", fmt.Sprintf("echo ran > %q", bin+"/ran"))
	t.Setenv("PATH", bin)
	testenv.Must(t, hooks.Secrets{}.Handle(t.Context(), boucle.StageStart, it))
	testenv.Must(t, hooks.Secrets{}.CheckPush(t.Context(), it, gitpush.Pusher{Dir: dir}))
	testenv.Must(t, hooks.Secrets{}.CheckPush(t.Context(), it, &gitpush.Pusher{Dir: dir}))
	testenv.Absent(t, bin, "ran")
	testenv.Equal(t, "the marks", testenv.Read(t, it.State.Dir(), marksFile), marks)
}

func TestGuardsNameAVariableAndExemptIt(t *testing.T) {
	t.Setenv("SORT_KEY", "created_at_desc")
	agent := newHandMade(t, testenv.Repo(t), hooks.Guards{})
	it := agent.run("ok", agenttest.Writes("q.sql", "order created_at_desc"))
	testenv.Contains(t, fmt.Sprint(it.Problems), "q.sql", "SORT_KEY", "hooks.Guards.NotSecrets")

	agent.Hooks = []boucle.Hook{hooks.Guards{NotSecrets: []string{"SORT_KEY"}}}
	agent.allowsPush()
	testenv.Equal(t, "committed", testenv.Git(t, agent.Dir, "ls-files"), "q.sql")
}

func TestALeakThatAnEarlierVersionNotedIsLeftToAPerson(t *testing.T) {
	t.Parallel()
	agent := newHandMade(t, testenv.Repo(t), hooks.Guards{})
	start := testenv.Git(t, agent.Dir, "rev-parse", "HEAD")
	commitFiles(t, agent.Dir, "debug.txt", "made-up-pw-0123456789", "work", "1")
	testenv.Write(t, agent.StateDir, marksFile, fmt.Sprintf(
		`{"agent": {"commit": %q, "leak": {"commit": %q, "file": "debug.txt", "kind": "a credential", "known": true}}}`,
		start, testenv.Git(t, agent.Dir, "rev-parse", "HEAD")))
	agent.refusesPush(step{}, "credentials in debug.txt", "reset --soft")

	// After a scrub, the next run would commit the file again.
	it := &boucle.Iteration{Dir: agent.Dir, State: boucle.NewState(agent.StateDir)}
	_, err := hooks.Guards{}.Scrub(t.Context(), it)
	testenv.Fails(t, err, "credentials in debug.txt", "reset --soft")

	testenv.Git(t, agent.Dir, "reset", "--soft", start)
	testenv.Write(t, agent.Dir, "debug.txt", "taken out")
	agent.allowsPush()
}
