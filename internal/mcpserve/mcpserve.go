// Package mcpserve offers boucle tools over the Model Context Protocol.
package mcpserve

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/boucle-go/boucle"
)

// dataKey is where a result's data goes when the model is not to get it.
const dataKey = "boucle/data"

// A Server offers tools.
type Server struct {
	Version string
	Tools   []boucle.Tool
	// ForModel keeps structured results aside. Claude would show the model only
	// those, and it is the text that labels and fences what is untrusted.
	ForModel bool
}

// AddTo registers the tools on server.
func (s Server) AddTo(server *mcp.Server) {
	for _, t := range s.Tools {
		schema := t.Schema
		if len(schema) == 0 {
			schema = json.RawMessage(`{"type":"object"}`)
		}
		server.AddTool(&mcp.Tool{Name: t.Name, Description: t.Description, InputSchema: schema},
			func(ctx context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
				res, err := t.Call(ctx, req.Params.Arguments)
				if err != nil {
					res = boucle.ToolResult{Text: err.Error()}
				}
				out := &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: res.Text}}, IsError: err != nil}
				if len(res.Data) > 0 && s.ForModel {
					out.Meta = mcp.Meta{dataKey: res.Data}
				} else if len(res.Data) > 0 {
					out.StructuredContent = res.Data
				}
				return out, nil
			})
	}
}

// Build returns an MCP server, or an error that names an invalid tool.
func (s Server) Build() (server *mcp.Server, err error) {
	defer func() {
		if p := recover(); p != nil { // how the SDK reports a bad schema
			err = fmt.Errorf("invalid tool: %v", p)
		}
	}()
	server = mcp.NewServer(&mcp.Implementation{Name: "Broca", Title: "Boucle", Version: s.Version}, nil)
	s.AddTo(server)
	return server, nil
}
