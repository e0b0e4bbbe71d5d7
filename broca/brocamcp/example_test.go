package brocamcp_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/boucle-go/boucle/broca"
	"github.com/boucle-go/boucle/broca/brocamcp"
)

func ExampleAddTools() {
	ctx := context.Background()
	dir, err := os.MkdirTemp("", "memory")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)

	store, err := broca.Open(dir)
	if err != nil {
		log.Fatal(err)
	}
	server := mcp.NewServer(&mcp.Implementation{Name: "my-server"}, nil)
	brocamcp.AddTools(server, store)

	// A real server would run on &mcp.StdioTransport{}.
	session, err := connect(ctx, server)
	if err != nil {
		log.Fatal(err)
	}
	defer session.Close()
	result, err := session.CallTool(ctx, &mcp.CallToolParams{
		Name:      "broca_recall",
		Arguments: map[string]string{"query": "deploy"},
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Print(result.Content[0].(*mcp.TextContent).Text)
	// Output: Found 0, showing 0.
}

// connect returns a client of server in the same process.
func connect(ctx context.Context, server *mcp.Server) (*mcp.ClientSession, error) {
	serverEnd, clientEnd := mcp.NewInMemoryTransports()
	if _, err := server.Connect(ctx, serverEnd, nil); err != nil {
		return nil, err
	}
	client := mcp.NewClient(&mcp.Implementation{Name: "client"}, nil)
	return client.Connect(ctx, clientEnd, nil)
}
