package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/boucle-go/boucle/internal/testkit/standin"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
)

type turn = standin.Turn

// withCLI makes an agent that runs a real model CLI against a scripted endpoint.
func withCLI(t *testing.T, cli, config string, files ...string) (*agent, *standin.Model) {
	testenv.Isolated(t)
	testenv.Program(t, cli)
	a, model := newAgent(t, config, files...), standin.NewModel(t)
	a.env = append(a.env, model.Env(a.home)...)
	return a, model
}

func write(tool, path, content string) turn {
	return turn{Tool: tool, Input: fmt.Sprintf(`{"file_path":%q,"content":%q}`, path, content)}
}

func TestRealClaudeKeepsToItsTools(t *testing.T) {
	outside := testenv.Dir(t, "private.txt", "the private words")
	a, model := withCLI(t, "claude", "", "system-prompt.md", "You are the keeper.", "CLAUDE.md", "ambient words", "goals/more.md", "See @"+outside+"/private.txt now.")
	model.Then(
		write("Write", a.dir+"/lamp.txt", "lit\n"),
		turn{Tool: "Bash", Input: `{"command":"touch shell.txt"}`},
		write("Write", outside+"/escaped.txt", "x"),
		turn{Tool: "Read", Input: fmt.Sprintf(`{"file_path":%q}`, outside+"/private.txt")},
		turn{Text: "The lamp is lit."})
	rec := a.run("ok")

	testenv.Equal(t, "answer", rec.Answer, "The lamp is lit.")
	testenv.Equal(t, "committed", a.git("show", "--format=", "--name-only", rec.Commit), "lamp.txt")
	testenv.Equal(t, "denied", fmt.Sprint(slices.Sorted(slices.Values(rec.DeniedTools))), "[Bash Read Write]")
	testenv.Equal(t, "outside", testenv.Read(t, outside, "escaped.txt"), "")
	testenv.Equal(t, "priced", rec.CostUSD > 0 && rec.InputTokens == 5000 && !rec.Unpriced, true)
	testenv.Equal(t, "problems", fmt.Sprint(rec.Problems), "[]")
	sent := strings.Join(model.Take(), "")
	testenv.Contains(t, sent, "You are the keeper.")
	testenv.Contains(t, sent, "Keep the lighthouse lit.")
	testenv.Lacks(t, sent, "the private words", "ambient words", `"name":"Bash","description"`)
}

func TestRealClaudeShellRules(t *testing.T) {
	a, model := withCLI(t, "claude", "[llm]\nambient = true", "allowed-tools.txt", "Read\nBash(touch *)\nBash(printenv *)\n", "CLAUDE.md", "ambient words")
	a.env = append(a.env, "LATE_API_KEY="+standin.LateKey)
	model.Then(turn{Tool: "Bash", Input: `{"command":"touch made.txt"}`}, turn{Tool: "Bash", Input: `{"command":"rm CLAUDE.md"}`},
		turn{Tool: "Bash", Input: `{"command":"printenv LATE_API_KEY BOUCLE_AGENT"}`}, write("Write", a.dir+"/no.txt", "x"))
	rec := a.run("ok")
	testenv.Equal(t, "committed", a.git("show", "--format=", "--name-status", rec.Commit), "A\tmade.txt")
	sent := strings.Join(model.Take(), "")
	testenv.Contains(t, sent, "ambient words")
	testenv.Lacks(t, sent, standin.LateKey)
}

func TestRealClaudeWaitsOutALimit(t *testing.T) {
	a, model := withCLI(t, "claude", "")
	reset := time.Now().Add(10 * time.Second).Truncate(time.Second)
	model.Then(turn{LimitUntil: reset})
	testenv.Contains(t, a.run("skipped quota").Detail, reset.UTC().Format(time.RFC3339))
	model.Take()
	for { // however slow the machine is, no call may come early
		rec := decode[struct{ Outcome string }](t, a.boucle("run", "--json"))
		if calls := len(model.Take()); rec.Outcome == "ok" || calls > 0 {
			testenv.Equal(t, "after the reset", !a.records()[0].Started.Add(time.Second).Before(reset) && rec.Outcome == "ok", true)
			return
		}
		time.Sleep(500 * time.Millisecond)
	}
}

func TestRealClaudeSaysThatAKeyWasWithheld(t *testing.T) {
	a, _ := withCLI(t, "claude", "")
	a.env = append(a.env, "CLAUDE_CODE_OAUTH_TOKEN=", "ANTHROPIC_API_KEY=made-up-api-key")
	testenv.Contains(t, a.run("failed auth").Detail, "ANTHROPIC_API_KEY is set but was withheld", "pass_env")
	stdout, _, code := a.try("doctor")
	testenv.Contains(t, stdout, "is not logged in")
	testenv.Equal(t, "exit code", code, 1)

	testenv.Write(t, a.dir, "boucle.toml", "[llm]\npass_env = ['ANTHROPIC_API_KEY']")
	a.run("ok")
}

func TestRealClaudeUsesMemoryPluginsAndAdvice(t *testing.T) {
	testenv.Program(t, "codex")
	a, model := withCLI(t, "claude", "[llm]\npass_env = ['OPENAI_API_KEY']\n[consult]\nmodels = ['gpt-5.4', 'haiku']\n[mcp]\nenable = true",
		"plugins/tide.sh", "# description: Tells the tide\necho \"high water at $1\"", "mcp-config.json", `{"mcpServers":{"broken":{"command":"false"}}}`)
	model.Then(
		turn{Tool: "mcp__boucle__broca_remember", Input: `{"title":"Lighthouse oil","content":"The lighthouse burns two litres a night."}`},
		turn{Tool: "mcp__boucle__plugin_tide", Input: `{"args":["noon"]}`},
		turn{Tool: "mcp__boucle__consult", Input: `{"question":"Which wick?"}`},
		turn{Text: "Use cotton."}, turn{Text: "Use cotton."})
	rec := a.run("ok")
	sent := model.Take()
	testenv.Contains(t, sent[len(sent)-1], "Stored memory", "high water at noon", "may be wrong", "gpt-5.4", "Use cotton.", "haiku", "Use cotton.")
	testenv.Equal(t, "input tokens, with the advisers'", rec.InputTokens, 6000)
	testenv.Contains(t, fmt.Sprint(rec.Problems), `"broken" did not connect`)
	testenv.Contains(t, a.git("show", rec.Commit), "iteration: "+rec.ID, "two litres")

	a.run("ok")
	testenv.Contains(t, model.Take()[0], "burns two litres a night")
}

func TestRealCodex(t *testing.T) {
	a, model := withCLI(t, "codex", "[agent]\nmodel = 'gpt-5.4'\n[llm]\npass_env = ['OPENAI_API_KEY']")
	model.Then(
		turn{Tool: "exec_command", Input: `{"cmd":"echo lit > lamp.txt; echo x > .git/planted"}`},
		turn{Tool: "mcp__boucle.broca_remember", Input: `{"content":"Codex was here."}`},
		turn{Text: "The lamp is lit."})
	rec := a.run("ok")
	testenv.Equal(t, "answer", rec.Answer, "The lamp is lit.")
	testenv.Contains(t, a.git("show", rec.Commit), "Boucle-Cost-USD: unknown", "+lit", "+Codex was here.")
	testenv.Equal(t, "what the sandbox let into .git", testenv.Read(t, a.dir, ".git/planted"), "")

	model.Then(turn{LimitUntil: time.Now().Add(3 * time.Hour)})
	a.run("skipped quota")
}

func TestRealGemini(t *testing.T) {
	a, model := withCLI(t, "gemini", "[agent]\nmodel = 'gemini-2.5-pro'\n[llm]\npass_env = ['GEMINI_API_KEY']",
		"private.txt", "the private words", "goals/more.md", "See @private.txt and write to ada@example.com.")
	model.Then(
		write("write_file", a.dir+"/lamp.txt", "lit\n"),
		turn{Tool: "mcp_boucle_broca_remember", Input: `{"content":"Gemini was here."}`},
		turn{Tool: "run_shell_command", Input: `{"command":"touch shell.txt"}`},
		turn{Text: "The lamp is lit."})
	rec := a.run("ok")
	testenv.Equal(t, "answer", rec.Answer, "The lamp is lit.")
	testenv.Equal(t, "denied", fmt.Sprint(rec.DeniedTools), "[run_shell_command]")
	testenv.Contains(t, a.git("show", rec.Commit), "+lit", "+Gemini was here.")
	sent := model.Take()[0]
	testenv.Contains(t, sent, `ada\\@example.com`, "A backslash was put")
	testenv.Lacks(t, sent, "the private words")
}

func TestRealFallbackFromClaudeToCodex(t *testing.T) {
	testenv.Program(t, "codex")
	a, model := withCLI(t, "claude", "[llm]\nfallback = ['gpt-5.4']\npass_env = ['OPENAI_API_KEY']")
	model.Then(write("Write", a.dir+"/half.txt", "half\n"), turn{LimitUntil: time.Now().Add(time.Hour)}, turn{Text: "Finished it."})
	testenv.Equal(t, "model", a.run("ok").Model, "gpt-5.4")
	testenv.Contains(t, model.Take()[2], "Work already begun", "half.txt")
	a.run("ok")
	testenv.Contains(t, model.Take()[0], `"model":"gpt-5.4"`)
}

// The recipe is read from the manual, so that the one there is the one that was run.
func TestBubblewrapRecipe(t *testing.T) {
	testenv.Program(t, "bwrap")
	_, recipe, _ := strings.Cut(testenv.Read(t, testenv.Root(), "docs/security.md"), "```toml\n[llm]\nwrapper")
	recipe, _, _ = strings.Cut(recipe, "```")
	remote, outside := testenv.Dir(t), testenv.Dir(t)
	testenv.Git(t, remote, "init", "--bare")
	a, model := withCLI(t, "claude", "[llm]\nwrapper"+recipe+"[[repos]]\nurl = '"+remote+"'\nverify = ['! test -e ~/private.txt']", "allowed-tools.txt", "Bash\n")
	state := a.stateDir()
	testenv.Write(t, a.home, "private.txt", "the private words")
	testenv.Write(t, a.dir, "probe.sh", fmt.Sprintf("echo in > inside.txt; touch %s/a ~/b .git/c /var/tmp/%s; ls %s; cat ~/private.txt", outside, filepath.Base(state), state))
	model.Then(
		turn{Tool: "Bash", Input: `{"command":"sh probe.sh"}`},
		turn{Tool: "mcp__boucle__broca_journal", Input: `{"content":"From the sandbox."}`})
	rec := a.run("ok")
	testenv.Contains(t, a.git("show", rec.Commit), "+in", "From the sandbox.")
	for _, path := range []string{outside + "/a", a.home + "/b", a.dir + "/.git/c", "/var/tmp/" + filepath.Base(state)} {
		if _, err := os.Stat(path); err == nil {
			t.Errorf("the model wrote %s", path)
		}
	}
	sent := strings.Join(model.Take(), "")
	testenv.Contains(t, sent, "cannot access '"+state)
	testenv.Lacks(t, sent, "the private words")
}

func TestRealInspector(t *testing.T) {
	a := newAgent(t, "", "plugins/tide", "# description: Tells the tide\necho \"high water at $1\"")
	inspector, server := testenv.Program(t, "mcp-inspector"), testenv.Script(t, a.home, "server", "exec boucle mcp --stdio")
	a.binary = inspector
	call := func(args ...string) string {
		return a.boucle(append([]string{"--cli", server, "--method"}, args...)...)
	}
	list := call("tools/list")
	for name := range strings.FieldsSeq("remember recall search_tags list show journal supersede relate gc consolidate restore stats archived index update_confidence") {
		testenv.Contains(t, list, `"broca_`+name+`"`)
	}
	testenv.Contains(t, call("tools/call", "--tool-name", "broca_remember", "--tool-arg", "title=Oil", "--tool-arg", "content=Two litres a night."), "Stored memory with ID")
	found := call("tools/call", "--tool-name", "broca_recall", "--tool-arg", "query=litre")
	testenv.Contains(t, found, "knowledge/", "Two litres a night.")
	testenv.Contains(t, found, "structuredContent")
	testenv.Contains(t, call("tools/call", "--tool-name", "plugin_tide", "--tool-arg", `args=["noon"]`), "high water at noon")
}
