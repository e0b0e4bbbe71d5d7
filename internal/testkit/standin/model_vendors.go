package standin

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
)

// The usage that every turn reports.
const (
	inputTokens  = 1000
	outputTokens = 50
)

// streamEvents answers with server-sent events, each named by its "type" if it has one.
func streamEvents(w http.ResponseWriter, events ...object) {
	w.Header().Set("Content-Type", "text/event-stream")
	for _, event := range events {
		if name, ok := event["type"]; ok {
			fmt.Fprintf(w, "event: %s\n", name)
		}
		data, _ := json.Marshal(event) // if a Turn's Input is not JSON, the client gets an empty event
		fmt.Fprintf(w, "data: %s\n\n", data)
	}
}

func answerAsClaude(w http.ResponseWriter, turn Turn, id string) {
	if !turn.LimitUntil.IsZero() {
		w.Header().Set("anthropic-ratelimit-unified-status", "rejected")
		w.Header().Set("anthropic-ratelimit-unified-reset", fmt.Sprint(turn.LimitUntil.Unix()))
		w.Header().Set("anthropic-ratelimit-unified-representative-claim", "five_hour")
		answer(w, http.StatusTooManyRequests, object{
			"type":  "error",
			"error": object{"type": "rate_limit_error", "message": "Rate limited"},
		})
		return
	}
	if turn.Used > 0 {
		w.Header().Set("anthropic-ratelimit-unified-status", "allowed")
		w.Header().Set("anthropic-ratelimit-unified-5h-utilization", fmt.Sprint(turn.Used))
		w.Header().Set("anthropic-ratelimit-unified-5h-reset", fmt.Sprint(turn.UsedUntil.Unix()))
	}
	message := object{
		"id":      "msg_" + id,
		"type":    "message",
		"role":    "assistant",
		"model":   "claude-sonnet-5-6",
		"content": []object{},
		"usage":   object{"input_tokens": inputTokens, "output_tokens": 1},
	}
	block := object{"type": "text", "text": ""}
	delta := object{"type": "text_delta", "text": turn.Text}
	stopReason := "end_turn"
	if turn.Tool != "" {
		block = object{"type": "tool_use", "id": "toolu_" + id, "name": turn.Tool, "input": object{}}
		delta = object{"type": "input_json_delta", "partial_json": turn.Input}
		stopReason = "tool_use"
	}
	streamEvents(w,
		object{"type": "message_start", "message": message},
		object{"type": "content_block_start", "index": 0, "content_block": block},
		object{"type": "content_block_delta", "index": 0, "delta": delta},
		object{"type": "content_block_stop", "index": 0},
		object{
			"type":  "message_delta",
			"delta": object{"stop_reason": stopReason},
			"usage": object{"output_tokens": outputTokens},
		},
		object{"type": "message_stop"},
	)
}

func answerAsCodex(w http.ResponseWriter, turn Turn, id string) {
	if !turn.LimitUntil.IsZero() {
		limit := object{"type": "usage_limit_reached", "plan_type": "plus", "resets_at": turn.LimitUntil.Unix()}
		answer(w, http.StatusTooManyRequests, object{"error": limit})
		return
	}
	usage := object{
		"input_tokens":  inputTokens,
		"output_tokens": outputTokens,
		"total_tokens":  inputTokens + outputTokens,
	}
	streamEvents(w,
		object{"type": "response.created", "response": object{"id": "resp_" + id}},
		object{"type": "response.output_item.done", "item": codexItem(turn, id)},
		object{"type": "response.completed", "response": object{"id": "resp_" + id, "usage": usage}},
	)
}

func codexItem(turn Turn, id string) object {
	if turn.Tool == "" {
		return object{
			"type":    "message",
			"id":      "msg_" + id,
			"role":    "assistant",
			"content": []object{{"type": "output_text", "text": turn.Text}},
		}
	}
	call := object{
		"type":      "function_call",
		"call_id":   "call_" + id,
		"name":      turn.Tool,
		"arguments": turn.Input,
	}
	if namespace, name, ok := strings.Cut(turn.Tool, "."); ok {
		call["namespace"] = namespace
		call["name"] = name
	}
	return call
}

func answerAsGemini(w http.ResponseWriter, turn Turn) {
	part := object{"text": turn.Text}
	if turn.Tool != "" {
		args := json.RawMessage(cmp.Or(turn.Input, "{}"))
		part = object{"functionCall": object{"name": turn.Tool, "args": args}}
	}
	candidate := object{
		"content":      object{"role": "model", "parts": []object{part}},
		"finishReason": "STOP",
	}
	streamEvents(w, object{
		"candidates": []object{candidate},
		"usageMetadata": object{
			"promptTokenCount":     inputTokens,
			"candidatesTokenCount": outputTokens,
			"thoughtsTokenCount":   turn.Thinking,
			"totalTokenCount":      inputTokens + outputTokens + turn.Thinking,
		},
	})
}
