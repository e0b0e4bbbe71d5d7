package chat

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/testkit/standin"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
)

// fragments streams one piece for each list of tool calls, and ends with "stop" as several servers do.
func fragments(lists ...string) standin.ChatTurn {
	var pieces []string
	for _, list := range lists {
		pieces = append(pieces, `{"content":null,"tool_calls":[`+list+`]}`)
	}
	return standin.Replies("stop", pieces...)
}

func TestToolCallsAreReadAsEachServerSendsThem(t *testing.T) {
	t.Parallel()
	const (
		a = `"function":{"name":"lookup","arguments":"{\"word\":\"a\"}"}`
		b = `"function":{"name":"lookup","arguments":"{\"word\":\"b\"}"}`
	)
	for name, turn := range map[string]standin.ChatTurn{
		"in fragments":           standin.Calls("lookup", `{"word":"a"}`, "lookup", `{"word":"b"}`),
		"whole, in one piece":    fragments(`{"index":0,"id":"1",` + a + `},{"index":1,"id":"2",` + b + `}`),
		"all with the index 0":   fragments(`{"index":0,"id":"1",`+a+`}`, `{"index":0,"id":"2",`+b+`}`),
		"without index or id":    fragments(`{"id":"",` + a + `},{` + b + `}`),
		"all with one id":        fragments(`{"index":0,"id":"call_0",`+a+`}`, `{"index":1,"id":"call_0",`+b+`}`),
		"with one id and index":  fragments(`{"index":0,"id":"x",`+a+`}`, `{"index":0,"id":"x",`+b+`}`),
		"counted from 1":         fragments(`{"index":1,"id":"1",`+a+`}`, `{"index":2,"id":"2",`+b+`}`),
		"with an empty last one": fragments(`{"index":0,`+a+`}`, `{"index":1,`+b+`}`, `{"index":2,"function":{}}`),
		"as objects": fragments(`{"function":{"name":"lookup","arguments":{"word":"a"}}}`,
			`{"function":{"name":"lookup","arguments":{"word":"b"}}}`),
		"interleaved": fragments(
			`{"index":0,"id":"1","function":{"name":"lookup","arguments":"{\"word\":"}}`,
			`{"index":1,"id":"2","function":{"name":"lookup","arguments":"{\"word\":"}}`,
			`{"index":0,"id":null,"function":{"name":null,"arguments":"\"a\"}"}}`,
			`{"index":1,"function":{"arguments":"\"b\"}"}}`),
		"with the name repeated": fragments(
			`{"id":"1","function":{"name":"lookup","arguments":"{\"word\":"}}`,
			`{"id":"1","function":{"name":"lookup","arguments":"\"a\"}"}}`,
			`{"id":"1","function":{"name":"lookup","arguments":""}}`, `{"index":1,`+b+`}`),
		"with a new id for each fragment": fragments(
			`{"id":"1","function":{"name":"lookup"}}`,
			`{"id":"2","function":{"arguments":"{\"word\":\"a\"}"}}`, `{"index":1,`+b+`}`),
		"with the name in fragments": fragments(
			`{"id":"1","function":{"name":"look"}}`,
			`{"function":{"name":"up","arguments":"{\"word\":\"a\"}"}}`, `{"index":1,`+b+`}`),
		"with empty arguments first": fragments(
			`{"id":"1","function":{"name":"lookup","arguments":"{}"}}`, `{"id":"1",`+a+`}`, `{"index":1,`+b+`}`),
		"not streamed": standin.Responds(200, "\n \n{\n"+`"choices":[{"finish_reason":"tool_calls",`+
			`"message":{"content":null,"tool_calls":[{"id":"1",`+a+`},{"id":"2",`+b+`}]}}]}`),
		"without a space or an end": standin.Responds(200, ": wait\r\n\r\ndata:"+
			`{"choices":[{"delta":{"tool_calls":[{`+a+`},{`+b+`}]},"finish_reason":"tool_calls"}]}`),
	} {
		t.Run(name, func(t *testing.T) {
			// The second turn repeats the ids of the first.
			runner, server := serve(t, turn, turn, standin.Says("Done."))
			testenv.Equal(t, "the answer", mustRun(t, runner, lookupRequest()).Text, "Done.")
			testenv.Equal(t, "results", strings.Join(server.Last().Results(), ","), "found a,found b,found a,found b")
		})
	}
}

func TestArgumentsSurviveAnySplit(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		var joiner callJoiner
		var want []string
		hasIndex := rapid.Bool().Draw(t, "hasIndex")
		for i := range rapid.IntRange(1, 4).Draw(t, "calls") {
			args := fmt.Sprintf(`{"a":{},"b":%q}`, rapid.StringMatching(`[a-z{}" é]{0,12}`).Draw(t, "value"))
			want = append(want, args)
			var f callFragment
			f.ID, f.Function.Name = fmt.Sprint(i), "lookup"
			if hasIndex {
				f.Index = i
			}
			for part := range slices.Chunk([]rune(args), rapid.IntRange(1, 20).Draw(t, "size")) {
				f.Function.Arguments = fmt.Appendf(nil, "%q", string(part))
				joiner.add(f)
				f.ID, f.Function.Name = "", ""
			}
		}
		var got []string
		for _, call := range joiner.whole() {
			got = append(got, string(call.Args))
		}
		if !slices.Equal(got, want) {
			t.Fatalf("got %q, want %q", got, want)
		}
	})
}

func TestReasoningGoesBackInTheFieldThatItCameIn(t *testing.T) {
	t.Parallel()
	const call = `{"tool_calls":[{"id":"1","function":{"name":"lookup","arguments":"{\"word\":\"a\"}"}%s}]}`
	for name, c := range map[string]struct {
		pieces      []string
		extra, want string
	}{
		"none": {want: `}}]},{"role":"tool"`},
		"DeepSeek": {
			pieces: []string{
				`{"reasoning_content":"I th"}`, `{"reasoning_content":"ink"}`, `{"reasoning_content":null}`,
			},
			want: `}}],"reasoning_content":"I think"}`,
		},
		"DeepSeek, empty": {pieces: []string{`{"reasoning_content":""}`}, want: `}}],"reasoning_content":""}`},
		"Ollama": {
			pieces: []string{`{"reasoning":"I th"}`, `{"reasoning":"ink"}`},
			want:   `}}],"reasoning":"I think"}`,
		},
		"OpenRouter": {
			pieces: []string{
				`{"reasoning":"I th",` +
					`"reasoning_details":[{"type":"reasoning.text","index":0,"text":"I th","signature":""}]}`,
				`{"reasoning":"ink","reasoning_details":[{"type":"reasoning.text","index":0,"text":"ink"}]}`,
				`{"reasoning_details":[{"type":"reasoning.text","index":0,"signature":"sig"}]}`,
				`{"reasoning_details":[{"type":"e","index":0,"data":"x"},{"type":"e","index":0,"data":"y"}]}`,
			},
			want: `}}],"reasoning_details":[{"index":0,"signature":"sig","text":"I think","type":"reasoning.text"},` +
				`{"data":"x","index":0,"type":"e"},{"data":"y","index":0,"type":"e"}]}`,
		},
		"Gemini": {
			extra: `,"extra_content":{"google":{"thought_signature":"sig"}}`,
			want:  `"extra_content":{"google":{"thought_signature":"sig"}}}]}`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			thinks := standin.Replies("tool_calls", append(c.pieces, fmt.Sprintf(call, c.extra))...)
			runner, server := serve(t, thinks, standin.Says("Done."))
			mustRun(t, runner, lookupRequest())
			testenv.Contains(t, server.Last().Raw, c.want)
		})
	}
}

func TestThinkingIsNoPartOfTheAnswer(t *testing.T) {
	t.Parallel()
	for _, turn := range []standin.ChatTurn{
		standin.Says("<think>Is it SAFE or not?</think>\n\nDone."),
		standin.Says("Is it SAFE or not?\n</think>\n\nDone."),
		standin.Replies("stop", `{"reasoning_content":"Hm."}`, `{"content":"Done."}`),
		standin.Replies("stop",
			`{"content":[{"type":"thinking","thinking":[{"text":"Hm."}]},{"type":"text","text":"Done."}]}`),
	} {
		runner, _ := serve(t, turn)
		testenv.Equal(t, "the answer", mustRun(t, runner, lookupRequest()).Text, "Done.")
	}
}

func TestAServerThatRefusesToCountGetsEstimates(t *testing.T) {
	t.Parallel()
	runner, server := serve(t, func(w http.ResponseWriter, r *http.Request, request standin.ChatRequest) {
		turn := standin.Says("Done.")
		if request.StreamOptions != nil {
			turn = standin.Responds(422,
				`{"detail":[{"loc":["body","stream_options"],"msg":"Extra inputs are not permitted"}]}`)
		}
		turn(w, r, request)
	})
	runner.Prices = &Prices{InputUSD: 1000}
	req := boucle.Request{Prompt: strings.Repeat("word", 1000)}
	mustRun(t, runner, req)
	usage := mustRun(t, runner, req).Usage
	usage.OutputTokens = 0
	testenv.Equal(t, "usage", usage, boucle.Usage{InputTokens: 1000, EstimatedUSD: 1, Unpriced: true})
	testenv.Equal(t, "requests, of which one was refused", len(server.Requests()), 3)
}

func TestTheProvidersOwnCostAndHiddenTokensCount(t *testing.T) {
	t.Parallel()
	runner, _ := serve(t, standin.Streams(standin.Delta(`{"content":"Done."}`),
		`{"usage":{"prompt_tokens":100,"completion_tokens":5,"total_tokens":150,"cost":0.25,`+
			`"is_byok":true,"cost_details":{"upstream_inference_cost":5}}}`, "[DONE]"))
	usage := mustRun(t, runner, lookupRequest()).Usage
	testenv.Equal(t, "usage", usage, boucle.Usage{InputTokens: 100, OutputTokens: 50, CostUSD: 5.25})
}

func TestAServerThatCutsThePromptIsWarnedOf(t *testing.T) {
	t.Parallel()
	req := boucle.Request{Prompt: strings.Repeat("word", 10_000)}
	warnings := func(counted int) string {
		usage := fmt.Sprintf(`{"usage":{"prompt_tokens":%d}}`, counted)
		runner, _ := serve(t, standin.Streams(standin.Delta(`{"content":"Hello."}`), usage, "[DONE]"))
		return fmt.Sprint(mustRun(t, runner, req).Warnings)
	}
	testenv.Contains(t, warnings(4096), "only 4096 tokens", "OLLAMA_CONTEXT_LENGTH")
	testenv.Equal(t, "with a part in the cache", warnings(3000), "[]")
}

func TestAModelIsToldOfACallThatItsServerCouldNotRead(t *testing.T) {
	t.Parallel()
	for name, bad := range map[string]standin.ChatTurn{
		"in tags": standin.Says(`I will look. <tool_call>{"name":"lookup"}</tool_call>`),
		"as JSON": standin.Says("```json\n{\"name\": \"lookup\", \"arguments\": {}}\n```"),
		"Groq":    standin.Responds(400, `{"error":{"message":"Failed to call a function.","code":"tool_use_failed"}}`),
		"Ollama":  standin.Responds(500, `{"error":"error parsing tool call: raw='insufficient funds', err=EOF"}`),
		"Gemini":  standin.Replies("function_call_filter: MALFORMED_FUNCTION_CALL"),
	} {
		t.Run(name, func(t *testing.T) {
			runner, server := serve(t, bad, standin.Calls("lookup", heron), bad, standin.Says(`{"name":"lookup"}`))
			testenv.Equal(t, "the answer", mustRun(t, runner, lookupRequest()).Text, `{"name":"lookup"}`)
			for i, request := range server.Requests() {
				testenv.Equal(t, "it is told", strings.Contains(request.Raw, "could not be read"), i%2 == 1)
			}

			runner, _ = serve(t, bad)
			_, err := runner.Run(t.Context(), lookupRequest())
			testenv.Equal(t, "if it never can", kindOf(err), "config")
		})
	}
}

func TestTheURLMayBeWrittenInAnyUsualWay(t *testing.T) {
	t.Parallel()
	server := standin.NewChat(t, standin.Says("Done."))
	base := strings.TrimSuffix(server.URL, "/v1")
	for _, path := range []string{"", "/", "/v1/", "/v1/chat/completions", "/v1?api-version=1"} {
		mustRun(t, &Runner{Model: &Endpoint{URL: base + path, ID: standin.ChatModel}}, lookupRequest())
	}
	testenv.Equal(t, "requests", len(server.Requests()), 5)
}

func TestSelfCheckLooksForTheID(t *testing.T) {
	t.Parallel()
	server := standin.NewChat(t)
	server.RequireKey("made-up-right-key")
	right := keyOf("made-up-right-key")
	for want, endpoint := range map[string]*Endpoint{
		`ok: its server answers, and has "qwen3"`:           {URL: server.URL, ID: "qwen3", Credential: right},
		`no model "qwen3:8b", but qwen3:latest`:             {URL: server.URL, ID: "qwen3:8b", Credential: right},
		"Bearer [redacted]; check chat.Endpoint.Credential": {URL: server.URL, Credential: keyOf("made-up-wrong-key")},
		"warning: its server does not list its models":      {URL: server.URL + "/x", Credential: right},
		"start its server":                                  {URL: "http://" + testenv.FreePort(t)},
		"error: chat.Endpoint.URL is no URL":                {URL: "localhost:11434"},
	} {
		findings := (&Runner{Name: "local", Model: endpoint}).SelfCheck(t.Context(), boucle.ScopeLogins, nil)
		testenv.Equal(t, "the area", findings[0].Area, "model local")
		testenv.Contains(t, fmt.Sprintf("%s: %s", findings[0].Level, findings[0].Message), want)
	}
}
