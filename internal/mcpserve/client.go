package mcpserve

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/boucle-go/boucle"
)

// The variables that lead a model's process to its iteration's tools.
const (
	URLVar   = "BOUCLE_MCP_URL"
	TokenVar = "BOUCLE_MCP_TOKEN"
)

// InModel reports whether this process was started by a model at work.
func InModel() bool { return os.Getenv(URLVar) != "" }

// Call calls a tool of the iteration whose model started this process.
func Call(ctx context.Context, name string, args json.RawMessage) (boucle.ToolResult, error) {
	client := mcp.NewClient(&mcp.Implementation{Name: "boucle"}, nil)
	transport := &mcp.StreamableClientTransport{
		Endpoint:   os.Getenv(URLVar),
		HTTPClient: &http.Client{Transport: bearerTransport{token: os.Getenv(TokenVar)}},
	}
	session, err := client.Connect(ctx, transport, nil)
	if err != nil {
		err = fmt.Errorf("reach the running iteration (from a sandbox, use the %s tool): %w", name, err)
		return boucle.ToolResult{}, err
	}
	defer session.Close()

	reply, err := session.CallTool(ctx, &mcp.CallToolParams{Name: name, Arguments: args})
	if err != nil {
		return boucle.ToolResult{}, err
	}
	return readReply(reply)
}

// readReply returns the result or the error that a server with ForModel set
// has put into reply.
func readReply(reply *mcp.CallToolResult) (boucle.ToolResult, error) {
	var parts []string
	for _, content := range reply.Content {
		if part, ok := content.(*mcp.TextContent); ok {
			parts = append(parts, part.Text)
		}
	}
	text := strings.Join(parts, "\n")
	if reply.IsError {
		return boucle.ToolResult{}, errors.New(text)
	}
	if reply.Meta[dataKey] == nil {
		return boucle.ToolResult{Text: text}, nil
	}
	data, err := json.Marshal(reply.Meta[dataKey])
	return boucle.ToolResult{Text: text, Data: data}, err
}

// A bearerTransport sends a token with each request.
type bearerTransport struct{ token string }

func (b bearerTransport) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set("Authorization", "Bearer "+b.token)
	return http.DefaultTransport.RoundTrip(r)
}
