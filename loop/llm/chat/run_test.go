package chat

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/testkit/standin"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
)

func TestAModelsMistakesGoBackToIt(t *testing.T) {
	t.Parallel()
	const cutCall = `{"tool_calls":[{"id":"x","function":{"name":"Write","arguments":"{\"file_path\":\"a"}}]}`
	runner, server := serve(t,
		standin.Calls("lookup", `{word: heron}`, "lookup", `[1]`, "lookup", `{"word":7}`, "look_up", heron,
			"Bash", `{"command":"ls"}`, "Read", `{"file_path":"/etc/passwd"}`, "breaks", "", "quiet", ""),
		standin.Replies("length", cutCall),
		standin.Replies("length", `{"tool_calls":[{"function":{"name":"quiet"}}]}`),
		standin.Says("Sorry."))
	req := lookupRequest()
	req.Dir = t.TempDir()
	req.Tools = append(req.Tools,
		toolOf("breaks", func() (string, error) { panic("out of order") }),
		toolOf("quiet", func() (string, error) { return "", nil }))
	resp := mustRun(t, runner, req)
	results := server.Last().Results()
	for i, want := range []string{
		"not one valid JSON object, so nothing was run: {word: heron}", "not one valid JSON object", "word",
		`no tool "look_up": use one of Read, Glob`, `no tool "Bash"`, "outside your folders", "out of order",
		"returned nothing", "was cut off", "was cut off",
	} {
		testenv.Contains(t, results[i], want)
	}
	testenv.Equal(t, "denied tools", fmt.Sprint(resp.DeniedTools), "[Bash Read]")
}

func TestAModelThatRepeatsAFailingCallIsStopped(t *testing.T) {
	t.Parallel()
	fails := standin.Calls("Read", `{"file_path":"gone"}`, "Glob", `{"pattern":"*"}`)
	runner, server := serve(t, fails)
	req := boucle.Request{Prompt: "Go.", Dir: t.TempDir()}
	_, err := runner.Run(t.Context(), req)
	testenv.Fails(t, err, "the same failing call of Read 4 times", "gone does not exist")
	testenv.Equal(t, "requests", len(server.Requests()), 4)
	testenv.Contains(t, server.Last().Raw, "Do something else")

	// With a change in between, only the limit on turns ends it.
	runner, server = serve(t, standin.Calls("Read", `{"file_path":"gone"}`, "Write", `{"file_path":"a","content":""}`))
	runner.MaxTurns = 7
	_, err = runner.Run(t.Context(), req)
	testenv.Fails(t, err, "after 7 turns", "chat.Runner.MaxTurns")
	testenv.Equal(t, "requests", len(server.Requests()), 7)
}

func TestTheRunnerStopsAtTheCap(t *testing.T) {
	t.Parallel()
	runner, server := serve(t, standin.Calls("lookup", heron))
	runner.Prices = &Prices{InputUSD: 1000, OutputUSD: 1000}
	req := lookupRequest()
	req.MaxCostUSD = 0.4
	resp, err := runner.Run(t.Context(), req)
	testenv.Fails(t, err, "has cost $0.45", "loop.Config.MaxCostUSD")
	testenv.Equal(t, "requests", len(server.Requests()), 3)
	testenv.Equal(t, "tokens", resp.Usage.InputTokens, 360)
}

func TestOnlyWhatIsAllowedIsOffered(t *testing.T) {
	t.Parallel()
	offered := func(answerOnly bool, rules ...string) string {
		runner, server := serve(t, standin.Says("Done."))
		runner.Toolbox.AllowedTools = rules
		req := lookupRequest()
		req.Dir, req.AnswerOnly = t.TempDir(), answerOnly
		req.Tools = append(req.Tools, toolOf("send", nil))
		mustRun(t, runner, req)
		var names []string
		for _, tool := range server.Last().Tools {
			names = append(names, tool.Function.Name)
		}
		return strings.Join(names, " ")
	}
	testenv.Equal(t, "by default", offered(false), "Read Glob Grep Edit Write Delete Move lookup send")
	testenv.Equal(t, "for an answer", offered(true, "Bash"), "lookup send")
	testenv.Equal(t, "picked", offered(false, "Read", "mcp__boucle__lookup"), "Read lookup")
}

func TestATurnWithNoClosingWordsKeepsTheLastOnes(t *testing.T) {
	t.Parallel()
	call := `{"tool_calls":[{"function":{"name":"lookup","arguments":` + heron + `}}]}`
	runner, _ := serve(t, standin.Replies("tool_calls", `{"content":"I will look."}`, call), standin.Says(""))
	testenv.Equal(t, "the answer", mustRun(t, runner, lookupRequest()).Text, "I will look.")
}

// A modelFunc is a Model that needs no server.
type modelFunc func(context.Context, Conversation) (Reply, error)

func (f modelFunc) Next(ctx context.Context, c Conversation) (Reply, error) { return f(ctx, c) }

func TestASlowStreamIsReportedAsItComesAndIsNotIdle(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		runner := &Runner{Model: modelFunc(func(ctx context.Context, c Conversation) (Reply, error) {
			for _, piece := range []string{"", "One", ".\nTw", "o."} {
				time.Sleep(10 * time.Minute)
				c.Heard(piece)
			}
			return Reply{Text: "One.\nTwo."}, ctx.Err()
		})}
		start := time.Now()
		var events []string
		mustRun(t, runner, boucle.Request{Prompt: "Count.", OnEvent: func(e boucle.Event) {
			events = append(events, fmt.Sprint(time.Since(start), " ", e.Text))
		}})
		testenv.Equal(t, "events", strings.Join(events, ", "), "30m0s One., 40m0s Two.")
	})
}

func TestNoToolRunsAfterTheCallHasEnded(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithCancel(t.Context())
	calls := 0
	stops := toolOf("stop", func() (string, error) { calls++; cancel(); return "", nil })
	runner, _ := serve(t, standin.Calls("stop", "", "stop", ""))
	_, err := runner.Run(ctx, boucle.Request{Prompt: "Go.", Tools: []boucle.Tool{stops}})
	testenv.Equal(t, "calls", calls, 1)
	testenv.Equal(t, "it was cancelled", errors.Is(err, context.Canceled), true)
}

func wordyRequest() boucle.Request {
	wordy := toolOf("wordy", func() (string, error) { return strings.Repeat("word ", 400), nil })
	return boucle.Request{System: "Be brief.", Prompt: "The goal.", Tools: []boucle.Tool{wordy}}
}

func TestOldOutputGoesFirstAndTheStartStaysTheSame(t *testing.T) {
	t.Parallel()
	runner, server := serve(t, standin.Calls("wordy", "{}"))
	runner.ContextTokens, runner.MaxTurns = 8000, 60
	_, err := runner.Run(t.Context(), wordyRequest())
	testenv.Fails(t, err, "after 60 turns")

	rewrites, previous := 0, ""
	for _, request := range server.Requests() {
		if len(request.Raw) > 4*runner.ContextTokens {
			t.Fatalf("a request has %d bytes", len(request.Raw))
		}
		testenv.Equal(t, "the start", request.Messages[0].Content+request.Messages[1].Content, "Be brief.The goal.")
		messages, _, _ := strings.Cut(request.Raw, `],"tools"`)
		if !strings.HasPrefix(messages, previous) {
			rewrites++
		}
		previous = messages
	}
	results := server.Last().Results()
	testenv.Equal(t, "results", len(results), 59)
	testenv.Equal(t, "the oldest", results[0], droppedResult)
	testenv.Equal(t, "the size of the latest", len(results[58]), 2000)
	if rewrites > 15 {
		t.Errorf("%d of 60 requests did not extend the one before", rewrites)
	}
}

func TestAConversationAlwaysFitsItsWindow(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		w := window{start: rapid.IntRange(0, 2000).Draw(t, "start"), limit: 4000, scale: 1}
		var replies []Reply
		for turn := range rapid.IntRange(1, 80).Draw(t, "turns") {
			reply := Reply{Text: strings.Repeat("a", rapid.IntRange(0, 400).Draw(t, "text"))}
			for range rapid.IntRange(1, 3).Draw(t, "calls") {
				result := strings.Repeat("é", rapid.IntRange(1, 6000).Draw(t, "result"))
				args := fmt.Appendf(nil, "{%*s}", rapid.IntRange(0, 20_000).Draw(t, "args"), "")
				reply.Calls = append(reply.Calls, Call{ID: fmt.Sprint(turn), Args: args, Result: result})
			}
			replies = w.fit(append(replies, reply))
			last := replies[len(replies)-1].Calls[0]
			size := w.start + sizeOf(replies...)
			if size > w.limit || last.ID != fmt.Sprint(turn) || !strings.Contains(last.Result, "é") {
				t.Fatalf("turn %d leaves %d tokens, and ends in %+v", turn, size, last)
			}
		}
	})
}

func TestAContextErrorIsRecoveredFromOnce(t *testing.T) {
	t.Parallel()
	tooLong := standin.Responds(400, `{"error":{"message":"Too much.","code":"context_length_exceeded"}}`)
	calls := standin.Calls("wordy", "{}")
	runner, server := serve(t, func(w http.ResponseWriter, r *http.Request, request standin.ChatRequest) {
		switch {
		case len(request.Raw) > 20_000:
			tooLong(w, r, request)
		case len(request.Results()) < 30:
			calls(w, r, request)
		default:
			standin.Says("Done.")(w, r, request)
		}
	})
	resp := mustRun(t, runner, wordyRequest())
	testenv.Equal(t, "requests, of which one was refused", len(server.Requests()), 32)
	testenv.Contains(t, fmt.Sprint(resp.Warnings), "outgrew the context", "chat.Runner.ContextTokens")

	runner, server = serve(t, calls, calls, calls, tooLong)
	_, err := runner.Run(t.Context(), wordyRequest())
	testenv.Equal(t, "the error", kindOf(err), "too long")
	testenv.Equal(t, "requests", len(server.Requests()), 5)
}

func TestAContextThatOthersHaveFilledIsWaitedFor(t *testing.T) {
	t.Parallel()
	full := standin.Responds(500, `{"error":{"message":"Context size has been exceeded."}}`)
	runner, server := serve(t, standin.Calls("wordy", "{}"), full, standin.Says("Done."))
	mustRun(t, runner, wordyRequest())
	testenv.Equal(t, "the size of the result", len(server.Last().Results()[0]), 2000)
}

func TestAPromptThatCannotFitIsNotSent(t *testing.T) {
	t.Parallel()
	runner, server := serve(t, standin.Says("Done."))
	runner.ContextTokens = 2000
	_, err := runner.Run(t.Context(), boucle.Request{Prompt: strings.Repeat("word", 3000)})
	testenv.Fails(t, err, "a context of 2000 tokens", "about 3000", "loop.Config.MaxTokens")
	testenv.Equal(t, "requests", len(server.Requests()), 0)
}

func TestAToolsResultIsReportedWithItsDuration(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		slow := toolOf("slow", func() (string, error) {
			time.Sleep(time.Minute)
			return "", errors.New("too late")
		})
		runner := &Runner{Model: modelFunc(func(_ context.Context, c Conversation) (Reply, error) {
			if len(c.Replies) > 0 {
				return Reply{Text: "Done."}, nil
			}
			return Reply{Calls: []Call{{ID: "one", Name: "slow"}}}, nil
		})}
		var events []string
		mustRun(t, runner, boucle.Request{Prompt: "Go.", Tools: []boucle.Tool{slow}, OnEvent: func(e boucle.Event) {
			if end := e.Result; end != nil {
				events = append(events, fmt.Sprintln(e.CallID, end.Tool, end.Failed, end.Duration, end.Text))
			}
		}})
		testenv.Equal(t, "results", strings.Join(events, ""), "one slow true 1m0s Error: too late\n")
	})
}
