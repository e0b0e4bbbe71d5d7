package standin

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/boucle-go/boucle/internal/testkit/testenv"
)

// A Turn is one scripted reply of a model.
type Turn struct {
	Text string
	// Tool is called with Input, which is JSON. For Codex it may be "namespace.name".
	Tool, Input string
	// LimitUntil answers that a usage limit holds until then.
	LimitUntil time.Time
}

// A Model is the endpoint behind the Claude, Codex and Gemini CLIs. After its
// last turn it answers "Done."
type Model struct {
	Server
	turns  []Turn
	bodies []string
}

// NewModel starts one.
func NewModel(t testing.TB, turns ...Turn) *Model {
	m := &Model{turns: turns}
	m.start(t, m.handle, nil)
	return m
}

// Then adds turns.
func (m *Model) Then(turns ...Turn) { m.Do(func() { m.turns = append(m.turns, turns...) }) }

// Take returns the bodies of the requests since the last call.
func (m *Model) Take() (bodies []string) {
	m.Do(func() { bodies, m.bodies = m.bodies, nil })
	return bodies
}

// Env sets up a scratch home for the three CLIs, and returns the variables,
// with made-up keys, that lead them to m.
func (m *Model) Env(home string) []string {
	testenv.Write(m.t, home,
		".codex/config.toml", fmt.Sprintf("model_provider = 'mock'\ncheck_for_update_on_startup = false\n[analytics]\nenabled = false\n[feedback]\nenabled = false\n"+
			"[model_providers.mock]\nname = 'mock'\nbase_url = '%s/v1'\nenv_key = 'OPENAI_API_KEY'\nwire_api = 'responses'\n", m.URL),
		".gemini/settings.json", `{ // with a comment
"security":{"auth":{"selectedType":"gemini-api-key"}},"privacy":{"usageStatisticsEnabled":false},"general":{"enableAutoUpdate":false}}`)
	return []string{
		"HOME=" + home, "ANTHROPIC_BASE_URL=" + m.URL, "CLAUDE_CODE_OAUTH_TOKEN=made-up-claude-token", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1",
		"DISABLE_TELEMETRY=1", "DISABLE_ERROR_REPORTING=1", "DISABLE_AUTOUPDATER=1", "OPENAI_API_KEY=made-up-openai-key",
		"GOOGLE_GEMINI_BASE_URL=" + m.URL, "GEMINI_API_KEY=made-up-gemini-key", "GEMINI_TELEMETRY_ENABLED=false",
	}
}

func (m *Model) handle(w http.ResponseWriter, r *http.Request, body []byte) {
	route := r.URL.Path[strings.LastIndexAny(r.URL.Path, "/:")+1:]
	reply := map[string]func(http.ResponseWriter, Turn, string){"messages": claude, "responses": codex, "streamGenerateContent": gemini}[route]
	if reply == nil {
		http.NotFound(w, r)
		return
	}
	turn := Turn{Text: "Done."}
	if m.bodies = append(m.bodies, string(body)); len(m.turns) > 0 {
		turn, m.turns = m.turns[0], m.turns[1:]
	}
	reply(w, turn, strconv.Itoa(m.requests))
}

func events(w http.ResponseWriter, list ...object) {
	w.Header().Set("Content-Type", "text/event-stream")
	for _, e := range list {
		if kind, named := e["type"]; named {
			fmt.Fprintf(w, "event: %s\n", kind)
		}
		data, _ := json.Marshal(e)
		fmt.Fprintf(w, "data: %s\n\n", data)
	}
}

func claude(w http.ResponseWriter, turn Turn, id string) {
	if !turn.LimitUntil.IsZero() {
		for name, value := range map[string]string{"status": "rejected", "reset": fmt.Sprint(turn.LimitUntil.Unix()), "representative-claim": "five_hour"} {
			w.Header().Set("anthropic-ratelimit-unified-"+name, value)
		}
		answer(w, http.StatusTooManyRequests, object{"type": "error", "error": object{"type": "rate_limit_error", "message": "Rate limited"}})
		return
	}
	block, delta, stop := object{"type": "text", "text": ""}, object{"type": "text_delta", "text": turn.Text}, "end_turn"
	if turn.Tool != "" {
		block, delta, stop = object{"type": "tool_use", "id": "toolu_" + id, "name": turn.Tool, "input": object{}}, object{"type": "input_json_delta", "partial_json": turn.Input}, "tool_use"
	}
	events(w,
		object{"type": "message_start", "message": object{"id": "msg_" + id, "type": "message", "role": "assistant", "model": "claude-sonnet-5-6", "content": []object{}, "usage": object{"input_tokens": 1000, "output_tokens": 1}}},
		object{"type": "content_block_start", "index": 0, "content_block": block},
		object{"type": "content_block_delta", "index": 0, "delta": delta},
		object{"type": "content_block_stop", "index": 0},
		object{"type": "message_delta", "delta": object{"stop_reason": stop}, "usage": object{"output_tokens": 50}},
		object{"type": "message_stop"})
}

func codex(w http.ResponseWriter, turn Turn, id string) {
	if !turn.LimitUntil.IsZero() {
		answer(w, http.StatusTooManyRequests, object{"error": object{"type": "usage_limit_reached", "plan_type": "plus", "resets_at": turn.LimitUntil.Unix()}})
		return
	}
	item := object{"type": "message", "id": "msg_" + id, "role": "assistant", "content": []object{{"type": "output_text", "text": turn.Text}}}
	if turn.Tool != "" {
		item = object{"type": "function_call", "call_id": "call_" + id, "name": turn.Tool, "arguments": turn.Input}
	}
	if namespace, name, ok := strings.Cut(turn.Tool, "."); ok {
		item["namespace"], item["name"] = namespace, name
	}
	events(w,
		object{"type": "response.created", "response": object{"id": "resp_" + id}},
		object{"type": "response.output_item.done", "item": item},
		object{"type": "response.completed", "response": object{"id": "resp_" + id, "usage": object{"input_tokens": 1000, "output_tokens": 50, "total_tokens": 1050}}})
}

func gemini(w http.ResponseWriter, turn Turn, _ string) {
	part := object{"text": turn.Text}
	if turn.Tool != "" {
		part = object{"functionCall": object{"name": turn.Tool, "args": json.RawMessage(cmp.Or(turn.Input, "{}"))}}
	}
	events(w, object{
		"candidates":    []object{{"content": object{"role": "model", "parts": []object{part}}, "finishReason": "STOP"}},
		"usageMetadata": object{"promptTokenCount": 1000, "candidatesTokenCount": 50, "totalTokenCount": 1050},
	})
}
