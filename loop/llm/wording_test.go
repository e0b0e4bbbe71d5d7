package llm_test

import (
	"context"
	"fmt"
	"testing"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
	"github.com/boucle-go/boucle/loop/agent"
	"github.com/boucle-go/boucle/loop/llm"
)

// failsWith returns a runner whose program fails with the given message.
func failsWith(message string) boucle.LLMRunner {
	return llm.Command([]string{"sh", "-c", `echo "$0"; false`, message}, llm.Options{})
}

func TestMessagesNameSettingsAsTheOperatorDoes(t *testing.T) {
	t.Setenv("GEMINI_API_KEY", "made-up-key")
	loggedOut := testenv.Script(t, t.TempDir(), "gemini", "exit 41")
	emptyPanel := boucle.RunnerFunc(func(ctx context.Context, req boucle.Request) (boucle.Response, error) {
		_, err := llm.Panel{}.Ask(ctx, llm.Question{Text: req.Prompt})
		return boucle.Response{}, err
	})
	cases := map[string]struct {
		runner boucle.LLMRunner
		// inGo is what a library user reads, and inFolder what a user of loop/agent does.
		inGo, inFolder string
	}{
		"a long prompt": {
			runner:   failsWith("Prompt is too long"),
			inGo:     "lower loop.Config.MaxTokens",
			inFolder: "; the prompt is too long: lower [loop] max_tokens",
		},
		"a retired model": {
			runner:   failsWith("There is an issue with the selected model"),
			inGo:     "set llm.Options.Model to",
			inFolder: `may be retired: set [agent] model to a current one, such as "sonnet"`,
		},
		"a spent budget": {
			runner:   failsWith("Reached maximum budget"),
			inGo:     "raise loop.Config.MaxCostUSD",
			inFolder: "; the work so far is kept: raise [budget] iteration_usd, or set smaller goals",
		},
		"no login": {
			runner:   failsWith("Not logged in"),
			inGo:     "needs in llm.Options.PassEnv",
			inFolder: "log the program in, and name the variables that it needs in [llm] pass_env",
		},
		"a withheld key": {
			runner: llm.Gemini(llm.Options{Program: loggedOut}),
			inGo:   "add it to llm.Options.PassEnv to use it, or set GEMINI_API_KEY and name it in llm.Options.PassEnv",
			inFolder: "GEMINI_API_KEY is set but was withheld: add it to [llm] pass_env to use it, " +
				"or set GEMINI_API_KEY and name it in [llm] pass_env",
		},
		"broken MCP servers": {
			runner:   llm.Command([]string{"cat"}, llm.Options{MCPConfig: []byte("{,}")}),
			inGo:     "llm.Options.MCPConfig is not plain JSON",
			inFolder: "mcp-config.json is not plain JSON, with no comments or trailing commas",
		},
		"an unenforced tool list": {
			runner: llm.Command([]string{"cat"}, llm.Options{AllowedTools: []string{"Read"}}),
			inGo: "cat cannot enforce llm.Options.AllowedTools (leave it nil to end this warning): " +
				"only llm.Options.Wrapper restricts it",
			inFolder: "cat cannot enforce allowed-tools.txt (remove that file to end this warning): " +
				"only [llm] wrapper restricts it",
		},
		"an empty panel": {
			runner:   emptyPanel,
			inGo:     "list some under llm.Panel.Models",
			inFolder: "there is no model to consult: list some under [consult] models",
		},
	}

	cfg, err := agent.Load(testenv.Dir(t, "boucle.toml", ""))
	testenv.Must(t, err)
	folderCtx, it := inIteration(t)
	it.Wording = cfg.Wording

	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			messagesIn := func(ctx context.Context) string {
				resp, err := c.runner.Run(ctx, boucle.Request{Prompt: "Hello."})
				return fmt.Sprint(resp.Warnings, err)
			}
			testenv.Contains(t, messagesIn(t.Context()), c.inGo)
			testenv.Contains(t, messagesIn(folderCtx), c.inFolder)
		})
	}
}
