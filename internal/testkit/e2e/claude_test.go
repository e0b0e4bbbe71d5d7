package e2e

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/testkit/standin"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
)

func TestRealClaudeKeepsToItsTools(t *testing.T) {
	outside := testenv.Dir(t, "private.txt", "the private words")
	a, model := withCLI(t, "claude", "",
		"system-prompt.md", "You are the keeper.",
		"CLAUDE.md", "ambient words",
		"goals/more.md", "See @"+outside+"/private.txt now.")
	model.Then(
		write("Write", a.dir+"/lamp.txt", "lit\n"),
		bash("touch shell.txt"),
		write("Write", outside+"/escaped.txt", "x"),
		turn{Tool: "Read", Input: fmt.Sprintf(`{"file_path":%q}`, outside+"/private.txt")},
		turn{Text: "The lamp is lit."},
	)

	rec := a.run("ok")
	testenv.Equal(t, "answer", rec.Answer, "The lamp is lit.")
	testenv.Equal(t, "committed", a.git("show", "--format=", "--name-only", rec.Commit), "lamp.txt")
	testenv.Equal(t, "denied", fmt.Sprint(slices.Sorted(slices.Values(rec.DeniedTools))), "[Bash Read Write]")
	testenv.Absent(t, outside, "escaped.txt")
	testenv.Equal(t, "has a cost", rec.CostUSD > 0, true)
	testenv.Equal(t, "unpriced", rec.Unpriced, false)
	testenv.Equal(t, "input tokens", rec.InputTokens, 5000)
	testenv.Equal(t, "problems", fmt.Sprint(rec.Problems), "[]")

	sent := strings.Join(model.Take(), "")
	testenv.Contains(t, sent, "You are the keeper.")
	testenv.Contains(t, sent, "Keep the lighthouse lit.")
	testenv.Lacks(t, sent, "the private words", "ambient words", `"name":"Bash","description"`)
}

func TestRealClaudeShellRules(t *testing.T) {
	a, model := withCLI(t, "claude", "[llm]\nambient = true",
		"allowed-tools.txt", "Read\nBash(touch *)\nBash(printenv *)\n",
		"CLAUDE.md", "ambient words")
	a.env = append(a.env, "LATE_API_KEY="+standin.LateKey)
	model.Then(
		bash("touch made.txt"),
		bash("rm CLAUDE.md"),
		bash("printenv LATE_API_KEY BOUCLE_AGENT"),
		write("Write", a.dir+"/no.txt", "x"),
	)

	rec := a.run("ok")
	testenv.Equal(t, "committed", a.git("show", "--format=", "--name-status", rec.Commit), "A\tmade.txt")
	sent := strings.Join(model.Take(), "")
	testenv.Contains(t, sent, "ambient words")
	testenv.Lacks(t, sent, standin.LateKey)
}

func TestRealClaudeWaitsOutALimit(t *testing.T) {
	a, model := withCLI(t, "claude", "")
	// The limit has to outlast the start of the CLI, which is slow on a busy machine.
	reset := time.Now().Add(10 * time.Second).Truncate(time.Second)
	model.Then(turn{LimitUntil: reset})
	testenv.Contains(t, a.run("skipped quota").Detail, reset.UTC().Format(time.RFC3339))
	model.Take()

	// However slow the machine is, the first run that calls the model must not be early.
	var rec boucle.Record
	for {
		rec = decode[boucle.Record](t, a.boucle("run", "--json"))
		requests := model.Take()
		if rec.Outcome == boucle.OutcomeOK || len(requests) > 0 {
			break
		}
		time.Sleep(500 * time.Millisecond)
	}
	testenv.Equal(t, "outcome", outcome(rec), "ok")
	// A run takes its start time a moment before it looks at the limit.
	if rec.Started.Before(reset.Add(-time.Second)) {
		t.Errorf("the run of %s called the model, whose limit lasted until %s", rec.Started, reset)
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
	const config = `
[llm]
pass_env = ['OPENAI_API_KEY']
[consult]
models = ['gpt-5.4', 'haiku']
[mcp]
enable = true`
	const memory = `{"title":"Lighthouse oil","content":"The lighthouse burns two litres a night."}`
	a, model := withCLI(t, "claude", config,
		"plugins/tide.sh", tidePlugin,
		"mcp-config.json", `{"mcpServers":{"broken":{"command":"false"}}}`)
	model.Then(
		turn{Tool: "mcp__boucle__broca_remember", Input: memory},
		turn{Tool: "mcp__boucle__plugin_tide", Input: `{"args":["noon"]}`},
		turn{Tool: "mcp__boucle__consult", Input: `{"question":"Which wick?"}`},
		// The two advisers take these turns.
		turn{Text: "Use cotton."},
		turn{Text: "Use cotton."},
	)

	rec := a.run("ok")
	requests := model.Take()
	testenv.Contains(t, requests[len(requests)-1],
		"Stored memory",
		"high water at noon",
		"may be wrong", "gpt-5.4", "Use cotton.", "haiku", "Use cotton.")
	testenv.Equal(t, "input tokens, with the advisers'", rec.InputTokens, 6000)
	testenv.Contains(t, fmt.Sprint(rec.Problems), `"broken" did not connect`)
	testenv.Contains(t, a.git("show", rec.Commit), "iteration: "+rec.ID, "two litres")

	// The next iteration's prompt recalls the memory.
	a.run("ok")
	testenv.Contains(t, model.Take()[0], "burns two litres a night")
}

// sandboxRecipe returns the [llm] table that the manual gives for bubblewrap.
// It is read from there, so that the recipe in the manual is one that was run.
func sandboxRecipe(t *testing.T) string {
	t.Helper()
	const start = "[llm]\nwrapper"
	manual := testenv.Read(t, testenv.Root(), "docs/security.md")
	_, rest, found := strings.Cut(manual, "```toml\n"+start)
	if !found {
		t.Fatalf("docs/security.md has no TOML block that starts with %q", start)
	}
	rest, _, _ = strings.Cut(rest, "```")
	return start + rest
}

func TestBubblewrapRecipe(t *testing.T) {
	testenv.Program(t, "bwrap")
	remote := testenv.Dir(t)
	testenv.Git(t, remote, "init", "--bare")
	// The check passes only if it runs in the sandbox too.
	repos := "[[repos]]\nurl = '" + remote + "'\nverify = ['! test -e ~/private.txt']"
	a, model := withCLI(t, "claude", sandboxRecipe(t)+repos, "allowed-tools.txt", "Bash\n")
	stateDir := a.stateDir()
	testenv.Write(t, a.home, "private.txt", "the private words")

	forbidden := []string{
		testenv.Dir(t) + "/a",
		a.home + "/b",
		a.dir + "/.git/c",
		"/var/tmp/" + filepath.Base(stateDir), // the name is this test's own
	}
	const probe = `
echo in > inside.txt
touch %s
ls %s
cat ~/private.txt`
	testenv.Write(t, a.dir, "probe.sh", fmt.Sprintf(probe, strings.Join(forbidden, " "), stateDir))
	model.Then(
		bash("sh probe.sh"),
		turn{Tool: "mcp__boucle__broca_journal", Input: `{"content":"From the sandbox."}`},
	)

	rec := a.run("ok")
	testenv.Contains(t, a.git("show", rec.Commit), "+in", "From the sandbox.")
	testenv.Equal(t, "what the probe wrote", a.git("show", rec.Commit+":inside.txt"), "in")
	for _, path := range forbidden {
		testenv.Absent(t, path)
	}
	sent := strings.Join(model.Take(), "")
	testenv.Contains(t, sent, "cannot access '"+stateDir)
	testenv.Lacks(t, sent, "the private words")
}
