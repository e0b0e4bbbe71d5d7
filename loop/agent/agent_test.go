package agent_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"testing"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/testkit/agenttest"
	"github.com/boucle-go/boucle/internal/testkit/standin"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
	"github.com/boucle-go/boucle/loop"
	"github.com/boucle-go/boucle/loop/agent"
	"github.com/boucle-go/boucle/loop/looptest"
)

func TestOlderFoldersRunUnchanged(t *testing.T) {
	for name, parts := range map[string][]string{
		"bash-era": {"# Goals: goals/", "# Memory state: memory/state.md", "# Pending action: gates/"},
		"v0.13":    {"# Goals: GOALS.md", "# Memory state: memory/STATE.md", "# Pending action: actions/"},
	} {
		r := agenttest.New(t, "")
		r.Dir = testenv.Agent(t, name)
		r.Git("init")
		r.Git("add", "-A")
		r.Git("commit", "-m", "As it was")
		it := r.Run("ok", agenttest.Calls("broca_remember", `{"content":"Something new."}`))
		testenv.Contains(t, it.Prompt, parts...)
		testenv.Equal(t, "problems", fmt.Sprint(it.Problems), "[]")
		testenv.Equal(t, "identity", r.Model.Requests()[0].System, testenv.Read(t, r.Dir, "system-prompt.md"))
		testenv.Equal(t, "what changed, but for new files", r.Git("diff", "--name-only", "--diff-filter=a", "HEAD~", "HEAD"), "")
	}
}

func TestInitOverwritesNothing(t *testing.T) {
	dir := testenv.Dir(t, "system-prompt.md", "mine", "GOALS.md", "a goal")
	created, err := agent.Init(t.Context(), dir, `a "quoted" name`)
	testenv.Must(t, err)
	testenv.Equal(t, "created", fmt.Sprint(created), "[allowed-tools.txt boucle.toml .gitignore memory/COLD.md memory/HOT.md]")
	testenv.Equal(t, "identity", testenv.Read(t, dir, "system-prompt.md"), "mine")
	a, err := agent.Open(dir, nil)
	testenv.Must(t, err)
	testenv.Equal(t, "name, error and warnings", fmt.Sprint(a.Config.Name, a.Err, a.Warnings), `a "quoted" name<nil> []`)
}

func TestLoadSaysWhatIsWrong(t *testing.T) {
	_, err := agent.Load(testenv.Dir(t))
	testenv.Fails(t, err, "boucle init")
	_, err = agent.Load(testenv.Dir(t, "boucle.toml", "[agent"))
	testenv.Fails(t, err, "boucle.toml: line 1")
	a, err := agent.Open(testenv.Dir(t, "boucle.toml", "", "send-email.py", "", "auth-linear.sh", "", "allowed-tools.txt", "Read\ngit status"), nil)
	testenv.Must(t, err)
	testenv.Contains(t, fmt.Sprint(a.Warnings), `"git status" is ignored`, "send-email.py has no built-in meaning", "auth-linear.sh")
}

func TestThreeRepositoriesWithThreeSetUps(t *testing.T) {
	hub, plain := standin.NewGitHub(t), testenv.Dir(t)
	testenv.Git(t, plain, "init", "--bare")
	site, docs := testenv.Repo(t, "a", "0"), testenv.Repo(t, "a", "0")
	r := agenttest.New(t, fmt.Sprintf(`
[credentials.github]
type = "github-app"
app_id = 7
private_key_file = %q
[[repos]]
url = %q
credential = "github"
[[repos]]
url = %q
path = %q
edit = true
credential = "github"
strategy = "pull-request"
verify = ["! grep bad a"]
[[repos]]
name = "docs"
url = %q
path = %q
edit = true
`, hub.KeyFile, hub.Repo("mind"), hub.Repo("site"), site, plain, docs))
	r.Run("ok")
	editAll := func(word string) looptest.Step {
		return looptest.Step{Do: func(_ context.Context, req boucle.Request) error {
			for _, dir := range []string{req.Dir, req.WorkTrees[0].Dir, req.WorkTrees[1].Dir} {
				testenv.Write(t, dir, "a", word)
			}
			hub.Expire() // the tokens that the pull used end during the call
			return nil
		}}
	}
	remotes := func() string {
		return testenv.Git(t, hub.Dir("mind"), "show", "main:a") + " " + testenv.Git(t, hub.Dir("site"), "show", "boucle/"+filepath.Base(r.Dir)+":a") + " " + testenv.Git(t, plain, "show", "main:a")
	}
	testenv.Contains(t, r.Run("ok", editAll("good")).Pushes[1].URL, "/site/pull/1")
	testenv.Equal(t, "remotes", remotes(), "good good good")
	r.Run("failed verify", editAll("bad"))
	testenv.Equal(t, "remotes", remotes(), "bad good bad")

	testenv.Must(t, os.Rename(hub.KeyFile, hub.KeyFile+".gone"))
	r.Run("failed auth", editAll("later"))
	testenv.Contains(t, r.Model.Prompt(), `the check "! grep bad a" failed`, "mind was not brought up to date")
	testenv.Equal(t, "remotes", remotes(), "bad good later")
	r.Alerted("failing (auth)", "download a private key")

	testenv.Must(t, os.Rename(hub.KeyFile+".gone", hub.KeyFile))
	testenv.Equal(t, "new work", r.Run("ok").Commit, "")
	testenv.Equal(t, "remotes", remotes(), "later later later")
	r.Alerted("recovered")
}

func Example() {
	ctx := context.Background()
	dir, _ := os.MkdirTemp("", "agent")
	defer os.RemoveAll(dir)
	if _, err := agent.Init(ctx, dir, "keeper"); err != nil {
		log.Fatal(err)
	}

	cfg, err := agent.Load(dir)
	if err != nil {
		log.Fatal(err)
	}
	cfg.Runner = looptest.Script(looptest.Step{Text: "Waiting for a goal."}) // swap any part
	l, err := loop.New(cfg)
	if err != nil {
		log.Fatal(err)
	}
	it, err := l.RunOnce(ctx)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(it.Agent, it.Outcome, it.Answer)
	// Output: keeper ok Waiting for a goal.
}
