package e2e

import (
	"testing"

	"github.com/boucle-go/boucle/internal/testkit/testenv"
)

func example(t *testing.T, a *agent, name string) *agent {
	e := *a
	e.binary = testenv.Build(t, "examples/"+name)
	return &e
}

func TestQuickstart(t *testing.T) {
	t.Parallel()
	dir := testenv.Dir(t) + "/agent"
	out := example(t, newAgent(t, ""), "quickstart").boucle("-dir", dir)
	testenv.Contains(t, out, "rule-based, not a model", "Iteration 1, ok: Remembered", "Iteration 3, ok", "The commits:", "memory/knowledge/", "recipe.md", "Next,")
	testenv.Equal(t, "the work", testenv.Git(t, dir, "show", "HEAD:recipe.md"), "- 720 ml of milk\n- 480 ml of cream")
}

func TestQuickstartWithRealClaude(t *testing.T) {
	a, model := withCLI(t, "claude", "")
	model.Then(turn{Text: "Claude was here."})
	testenv.Contains(t, example(t, a, "quickstart").boucle("-claude"), "Iteration 1, ok: Claude was here.")
}

func TestEmbedBroca(t *testing.T) {
	t.Parallel()
	e := example(t, newAgent(t, ""), "embedbroca")
	e.boucle("add", "Staging is rebuilt at night, so deploy before six.")
	testenv.Contains(t, e.boucle("find", "when to deploy"), "before six", "knowledge/")
}
