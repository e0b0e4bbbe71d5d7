package chat

import (
	"bytes"
	"encoding/json"
	"strings"
)

// reasoning holds the fields in which servers give a model's thinking. Some refuse a later
// request that lacks them, and others one that has a field which they never sent.
type reasoning struct {
	// Content is that of DeepSeek, Kimi and llama.cpp. It is sent back even if it came empty.
	Content *string `json:"reasoning_content,omitempty"`
	// Plain is that of Ollama and vLLM.
	Plain string `json:"reasoning,omitempty"`
	// Details is that of OpenRouter. Its blocks are signed, and have to go back whole.
	Details []detail `json:"reasoning_details,omitempty"`
}

func (r reasoning) hasThought() bool {
	return r.Plain != "" || len(r.Details) > 0 || r.Content != nil && *r.Content != ""
}

// A detail is a block of reasoning, or a fragment of one, with its fields as they came.
type detail map[string]json.RawMessage

// thoughts collects the fragments of a reply's reasoning.
type thoughts struct {
	content, plain strings.Builder
	hasContent     bool
	details        []detail
}

func (t *thoughts) add(piece reasoning) {
	if piece.Content != nil {
		t.hasContent = true
		t.content.WriteString(*piece.Content)
	}
	t.plain.WriteString(piece.Plain)
	for _, fragment := range piece.Details {
		if last := len(t.details) - 1; last >= 0 && t.details[last].goesOnIn(fragment) {
			t.details[last].extend(fragment)
		} else if fragment != nil {
			t.details = append(t.details, fragment)
		}
	}
}

// native returns what to send back, or nil.
func (t *thoughts) native() json.RawMessage {
	whole := reasoning{Details: t.details}
	if t.hasContent {
		whole.Content = new(t.content.String())
	}
	if len(t.details) == 0 {
		whole.Plain = t.plain.String() // beside details it only repeats them
	}
	data, err := json.Marshal(whole)
	if err != nil || string(data) == "{}" {
		return nil
	}
	return data
}

// goesOnIn reports whether a fragment belongs to d. An encrypted block always comes whole.
func (d detail) goesOnIn(fragment detail) bool {
	return bytes.Equal(d["type"], fragment["type"]) && bytes.Equal(d["index"], fragment["index"]) && d["data"] == nil
}

func (d detail) extend(fragment detail) {
	for key, value := range fragment {
		isProse := key == "text" || key == "summary"
		switch {
		case string(value) == "null" || string(value) == `""`:
		case isProse && bytes.HasPrefix(d[key], []byte(`"`)) && value[0] == '"':
			// Two JSON strings become one if the quotes between them go.
			d[key] = append(d[key][:len(d[key])-1], value[1:]...)
		default:
			d[key] = value
		}
	}
}

// withoutThinking drops the thinking that a server has left at the start of the text. Where
// the opening tag is part of the model's template, only the closing one comes.
func withoutThinking(said string) string {
	isOpened := strings.HasPrefix(strings.TrimSpace(said), "<think>")
	isOnlyClosed := strings.Contains(said, "</think>\n") && !strings.Contains(said, "<think>")
	if !isOpened && !isOnlyClosed {
		return said
	}
	_, answer, _ := strings.Cut(said, "</think>")
	return strings.TrimSpace(answer)
}
