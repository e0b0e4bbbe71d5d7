// Package mcpserve offers boucle tools over the Model Context Protocol (MCP).
//
// On every transport, a call that the tool's schema does not allow is refused,
// and a panic in a tool is that call's error.
package mcpserve

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/panics"
	"github.com/boucle-go/boucle/internal/schema"
)

// dataKey names the entry in a result's metadata that holds its structured
// data, when the model is not to get that.
const dataKey = "boucle/data"

// A Server offers tools.
type Server struct {
	// Version is what the server tells clients about itself.
	Version string
	// Tools are the tools on offer.
	Tools []boucle.Tool
	// ForModel moves structured results into the metadata. Claude would show
	// the model only the structured result, and it is the text that labels and
	// fences what is untrusted.
	ForModel bool
}

// AddTo registers the tools on server. Like the MCP SDK, it panics for a tool
// whose schema does not describe an object.
func (s Server) AddTo(server *mcp.Server) {
	s.register(server, s.enforcedTools())
}

// Build returns an MCP server, or an error that names an invalid tool.
func (s Server) Build() (*mcp.Server, error) {
	return s.build(s.enforcedTools())
}

// enforcedTools returns copies of the tools that refuse what their schemas do
// not allow. The SDK checks nothing for a tool that takes raw JSON.
func (s Server) enforcedTools() []boucle.Tool {
	var tools []boucle.Tool
	for _, t := range s.Tools {
		tools = append(tools, schema.Enforce(t))
	}
	return tools
}

func (s Server) build(tools []boucle.Tool) (_ *mcp.Server, err error) {
	// The SDK reports a bad schema by a panic. Its stack would not help anyone.
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("invalid tool: %v", p)
		}
	}()
	server := mcp.NewServer(&mcp.Implementation{Name: "Broca", Title: "Boucle", Version: s.Version}, nil)
	s.register(server, tools)
	return server, nil
}

func (s Server) register(server *mcp.Server, tools []boucle.Tool) {
	for _, t := range tools {
		input := t.Schema
		if len(input) == 0 {
			input = json.RawMessage(`{"type":"object"}`)
		}
		tool := &mcp.Tool{Name: t.Name, Description: t.Description, InputSchema: input, Annotations: annotations(t)}
		server.AddTool(tool, s.handler(t))
	}
}

// annotations returns nil for a tool that does not say what it does. A client then assumes the worst.
func annotations(t boucle.Tool) *mcp.ToolAnnotations {
	switch t.Effect {
	case boucle.ToolReads:
		return &mcp.ToolAnnotations{ReadOnlyHint: true, DestructiveHint: new(false)}
	case boucle.ToolAdds:
		return &mcp.ToolAnnotations{DestructiveHint: new(false)}
	case boucle.ToolChanges:
		return &mcp.ToolAnnotations{DestructiveHint: new(true)}
	}
	return nil
}

// handler calls t. The tool's error goes into the result, where a model can
// read it. The SDK runs each handler in a goroutine of its own, so a panic
// that got past here would end the process.
func (s Server) handler(t boucle.Tool) mcp.ToolHandler {
	return func(ctx context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		var reply *mcp.CallToolResult
		err := panics.Catch(func() error {
			reply = s.call(ctx, t, req.Params.Arguments)
			return nil
		})
		if err != nil {
			return errorReply(err), nil
		}
		return reply, nil
	}
}

func (s Server) call(ctx context.Context, t boucle.Tool, args json.RawMessage) *mcp.CallToolResult {
	result, err := t.Call(ctx, args)
	if err != nil {
		return errorReply(err)
	}
	reply := textReply(result.Text)
	if len(result.Data) == 0 {
		return reply
	}
	if s.ForModel {
		reply.Meta = mcp.Meta{dataKey: result.Data}
	} else {
		reply.StructuredContent = result.Data
	}
	return reply
}

func textReply(text string) *mcp.CallToolResult {
	return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}}
}

func errorReply(err error) *mcp.CallToolResult {
	reply := textReply(err.Error())
	reply.IsError = true
	return reply
}
