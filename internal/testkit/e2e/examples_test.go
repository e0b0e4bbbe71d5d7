package e2e

import (
	"testing"

	"github.com/boucle-go/boucle/internal/testkit/standin"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
)

// example returns a copy of a that runs one of the programs in examples/ in place of boucle.
func example(t *testing.T, a *agent, name string) *agent {
	t.Helper()
	copied := *a
	copied.binary = testenv.Build(t, "examples/"+name)
	return &copied
}

func TestQuickstart(t *testing.T) {
	t.Parallel()
	quickstart := example(t, newAgent(t, ""), "quickstart")
	dir := testenv.Dir(t) + "/new"

	testenv.Contains(t, quickstart.boucle("-dir", dir),
		"rule-based, not a model",
		"Iteration 1, ok: Converted pancakes.md",
		"Iteration 2, ok: Converted custard.md",
		"Iteration 3, skipped",
		"The branches", "boucle/quickstart-1-pancakes: Use millilitres", "+- 720 ml of milk",
		"Next,")
	recipe := testenv.Git(t, dir+"/cookbook", "show", "boucle/quickstart-2-custard:custard.md")
	testenv.Equal(t, "the work", recipe, "# Custard\n\n- 480 ml of cream")

	_, stderr, code := quickstart.try("-dir", dir)
	testenv.Contains(t, stderr, "is not empty")
	testenv.Equal(t, "the exit code in a folder that is in use", code, 1)
}

func TestQuickstartWithRealClaude(t *testing.T) {
	a, model := withCLI(t, "claude", "")
	model.Then(turn{Text: "Claude was here."})
	out := example(t, a, "quickstart").boucle("-claude")
	testenv.Contains(t, out, "Iteration 1, ok: Claude was here.")
}

func TestEmbedBroca(t *testing.T) {
	t.Parallel()
	notes := example(t, newAgent(t, ""), "embedbroca")
	notes.boucle("add", "Staging is rebuilt at night, so deploy before six.")
	testenv.Contains(t, notes.boucle("find", "when to deploy"), "before six", "knowledge/")
}

func TestCustomRunner(t *testing.T) {
	t.Parallel()
	server := standin.NewChat(t,
		standin.Calls("Bash", `{"command":"touch lamp.txt"}`, "broca_remember", `{"content":"It is lit."}`),
		standin.Says("The lamp is lit."))
	server.RequireKey("made-up-chat-key")
	a := newAgent(t, "", "allowed-tools.txt", "Bash(touch *)")
	a.env = append(a.env, "CHAT_API_KEY=made-up-chat-key")
	testenv.Contains(t, example(t, a, "customrunner").boucle("-url", server.URL, a.dir), `ok: "The lamp is lit."`)
	testenv.Contains(t, a.git("show", a.lastRecord().Commit), "lamp.txt", "+It is lit.")
}
