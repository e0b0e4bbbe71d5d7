package llm_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
	"github.com/boucle-go/boucle/loop/llm"
	"github.com/boucle-go/boucle/loop/looptest"
)

// limitMessage announces the limit of the scenario LimitWithReset.
var limitMessage = fmt.Sprintf("Usage limit reached. Try again in %.0f hours.", looptest.ResetAfter.Hours())

// commandFor plays the scenarios that plain text can. Such a program tells of
// no tool calls, and of no usage before a failure.
func commandFor(s looptest.Scenario) boucle.LLMRunner {
	scripts := map[looptest.Scenario]string{
		looptest.Echo:           "cat",
		looptest.Silence:        "true",
		looptest.Hang:           "exec sleep 600",
		looptest.Limit:          "echo usage limit reached; false",
		looptest.Unauthorized:   "echo Not logged in >&2; false",
		looptest.MeteredAnswer:  "echo The work is done.",
		looptest.LimitWithReset: "echo " + limitMessage + "; false",
	}
	script, ok := scripts[s]
	if !ok {
		return nil
	}
	return llm.Command([]string{"sh", "-c", script}, llm.Options{})
}

func TestCommandConforms(t *testing.T) {
	testenv.Must(t, looptest.TestRunner(t.Context(), commandFor))
	opts := looptest.ReportingOptions{NoPrice: true, EstimatedTokens: true}
	testenv.Must(t, looptest.TestReporting(t.Context(), commandFor, opts))
}

// outputs holds the lines that a program prints in each scenario. They have the
// shapes of the recordings in testdata.
type outputs map[looptest.Scenario][]string

// playedBy returns runners whose program prints the scenario's lines.
func (o outputs) playedBy(t *testing.T, newRunner func(llm.Options) *llm.CLI) func(looptest.Scenario) boucle.LLMRunner {
	return func(s looptest.Scenario) boucle.LLMRunner {
		lines, ok := o[s]
		if !ok {
			return nil
		}
		script := "cat <<'END'\n" + strings.Join(lines, "\n") + "\nEND"
		return newRunner(llm.Options{Program: testenv.Script(t, t.TempDir(), "model", script)})
	}
}

// tokensOf returns the usage of a number of turns, as all three programs spell it.
func tokensOf(turns int) string {
	input := turns * looptest.TurnInputTokens
	output := turns * looptest.TurnOutputTokens
	return fmt.Sprintf(`{"input_tokens":%d,"output_tokens":%d}`, input, output)
}

func TestClaudeReports(t *testing.T) {
	turn := func(id, block string) string {
		return fmt.Sprintf(`{"type":"assistant","message":{"id":%q,"content":[%s],"usage":%s}}`, id, block, tokensOf(1))
	}
	const (
		lookup    = `{"type":"tool_use","name":"mcp__boucle__lookup","input":{"word":"heron"}}`
		answer    = `{"type":"text","text":"Done."}`
		succeeded = `{"type":"result","result":"Done.","total_cost_usd":0.1}`
		failed    = `{"type":"result","is_error":true,"result":"API Error: 400","total_cost_usd":0.1}`
		rejected  = `{"type":"rate_limit_event","rate_limit_info":{"status":"rejected","resetsAt":%d}}`
	)
	claude := outputs{
		looptest.MeteredAnswer:  {turn("1", answer), succeeded},
		looptest.MeteredFailure: {turn("1", lookup), failed},
		looptest.MeteredTools:   {turn("1", lookup), turn("2", lookup), turn("3", answer), succeeded},
		looptest.LimitWithReset: {
			fmt.Sprintf(rejected, time.Now().Add(looptest.ResetAfter).Unix()),
			`{"type":"result","is_error":true,"result":"Usage limit reached"}`,
		},
	}
	testenv.Must(t, looptest.TestReporting(t.Context(), claude.playedBy(t, llm.Claude), looptest.ReportingOptions{}))
}

// MeteredFailure is left out, since Codex gives no usage when it fails.
func TestCodexReports(t *testing.T) {
	completed := func(turns int) string { return `{"type":"turn.completed","usage":` + tokensOf(turns) + `}` }
	const (
		lookup = `{"type":"item.completed","item":{"type":"mcp_tool_call","tool":"lookup"}}`
		answer = `{"type":"item.completed","item":{"type":"agent_message","text":"Done."}}`
	)
	codex := outputs{
		looptest.MeteredAnswer:  {answer, completed(1)},
		looptest.MeteredTools:   {lookup, lookup, answer, completed(3)},
		looptest.LimitWithReset: {`{"type":"turn.failed","error":{"message":"` + limitMessage + `"}}`},
	}
	opts := looptest.ReportingOptions{NoPrice: true, UsageOnlyAtEnd: true}
	testenv.Must(t, looptest.TestReporting(t.Context(), codex.playedBy(t, llm.Codex), opts))
}

func TestGeminiReports(t *testing.T) {
	succeeded := func(turns int) string {
		return `{"type":"result","status":"success","stats":` + tokensOf(turns) + `}`
	}
	failed := func(turns int, message string) string {
		return fmt.Sprintf(`{"type":"result","status":"error","error":{"message":%q},"stats":%s}`,
			message, tokensOf(turns))
	}
	const (
		lookup = `{"type":"tool_use","tool_name":"mcp_boucle_lookup","parameters":{"word":"heron"}}`
		answer = `{"type":"message","role":"assistant","content":"Done."}`
	)
	gemini := outputs{
		looptest.MeteredAnswer:  {answer, succeeded(1)},
		looptest.MeteredFailure: {lookup, failed(1, "Bad request")},
		looptest.MeteredTools:   {lookup, lookup, answer, succeeded(3)},
		looptest.LimitWithReset: {failed(0, limitMessage)},
	}
	opts := looptest.ReportingOptions{NoPrice: true, UsageOnlyAtEnd: true}
	testenv.Must(t, looptest.TestReporting(t.Context(), gemini.playedBy(t, llm.Gemini), opts))
}
