package main

import (
	"context"
	"errors"
	"io"

	"github.com/anthropics/anthropic-sdk-go"
	"github.com/anthropics/anthropic-sdk-go/option"
	"github.com/anthropics/anthropic-sdk-go/packages/param"

	"github.com/boucle-go/boucle/loop/llm/chat"
)

// A model is a chat.Model. The turns, tools, limits, retries and costs are the chat.Runner's work.
type model struct {
	client anthropic.Client
	id     anthropic.Model
}

func (m model) Next(ctx context.Context, c chat.Conversation) (chat.Reply, error) {
	stream := m.client.Messages.NewStreaming(ctx, m.request(c), option.WithMaxRetries(0))
	defer stream.Close()
	var message anthropic.Message
	for stream.Next() {
		c.Heard(stream.Current().Delta.Text)
		if err := message.Accumulate(stream.Current()); err != nil {
			return chat.Reply{}, err
		}
	}
	if refused, ok := errors.AsType[*anthropic.Error](stream.Err()); ok {
		return chat.Reply{}, &chat.Refusal{
			Status: refused.StatusCode, Header: refused.Response.Header, Body: refused.RawJSON(),
		}
	}
	if message.StopReason == "" {
		return chat.Reply{}, errors.Join(io.ErrUnexpectedEOF, stream.Err())
	}

	reply := chat.Reply{CutOff: message.StopReason == anthropic.StopReasonMaxTokens}
	reply.Usage.InputTokens, reply.Usage.OutputTokens = message.Usage.InputTokens, message.Usage.OutputTokens
	for _, block := range message.Content {
		reply.Text += block.Text
		if block.Type == "tool_use" {
			reply.Calls = append(reply.Calls, chat.Call{ID: block.ID, Name: block.Name, Args: block.Input})
		}
	}
	return reply, nil
}

func (m model) request(c chat.Conversation) anthropic.MessageNewParams {
	request := anthropic.MessageNewParams{Model: m.id, MaxTokens: 16_000}
	if c.System != "" {
		request.System = []anthropic.TextBlockParam{{Text: c.System}}
	}
	request.Messages = append(request.Messages, anthropic.NewUserMessage(anthropic.NewTextBlock(c.Prompt)))
	for _, reply := range c.Replies {
		var said, results []anthropic.ContentBlockParamUnion
		if reply.Text != "" {
			said = append(said, anthropic.NewTextBlock(reply.Text))
		}
		for _, call := range reply.Calls {
			said = append(said, anthropic.NewToolUseBlock(call.ID, call.Args, call.Name))
			results = append(results, anthropic.NewToolResultBlock(call.ID, call.Result, call.Failed))
		}
		request.Messages = append(request.Messages, anthropic.NewAssistantMessage(said...))
		request.Messages = append(request.Messages, anthropic.NewUserMessage(results...))
	}
	for _, tool := range c.Tools {
		schema := param.Override[anthropic.ToolInputSchemaParam](tool.Schema)
		offer := anthropic.ToolParam{Name: tool.Name, InputSchema: schema}
		offer.Description = anthropic.String(tool.Description)
		request.Tools = append(request.Tools, anthropic.ToolUnionParam{OfTool: &offer})
	}
	return request
}
