package chat

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
)

// The model is no real one, but the server is: it applies the template to our messages and tools,
// parses the call out of the model's text, streams it, counts the tokens, and words the errors.
func TestTheWireFormatAgainstLlamaServer(t *testing.T) {
	t.Parallel()
	testenv.Program(t, "llama-server")
	const key, opening = "made-up-llama-key", "<|im_start|>assistant\n"
	model := testenv.TinyModel(t,
		[]string{opening, "<tool_call>", "\n" + `{"name": "lookup", "arguments": {"word": "he`, `ron"}}`,
			"\n</tool_call>"},
		[]string{"</tool_response><|im_end|>\n" + opening, "It is", " a bird."},
	)
	url := testenv.StartLlamaWith(t, "--model", model, "--ctx-size", "8192", "--api-key", key,
		"--jinja", "--chat-template-file", "testdata/template.jinja")
	endpoint := &Endpoint{URL: url, ID: "any", Credential: keyOf(key)}
	runner := &Runner{Model: endpoint, Prices: &Prices{InputUSD: 1, OutputUSD: 1}}

	req := lookupRequest()
	req.Dir = t.TempDir()
	runner.Toolbox.AllowedTools = []string{"Read", "Edit", "Write", "Glob", "Grep", "Bash"}
	var transcript strings.Builder
	req.Transcript = &transcript
	resp := mustRun(t, runner, req)
	testenv.Equal(t, "the answer", resp.Text, "It is a bird.")
	testenv.Contains(t, transcript.String(), `"args":{"word":"heron"},"result":"found heron"`)
	testenv.Equal(t, "the tokens of both replies, with their ends", resp.Usage.OutputTokens, 8)
	testenv.Equal(t, "the usage is estimated", resp.Usage.Unpriced, false)
	findings := runner.SelfCheck(t.Context(), boucle.ScopeLogins, nil)
	testenv.Equal(t, fmt.Sprint(findings), findings[0].Level, boucle.LevelOK)

	req = lookupRequest()
	req.Tools = []boucle.Tool{toolOf("lookup", func() (string, error) { return strings.Repeat("x", 10_000), nil })}
	req.Tools[0].Schema = lookupRequest().Tools[0].Schema
	resp = mustRun(t, runner, req)
	testenv.Contains(t, fmt.Sprint(resp.Warnings), "outgrew the context")

	_, err := runner.Run(t.Context(), boucle.Request{Prompt: strings.Repeat("x", 10_000)})
	testenv.Fails(t, err, "the prompt is too long")

	endpoint.Credential = keyOf("another-made-up-key")
	if _, err := runner.Run(t.Context(), req); !errors.Is(err, boucle.ErrAuth) {
		t.Errorf("a wrong key gave %v", err)
	}
}
