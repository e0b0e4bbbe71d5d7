package mcpserve_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"testing"

	"github.com/boucle-go/boucle"
	"github.com/boucle-go/boucle/internal/mcpserve"
	"github.com/boucle-go/boucle/internal/testkit/testenv"
	"github.com/boucle-go/boucle/internal/web"
)

const token = "the-token"

// echoTool returns a tool with the given schema, whose data is its arguments.
func echoTool(schema string) boucle.Tool {
	return boucle.NewTool("echo", "", schema, func(_ context.Context, args json.RawMessage) (boucle.ToolResult, error) {
		return boucle.ToolResult{Text: "echoed", Data: args}, nil
	})
}

// listen serves tools as a runner does, and points mcpserve.Call at them. It
// returns the server's URL, and the function that stops it early.
func listen(ctx context.Context, t *testing.T, tools ...boucle.Tool) (string, func()) {
	t.Helper()
	address, stop, err := mcpserve.Server{Tools: tools, ForModel: true}.Listen(ctx, 0, token)
	testenv.Must(t, err)
	t.Cleanup(stop)
	t.Setenv(mcpserve.URLVar, address)
	t.Setenv(mcpserve.TokenVar, token)
	return address, stop
}

func TestOnlyLocalHoldersOfTheTokenAreServed(t *testing.T) {
	address, _ := listen(t.Context(), t, echoTool(""))
	testenv.Contains(t, address, "http://127.0.0.1:")

	cases := []struct {
		token, origin string
		want          int
	}{
		{token: token, want: http.StatusOK},
		{token: token, origin: "http://localhost:3000", want: http.StatusOK},
		{token: "", want: http.StatusUnauthorized},
		{token: "other", want: http.StatusUnauthorized},
		{token: token, origin: "https://localhost.example.com", want: http.StatusForbidden},
		{token: token, origin: "null", want: http.StatusForbidden},
	}
	ping := []byte(`{"jsonrpc":"2.0","id":1,"method":"ping"}`)
	for _, c := range cases {
		header := http.Header{
			"Authorization": {"Bearer " + c.token},
			"Origin":        {c.origin},
			"Content-Type":  {"application/json"},
			"Accept":        {"application/json, text/event-stream"},
		}
		reply, err := web.Do(t.Context(), http.MethodPost, address, header, ping, 0)
		testenv.Must(t, err)
		testenv.Equal(t, fmt.Sprintf("status for %+v", c), reply.Status, c.want)
	}
}

func TestCallReachesTheToolsUntilTheServerStops(t *testing.T) {
	_, stop := listen(t.Context(), t, echoTool(""))

	result, err := mcpserve.Call(t.Context(), "echo", []byte(`{"a":1}`))
	testenv.Must(t, err)
	testenv.Equal(t, "text", result.Text, "echoed")
	testenv.Equal(t, "data", string(result.Data), `{"a":1}`)

	stop()
	_, err = mcpserve.Call(t.Context(), "echo", nil)
	testenv.Fails(t, err, "reach the running iteration")
}

func TestTheIterationLearnsOfASchemaThatCannotBeEnforced(t *testing.T) {
	it := &boucle.Iteration{}
	broken := echoTool(`{"type":"object","properties":{"word":{"type":"string","pattern":"("}}}`)
	listen(boucle.NewContext(t.Context(), it), t, broken)

	_, err := mcpserve.Call(t.Context(), "echo", []byte(`{"word":"heron"}`))
	testenv.Must(t, err)
	testenv.Contains(t, fmt.Sprint(it.Snapshot().Problems), "the arguments of echo are not checked")
}
