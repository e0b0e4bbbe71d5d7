package e2e

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/boucle-go/boucle/internal/testkit/standin"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
)

type turn = standin.Turn

// withCLI makes an agent that runs a real model CLI against a scripted endpoint.
func withCLI(t *testing.T, cli, config string, files ...string) (*agent, *standin.Model) {
	t.Helper()
	testenv.Isolated(t)
	testenv.Program(t, cli)
	a := newAgent(t, config, files...)
	model := standin.NewModel(t)
	a.env = append(a.env, model.Env(a.home)...)
	return a, model
}

// write is a turn in which the model writes a file with that tool.
func write(tool, path, content string) turn {
	return turn{Tool: tool, Input: fmt.Sprintf(`{"file_path":%q,"content":%q}`, path, content)}
}

// bash is a turn in which the model gives Claude's shell a command.
func bash(command string) turn {
	return turn{Tool: "Bash", Input: fmt.Sprintf(`{"command":%q}`, command)}
}

// eventLines returns the lines of the last transcript that come from events.
func (a *agent) eventLines() string {
	a.t.Helper()
	return strings.Join(regexp.MustCompile(`(?m)^» .*`).FindAllString(a.boucle("log", "--transcript"), -1), "\n")
}

func TestRealCodex(t *testing.T) {
	const config = `
[agent]
model = 'gpt-5.4'
[llm]
pass_env = ['OPENAI_API_KEY']`
	a, model := withCLI(t, "codex", config)
	model.Then(
		turn{Tool: "exec_command", Input: `{"cmd":"echo lit > lamp.txt; echo x > .git/planted"}`},
		turn{Tool: "exec_command", Input: `{"cmd":"echo no oil; exit 3"}`},
		turn{Tool: "mcp__boucle.broca_remember", Input: `{"content":"Codex was here."}`},
		turn{Tool: "mcp__boucle.broca_show", Input: `{"id":"nothing-of-the-kind"}`},
		turn{Text: "The lamp is lit."},
	)

	rec := a.run("ok")
	testenv.Equal(t, "answer", rec.Answer, "The lamp is lit.")
	testenv.Contains(t, a.eventLines(), "» shell /", "» shell failed: no oil", `» broca_remember {"content"`,
		"» broca_show failed:", "nothing-of-the-kind")
	testenv.Contains(t, a.git("show", rec.Commit), "Boucle-Cost-USD: unknown", "+lit", "+Codex was here.")
	// The command ran, as lamp.txt shows, and Codex's sandbox kept it out of .git.
	testenv.Absent(t, a.dir, ".git/planted")

	model.Then(turn{LimitUntil: time.Now().Add(3 * time.Hour)})
	a.run("skipped quota")
}

func TestRealGemini(t *testing.T) {
	const config = `
[agent]
model = 'gemini-2.5-pro'
[llm]
pass_env = ['GEMINI_API_KEY']`
	a, model := withCLI(t, "gemini", config,
		"private.txt", "the private words",
		"goals/more.md", "See @private.txt and write to ada@example.com.")
	model.Then(
		write("write_file", a.dir+"/lamp.txt", "lit\n"),
		turn{Tool: "mcp_boucle_broca_remember", Input: `{"content":"Gemini was here."}`},
		turn{Tool: "run_shell_command", Input: `{"command":"touch shell.txt"}`},
		turn{Text: "The lamp is lit."},
	)

	rec := a.run("ok")
	testenv.Equal(t, "answer", rec.Answer, "The lamp is lit.")
	testenv.Equal(t, "denied", fmt.Sprint(rec.DeniedTools), "[run_shell_command]")
	testenv.Contains(t, a.eventLines(), "» write_file {", "» run_shell_command failed:")
	testenv.Contains(t, a.git("show", rec.Commit), "+lit", "+Gemini was here.")

	// Gemini would put the content of a file in place of an unescaped @name.
	firstRequest := model.Take()[0]
	testenv.Contains(t, firstRequest, `ada\\@example.com`, "A backslash was put")
	testenv.Lacks(t, firstRequest, "the private words")
}

func TestRealFallbackFromClaudeToCodex(t *testing.T) {
	testenv.Program(t, "codex")
	const config = `
[llm]
fallback = ['gpt-5.4']
pass_env = ['OPENAI_API_KEY']`
	a, model := withCLI(t, "claude", config)
	model.Then(
		write("Write", a.dir+"/half.txt", "half\n"),
		turn{LimitUntil: time.Now().Add(time.Hour)},
		turn{Text: "Finished it."},
	)

	testenv.Equal(t, "model", a.run("ok").Model, "gpt-5.4")
	codexRequest := model.Take()[2]
	testenv.Contains(t, codexRequest, "Work already begun", "half.txt")

	// While Claude's limit lasts, an iteration goes straight to Codex.
	a.run("ok")
	testenv.Contains(t, model.Take()[0], `"model":"gpt-5.4"`)
}
