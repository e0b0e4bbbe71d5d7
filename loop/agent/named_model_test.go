package agent_test

import (
	"fmt"
	"testing"

	"github.com/boucle-go/boucle/internal/testkit/agenttest"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
)

func TestANameThatWasNotMeantForClaudeIsWarnedOf(t *testing.T) {
	t.Parallel()
	warnings := func(name string) string {
		const config = `
agent.model = %q
models.local = {url = 'http://localhost:1', id = 'phi4'}
models.qwen3 = {cli = 'claude', id = 'opus'}`
		return fmt.Sprint(agenttest.New(t, fmt.Sprintf(config, name)).Open().Warnings)
	}
	testenv.Contains(t, warnings("ollama/qwen3"), "goes to claude", `[models."ollama/qwen3"]`, "url =")
	testenv.Contains(t, warnings("o3"), `cli = "codex"`)
	testenv.Contains(t, warnings("locl"), "did you mean [models.local]?")
	testenv.Contains(t, warnings("phi4"), "did you mean [models.local]?")
	for _, name := range []string{"", "opus", "gpt-5.4", "local", "qwen3", "us.anthropic.claude-sonnet-5"} {
		testenv.Equal(t, "the warnings for "+name, warnings(name), "[]")
	}
}
