package llm_test

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/setting"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
	"github.com/boucle-go/boucle/loop/llm"
)

// printResult is a shell command that prints the result of a good call of Claude.
const printResult = `echo '{"type":"result","result":"Done.","total_cost_usd":0.1}'`

// fakeClaude returns a runner that starts a shell script in Claude's place.
func fakeClaude(t *testing.T, script string, opts llm.Options) *llm.CLI {
	opts.Program = testenv.Script(t, t.TempDir(), "claude", script)
	return llm.Claude(opts)
}

// hugeRequest returns a request in a new folder, whose prompt overfills a pipe.
func hugeRequest(t *testing.T) boucle.Request {
	return boucle.Request{Dir: testenv.Dir(t), Prompt: strings.Repeat("x", 1<<20)}
}

func TestUnrulyPrograms(t *testing.T) {
	for name, script := range map[string]string{
		"never reads its prompt": printResult,
		"prints a 20 MB line":    `head -c 20000000 /dev/zero | tr '\0' x; echo; ` + printResult,
		"floods 200 MB":          `yes $(head -c 999 /dev/zero | tr '\0' x) | head -c 200000000; ` + printResult,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			resp, err := fakeClaude(t, script, llm.Options{}).Run(t.Context(), hugeRequest(t))
			testenv.Must(t, err)
			testenv.Equal(t, "answer", resp.Text, "Done.")
		})
	}
}

func TestAChildThatIsLeftBehindIsEnded(t *testing.T) {
	req := hugeRequest(t)
	resp, err := fakeClaude(t, `sleep 600 & echo $! > child; `+printResult, llm.Options{}).Run(t.Context(), req)
	testenv.Must(t, err)
	testenv.Equal(t, "answer", resp.Text, "Done.")
	testenv.Equal(t, "the child is alive", testenv.Alive(t, filepath.Join(req.Dir, "child")), false)
}

func TestASilentProgramIsStopped(t *testing.T) {
	claude := fakeClaude(t, "exec sleep 600", llm.Options{IdleTimeout: 50 * time.Millisecond})
	resp, err := claude.Run(t.Context(), hugeRequest(t))
	testenv.Fails(t, err, "silent for 50ms")
	testenv.Equal(t, "a timeout", errors.Is(err, context.DeadlineExceeded), true)
	testenv.Equal(t, "of unknown cost", resp.Usage.Unpriced, true)
}

func TestTheChildGetsNoSecrets(t *testing.T) {
	t.Setenv("ANTHROPIC_API_KEY", "withheld-key")
	t.Setenv("WANTED_ONE", "passed")
	t.Setenv("CLAUDECODE", "1")
	noop := boucle.NewTool("noop", "", "", func(context.Context, struct{}) (boucle.ToolResult, error) {
		return boucle.ToolResult{}, nil
	})
	const saveInputs = `env > env; printf '%s\n' "$@" > argv; printf %s $BOUCLE_MCP_TOKEN > token; `
	claude := fakeClaude(t, saveInputs+printResult, llm.Options{
		PassEnv:      []string{"WANTED_*"},
		AllowedTools: []string{"Write", "Bash(git diff *)"},
		MCPConfig:    []byte(`{"mcpServers":{"own":{"env":{"K":"users-key"}}}}`),
	})
	dir := testenv.Dir(t)
	_, err := claude.Run(t.Context(), boucle.Request{
		Dir:        dir,
		Prompt:     "the prompt",
		System:     "the identity",
		Tools:      []boucle.Tool{noop},
		MaxCostUSD: 1.5,
	})
	testenv.Must(t, err)

	env := testenv.Read(t, dir, "env")
	testenv.Contains(t, env, "WANTED_ONE=passed")
	testenv.Lacks(t, env, "withheld-key", "CLAUDECODE=")

	argv := testenv.Read(t, dir, "argv")
	testenv.Contains(t, argv,
		"--tools\nBash,Write\n",
		"Bash(git diff *)\nEdit(./**)\nmcp__boucle\nmcp__own\n",
		"--max-budget-usd\n1.5\n",
	)
	testenv.Lacks(t, argv, testenv.Read(t, dir, "token"), "users-key", "the prompt", "the identity")
}

func TestAMissingProgramSaysHowToGetIt(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	for model, npmPackage := range map[string]string{
		"opus":           "@anthropic-ai/claude-code",
		"GPT-5.4":        "@openai/codex",
		"gemini-2.5-pro": "@google/gemini-cli",
	} {
		_, err := llm.New(llm.Options{Model: model}).Run(t.Context(), boucle.Request{Prompt: "Hello."})
		testenv.Fails(t, err, "was not found", npmPackage, "or fix PATH")
		testenv.Equal(t, "unavailable", errors.Is(err, boucle.ErrUnavailable), true)
	}
}

func TestAWrapperAndAnUnenforcedToolList(t *testing.T) {
	dir := testenv.Dir(t)
	runner := llm.Command([]string{"printenv", "BOX"}, llm.Options{
		Wrapper:      []string{"env", "BOX={dir}"},
		AllowedTools: []string{"Read"},
	})
	resp, err := runner.Run(t.Context(), boucle.Request{Prompt: "Hello.", Dir: dir})
	testenv.Must(t, err)
	testenv.Equal(t, "answer", resp.Text, dir)
	testenv.Contains(t, fmt.Sprint(resp.Warnings), "cannot enforce "+setting.Tools)
}

func TestAPanicInOnEventFailsTheCall(t *testing.T) {
	const printMessage = `echo '{"type":"assistant","message":` +
		`{"id":"1","content":[{"type":"text","text":"Hm."}],"usage":{"input_tokens":7}}}'; `
	for name, script := range map[string]string{
		"while the program works": printMessage + "exec sleep 600",
		"as the program exits":    printMessage + printResult,
	} {
		t.Run(name, func(t *testing.T) {
			req := boucle.Request{Prompt: "Hello.", OnEvent: func(boucle.Event) { panic("boom") }}
			resp, err := fakeClaude(t, script, llm.Options{}).Run(t.Context(), req)
			testenv.Fails(t, err, "was stopped: OnEvent: panic: boom")
			testenv.Equal(t, "tokens", resp.Usage.InputTokens, 7)
		})
	}
}

type panickingWriter struct{}

func (panickingWriter) Write([]byte) (int, error) { panic("boom") }

func TestAPanicInTheTranscriptIsOnlyAWarning(t *testing.T) {
	req := boucle.Request{Prompt: "Hello.", Transcript: panickingWriter{}}
	resp, err := fakeClaude(t, printResult, llm.Options{}).Run(t.Context(), req)
	testenv.Must(t, err)
	testenv.Equal(t, "answer", resp.Text, "Done.")
	testenv.Contains(t, fmt.Sprint(resp.Warnings), "the transcript is incomplete: panic: boom")
}
