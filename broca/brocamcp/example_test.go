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
	dir, _ := os.MkdirTemp("", "memory")
	defer os.RemoveAll(dir)
	ctx := context.Background()

	store, err := broca.Open(dir)
	if err != nil {
		log.Fatal(err)
	}
	server := mcp.NewServer(&mcp.Implementation{Name: "my-server"}, nil)
	brocamcp.AddTools(server, store)

	// A real server would run on &mcp.StdioTransport{}.
	serverEnd, clientEnd := mcp.NewInMemoryTransports()
	if _, err := server.Connect(ctx, serverEnd, nil); err != nil {
		log.Fatal(err)
	}
	client, err := mcp.NewClient(&mcp.Implementation{Name: "client"}, nil).Connect(ctx, clientEnd, nil)
	if err != nil {
		log.Fatal(err)
	}
	defer client.Close()
	result, err := client.CallTool(ctx, &mcp.CallToolParams{Name: "broca_recall", Arguments: map[string]string{"query": "deploy"}})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Print(result.Content[0].(*mcp.TextContent).Text)
	// Output: Found 0, showing 0.
}
