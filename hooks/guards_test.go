package hooks_test

import (
	"fmt"
	"testing"

	"github.com/boucle-go/boucle/hooks"
	"github.com/boucle-go/boucle/internal/testkit/agenttest"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
)

func TestGuardsProtectWhatGovernsAnAgent(t *testing.T) {
	t.Parallel()
	governing := []string{
		".claude/settings.json", ".codex-home/config.toml", ".codex/config.toml", ".gemini/settings.json",
		".mcp.json", "allowed-tools.txt", "boucle.toml", "context.d/news", "hooks/pre-run",
		"mcp-config.json", "plugins/tide",
	}
	model := agenttest.Writes("work", "1", ".env", "A=b")
	for _, file := range governing {
		model.Files[file] = "by the model"
	}
	agent := newHandMade(t, testenv.Repo(t), hooks.Guards{})
	it := agent.run("ok", model)
	testenv.Equal(t, "committed", testenv.Git(t, agent.Dir, "ls-files"), "work")

	problems := fmt.Sprint(it.Problems)
	testenv.Contains(t, problems,
		`hooks.Guard{StateDir: "`, `/guard"}.Undone`, "Accept", ".env", "hooks.Guards.AllowSecrets")
	testenv.Lacks(t, problems, "boucle guard", "[security]")

	guard := hooks.Guards{}.Guard(agent.StateDir)
	testenv.Equal(t, "the guard's folder", guard.StateDir, agent.StateDir+"/guard")
	undone, err := guard.Undone()
	testenv.Must(t, err)
	var undonePaths []string
	for _, change := range undone {
		undonePaths = append(undonePaths, change.Path)
	}
	testenv.Equal(t, "undone", fmt.Sprint(undonePaths), fmt.Sprint(governing))
}

func TestTheFieldsOfGuards(t *testing.T) {
	t.Parallel()
	guards := hooks.Guards{
		AlsoProtected: []string{"rules.md"},
		AllowSecrets:  []string{"testdata"},
		GuardDir:      testenv.Dir(t),
	}
	agent := newHandMade(t, testenv.Repo(t), guards)
	agent.allowsPush(agenttest.Writes("rules.md", "none", "boucle.toml", "", "testdata/token", githubToken))
	testenv.Equal(t, "committed", testenv.Git(t, agent.Dir, "ls-files"), "testdata/token")
	testenv.Absent(t, agent.StateDir, "guard")

	undone, err := hooks.Guard{StateDir: guards.GuardDir}.Undone()
	testenv.Must(t, err)
	testenv.Equal(t, "undone", len(undone), 2)
}

func TestGuardsKnowTheSecretsInTheEnvironment(t *testing.T) {
	const password = "made-up-pw-0123456789"
	t.Setenv("SHOP_PASSWORD", password)
	agent := newHandMade(t, testenv.Repo(t), hooks.Guards{})
	agent.allowsPush(agenttest.Writes("debug.txt", password, "work", "1"))
	testenv.Equal(t, "committed", testenv.Git(t, agent.Dir, "ls-files"), "work")

	agent.refusesPush(agent.modelCommits("work", "2"), "one of the agent's credentials in debug.txt")
}
