package chat

import "encoding/json"

// A request is the body that is sent for each turn.
type request struct {
	Model         string         `json:"model"`
	Messages      []message      `json:"messages"`
	Tools         []toolOffer    `json:"tools,omitempty"`
	Stream        bool           `json:"stream"`
	StreamOptions *streamOptions `json:"stream_options,omitempty"`
}

type streamOptions struct {
	IncludeUsage bool `json:"include_usage"`
}

type message struct {
	Role       string     `json:"role"`
	Content    string     `json:"content"`
	ToolCalls  []toolCall `json:"tool_calls,omitempty"`
	ToolCallID string     `json:"tool_call_id,omitempty"`
	reasoning
}

type toolOffer struct {
	Type     string `json:"type"`
	Function struct {
		Name        string          `json:"name"`
		Description string          `json:"description,omitempty"`
		Parameters  json.RawMessage `json:"parameters,omitempty"`
	} `json:"function"`
}

type toolCall struct {
	ID       string `json:"id"`
	Type     string `json:"type"`
	Function struct {
		Name      string `json:"name"`
		Arguments string `json:"arguments"`
	} `json:"function"`
	// ExtraContent holds Gemini's signature of its thoughts, without which it refuses the next request.
	ExtraContent json.RawMessage `json:"extra_content,omitempty"`
}

func newRequest(model string, c Conversation) request {
	r := request{Model: model, Stream: true}
	if c.System != "" {
		r.Messages = append(r.Messages, message{Role: "system", Content: c.System})
	}
	r.Messages = append(r.Messages, message{Role: "user", Content: c.Prompt})
	for _, reply := range c.Replies {
		r.Messages = append(r.Messages, assistantMessage(reply))
		for _, call := range reply.Calls {
			r.Messages = append(r.Messages, message{Role: "tool", ToolCallID: call.ID, Content: call.Result})
		}
	}
	for _, tool := range c.Tools {
		offer := toolOffer{Type: "function"}
		offer.Function.Name = tool.Name
		offer.Function.Description = tool.Description
		offer.Function.Parameters = tool.Schema
		r.Tools = append(r.Tools, offer)
	}
	return r
}

func assistantMessage(reply Reply) message {
	m := message{Role: "assistant", Content: reply.Text}
	_ = json.Unmarshal(reply.Native, &m.reasoning) // a reply without reasoning has no Native
	for _, call := range reply.Calls {
		sent := toolCall{ID: call.ID, Type: "function", ExtraContent: call.Native}
		sent.Function.Name = call.Name
		sent.Function.Arguments = string(call.Args)
		m.ToolCalls = append(m.ToolCalls, sent)
	}
	return m
}
