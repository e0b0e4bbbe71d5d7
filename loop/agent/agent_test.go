package agent_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/testkit/agenttest"
	"github.com/boucle-go/boucle/internal/testkit/standin"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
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
		changed := r.Git("diff", "--name-only", "--diff-filter=a", "HEAD~", "HEAD")
		testenv.Equal(t, "what changed, but for new files", changed, "")
	}
}

func TestInitOverwritesNothing(t *testing.T) {
	dir := testenv.Dir(t, "system-prompt.md", "mine", "GOALS.md", "a goal")
	created, err := agent.Init(t.Context(), dir, `a "quoted" name`)
	testenv.Must(t, err)
	testenv.Equal(t, "created", strings.Join(created, " "),
		".gitignore allowed-tools.txt boucle.toml memory/COLD.md memory/HOT.md")
	testenv.Equal(t, "identity", testenv.Read(t, dir, "system-prompt.md"), "mine")

	a, err := agent.Open(dir, nil)
	testenv.Must(t, err)
	testenv.Must(t, a.Err)
	testenv.Equal(t, "name", a.Config.Name, `a "quoted" name`)
	testenv.Equal(t, "warnings", len(a.Warnings), 0)
}

func TestLoadSaysWhatIsWrong(t *testing.T) {
	_, err := agent.Load(testenv.Dir(t))
	testenv.Fails(t, err, "boucle init")
	_, err = agent.Load(testenv.Dir(t, "boucle.toml", "[agent"))
	testenv.Fails(t, err, "boucle.toml: line 1")
}

func TestOpenWarnsOfWhatHasNoEffect(t *testing.T) {
	dir := testenv.Dir(t,
		"boucle.toml", "",
		"send-email.py", "",
		"auth-linear.sh", "",
		"allowed-tools.txt", "Read\ngit status",
	)
	a, err := agent.Open(dir, nil)
	testenv.Must(t, err)
	testenv.Contains(t, fmt.Sprint(a.Warnings),
		`"git status" is ignored`, "send-email.py has no built-in meaning", "auth-linear.sh")
}

func TestTheScriptFoldersAreProtectedUnderTheirOwnNames(t *testing.T) {
	a, err := agent.Open(testenv.Dir(t, "boucle.toml", "[loop]\nhooks_dir = 'events'"), nil)
	testenv.Must(t, err)
	protected := strings.Join(a.Guard.Protected, " ")
	testenv.Contains(t, protected, "boucle.toml", "plugins", "events", "context.d")
	testenv.Lacks(t, protected, "hooks")
}

const threeRepositories = `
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
`

func TestThreeRepositoriesWithThreeSetUps(t *testing.T) {
	hub := standin.NewGitHub(t)
	docsRemote := testenv.Dir(t)
	testenv.Git(t, docsRemote, "init", "--bare")
	site := testenv.Repo(t, "a", "0")
	docs := testenv.Repo(t, "a", "0")
	config := fmt.Sprintf(threeRepositories, hub.KeyFile, hub.Repo("mind"), hub.Repo("site"), site, docsRemote, docs)
	r := agenttest.New(t, config)
	r.Run("ok")

	writeEverywhere := func(word string) looptest.Step {
		return looptest.Step{Do: func(_ context.Context, req boucle.Request) error {
			for _, dir := range []string{req.Dir, req.WorkTrees[0].Dir, req.WorkTrees[1].Dir} {
				testenv.Write(t, dir, "a", word)
			}
			hub.Expire() // the tokens that the pull used end during the call
			return nil
		}}
	}
	onRemotes := func() string {
		return strings.Join([]string{
			testenv.Git(t, hub.Dir("mind"), "show", "main:a"),
			testenv.Git(t, hub.Dir("site"), "show", "boucle/"+filepath.Base(r.Dir)+":a"),
			testenv.Git(t, docsRemote, "show", "main:a"),
		}, " ")
	}

	it := r.Run("ok", writeEverywhere("good"))
	testenv.Contains(t, it.Pushes[1].URL, "/site/pull/1")
	testenv.Equal(t, "remotes", onRemotes(), "good good good")

	r.Run("failed verify", writeEverywhere("bad"))
	testenv.Equal(t, "remotes", onRemotes(), "bad good bad")

	testenv.Must(t, os.Rename(hub.KeyFile, hub.KeyFile+".gone"))
	r.Run("failed auth", writeEverywhere("later"))
	testenv.Contains(t, r.Model.Prompt(), `the check "! grep bad a" failed`, "mind was not brought up to date")
	testenv.Equal(t, "remotes", onRemotes(), "bad good later")
	r.Alerted("failing (auth)", "download a private key")

	testenv.Must(t, os.Rename(hub.KeyFile+".gone", hub.KeyFile))
	testenv.Equal(t, "new work", r.Run("ok").Commit, "")
	testenv.Equal(t, "remotes", onRemotes(), "later later later")
	r.Alerted("recovered")
}
