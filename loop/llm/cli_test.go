package llm_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
	"github.com/boucle-go/boucle/loop/llm"
	"github.com/boucle-go/boucle/loop/looptest"
)

const result = `echo '{"type":"result","result":"Done.","total_cost_usd":0.1}'`

// claude runs a script in Claude's place, in a folder that it returns.
func claude(t *testing.T, script string, opts llm.Options, req boucle.Request) (dir string, resp boucle.Response, err error) {
	req.Dir = testenv.Dir(t)
	opts.Program = testenv.Script(t, t.TempDir(), "claude", script)
	resp, err = llm.Claude(opts).Run(t.Context(), req)
	return req.Dir, resp, err
}

func TestUnrulyPrograms(t *testing.T) {
	for name, script := range map[string]string{
		"never reads its prompt": result,
		"prints a 20 MB line":    `head -c 20000000 /dev/zero | tr '\0' x; echo; ` + result,
		"floods 200 MB":          `yes $(head -c 999 /dev/zero | tr '\0' x) | head -c 200000000; ` + result,
		"leaves a child":         `sleep 600 & echo $! > child; ` + result,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir, resp, err := claude(t, script, llm.Options{}, boucle.Request{Prompt: strings.Repeat("x", 1<<20)})
			testenv.Must(t, err)
			testenv.Equal(t, "answer", resp.Text, "Done.")
			if name == "leaves a child" {
				testenv.Equal(t, "the child is alive", testenv.Alive(t, dir+"/child"), false)
			}
		})
	}
}

func TestASilentProgramIsStopped(t *testing.T) {
	_, resp, err := claude(t, "exec sleep 600", llm.Options{IdleTimeout: 50 * time.Millisecond}, boucle.Request{Prompt: strings.Repeat("x", 1<<20)})
	testenv.Fails(t, err, "silent for 50ms")
	testenv.Equal(t, "a timeout of unknown cost", errors.Is(err, context.DeadlineExceeded) && resp.Usage.Unpriced, true)
}

func TestTheChildGetsNoSecrets(t *testing.T) {
	t.Setenv("ANTHROPIC_API_KEY", "withheld-key")
	t.Setenv("WANTED_ONE", "passed")
	t.Setenv("CLAUDECODE", "1")
	tool := boucle.NewTool("noop", "", "", func(context.Context, struct{}) (boucle.ToolResult, error) { return boucle.ToolResult{}, nil })
	dir, _, err := claude(t, `env > env; printf '%s\n' "$@" > argv; printf %s $BOUCLE_MCP_TOKEN > token; `+result,
		llm.Options{PassEnv: []string{"WANTED_*"}, AllowedTools: []string{"Write", "Bash(git diff *)"}, MCPConfig: []byte(`{"mcpServers":{"own":{"env":{"K":"users-key"}}}}`)},
		boucle.Request{Prompt: "the prompt", System: "the identity", Tools: []boucle.Tool{tool}, MaxCostUSD: 1.5})
	testenv.Must(t, err)
	env, argv := testenv.Read(t, dir, "env"), testenv.Read(t, dir, "argv")
	testenv.Contains(t, env, "WANTED_ONE=passed")
	testenv.Lacks(t, env, "withheld-key", "CLAUDECODE=")
	testenv.Contains(t, argv, "--tools\nBash,Write\n", "Bash(git diff *)\nEdit(./**)\nmcp__boucle\nmcp__own\n", "--max-budget-usd\n1.5\n")
	testenv.Lacks(t, argv, testenv.Read(t, dir, "token"), "users-key", "the prompt", "the identity")
}

func TestAMissingProgramSaysHowToGetIt(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	for model, pkg := range map[string]string{"opus": "@anthropic-ai/claude-code", "GPT-5.4": "@openai/codex", "gemini-2.5-pro": "@google/gemini-cli"} {
		_, err := llm.New(llm.Options{Model: model}).Run(t.Context(), boucle.Request{Prompt: "Hello."})
		testenv.Fails(t, err, "was not found", pkg)
		testenv.Equal(t, "unavailable", errors.Is(err, boucle.ErrUnavailable), true)
	}
}

func TestAWrapperAndAnUnenforcedToolList(t *testing.T) {
	dir := testenv.Dir(t)
	resp, err := llm.Command([]string{"printenv", "BOX"}, llm.Options{Wrapper: []string{"env", "BOX={dir}"}, AllowedTools: []string{"Read"}}).Run(t.Context(), boucle.Request{Prompt: "Hello.", Dir: dir})
	testenv.Must(t, err)
	testenv.Equal(t, "answer", resp.Text, dir)
	testenv.Contains(t, fmt.Sprint(resp.Warnings), "cannot enforce allowed-tools.txt")
}

func TestCommandConforms(t *testing.T) {
	testenv.Must(t, looptest.TestRunner(t.Context(), func(s looptest.Scenario) boucle.LLMRunner {
		script, ok := map[looptest.Scenario]string{
			looptest.Echo: "cat", looptest.Silence: "true", looptest.Hang: "exec sleep 600",
			looptest.Limit: "echo usage limit reached; false", looptest.Unauthorized: "echo Not logged in >&2; false",
		}[s]
		if !ok {
			return nil
		}
		return llm.Command([]string{"sh", "-c", script}, llm.Options{})
	}))
}
