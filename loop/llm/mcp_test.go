package llm_test

import (
	"errors"
	"fmt"
	"testing"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
	"github.com/boucle-go/boucle/loop/llm"
)

const codexAnswers = `echo '{"type":"item.completed","item":{"type":"agent_message","text":"Done."}}'
echo '{"type":"turn.completed","usage":{"input_tokens":9}}'`

func TestTheShapesOfAListOfServers(t *testing.T) {
	t.Parallel()
	const tides = `{"tides": {"url": "https://tides.example/mcp"}}`
	for _, config := range []string{
		tides,
		`{"servers": ` + tides + `, "inputs": []}`,
		"\ufeff{\r\n\"MCPServers\": " + tides + "}\r\n",
		`{"mcp": {"servers": ` + tides + `}}`,
		`{"mcpServers": {"tides": {"url": "https://tides.example/mcp"}, "off": {"command": "x", "disabled": true}}}`,
	} {
		dir := testenv.Dir(t)
		claude := fakeClaude(t, "cat .boucle-tmp-*/mcp.json > seen; "+printResult,
			llm.Options{MCPConfig: []byte(config)})
		resp, err := claude.Run(t.Context(), boucle.Request{Prompt: "Hello.", Dir: dir})
		testenv.Must(t, err)
		testenv.Equal(t, config, testenv.Read(t, dir, "seen"),
			`{"mcpServers":{"tides":{"type":"http","url":"https://tides.example/mcp"}}}`)
		testenv.Equal(t, "warnings", len(resp.Warnings), 0)
	}
}

func TestACheckNamesWhatWouldDropAServer(t *testing.T) {
	t.Setenv("TIDES_KEY", "made-up-tides-key")
	for config, want := range map[string]string{
		`{,}`:                                    "error mcp llm.Options.MCPConfig is not plain JSON",
		`{"mcpServers": [{"command": "x"}]}`:     "make it an object",
		`{"command": "x"}`:                       "it is no server",
		`{"mcpServer": {"a": {"command": "x"}}}`: `give it a "command" or a "url"`,
		`{"a": {"command": "x", "args": "-v"}}`:  "its args holds a JSON string",
		`{"a": {"command": "x", "env": {"K": "${TIDES_KEY}"}}}`: "TIDES_KEY, which is set but withheld",
		`{"a": {"command": "x", "args": ["${NO_SUCH}"]}}`:       "NO_SUCH, which is not set",
	} {
		findings := llm.Claude(llm.Options{MCPConfig: []byte(config)}).SelfCheck(t.Context(), boucle.ScopeFiles, nil)
		testenv.Contains(t, fmt.Sprint(findings), want)
		testenv.Lacks(t, fmt.Sprint(findings), "made-up")
	}
}

func TestCodexsArgumentsHoldNoValueOfAServers(t *testing.T) {
	t.Setenv("TIDES_KEY", "made-up-tides-key")
	const config = `{"a": {"command": "tides", "args": ["--key", "${TIDES_KEY}"], "env": {"K": "made-up-literal"}},
		"b": {"url": "https://b.example/?key=${TIDES_KEY}"}}`
	opts := llm.Options{MCPConfig: []byte(config), PassEnv: []string{"TIDES_KEY"}}
	dir := testenv.Dir(t)
	codex := fake(t, llm.Codex, `echo "$@" > seen; `+codexAnswers, opts)
	resp, err := codex.Run(t.Context(), boucle.Request{Prompt: "Hello.", Dir: dir})
	testenv.Must(t, err)
	testenv.Contains(t, testenv.Read(t, dir, "seen"), "mcp_servers.a=")
	testenv.Lacks(t, testenv.Read(t, dir, "seen"), "made-up")
	testenv.Contains(t, fmt.Sprint(resp.Warnings), `"b" is left out`, "header")
}

func TestACodexSandboxThatCannotStart(t *testing.T) {
	t.Parallel()
	const format = `{"type":"item.completed","item":{"type":"command_execution","exit_code":%d,"aggregated_output":%q}}`
	worked := fmt.Sprintf(format, 0, "bwrap: a word in a file")
	for _, complaint := range []string{
		"bwrap: setting up uid map: Permission denied",
		"bwrap: loopback: Failed RTM_NEWADDR: Operation not permitted",
		"sandbox-exec: sandbox_apply: Operation not permitted",
		"thread 'main' panicked:\nerror running landlock: Sandbox(LandlockRestrict)",
	} {
		failed := fmt.Sprintf(format, 1, complaint)
		_, err := fake(t, llm.Codex, prints(failed)+codexAnswers, llm.Options{}).Run(t.Context(), boucle.Request{})
		testenv.Fails(t, err, "sandbox cannot start")
		testenv.Equal(t, "needs a person", boucle.NeedsPerson(err), true)
		testenv.Equal(t, "another model might do", errors.Is(err, boucle.ErrUnavailable), true)

		codex := fake(t, llm.Codex, prints(worked, failed)+codexAnswers, llm.Options{})
		_, err = codex.Run(t.Context(), boucle.Request{})
		testenv.Must(t, err)
	}
}
