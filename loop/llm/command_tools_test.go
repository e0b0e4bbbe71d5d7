package llm_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/mcpserve"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
	"github.com/boucle-go/boucle/loop/llm"
)

func TestACommandGetsTheToolboxOverMCP(t *testing.T) {
	const waitsForAFile = `echo $BOUCLE_MCP_URL $BOUCLE_MCP_TOKEN > part; mv part server
until [ -e docs/answer ]; do sleep 0.01; done; cat docs/answer`
	dir := t.TempDir()
	runner := llm.Command([]string{"sh", "-c", waitsForAFile}, llm.Options{AllowedTools: []string{"Write(docs/**)"}})
	answers := make(chan string, 1)
	go func() {
		resp, _ := runner.Run(t.Context(), boucle.Request{Prompt: "Go.", Dir: dir})
		answers <- resp.Text
	}()
	testenv.Eventually(t, "the program", func() bool { return testenv.Exists(t, dir, "server") })
	server := strings.Fields(testenv.Read(t, dir, "server"))
	t.Setenv(mcpserve.URLVar, server[0])
	t.Setenv(mcpserve.TokenVar, server[1])

	_, err := mcpserve.Call(t.Context(), "Write", json.RawMessage(`{"file_path":"main.go","content":""}`))
	testenv.Fails(t, err, "you may change only docs/**")
	_, err = mcpserve.Call(t.Context(), "Bash", json.RawMessage(`{"command":"true"}`))
	testenv.Fails(t, err, "Bash")
	// The program ends as soon as it sees the file, which may cut this call's reply off.
	_, _ = mcpserve.Call(t.Context(), "Write", json.RawMessage(`{"file_path":"docs/answer","content":"Written."}`))
	testenv.Equal(t, "the answer", <-answers, "Written.")
}

func TestASandboxedCommandGetsTheToolboxOnlyWithAToolList(t *testing.T) {
	t.Parallel()
	hasTools := func(opts llm.Options) bool {
		runner := llm.Command([]string{"sh", "-c", `echo "at $BOUCLE_MCP_URL"`}, opts)
		resp, err := runner.Run(t.Context(), boucle.Request{Prompt: "Go.", Dir: t.TempDir()})
		testenv.Must(t, err)
		return strings.Contains(resp.Text, "http")
	}
	wrapper := []string{"env"}
	testenv.Equal(t, "by default", hasTools(llm.Options{}), true)
	testenv.Equal(t, "in a wrapper", hasTools(llm.Options{Wrapper: wrapper}), false)
	testenv.Equal(t, "with a list", hasTools(llm.Options{Wrapper: wrapper, AllowedTools: []string{"Read"}}), true)
}
