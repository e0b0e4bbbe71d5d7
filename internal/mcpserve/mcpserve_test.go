package mcpserve_test

import (
	"context"
	"encoding/json"
	"errors"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/mcpserve"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
)

// A caller calls a served tool, and returns the error that a model would read.
type caller func(name, args string) error

// overEachTransport runs test once for each way of serving the tools.
func overEachTransport(t *testing.T, tools []boucle.Tool, test func(*testing.T, caller)) {
	t.Run("HTTP", func(t *testing.T) {
		listen(t.Context(), t, tools...)
		test(t, func(name, args string) error {
			_, err := mcpserve.Call(t.Context(), name, []byte(args))
			return err
		})
	})
	t.Run("a stream, as stdio is", func(t *testing.T) {
		server, err := mcpserve.Server{Tools: tools}.Build()
		testenv.Must(t, err)
		test(t, connect(t, server))
	})
	t.Run("someone else's server", func(t *testing.T) {
		server := mcp.NewServer(&mcp.Implementation{Name: "theirs"}, nil)
		mcpserve.Server{Tools: tools}.AddTo(server)
		test(t, connect(t, server))
	})
}

// connect joins a client to server by a pipe.
func connect(t *testing.T, server *mcp.Server) caller {
	t.Helper()
	serverEnd, clientEnd := mcp.NewInMemoryTransports()
	_, err := server.Connect(t.Context(), serverEnd, nil)
	testenv.Must(t, err)
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(t.Context(), clientEnd, nil)
	testenv.Must(t, err)
	t.Cleanup(func() { session.Close() })

	return func(name, args string) error {
		reply, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: name, Arguments: json.RawMessage(args)})
		testenv.Must(t, err)
		if reply.IsError {
			return errors.New(reply.Content[0].(*mcp.TextContent).Text)
		}
		return nil
	}
}

func TestSchemasAreEnforced(t *testing.T) {
	echo := echoTool(`{
		"type": "object",
		"required": ["litres"],
		"properties": {"litres": {"type": "integer", "maximum": 10}, "grade": {"enum": ["lamp", "engine"]}}
	}`)
	overEachTransport(t, []boucle.Tool{echo}, func(t *testing.T, call caller) {
		testenv.Must(t, call("echo", `{"litres":10,"grade":"lamp"}`))
		testenv.Fails(t, call("echo", `{}`), "arguments of echo", "required", "litres")
		testenv.Fails(t, call("echo", `{"litres":11}`), "arguments of echo", "maximum")
		testenv.Fails(t, call("echo", `{"litres":1,"grade":"olive"}`), "arguments of echo", "enum")
	})
}

func TestAPanicInAToolFailsOnlyThatCall(t *testing.T) {
	broken := boucle.NewTool("broken", "", "", func(context.Context, struct{}) (boucle.ToolResult, error) {
		panic("boom")
	})
	overEachTransport(t, []boucle.Tool{broken, echoTool("")}, func(t *testing.T, call caller) {
		testenv.Fails(t, call("broken", `{}`), "panic: boom")
		testenv.Must(t, call("echo", `{}`))
	})
}

func TestBuildNamesAnInvalidTool(t *testing.T) {
	_, err := mcpserve.Server{Tools: []boucle.Tool{echoTool(`{"type":"string"}`)}}.Build()
	testenv.Fails(t, err, "invalid tool", "echo")
}
