package llm_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
	"github.com/boucle-go/boucle/loop/llm"
)

// prints returns a shell command that prints the lines.
func prints(lines ...string) string { return "cat <<'END'\n" + strings.Join(lines, "\n") + "\nEND\n" }

// fake returns a runner that starts a shell script in its program's place.
func fake(t *testing.T, newRunner func(llm.Options) *llm.CLI, script string, opts llm.Options) *llm.CLI {
	opts.Program = testenv.Script(t, t.TempDir(), "model", "[ \"$1\" = --version ] && exit\n"+script)
	return newRunner(opts)
}

func checkUSD(t *testing.T, what string, got, want float64) {
	t.Helper()
	if math.Abs(got-want) > 0.001 {
		t.Errorf("%s = $%.4f, want $%.4f", what, got, want)
	}
}

func TestACallOfClaudeThatIsCutOffIsEstimated(t *testing.T) {
	t.Parallel()
	// With the weights of the kinds, these are 100,000 + 100,000 + 200,000 tokens.
	const reply = `{"type":"assistant","message":{"id":"m","content":[{"type":"text","text":"Hm."}],"usage":` +
		`{"input_tokens":100000,"cache_read_input_tokens":1000000,"output_tokens":40000}}}`
	const priced = `{"type":"result","result":"Done.","total_cost_usd":3,"modelUsage":{"m":{"inputTokens":1000000}}}`
	ctx, _ := inIteration(t)
	cutOff := func(script string, limit float64) boucle.Usage {
		t.Helper()
		var lastEvent boucle.Usage
		req := boucle.Request{Prompt: "Go.", MaxCostUSD: limit, OnEvent: func(e boucle.Event) { lastEvent = e.Usage }}
		resp, err := fakeClaude(t, script+"kill -9 $$", llm.Options{}).Run(ctx, req)
		testenv.Fails(t, err, "exit code 137")
		testenv.Equal(t, "what a killed loop would count", lastEvent, resp.Usage)
		testenv.Equal(t, "unpriced", resp.Usage.Unpriced, true)
		return resp.Usage
	}

	checkUSD(t, "with nothing to go by but the cap", cutOff(prints(reply), 7).EstimatedUSD, 7)
	checkUSD(t, "with no cap either", cutOff(prints(reply), 0).EstimatedUSD, 2)

	resp, err := fakeClaude(t, prints(reply, priced), llm.Options{}).Run(ctx, boucle.Request{Prompt: "Go."})
	testenv.Must(t, err)
	testenv.Equal(t, "a priced call", resp.Usage, boucle.Usage{InputTokens: 1_000_000, CostUSD: 3})
	checkUSD(t, "at that call's rate", cutOff(prints(reply), 7).EstimatedUSD, 1.2)
	checkUSD(t, "with no tokens", cutOff("", 7).EstimatedUSD, 7)
}

func TestACallThatNeverBeganIsFree(t *testing.T) {
	t.Parallel()
	for name, runner := range map[string]*llm.CLI{
		"a bad flag": fakeClaude(t, "echo unknown option >&2; exit 1", llm.Options{}),
		"no program": llm.Claude(llm.Options{Program: "/no/such/claude"}),
		"no network": fake(t, llm.Codex, prints(`{"type":"turn.failed","error":{"message":"Connection failed"}}`),
			llm.Options{}),
		"no login":     llm.Command([]string{"sh", "-c", "echo Not logged in; false"}, llm.Options{}),
		"only a limit": llm.Command([]string{"echo", "Usage limit reached"}, llm.Options{}),
	} {
		resp, err := runner.Run(t.Context(), boucle.Request{Prompt: "Go.", MaxCostUSD: 2})
		testenv.Fails(t, err)
		testenv.Equal(t, name, resp.Usage, boucle.Usage{})
	}
}

func TestTokensThatAProgramDoesNotCountAreEstimated(t *testing.T) {
	t.Parallel()
	const (
		promptTokens = 1000
		command      = `{"type":"item.completed","item":{"type":"command_execution","command":"ls"}}`
		turnFailed   = `{"type":"turn.failed","error":{"message":"stream disconnected"}}`
	)
	req := boucle.Request{Prompt: strings.Repeat("word", promptTokens)}
	silent := llm.Options{IdleTimeout: 50 * time.Millisecond}
	for name, c := range map[string]struct {
		runner   *llm.CLI
		requests int64
	}{
		"a failed Codex turn": {fake(t, llm.Codex, prints(command, command, turnFailed), llm.Options{}), 2},
		"one with no reply":   {fake(t, llm.Codex, prints(turnFailed), llm.Options{}), 1},
		"a silent Gemini":     {fake(t, llm.Gemini, "exec sleep 600", silent), 1},
		"a crashed command":   {llm.Command([]string{"false"}, llm.Options{}), 1},
	} {
		resp, err := c.runner.Run(t.Context(), req)
		testenv.Fails(t, err)
		testenv.Equal(t, name+": prompts counted", resp.Usage.InputTokens/promptTokens, c.requests)
		testenv.Equal(t, name+": unpriced", resp.Usage.Unpriced, true)
	}
}

func TestATurnWithNoClosingWords(t *testing.T) {
	t.Parallel()
	for name, runner := range map[string]*llm.CLI{
		"claude": fakeClaude(t, prints(
			`{"type":"assistant","message":{"content":[{"type":"text","text":"Saved."},`+
				`{"type":"tool_use","name":"Write"}]}}`,
			`{"type":"result","result":""}`), llm.Options{}),
		"gemini": fake(t, llm.Gemini, prints(
			`{"type":"message","role":"assistant","content":"Saved."}`,
			`{"type":"tool_use","tool_name":"write_file"}`,
			`{"type":"result","status":"success","stats":{"input_tokens":9}}`), llm.Options{}),
	} {
		resp, err := runner.Run(t.Context(), boucle.Request{Prompt: "Go."})
		testenv.Must(t, err)
		testenv.Equal(t, name, resp.Text, "Saved.")

		_, err = runner.Run(t.Context(), boucle.Request{Prompt: "Well?", AnswerOnly: true})
		testenv.Equal(t, "a question needs an answer", errors.Is(err, boucle.ErrEmptyAnswer), true)
	}
}

func TestASubscriptionsShare(t *testing.T) {
	t.Parallel()
	soon := time.Now().Add(time.Hour).Unix()
	later := time.Now().Add(72 * time.Hour).Unix()
	windows := func(short, long float64) string {
		const format = `"unifiedWindows":{"five_hour":{"utilization":%v,"resetsAt":%d},` +
			`"seven_day":{"utilization":%v,"resetsAt":%d}}`
		return fmt.Sprintf(format, short, soon, long, later)
	}
	overage := fmt.Sprintf(`"status":"rejected","isUsingOverage":true,"resetsAt":%d`, soon)
	for _, c := range []struct {
		info  string
		share float64
		want  int64
	}{
		{windows(0.5, 0.79), 0.8, 0},
		{windows(0.92, 0.5), 0.8, soon},
		{windows(0.92, 0.85), 0.8, later},
		{windows(0.92, 0.85), 0, 0},
		{fmt.Sprintf(`"rateLimitType":"five_hour","utilization":0.9,"resetsAt":%d`, soon), 0.8, soon},
		{`"unifiedWindows":{"five_hour":{"utilization":0.9,"resetsAt":1000}}`, 0.8, 0},
		{overage, 1, soon},
		{overage, 0, 0},
	} {
		script := prints(`{"type":"rate_limit_event","rate_limit_info":{`+c.info+`}}`) + printResult
		claude := fakeClaude(t, script, llm.Options{SubscriptionShare: c.share})
		resp, err := claude.Run(context.Background(), boucle.Request{Prompt: "Go."})
		testenv.Must(t, err)
		var got int64
		if resp.Limit != nil {
			got = resp.Limit.ResetAt.Unix()
		}
		testenv.Equal(t, fmt.Sprint("the end of the wait for ", c.info, c.share), got, c.want)
	}
}
