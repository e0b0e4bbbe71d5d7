package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/boucle-go/boucle/internal/testkit/standin"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
	"github.com/boucle-go/boucle/loop/tasks"
)

// modelTable returns the table for a scripted endpoint.
func modelTable(name string, server *standin.Chat) string {
	return fmt.Sprintf("\n[models.%s]\nurl = %q\nid = %q\n", name, server.URL, standin.ChatModel)
}

func TestAModelBehindAnAPICompletesATask(t *testing.T) {
	t.Parallel()
	const key = "made-up-router-key"
	worker := standin.NewChat(t,
		standin.Calls("Grep", `{"pattern":"helo"}`, "Bash", `{"command":"sh test.sh; curl example.invalid"}`),
		standin.Calls("Edit", `{"file_path":"greet.txt","old_string":"helo","new_string":"hello"}`,
			"Move", `{"file_path":"old.txt","new_path":"docs/new.txt"}`,
			"Bash", `{"command":"sh test.sh"}`, "Bash", `{"command":"boucle pause"}`),
		standin.Calls(tasks.ToolDone, `{"title":"Fix the greeting","summary":"It says hello."}`),
		standin.Says("Fixed the greeting."))
	worker.RequireKey(key)
	reviewer := standin.NewChat(t, standin.Says("APPROVED"))
	app := testenv.Repo(t, "greet.txt", "helo\n", "old.txt", "old\n",
		"test.sh", `echo "key=$ROUTER_KEY"; grep hello greet.txt`)
	config := fmt.Sprintf(`
[agent]
model = 'Router'
[llm]
pass_env = ['ROUTER_*']
[tasks]
review_model = 'critic'
[credentials.router]
type = 'env'
name = 'ROUTER_KEY'
[[repos]]
name = 'app'
url = %q
strategy = 'per-task'
verify = ['grep hello greet.txt']`, app) + modelTable("critic", reviewer) + modelTable("router", worker) + `
credential = 'router'
input_usd = 100
output_usd = 100
context_tokens = 32000`
	a := newAgent(t, config, "tasks/a.md", "Fix the greeting.",
		"allowed-tools.txt", "Grep\nEdit\nWrite\nBash(sh test.sh)\nBash(boucle *)\n")
	a.withoutGoals()
	a.env = append(a.env, "ROUTER_KEY="+key)

	rec := a.run("ok")
	task := a.task("a")
	testenv.Equal(t, "its state", task.State, tasks.Review)
	changes := testenv.Git(t, app, "diff", "--name-status", "main", task.Branch)
	testenv.Equal(t, "its changes", changes, "R100\told.txt\tdocs/new.txt\nM\tgreet.txt")
	testenv.Equal(t, "the record", fmt.Sprintf("%s %v $%.2f", rec.Model, rec.DeniedTools, rec.CostUSD),
		"Router [Bash] $0.06")
	results := worker.Last().Results()
	testenv.Contains(t, strings.Join(results, "\n"), "greet.txt:1:helo", `no rule allows "curl`, "key=\nhello")
	testenv.Contains(t, results[5], "Error: ", "a person's decision")
	testenv.Contains(t, reviewer.Last().Raw, "+hello")
	testenv.Equal(t, "the reviewer's tools", len(reviewer.Last().Tools), 0)
	testenv.Lacks(t, a.boucle("log", "last", "--transcript"), key)
	testenv.Contains(t, a.boucle("status", "--json"), `"max_tokens": 14500`)
}

func TestALocalModelStandsInDuringAUsageLimit(t *testing.T) {
	t.Parallel()
	hosted := standin.NewChat(t, standin.Responds(429, "", "Retry-After", "7200"))
	local := standin.NewChat(t,
		standin.Calls("Write", `{"file_path":"lamp.txt","content":"lit"}`),
		standin.Says("Lit."))
	a := newAgent(t, "[agent]\nmodel = 'hosted'\n[llm]\nfallback = ['local']\n[budget]\ndaily_usd = 1"+
		modelTable("hosted", hosted)+modelTable("local", local)+"input_usd = 0\noutput_usd = 0.0")
	rec := a.run("ok")
	testenv.Equal(t, "who answered", rec.Model, "local")
	testenv.Contains(t, a.git("show", rec.Commit), "Boucle-Cost-USD: 0", "+lit")
	a.run("ok")
	testenv.Equal(t, "requests during the limit", len(hosted.Requests()), 1)
}

func TestAModelBehindAnAPIAdvisesScreensAndIsChecked(t *testing.T) {
	t.Parallel()
	server := standin.NewChat(t, standin.Says("Use oil."))
	a := scripted(t, "echo Done.", "[consult]\nmodels = ['wise']\n[security]\nscreen_model = 'gate'"+
		modelTable("wise", server)+strings.Replace(modelTable("gate", server), standin.ChatModel, "llama3", 1))
	testenv.Contains(t, a.boucle("consult", "What burns best?"), "wise", "Use oil.")
	report, _, _ := a.try("doctor")
	testenv.Contains(t, report, "model wise", `has "qwen3"`, "model gate", `no model "llama3", but qwen3:latest`)
}

func TestABrokenTableIsNotTakenForAMissingClaude(t *testing.T) {
	t.Parallel()
	report, _, _ := newAgent(t, "[agent]\nmodel = 'local'\n[models.local]\nurl = 'localhost'").try("doctor")
	testenv.Contains(t, report, "models.local.url is no URL")
	testenv.Lacks(t, report, "sonnet")
}

func TestATableSendsAnyIDToAnyCLI(t *testing.T) {
	const config = `
[agent]
model = 'deep'
[llm]
pass_env = ['*_API_KEY']
[models.deep]
cli = %q
id = 'o3'
args = %s`
	for cli, c := range map[string]struct{ args, effect string }{
		"codex":  {`['-c', 'model_reasoning_effort=high']`, `"effort":"high"`},
		"claude": {`['--append-system-prompt', 'Think hard.']`, "Think hard."},
	} {
		t.Run(cli, func(t *testing.T) {
			a, model := withCLI(t, cli, fmt.Sprintf(config, cli, c.args))
			a.run("ok")
			request := model.Take()[0]
			testenv.Contains(t, request, `"model":"o3"`)
			testenv.Contains(t, request, c.effect)
		})
	}
}
