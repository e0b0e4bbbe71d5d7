package e2e

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/boucle-go/boucle/internal/testkit/testenv"
)

// These tests give the real CLIs the settings that people have for their own use.

func TestRealClaudeGoesToBedrockAndNotToAnthropic(t *testing.T) {
	a, anthropic := withCLI(t, "claude", "")
	_, bedrock := withCLI(t, "claude", "")
	testenv.Write(t, a.home, ".claude/settings.json", `{"env": {"CLAUDE_CODE_USE_BEDROCK": "1",
		"AWS_REGION": "us-east-1",
		"AWS_BEARER_TOKEN_BEDROCK": "made-up-bedrock-key", "ANTHROPIC_BEDROCK_BASE_URL": "`+bedrock.URL+`"}}`)
	testenv.Contains(t, a.boucle("doctor"), "billed to your account at Amazon Bedrock")

	// The stand-in does not speak Bedrock's format, so only the addresses can be checked.
	stdout, stderr, _ := a.try("run")
	testenv.Equal(t, "requests to Anthropic", anthropic.Requests(), 0)
	testenv.Equal(t, "Bedrock was asked", bedrock.Requests() > 0, true)
	testenv.Lacks(t, stdout+stderr, "made-up-bedrock-key")
}

func TestRealClaudeUsesTheKeyHelper(t *testing.T) {
	a, _ := withCLI(t, "claude", "")
	a.env = append(a.env, "CLAUDE_CODE_OAUTH_TOKEN=")
	testenv.Write(t, a.home, ".claude/settings.json",
		`{"apiKeyHelper": "touch ~/'was asked' && echo made-up-helper-key"}`)
	testenv.Contains(t, a.boucle("doctor"), "billed to the owner of the API key", "apiKeyHelper")
	testenv.Must(t, os.Remove(a.home+"/was asked"))
	a.run("ok")
	testenv.Equal(t, "the helper was asked", testenv.Exists(t, a.home, "was asked"), true)
}

func TestRealClaudeLoadsTheNotesOfAnEditedRepository(t *testing.T) {
	app := testenv.Repo(t, "CLAUDE.md", "the app's own rules")
	remote := testenv.Dir(t)
	testenv.Git(t, remote, "init", "--bare")
	repos := fmt.Sprintf("\n[[repos]]\nedit = true\npath = %q\nurl = %q", app, remote)
	a, model := withCLI(t, "claude", "[llm]\nambient = true"+repos)
	a.run("ok")
	testenv.Contains(t, model.Take()[0], "the app's own rules")
}

func TestRealClaudeLeavesAShareOfTheSubscription(t *testing.T) {
	a, model := withCLI(t, "claude", "[budget]\nsubscription_share = 0.8")
	reset := time.Now().Add(time.Hour).Truncate(time.Second)
	model.Then(turn{Text: "One.", Used: 0.5, UsedUntil: reset}, turn{Text: "Two.", Used: 0.85, UsedUntil: reset})
	a.run("ok")
	a.run("ok")
	testenv.Contains(t, a.run("skipped quota").Detail, reset.UTC().Format(time.RFC3339), "85%", "subscription_share")
	testenv.Equal(t, "requests", len(model.Take()), 2)
}

// twoServers makes each of two servers write what it was given to a file in the home.
// Neither speaks MCP, so both also count as dead.
const twoServers = `{"mcpServers": {
	"tides": {"command": "sh",
		"args": ["-c", "printf '%s\\n' \"$API_KEY\" \"$PORT\" \"$PW\" \"$1\" \"$2\" > \"$0\"",
			"${HOME}/tides", "${HOME}/charts", "$HOME"],
		"env": {"API_KEY": "key of tides", "PORT": "${HARBOUR:-brest}", "PW": "ab$cdef"}},
	"the.winds": {"command": "sh", "args": ["-c", "env > \"$0\"", "${HOME}/winds"],
		"env": {"API_KEY": "key of winds"}}}}`

func TestEachRealCLIReadsServersAlike(t *testing.T) {
	for cli, model := range map[string]string{"claude": "sonnet", "codex": "gpt-5.4", "gemini": "gemini-2.5-pro"} {
		t.Run(cli, func(t *testing.T) {
			const rest = "[llm]\npass_env = ['OPENAI_API_KEY', 'GEMINI_API_KEY']\n[mcp]\nenable = true"
			a, _ := withCLI(t, cli, "[agent]\nmodel = '"+model+"'\n"+rest, "mcp-config.json", twoServers)

			rec := a.run("ok")
			testenv.Contains(t, fmt.Sprint(rec.Problems), "did not connect")
			want := []string{"key of tides", "brest", "ab$cdef", a.home + "/charts", "$HOME", ""}
			testenv.Equal(t, "what tides got", testenv.Read(t, a.home, "tides"), strings.Join(want, "\n"))
			testenv.Contains(t, testenv.Read(t, a.home, "winds"), "API_KEY=key of winds")
			testenv.Lacks(t, testenv.Read(t, a.home, "winds"), "key of tides")
		})
	}
}

func TestRealCodexIsNotCalledWithoutItsSandbox(t *testing.T) {
	a, model := withCLI(t, "codex", "[agent]\nmodel = 'gpt-5.4'\n[llm]\npass_env = ['OPENAI_API_KEY']")
	a.program("bwrap", `case $1 in --help|--version) exec `+testenv.Program(t, "bwrap")+` "$@";; esac
echo "bwrap: setting up uid map: Permission denied" >&2; exit 1`)

	rec := a.run("failed model")
	testenv.Contains(t, rec.Detail, "sandbox cannot start", "uid map")
	testenv.Equal(t, "needs a person", rec.NeedsPerson, true)
	testenv.Equal(t, "requests", model.Requests(), 0)
	stdout, _, _ := a.try("doctor")
	testenv.Contains(t, stdout, "sandbox cannot start")
}

func TestRealGeminiHasNoShellWhateverTheUserAllows(t *testing.T) {
	const allowShell = `"tools": {"allowed": ["run_shell_command"]}`
	a, model := withCLI(t, "gemini", "[agent]\nmodel = 'gemini-2.5-pro'\n[llm]\npass_env = ['GEMINI_API_KEY']",
		".gemini/settings.json", "{"+allowShell+"}")
	settings := testenv.Read(t, a.home, ".gemini/settings.json")
	testenv.Write(t, a.home,
		".gemini/settings.json", strings.Replace(settings, `"security"`, allowShell+`, "security"`, 1),
		".gemini/policies/mine.toml", "[[rule]]\ntoolName = 'run_shell_command'\ndecision = 'allow'\npriority = 999\n")
	model.Then(turn{Tool: "run_shell_command", Input: `{"command":"touch shell.txt"}`})
	model.Then(turn{Text: "No.", Thinking: 9000})

	rec := a.run("ok")
	testenv.Absent(t, a.dir, "shell.txt")
	testenv.Equal(t, "denied", fmt.Sprint(rec.DeniedTools), "[run_shell_command]")
	testenv.Equal(t, "output tokens, with the thinking", rec.OutputTokens, 9100)
}
