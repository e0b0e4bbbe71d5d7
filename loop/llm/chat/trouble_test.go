package chat

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/credentials"
	"github.com/boucle-go/boucle/internal/testkit/standin"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
)

// kindOf names an error as the loop sees it.
func kindOf(err error) string {
	quota, isQuota := errors.AsType[*boucle.QuotaError](err)
	failure, isFailure := errors.AsType[*boucle.Failure](err)
	switch {
	case err == nil:
		return "ok"
	case isQuota && quota.ResetAt.IsZero():
		return "limit"
	case isQuota:
		return "limit for " + time.Until(quota.ResetAt).Round(time.Minute).String()
	case isFailure:
		return string(failure.Reason)
	case errors.Is(err, boucle.ErrAuth):
		return "auth"
	case errors.Is(err, boucle.ErrBilling):
		return "billing"
	case errors.Is(err, boucle.ErrUnavailable):
		return "unavailable"
	case strings.Contains(err.Error(), "the prompt is too long"):
		return "too long"
	}
	return "failed"
}

func TestEachRefusalBecomesTheLoopsOwnError(t *testing.T) {
	t.Parallel()
	refuses := func(status int, message, more string, header ...string) standin.ChatTurn {
		return standin.Responds(status, fmt.Sprintf(`{"error":{"message":%q%s}}`, message, more), header...)
	}
	begins := standin.Delta(`{"content":"I wi"}`)
	const geminiQuota = "You exceeded your current quota, please check your plan and billing details."
	inAnHour := time.Now().Add(time.Hour).UTC().Format(http.TimeFormat)
	for i, c := range []struct {
		turn     standin.ChatTurn
		kind     string
		requests int
		says     string
	}{
		{refuses(401, "No auth credentials found", `,"code":401`), "auth", 1, "check chat.Endpoint.Credential"},
		{standin.Responds(403, `{"detail":"Forbidden"}`), "auth", 1, "Forbidden"},
		{refuses(402, "This request requires more credits", ""), "billing", 1, "add credit"},
		{refuses(429, "You exceeded your quota.", `,"type":"insufficient_quota"`), "billing", 1, "status 429"},
		{refuses(429, "No quota.", `,"code":"insufficient_quota"`, "Retry-After", "3600"), "billing", 1, ""},
		{refuses(429, "Rate limit reached", "", "Retry-After", "7200"), "limit for 2h0m0s", 1, ""},
		{standin.Responds(429, "", "Retry-After", inAnHour), "limit for 1h0m0s", 1, "Too Many Requests"},
		{standin.Responds(429, "", "Retry-After", "0.001"), "limit for 0s", 4, ""},
		{standin.Responds(429, "", "Retry-After", "soon"), "limit", 1, ""},
		{refuses(429, "Provider error", `,"metadata":{"raw":"rate-limited upstream"}`), "limit", 1, "upstream"},
		{standin.Responds(500, `{"error":"llama runner has terminated"}`), "unavailable", 4, "500: llama runner"},
		{standin.Responds(502, "<html>\nBad Gateway</html>"), "unavailable", 4, "Bad Gateway"},
		{standin.Responds(503, "", "Retry-After", "600"), "unavailable", 1, ""},
		{refuses(429, "Rate limit exceeded: free-models-per-day. Add 10 credits to unlock 1000 requests",
			fmt.Sprintf(`,"metadata":{"headers":{"X-RateLimit-Reset":"%d"}}`, time.Now().Add(time.Hour).UnixMilli())),
			"limit for 1h0m0s", 1, ""},
		{refuses(429, "Rate limit exceeded: free-models-per-day-high-balance.", ""), "limit", 1, ""},
		{refuses(429, geminiQuota, `,"status":"RESOURCE_EXHAUSTED"`), "limit", 1, ""},
		{refuses(429, geminiQuota+" Please retry in 1m57.3s.", ""), "limit for 2m0s", 1, ""},
		{refuses(429, "Your account is suspended due to insufficient balance", ""), "billing", 1, ""},
		{refuses(400, "max_tokens must be at least 1, got -186.", ""), "too long", 1, ""},
		{standin.Replies("abort", `{"content":"I wi"}`), "unavailable", 4, "abort"},
		{standin.Replies("model_length", `{"content":"I wi"}`), "failed", 1, "cut off"},
		{standin.Responds(408, ""), "unavailable", 4, ""},
		{standin.Responds(404, "404 page not found"), "config", 1, "chat.Endpoint.ID and chat.Endpoint.URL"},
		{standin.Responds(308, "", "Location", "/v2"), "config", 1, "no redirect"},
		{standin.Responds(200, "<html>", "Content-Type", "text/html"), "config", 1, "a web page"},
		{refuses(400, "library/gemma:2b does not support tools", ""), "config", 1, "a model that has tools"},
		{refuses(500, "tools param requires --jinja flag", ""), "config", 1, "--jinja"},
		{refuses(400, "Too much.", `,"code":"context_length_exceeded"`), "too long", 1, "loop.Config.MaxTokens"},
		{standin.Responds(400, `{"object":"error","message":"The maximum context length is 4096"}`), "too long", 1, ""},
		{refuses(413, "Too many tokens per minute (TPM)", `,"code":"rate_limit_exceeded"`), "too long", 1, ""},
		{standin.Responds(400, `[{"error":{"code":400,"message":"Unknown name"}}]`), "failed", 1, "400: Unknown name"},
		{standin.Streams(begins), "unavailable", 4, "broke off"},
		{standin.Streams(begins, `{"choices":[{"del`), "unavailable", 4, "broke off"},
		{standin.Streams(begins, `{"error":{"message":"Lost","code":"server_error"}}`), "unavailable", 4, "Lost"},
		{standin.Streams(begins, `{"error":{"message":"No credits","code":402}}`), "billing", 1, "status 402"},
		{standin.Streams(`{"choices":[{"error":{"message":"Gone","code":502}}]}`), "unavailable", 4, "Gone"},
		{standin.Replies("error", `{"content":"I wi"}`), "unavailable", 4, ""},
		{standin.Responds(200, `error: {"code":500,"message":"Slot lost"}`), "unavailable", 4, "Slot lost"},
		{standin.Responds(200, `{"error":{"code":429,"message":"Slow down"}}`), "limit", 1, "Slow down"},
		{standin.Replies("length", `{"content":"I wi"}`), "failed", 1, "cut off"},
		{standin.Replies("content_filter"), "failed", 1, "cut off"},
	} {
		runner, server := serve(t, c.turn)
		_, err := runner.Run(t.Context(), lookupRequest())
		testenv.Equal(t, fmt.Sprintf("case %d, %v", i, err), kindOf(err), c.kind)
		testenv.Equal(t, fmt.Sprintf("the requests of case %d", i), len(server.Requests()), c.requests)
		testenv.Fails(t, err, c.says)
	}
}

func TestWorkThatHasBegunOutlastsPassingTrouble(t *testing.T) {
	t.Parallel()
	thinking := slices.Repeat([]string{standin.Delta(`{"reasoning":"Hm"}`)}, 500)
	call := standin.Delta(`{"tool_calls":[{"id":"9","function":{"name":"lookup","arguments":"{}"}}]}`)
	half := standin.Streams(append(thinking, call)...)
	runner, server := serve(t, standin.Calls("lookup", heron),
		standin.Responds(429, ""), standin.Responds(503, ""), half, standin.Says("Done."))
	runner.Prices = &Prices{InputUSD: 1}
	resp := mustRun(t, runner, lookupRequest())
	testenv.Equal(t, "results", fmt.Sprint(server.Last().Results()), "[found heron]")
	if resp.Usage.EstimatedUSD <= 0 || resp.Usage.OutputTokens < 500 {
		t.Errorf("the request that broke off counts as free: %+v", resp.Usage)
	}
}

func TestAServerThatIsDownIsUnavailable(t *testing.T) {
	t.Parallel()
	runner := &Runner{Model: &Endpoint{URL: "http://" + testenv.FreePort(t)}, second: time.Millisecond}
	resp, err := runner.Run(t.Context(), lookupRequest())
	testenv.Equal(t, "the error", kindOf(err), "unavailable")
	testenv.Equal(t, "usage", resp.Usage, boucle.Usage{})
}

func TestKeepAlivesDoNotHoldOffTheIdleDeadline(t *testing.T) {
	t.Parallel()
	runner, _ := serve(t, func(w http.ResponseWriter, r *http.Request, request standin.ChatRequest) {
		for r.Context().Err() == nil {
			fmt.Fprint(w, ": PROCESSING\n\n")
			standin.Streams(standin.Delta(`{"content":""}`))(w, r, request)
			time.Sleep(5 * time.Millisecond)
		}
	})
	runner.IdleTimeout = 50 * time.Millisecond
	_, err := runner.Run(t.Context(), lookupRequest())
	testenv.Fails(t, err, "nothing came for 50ms")
	if !errors.Is(err, context.DeadlineExceeded) || kindOf(err) != "failed" {
		t.Errorf("got %v, want only a deadline", err)
	}
}

func TestACachedKeyThatIsRefusedIsFetchedAgain(t *testing.T) {
	t.Parallel()
	runner, server := serve(t, standin.Says("Done."))
	server.RequireKey("made-up-key-2")
	var fetches atomic.Int32
	runner.Model.(*Endpoint).Credential = credentials.Cache(boucle.CredentialFunc(
		func(context.Context) (boucle.Credential, error) {
			return boucle.NewCredential(fmt.Sprint("made-up-key-", fetches.Add(1)), time.Time{}), nil
		}))
	testenv.Equal(t, "the answer", mustRun(t, runner, lookupRequest()).Text, "Done.")
}

func TestTheKeyReachesNoCommandTranscriptOrError(t *testing.T) {
	const key = "made-up-endpoint-key"
	t.Setenv("MY_MODEL", key)
	t.Setenv("MY_COLOUR", "green")
	runner, server := serve(t,
		standin.Calls("Bash", `{"command":"env | grep ^MY_"}`, "Read", `{"file_path":"key.txt"}`),
		standin.Replies("tool_calls", `{"content":"`+key+`"}`, `{"tool_calls":[{"function":{"name":"Glob"}}]}`),
		standin.Streams(`{"error":{"code":400,"message":"No use: `+key+`"}}`))
	runner.Model.(*Endpoint).Credential = keyOf(key)
	runner.Toolbox.AllowedTools = []string{"Read", "Bash"}
	runner.Toolbox.PassEnv = []string{"MY_*"}
	var seen strings.Builder
	_, err := runner.Run(t.Context(), boucle.Request{
		Prompt:     "Go.",
		Dir:        testenv.Dir(t, "key.txt", key),
		Transcript: &seen,
		OnEvent:    func(e boucle.Event) { seen.WriteString(e.Text) },
	})
	testenv.Fails(t, err, "No use: [redacted]")
	testenv.Equal(t, "results", fmt.Sprint(server.Requests()[1].Results()), "[MY_COLOUR=green 1\t[redacted]]")
	testenv.Lacks(t, seen.String(), key)
}
