// Package mcpserve offers boucle tools over the Model Context Protocol.
package mcpserve

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/boucle-go/boucle"
)

// Add registers tools on server.
func Add(server *mcp.Server, tools []boucle.Tool) {
	for _, t := range tools {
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
				if len(res.Data) > 0 {
					out.StructuredContent = res.Data
				}
				return out, nil
			})
	}
}

// New returns a server of tools, or an error that names an invalid one.
func New(version string, tools []boucle.Tool) (server *mcp.Server, err error) {
	defer func() {
		if p := recover(); p != nil { // how the SDK reports a bad schema
			err = fmt.Errorf("invalid tool: %v", p)
		}
	}()
	server = mcp.NewServer(&mcp.Implementation{Name: "Broca", Title: "Boucle", Version: version}, nil)
	Add(server, tools)
	return server, nil
}
